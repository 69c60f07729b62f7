"""Turns a call into a test result. Values are judged as they came, and shown without secrets."""

from collections.abc import Callable, Sequence
from functools import partial

from pydantic import MISSING

from stipula.adapters.workbench.assertions import KINDS, describe_violations, is_about_member
from stipula.adapters.workbench.calls import CallOutcome, SentCall
from stipula.adapters.workbench.reach import PROBE_TAG
from stipula.adapters.workbench.records import keepable, new_error, now
from stipula.adapters.workbench.services import SentRequest
from stipula.adapters.workbench.tools import validator_of
from stipula.contract.model import Subject
from stipula.documents.json_types import JsonValue
from stipula.errors import InputError
from stipula.probing.steps import fill_placeholders
from stipula.schema.budget import OutOfBudget
from stipula.secrets.known import Secrets
from stipula.validating.messages import BreachKind
from stipula_models.workbench import (
    AssertionResult,
    Error,
    EvaluationResultStatus,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    TestAssertion,
)

OUTPUT_CHECK = "output-schema"
CONTRACT_CHECK = "contract"

_FREE_TEXT = ("name", "description", "arguments", "tags")
_FREE_TEXT_OF_ASSERTIONS = ("expected", "schema", "pattern")

_Objection = Callable[[JsonValue], str | None]


def without_secrets(
    case: EvaluationTestCaseSnapshot, secrets: Secrets
) -> EvaluationTestCaseSnapshot:
    """Give the test case fit to be shown. It may spell a secret out, to check that it arrives."""
    if secrets.is_empty:
        return case
    written = case.model_dump(mode="json")
    shown = case.model_dump(mode="json")
    for key in shown.keys() & _FREE_TEXT:
        shown[key] = secrets.hide_in(shown[key])
    for assertion in shown["assertions"]:
        if assertion["kind"] != "status":
            for key in assertion.keys() & _FREE_TEXT_OF_ASSERTIONS:
                assertion[key] = secrets.hide_in(assertion[key])
    if shown == written:
        return case
    return EvaluationTestCaseSnapshot.model_validate(shown)


def unjudged(
    shown: EvaluationTestCaseSnapshot, status: EvaluationResultStatus, error: Error
) -> EvaluationTestResult:
    """Make the result of a test case that was not carried out."""
    assertions = [_skip(assertion) for assertion in shown.assertions]
    return EvaluationTestResult(test_case=shown, status=status, assertions=assertions, error=error)


def judge_call(
    case: EvaluationTestCaseSnapshot,
    shown: EvaluationTestCaseSnapshot,
    tool: Subject,
    call: SentCall,
    secrets: Secrets,
) -> EvaluationTestResult:
    mismatch = output_mismatch(tool, call.outcome, secrets)
    return _judge(case.assertions, shown, call, mismatch, secrets)


def judge_request(
    case: EvaluationTestCaseSnapshot, shown: EvaluationTestCaseSnapshot, sent: SentRequest
) -> EvaluationTestResult:
    written = case.model_dump(mode="json")
    written["assertions"] = fill_placeholders(written["assertions"], sent.captured)
    assertions = EvaluationTestCaseSnapshot.model_validate(written).assertions
    # Whoever asserts on the status code knows which one to expect, declared or not.
    names_status = any(is_about_member(assertion, "status") for assertion in assertions)
    reasons = []
    for breach in sent.breaches:
        is_expected = names_status or sent.call.outcome.is_crash
        if breach.kind is not BreachKind.STATUS or not is_expected:
            reasons.append(breach.message)
    mismatch = None
    if reasons:
        reply = sent.call.outcome.result
        mismatch = _fail(CONTRACT_CHECK, "schema", "; ".join(reasons), reply, sent.secrets)
    return _judge(assertions, shown, sent.call, mismatch, sent.secrets)


def _judge(
    assertions: Sequence[TestAssertion],
    shown: EvaluationTestCaseSnapshot,
    call: SentCall,
    mismatch: AssertionResult | None,
    secrets: Secrets,
) -> EvaluationTestResult:
    outcome = call.outcome
    error = outcome.error
    if outcome.can_be_judged:
        results = [_apply(assertion, outcome, secrets) for assertion in assertions]
        if PROBE_TAG in shown.tags:
            results = [_with_ending(result, outcome) for result in results]
        if _expects_failure(assertions, results, outcome):
            error = None
    else:
        results = [_skip(assertion) for assertion in assertions]
    if mismatch is not None:
        results.append(mismatch)
        error = mismatch_error(mismatch)
    if any(result.status == "error" for result in results):
        error = new_error("internal", "not_judged", "an assertion could not be judged")
    return EvaluationTestResult(
        test_case=shown,
        execution_id=call.id,
        status=_choose_status(results, error),
        started_at=call.started_at,
        completed_at=now(),
        duration_ms=outcome.duration_ms,
        assertions=results,
        error=error or MISSING,
    )


def _with_ending(result: AssertionResult, outcome: CallOutcome) -> AssertionResult:
    """A probe accepts either end of a valid call, and counts the successes afterwards."""
    if result.kind != "status" or result.status != "passed":
        return result
    ending: dict[str, str] = {"actual": outcome.status}
    if outcome.error is not None:
        ending["message"] = outcome.error.message
    return result.model_copy(update=ending)


def _choose_status(results: list[AssertionResult], error: Error | None) -> EvaluationResultStatus:
    if error is not None and error.category not in ("tool_error", "schema_validation"):
        return "error"
    if error is None and all(result.status == "passed" for result in results):
        return "passed"
    return "failed"


def _expects_failure(
    assertions: Sequence[TestAssertion], results: list[AssertionResult], outcome: CallOutcome
) -> bool:
    """A call that fails never passes by oversight: an assertion must have said that it would."""
    for assertion, result in zip(assertions, results, strict=True):
        if result.status != "passed":
            continue
        if is_about_member(assertion, outcome.outcome_member):
            return True
        if assertion.kind == "status" and not outcome.is_crash:
            return True
    return False


def _skip(assertion: TestAssertion) -> AssertionResult:
    return AssertionResult(assertion_id=assertion.id, kind=assertion.kind, status="skipped")


def _apply(assertion: TestAssertion, outcome: CallOutcome, secrets: Secrets) -> AssertionResult:
    kind = KINDS[assertion.kind]
    try:
        actual = kind.actual(assertion, outcome)
    except LookupError as absence:
        whole = MISSING if outcome.result is None else outcome.result
        return _fail(assertion.id, assertion.kind, str(absence), whole, secrets)
    object_to = partial(kind.objection, assertion)
    return _decide(assertion.id, assertion.kind, object_to, actual, secrets)


def output_mismatch(
    tool: Subject, outcome: CallOutcome, secrets: Secrets
) -> AssertionResult | None:
    """Check a result against the tool's output schema. Give a result only if that fails."""
    if outcome.result is None:
        return None
    content = outcome.result.get("structuredContent", MISSING)
    if outcome.error and content in (MISSING, None):
        return None
    try:
        validator = validator_of(tool, "output")
    except InputError as defect:
        reason = f"the tool's output schema is defective: {defect}"
        return _fail(OUTPUT_CHECK, "schema", reason, content, secrets)
    if validator is None:
        return None
    if content is MISSING:
        reason = "the tool declares an output schema, but the result has no structuredContent"
        return _fail(OUTPUT_CHECK, "schema", reason, outcome.result, secrets)

    def object_to(value: JsonValue) -> str | None:
        violations = describe_violations(validator, value)
        if violations is None:
            return None
        return f"structuredContent breaks the tool's output schema: {violations}"

    result = _decide(OUTPUT_CHECK, "schema", object_to, content, secrets)
    if result.status == "passed":
        return None
    return result


def mismatch_error(mismatch: AssertionResult) -> Error:
    return new_error("schema_validation", "output_schema_mismatch", str(mismatch.message))


def _decide(
    assertion_id: str, kind: str, object_to: _Objection, actual: JsonValue, secrets: Secrets
) -> AssertionResult:
    try:
        if object_to(actual) is None:
            return AssertionResult(assertion_id=assertion_id, kind=kind, status="passed")
        # The reason is worded from the hidden value, since it may quote only part of a secret.
        reason = object_to(secrets.hide_in(actual)) or "a part that holds a secret is at fault"
    except OutOfBudget as limit:
        undecided = _fail(assertion_id, kind, str(limit), actual, secrets)
        return undecided.model_copy(update={"status": "error"})
    return _fail(assertion_id, kind, reason, actual, secrets)


def _fail(
    assertion_id: str, kind: str, reason: str, actual: JsonValue | MISSING, secrets: Secrets
) -> AssertionResult:
    if actual is not MISSING:
        actual = keepable(secrets.hide_in(actual))
    return AssertionResult(
        assertion_id=assertion_id,
        kind=kind,
        status="failed",
        message=secrets.hide(reason),
        actual=actual,
    )
