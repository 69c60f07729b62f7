"""Schemathesis against the service, from qyl's own document.

Generated values never choose what runs or where a connection goes: each server configuration is
replaced by that of the faulty server, and the service is allowed no other in any case.
"""

import json
import os
import re
import shlex
from collections import defaultdict
from contextlib import closing
from itertools import count

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.adapters.workbench.suites import COMMAND, FAULTY
from tests.workbench.running import CONSENT, SUCCEEDS, User, in_thread, key

EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", "6"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def qyl_api(shared_data):
    document = json.loads((shared_data / "openapi/qyl-0.6.0.json").read_text(encoding="utf-8"))
    ours = ("/runner/session", "/runner/workspaces")
    document["paths"] = {path: x for path, x in document["paths"].items() if path.startswith(ours)}
    return schemathesis.openapi.from_dict(document)


@pytest.fixture(scope="module")
def fenced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fenced")
    with in_thread(folder / "store", folder, servers=[shlex.join(COMMAND)]) as service:
        yield service


def things_of(user, path):
    """New things for the path's ids to name, so that requests get past 404."""
    ids = {"workspaceId": user.workspace_id}
    if path.count("/") > 3 and "preferences" not in path:
        server = user.add_server()
        ids["serverId"] = server.partition("/")[2]
    if "test-cases" in path or "suites" in path or "evaluation-runs" in path:
        case = user.add_case(server, "refuse")
        ids["testCaseId"] = case["id"]
    if "suites" in path or "evaluation-runs" in path:
        suite = user.add_suite(case)
        ids["suiteId"] = suite.partition("/")[2]
    if "evaluation-runs" in path:
        ids["evaluationRunId"] = run = user.run(suite)["id"]
        request = {"format": "json", "idempotencyKey": key()}
        ids["exportId"] = user.post(f"evaluation-runs/{run}/export", request)["export"]["id"]
    if "cancel" in path:
        ids["executionId"] = user.start(server, "sleep", arguments={"seconds": 600})["id"]
    elif "executions" in path or "protocol" in path:
        ids["executionId"] = user.call(server, "reject")["id"]
    return ids


def aim(case, ids, turn, is_valid):
    """Every third request keeps its made-up names. None keeps its configuration."""
    body = case.body if isinstance(case.body, dict) else {}
    if "configuration" in body:
        body["configuration"] = FAULTY
    if turn % 3 == 2:
        return
    case.path_parameters = {name: ids[name] for name in case.path_parameters or {}}
    if not is_valid:
        return
    run, cases = ids.get("evaluationRunId"), [ids.get("testCaseId")]
    known = {"serverId": ids.get("serverId"), "toolName": "echo", "baselineRunId": run}
    known |= {"candidateRunId": run, "testCaseIds": cases, "selectedTestCaseIds": cases}
    if turn % 3 == 0:
        known |= {"assertions": SUCCEEDS, "arguments": {}, "confirmation": CONSENT}
    body |= {name: value for name, value in known.items() if name in body}


def operations_of(api):
    return [each.ok() for each in api.get_all_operations()]


@pytest.mark.filterwarnings("ignore:Do not use the `random` module")  # Schemathesis's own use
@pytest.mark.slow
def test_no_request_gives_a_server_error_or_a_reply_that_breaks_the_document(qyl_api, fenced):
    statuses = defaultdict(set)
    operations = [each for each in operations_of(qyl_api) if not each.path.endswith("/stream")]
    for operation in operations:
        with closing(User(fenced)) as user, requests.Session() as http:
            http.trust_env = False
            ids = things_of(user, operation.path)
            for mode in GenerationMode:
                fuzz(operation, mode, fenced, user, http, ids, statuses[operation.label])
    assert len(operations) == 43
    assert [label for label, seen in statuses.items() if min(seen) >= 300] == []
    assert {400, 404} <= set().union(*statuses.values())


def fuzz(operation, mode, service, user, http, ids, statuses):
    turns, is_valid = count(), mode is GenerationMode.POSITIVE
    if not is_valid and not (operation.body or operation.query):
        return

    known = {"cookies": dict(user.http.cookies)}
    if not is_valid:  # so that the fault lies in the query or the body
        known["path_parameters"] = {x: ids[x] for x in re.findall(r"{(\w+)}", operation.path)}

    @settings(max_examples=EXAMPLES, suppress_health_check=HealthCheck, phases=[Phase.generate])
    @given(operation.as_strategy(generation_mode=mode, **known))
    def send(case):
        aim(case, ids, next(turns), is_valid)
        reply = case.call_and_validate(service.origin, session=http, checks=CHECKS, timeout=120)
        statuses.add(reply.status_code)

    send()


def test_the_events_of_both_streams_fit_the_document(qyl_api, fenced):
    """Schemathesis reads a reply to its end, so it is given the start of each stream."""
    streams = [each for each in operations_of(qyl_api) if each.path.endswith("/stream")]
    assert len(streams) == 2
    for operation in streams:
        with closing(User(fenced)) as user:
            path = operation.path.format(**things_of(user, operation.path))
            with user.http.stream("GET", path) as reply:
                text = ""
                for chunk in reply.iter_text():
                    if (text := text + chunk).count("\ndata: ") >= 2 and text.endswith("\n\n"):
                        break
            operation.validate_response(as_reply(text, reply))
            assert not operation.is_valid_response(as_reply(text.replace("serverId", "x"), reply))


def as_reply(text, streamed):
    request = requests.Request("GET", str(streamed.url)).prepare()
    headers = {name: [value] for name, value in streamed.headers.items()}
    return schemathesis.Response(streamed.status_code, headers, text.encode(), request, 0, True)
