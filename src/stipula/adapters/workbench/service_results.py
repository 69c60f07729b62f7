"""Restates what the probe of an HTTP service has found as the results of a test run."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from stipula.adapters.workbench.calls import server_error
from stipula.adapters.workbench.reach import (
    COVERAGE_TAG,
    FAULT_TAG,
    MUST_SUCCEED,
    PROBE_TAG,
    REACH_TAG,
    count_successes,
)
from stipula.adapters.workbench.records import keepable, new_error
from stipula.adapters.workbench.services import secrets_in
from stipula.adapters.workbench.suite import new_test_case
from stipula.contract.http import Operation
from stipula.documents.json_types import JsonObject
from stipula.documents.pointers import to_pointer
from stipula.probing.faults import Fault, FaultKind
from stipula.probing.reproducing import Reproduction
from stipula.probing.resources import key_of
from stipula.probing.sending import Sender
from stipula.probing.service import Findings
from stipula.probing.steps import PLACEHOLDER
from stipula.probing.trials import Tally
from stipula.render.wording import plural
from stipula.schema.values.paths import leaves_of
from stipula.secrets.known import Secrets
from stipula.validating.messages import BreachKind
from stipula_models.workbench import (
    AssertionResult,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
)

_LONGEST_SLUG = 80
_ANSWERS = {"kind": "status", "expected": ["succeeded", "failed"]}
_SUCCEEDS = {"kind": "status", "expected": ["succeeded"]}
_IS_REFUSED = {"kind": "status", "expected": ["failed"]}
# What a test case must assert in order to fail on each fault. For the rest, it is `_ANSWERS`.
_ASSERTIONS: dict[str, JsonObject] = {
    FaultKind.VALID_REFUSED: _SUCCEEDS,
    FaultKind.CREATED_MISSING: _SUCCEEDS,
    FaultKind.MISSING_OPERATION: _SUCCEEDS,
    FaultKind.INVALID_ACCEPTED: _IS_REFUSED,
    FaultKind.DELETED_REMAINS: _IS_REFUSED,
    FaultKind.CREDENTIALS_IGNORED: {
        "kind": "schema",
        "path": "/status",
        "schema": {"enum": [401, 403]},
    },
}


@dataclass(frozen=True)
class ProbedService:
    """What a report needs to know of the service itself."""

    server_id: str
    origin: str
    """What a `curl` line starts with."""
    settings: JsonObject
    """The service as a suite would describe it."""
    sender: Sender

    def describe(self) -> JsonObject:
        """Give the settings, with variables for the credentials that the URL has carried."""
        described = dict(self.settings)
        headers = self.sender.headers(is_anonymous=False)
        for name in headers.keys() - self.sender.server.headers.keys():
            described["headers"] = {**described.get("headers", {}), name: headers[name]}
        if self.sender.shown_query:
            described["endpoint"] = f"{self.origin}?{self.sender.shown_query}"
        return described

    @property
    def timeout_ms(self) -> int:
        return min(max(round(self.sender.server.timeout * 1000), 1), 3_600_000)


def list_results(service: ProbedService, findings: Findings) -> list[EvaluationTestResult]:
    """Give a result for each fault and for each operation without one, and then the coverage."""
    secrets = service.sender.server.secrets()
    results = []
    for operation, tally in findings.tallies.items():
        faults = [fault for fault in findings.faults if fault.operation is operation]
        results += [_report_fault(service, fault, secrets) for fault in faults]
        if not faults:
            results.append(_report_operation(service, operation, tally))
    results.append(_report_coverage(service, findings, secrets))
    return results


def _make_id(operation: Operation, *facts: str) -> str:
    """Make an id that is the same in each run, so that a baseline knows it."""
    slug = re.sub(r"\W+", "-", operation.name.lower()).strip("-")[:_LONGEST_SLUG]
    digest = hashlib.sha256(repr((operation.name, *facts)).encode()).hexdigest()[:6]
    return "-".join([slug, *facts[:1], digest])


def _make_summary_case(
    service: ProbedService, case_id: str, name: str, tag: str
) -> EvaluationTestCaseSnapshot:
    return EvaluationTestCaseSnapshot(
        id=case_id,
        server_id=service.server_id,
        name=name,
        tool_name=name,
        timeout_ms=service.timeout_ms,
        assertions=[MUST_SUCCEED],
        tags=[PROBE_TAG, tag],
    )


def _report_operation(
    service: ProbedService, operation: Operation, tally: Tally
) -> EvaluationTestResult:
    case = _make_summary_case(service, _make_id(operation), operation.name, REACH_TAG)
    count = count_successes(tally.valid_calls, tally.succeeded, list(_remarks_on(tally)))
    if tally.succeeded:
        return EvaluationTestResult(test_case=case, status="passed", assertions=[count])
    return EvaluationTestResult(
        test_case=case,
        status="skipped",
        assertions=[count.model_copy(update={"status": "skipped"})],
        error=new_error("cancelled", "not_reached", _why_unreached(tally)),
    )


def _remarks_on(tally: Tally) -> Iterator[str]:
    if tally.refused_by_rules:
        yield f"{tally.refused_by_rules:,} met a rule that the contract does not state"
    if tally.invalid_calls:
        yield f"{plural(tally.invalid_calls, 'invalid call')} found no fault"
    if tally.remark:
        yield tally.remark


def _why_unreached(tally: Tally) -> str:
    return tally.remark or "the run ended before it was reached"


def _report_coverage(
    service: ProbedService, findings: Findings, secrets: Secrets
) -> EvaluationTestResult:
    tallies = findings.tallies
    unreached = {
        operation.name: _why_unreached(tally)
        for operation, tally in tallies.items()
        if not tally.succeeded
    }
    reached = len(tallies) - len(unreached)
    left_behind: dict[str, list[str]] = {}
    for record in findings.left_behind:
        left_behind.setdefault(record.collection.path, []).append(record.identity or "")
    for ids in left_behind.values():
        if "" in ids:
            ids[:] = [*filter(None, ids), f"{ids.count(''):,} without an id"]
    figures = {
        "operations": len(tallies),
        "reached": reached,
        "requests": service.sender.count,
        "faults": sum(fault.operation in tallies for fault in findings.faults),
        "unreached": unreached,
        "leftBehind": secrets.hide_in(left_behind),
        "notes": findings.notes,
    }
    share = reached / max(len(tallies), 1)
    count = AssertionResult(
        assertion_id=REACH_TAG,
        kind="status",
        status="passed" if reached else "failed",
        message=f"{reached:,} of {plural(len(tallies), 'operation')} ({share:.0%}) were reached "
        f"with success, in {plural(service.sender.count, 'request')}",
        actual=figures,
    )
    case = _make_summary_case(service, COVERAGE_TAG, "all operations", COVERAGE_TAG)
    if findings.error is None:
        return EvaluationTestResult(test_case=case, status=count.status, assertions=[count])
    error = server_error(findings.error, secrets)
    return EvaluationTestResult(test_case=case, status="error", assertions=[count], error=error)


def _report_fault(service: ProbedService, fault: Fault, secrets: Secrets) -> EvaluationTestResult:
    call = fault.call
    reproduction = Reproduction(fault)
    message = fault.message
    if fault.cause:
        message += f" (when {fault.cause})"
    # Only the reply is searched for secrets. A password that we made up must stay in the request.
    in_reply = secrets | secrets_in(call.reply)
    details = {
        "curl": secrets.hide_in(reproduction.shell_lines(service.origin, service.sender)),
        "response": keepable(in_reply.hide_in(call.reply or None)),
        "otherCauses": fault.other_causes,
        "server": service.describe(),
    }
    failure = AssertionResult(
        assertion_id="probe-1", kind="status", status="failed", message=in_reply.hide(message)
    )
    return EvaluationTestResult(
        test_case=_make_fault_case(service, fault, secrets.hide_in(reproduction.steps)),
        status="failed",
        duration_ms=call.milliseconds,
        assertions=[failure],
        error=new_error("schema_validation", str(fault.kind), in_reply.hide(message), details),
    )


def _make_fault_case(
    service: ProbedService, fault: Fault, steps: list[JsonObject]
) -> EvaluationTestCaseSnapshot:
    *setup, request = steps
    is_breach = isinstance(fault.kind, BreachKind)
    assertion = _ASSERTIONS.get(fault.kind, _ANSWERS)
    if fault.kind is FaultKind.DELETED_REMAINS and fault.listed_id is not None:
        assertion = _assert_not_listed(fault, setup[-1])
    facts = [str(fault.kind), fault.identity, fault.cause]
    if is_breach:
        facts.pop()  # Any of many requests may show a breach, so its cause is no part of its id.
    written: JsonObject = {
        "id": _make_id(fault.operation, *facts),
        "serverId": service.server_id,
        "toolName": fault.operation.name,
        "request": request,
        "assertions": [{"id": "probe-1", **assertion}],
        "tags": [PROBE_TAG, FAULT_TAG, str(fault.kind)],
    }
    if setup:
        written["setup"] = setup
    if is_breach:
        written["needsContract"] = True
    return new_test_case(written, service.timeout_ms)


def _assert_not_listed(fault: Fault, deletion: JsonObject) -> JsonObject:
    """Assert that the list which showed the deleted record has no item with its id."""
    assert fault.listed_id is not None
    key, value = fault.listed_id
    # The id stands under its key, or else the items of the list are bare ids.
    equal = [leaf for leaf in leaves_of(fault.call.reply["body"]) if leaf.value == value]
    in_items = [leaf for leaf in equal if any(isinstance(step, int) for step in leaf.path)]
    path = max(in_items, key=lambda leaf: key_of(leaf.name) == key).path
    placeholders = list(PLACEHOLDER.finditer(deletion["path"]))
    item: JsonObject = {"const": value}
    if placeholders:
        item = {"const": placeholders[-1][0]}
    while not isinstance(path[-1], int):
        item = {"type": "object", "properties": {path[-1]: item}, "required": [path[-1]]}
        path = path[:-1]
    pointer = to_pointer(["body", *path[:-1]])
    return {"kind": "schema", "path": pointer, "schema": {"not": {"contains": item}}}
