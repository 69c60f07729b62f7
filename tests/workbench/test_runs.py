import hashlib
import json

import pytest

from stipula.adapters.workbench import compare_runs, load_run
from stipula_models.workbench import EvaluationRun
from tests.adapters.workbench import suites
from tests.workbench.running import CONSENT, eventually, key

on_sqlite = pytest.mark.parametrize("any_service", ["service"], indirect=True)


def statuses(run):
    return [result["status"] for result in run["results"]]


def spent(tokens, dollars):
    meta = {"usage": {"inputTokens": tokens, "outputTokens": 1, "costUsd": dollars}}
    return {"content": [], "structuredContent": {"count": 1}, "_meta": meta}


def test_two_runs_of_a_suite_are_compared_with_what_they_spent(user):
    server = user.add_server()
    cases = [user.add_case(server, tool) for tool in ("echo", "refuse", "write")]
    cases += [user.add_case(server, "verbatim", arguments=spent(10, 0.25)) for _ in "12"]
    suite = user.add_suite(*cases)
    before = user.run(suite, concurrency=3)
    assert statuses(before) == ["passed", "failed", "skipped", "passed", "passed"]
    assert before["summary"]["tokenUsage"] == {"inputTokens": 20, "outputTokens": 2, "estimated": 0}
    execution = user.get(f"{server}/executions/{before['results'][0]['executionId']}")
    assert execution["telemetry"]["evaluationRunId"] == before["id"]
    assert execution["telemetry"]["traceIds"][0] in before["telemetry"]["traceIds"]
    user.send("PATCH", f"test-cases/{cases[0]['id']}", {"toolName": "reject"})
    after = user.run(suite, confirmation=CONSENT, selectedTestCaseIds=[x["id"] for x in cases[:4]])
    ids = {"baselineRunId": before["id"], "candidateRunId": after["id"]}
    compared = user.post("evaluation-runs/compare", ids)
    moves = [test["status"] for test in compared["tests"]]
    assert moves == ["regressed", "unchanged", "improved", "unchanged", "removed"]
    assert (compared["tokenDelta"], compared["costDeltaUsd"]) == (-11, -0.25)
    assert user.get("evaluation-runs") == {"runs": [after, before]}
    assert user.get("evaluation-runs?status=failed") == {"runs": []}
    assert statuses(user.run(suite, failFast=True)) == ["error", *["skipped"] * 4]
    user.post(f"{suite}/run", {"idempotencyKey": key(), "selectedTestCaseIds": ["x"]}, status=400)


def test_a_run_shows_its_results_so_far_and_its_key_gives_no_other(user, logging_server, calls):
    server = user.add_server(logging_server)
    slow = user.add_case(server, "sleep", arguments={"seconds": 600})
    suite, request = user.add_suite(user.add_case(server, "echo"), slow), {"idempotencyKey": key()}
    its_id = user.post(f"{suite}/run", request)["run"]["id"]
    path = f"evaluation-runs/{its_id}"
    calls.wait_for("sleep")
    assert statuses(eventually(lambda: user.get(path), statuses)) == ["passed"]
    assert user.post(f"{suite}/run", request)["run"] == user.get(path)
    user.post(f"{suite}/run", {**request, "failFast": True}, status=409)
    user.post(f"{path}/export", {"format": "json", **request}, status=409)
    both = {"baselineRunId": its_id, "candidateRunId": its_id}
    user.post("evaluation-runs/compare", both, status=409)
    user.post(f"{server}/executions/{its_id}.1/cancel", request)
    ended = eventually(lambda: user.get(path), lambda run: run["status"] == "completed")
    assert (statuses(ended), calls.tools()) == (["passed", "error"], ["echo", "sleep"])
    assert ended["results"][1]["error"]["message"] == "the call was cancelled"


@on_sqlite
def test_a_test_case_runs_alone_and_a_server_that_is_not_there_is_its_error(user):
    server = user.add_server({"transport": "stdio", "command": "./absent"})
    run = user.run(f"test-cases/{user.add_case(server, 'echo')['id']}")
    assert ("suite" in run, run["results"][0]["error"]["category"]) == (False, "transport")


def test_exports_hold_the_run_and_serve_as_baselines(user, tmp_path):
    run = user.run(user.add_suite(user.add_case(user.add_server(), "refuse")))
    path = f"evaluation-runs/{run['id']}"

    def exported(**fields):
        request = {"idempotencyKey": key(), **fields}
        export = user.post(f"{path}/export", request)["export"]
        assert user.post(f"{path}/export", request)["export"] == export
        assert user.get(f"{path}/exports/{export['id']}") == export
        payload = user.get(f"{path}/exports/{export['id']}/content")["payload"]
        compact = json.dumps(payload, separators=(",", ":"), ensure_ascii=False)
        file = payload.get("markdown", compact).encode()
        assert (export["byteSize"], export["sha256"]) == (
            len(file),
            hashlib.sha256(file).hexdigest(),
        )
        return payload

    whole = exported(format="json")
    assert [event["kind"] for event in whole["protocolEvents"]] == ["request", "response"]
    assert (whole["run"], len(whole["telemetry"][0]["traces"])) == (run, 1)
    (tmp_path / "run.json").write_text(json.dumps(whole))
    assert load_run(tmp_path / "run.json").id == run["id"]
    bare = exported(format="json", includeProtocolEvents=False, includeTelemetry=False)
    assert bare["protocolEvents"] == bare["telemetry"] == []
    assert "no such city" in exported(format="report")["markdown"]


YAML = """\ufeffname: Nightly\r
timeoutMs: 9000\r
servers: {{ours: {server}}}\r
allowEffects: {{ours: [write]}}\r
testCases:\r
  - {{id: größe, serverId: ours, toolName: {tool}, arguments: {{text: yes}}, tags: [quick]}}\r
  - {{id: write, serverId: ours, toolName: write}}\r
  - {{id: unmarked, serverId: ours, toolName: unmarked}}\r
"""


def imported(user, tool="echo", name="nightly.YAML", status=200):
    text = YAML.format(server=json.dumps(suites.FAULTY), tool=tool)
    return user.post("suite-files", {"fileName": name, "text": text}, status=status)


def test_a_suite_moves_in_and_out_and_runs_the_same_in_both(user, tmp_path):
    suite = imported(user)
    assert (suite["id"], suite["testCaseIds"]) == ("nightly", ["größe", "write", "unmarked"])
    here = user.run("suites/nightly")
    file = user.get("suites/nightly/file")
    (tmp_path / file["fileName"]).write_text(file["text"], encoding="utf-8")
    there = suites.run(tmp_path / file["fileName"])
    assert statuses(here) == ["passed", "passed", "skipped"]
    assert here["testCases"] == there.model_dump(mode="json")["testCases"]
    moves = compare_runs(EvaluationRun.model_validate(here), there).tests
    assert [each.status for each in moves] == ["unchanged"] * 3
    assert user.post("suite-files", file) == suite == imported(user)
    assert len(user.get("servers")["servers"]) == 1


@on_sqlite
def test_an_import_changes_nothing_that_is_there_and_names_a_fault(user):
    imported(user)
    other = imported(user, "refuse")
    assert (other["id"], other["testCaseIds"]) == ("nightly-2", ["größe-2", "write", "unmarked"])
    assert user.get("test-cases/größe")["toolName"] == "echo"
    assert "nightly.YAML:6" in imported(user, "[]", status=400)["detail"]
    assert "as.json:1" in imported(user, name="as.json", status=400)["detail"]
    odd = suites.suite(*(suites.case("echo", id=each) for each in ("a/b", "a-b", "..", "\0")))
    made = user.post("suite-files", {"fileName": "/", "text": json.dumps(odd)})
    assert len(made["testCaseIds"]) == 4
    assert statuses(user.run(f"suites/{made['id']}")) == ["passed"] * 4
