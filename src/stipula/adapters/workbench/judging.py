"""From a call to a test result. Values are judged as they came, and shown without secrets."""

from collections.abc import Callable
from functools import partial

from pydantic import MISSING

from stipula.adapters.workbench.assertions import KINDS, names_is_error, violation
from stipula.adapters.workbench.calls import CallOutcome, SentCall
from stipula.adapters.workbench.reach import PROBE_TAG
from stipula.adapters.workbench.records import keepable, new_error, now
from stipula.adapters.workbench.tools import validator_of
from stipula.contract.model import Subject
from stipula.documents.pointers import Json
from stipula.errors import InputError
from stipula.schema.budget import OutOfBudget
from stipula.secrets.known import Secrets
from stipula_models.workbench import (
    AssertionResult,
    Error,
    EvaluationResultStatus,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    TestAssertion,
)

OUTPUT_CHECK = "output-schema"

_FREE_TEXT = ("name", "description", "arguments", "tags")
_FREE_TEXT_OF_ASSERTIONS = ("expected", "schema", "pattern")


def without_secrets(
    case: EvaluationTestCaseSnapshot, secrets: Secrets
) -> EvaluationTestCaseSnapshot:
    """A test case may spell a secret out, to check that the server got it."""
    data = case.model_dump(mode="json")
    parts = [(data, key) for key in _FREE_TEXT]
    for assertion in data["assertions"]:
        if assertion["kind"] != "status":
            parts += [(assertion, key) for key in _FREE_TEXT_OF_ASSERTIONS]
    changed = False
    for owner, key in parts:
        if key in owner and (hidden := secrets.hide_in(owner[key])) != owner[key]:
            owner[key], changed = hidden, True
    return EvaluationTestCaseSnapshot.model_validate(data) if changed else case


def unjudged(
    shown: EvaluationTestCaseSnapshot, status: EvaluationResultStatus, error: Error
) -> EvaluationTestResult:
    """The result of a test case whose tool was not called."""
    assertions = list(map(_skipped, shown.assertions))
    return EvaluationTestResult(test_case=shown, status=status, assertions=assertions, error=error)


def judge(
    case: EvaluationTestCaseSnapshot,
    shown: EvaluationTestCaseSnapshot,
    tool: Subject,
    call: SentCall,
    secrets: Secrets,
) -> EvaluationTestResult:
    outcome, error = call.outcome, call.outcome.error
    if outcome.can_be_judged:
        assertions = [_assertion_result(each, outcome, secrets) for each in case.assertions]
        if PROBE_TAG in case.tags and assertions[0].status == "passed":
            # A probe accepts either end of a valid call, and counts the successes afterwards.
            ending = {"actual": outcome.status, "message": error.message if error else MISSING}
            if assertions[0].kind == "status":
                assertions[0] = assertions[0].model_copy(update=ending)
        if error and _expects_failure(case, assertions):
            error = None
    else:
        assertions = list(map(_skipped, case.assertions))
    if mismatch := output_mismatch(tool, outcome, secrets):
        assertions.append(mismatch)
        error = mismatch_error(mismatch)
    if any(each.status == "error" for each in assertions):
        error = new_error("internal", "not_judged", "an assertion could not be judged")
    return EvaluationTestResult(
        test_case=shown,
        execution_id=call.id,
        status=_status(assertions, error),
        started_at=call.started_at,
        completed_at=now(),
        duration_ms=outcome.duration_ms,
        assertions=assertions,
        error=error or MISSING,
    )


def _status(assertions: list[AssertionResult], error: Error | None) -> EvaluationResultStatus:
    if error:
        return "failed" if error.category in ("tool_error", "schema_validation") else "error"
    return "passed" if all(each.status == "passed" for each in assertions) else "failed"


def _expects_failure(case: EvaluationTestCaseSnapshot, results: list[AssertionResult]) -> bool:
    """A call that fails never passes by oversight: an assertion must have said that it would."""
    return any(
        result.status == "passed" and (assertion.kind == "status" or names_is_error(assertion))
        for assertion, result in zip(case.assertions, results, strict=True)
    )


def _skipped(assertion: TestAssertion) -> AssertionResult:
    return AssertionResult(assertion_id=assertion.id, kind=assertion.kind, status="skipped")


def _assertion_result(
    assertion: TestAssertion, outcome: CallOutcome, secrets: Secrets
) -> AssertionResult:
    kind = KINDS[assertion.kind]
    try:
        actual = kind.actual(assertion, outcome)
    except LookupError as absence:
        whole = MISSING if outcome.result is None else outcome.result
        return _failed(assertion.id, assertion.kind, str(absence), whole, secrets)
    return _verdict(
        assertion.id, assertion.kind, partial(kind.objection, assertion), actual, secrets
    )


def output_mismatch(
    tool: Subject, outcome: CallOutcome, secrets: Secrets
) -> AssertionResult | None:
    if outcome.result is None:
        return None
    content = outcome.result.get("structuredContent", MISSING)
    if outcome.error and content in (MISSING, None):
        return None
    try:
        validator = validator_of(tool, "output")
    except InputError as defect:
        reason = f"the tool's output schema is defective: {defect}"
        return _failed(OUTPUT_CHECK, "schema", reason, content, secrets)
    if validator is None:
        return None
    if content is MISSING:
        reason = "the tool declares an output schema, but the result has no structuredContent"
        return _failed(OUTPUT_CHECK, "schema", reason, outcome.result, secrets)

    def mismatch(value: Json) -> str | None:
        found = violation(validator, value)
        return found and f"structuredContent breaks the tool's output schema: {found}"

    verdict = _verdict(OUTPUT_CHECK, "schema", mismatch, content, secrets)
    return None if verdict.status == "passed" else verdict


def mismatch_error(mismatch: AssertionResult) -> Error:
    return new_error("schema_validation", "output_schema_mismatch", str(mismatch.message))


def _verdict(
    assertion_id: str,
    kind: str,
    object_to: Callable[[Json], str | None],
    actual: Json,
    secrets: Secrets,
) -> AssertionResult:
    try:
        if object_to(actual) is None:
            return AssertionResult(assertion_id=assertion_id, kind=kind, status="passed")
        # Worded from the hidden value, since a message may quote only part of a secret.
        reason = object_to(secrets.hide_in(actual)) or "a part that holds a secret is at fault"
    except OutOfBudget as limit:
        undecided = _failed(assertion_id, kind, str(limit), actual, secrets)
        return undecided.model_copy(update={"status": "error"})
    return _failed(assertion_id, kind, reason, actual, secrets)


def _failed(
    assertion_id: str, kind: str, reason: str, actual: Json, secrets: Secrets
) -> AssertionResult:
    return AssertionResult(
        assertion_id=assertion_id,
        kind=kind,
        status="failed",
        message=secrets.hide(reason),
        actual=actual if actual is MISSING else keepable(secrets.hide_in(actual)),
    )
