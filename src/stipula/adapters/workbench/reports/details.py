"""Says why one test case did not pass, and what it sent."""

from collections.abc import Iterator

from pydantic import MISSING

from stipula.adapters.workbench.assertions import KINDS, path_of
from stipula.adapters.workbench.comparison import FAILING
from stipula.adapters.workbench.judging import CONTRACT_CHECK, OUTPUT_CHECK
from stipula.adapters.workbench.reach import (
    COVERAGE_TAG,
    FAULT_TAG,
    INVALID_TAG,
    UNPROBED_TAG,
    is_reach,
)
from stipula.adapters.workbench.records import as_text
from stipula.adapters.workbench.suite import is_http_case
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.render.text_diff import count_common_start
from stipula.render.wording import clip, some_of
from stipula_models.workbench import (
    AssertionResult,
    Error,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
)

_LONGEST_BODY = 300
_LONGEST_SENT = 2000
_LONGEST_COMMON_START = 200
_LEAD_IN = 60
_MOST_OTHER_CAUSES = 5
_EXPECTED_BY_CHECK = {
    OUTPUT_CHECK: "structuredContent that fits the tool's outputSchema",
    CONTRACT_CHECK: "a response that the service's contract allows",
}


def describe_result(result: EvaluationTestResult, is_probe: bool) -> Iterator[str]:
    case = result.test_case
    tags = case.tags if is_probe else []
    if UNPROBED_TAG in tags and result.status == "skipped":
        yield f"{case.tool_name} is not annotated read-only, so it is not probed"
    elif FAULT_TAG in tags and result.error is not MISSING:
        yield from _describe_fault(result.error)
    elif is_reach(case) or COVERAGE_TAG in tags:
        yield from _describe_count(result)
    else:
        if INVALID_TAG in tags and result.assertions[0].actual == "succeeded":
            yield f"the server accepted invalid arguments. {case.description}"
        yield from _describe_error(result)
        for assertion in result.assertions:
            if assertion.status in FAILING:
                yield from _describe_failure(assertion, case)


def describe_sent(result: EvaluationTestResult) -> list[str]:
    case = result.test_case
    if not is_http_case(case):
        return [f"sent:     {clip(as_text(case.arguments), _LONGEST_SENT)}"]
    if result.error is not MISSING:
        details = result.error.details
        if isinstance(details, dict) and "curl" in details:
            return list(details["curl"])
    steps = [*case.arguments.get("setup", ()), case.arguments["request"]]
    return [f"sent:     {clip(_describe_step(step), _LONGEST_SENT)}" for step in steps]


def _describe_step(step: JsonObject) -> str:
    words = [step["method"], step["path"]]
    words += [as_text(step[key]) for key in ("headers", "body", "text") if key in step]
    return " ".join(words)


def _describe_fault(error: Error) -> Iterator[str]:
    yield f"{error.code}: {error.message}"
    if not isinstance(error.details, dict):
        return
    if error.details.get("otherCauses"):
        yield f"also when {some_of(error.details['otherCauses'], _MOST_OTHER_CAUSES)}"
    yield from _describe_response(error.details.get("response"))


def _describe_response(response: JsonValue) -> Iterator[str]:
    if isinstance(response, dict):
        body = as_text(response["body"]) if "body" in response else ""
        yield f"received: {response['status']} {clip(body, _LONGEST_BODY)}".rstrip()


def _describe_count(result: EvaluationTestResult) -> Iterator[str]:
    if result.error is not MISSING:
        yield result.error.message
    elif result.status in FAILING:
        yield "no valid call succeeded, so no result could be checked"
    elif result.test_case.arguments is MISSING:
        yield str(result.assertions[0].message)


def _describe_error(result: EvaluationTestResult) -> Iterator[str]:
    error = result.error
    if error is MISSING or error.code == "output_schema_mismatch":
        return  # A failed check, which is listed later, says the same.
    if result.status == "skipped":
        yield error.message
        return
    yield f"{error.category}: {error.message}"
    match error.details:
        case {"stderr": list(lines)}:
            yield "  the server's last lines on stderr:"
            yield from (f"  | {line}" for line in lines)
        case {"response": response}:
            yield from _describe_response(response)


def _describe_failure(result: AssertionResult, case: EvaluationTestCaseSnapshot) -> Iterator[str]:
    written = next((each for each in case.assertions if each.id == result.assertion_id), None)
    subject = result.assertion_id
    if written is not None and path_of(written):
        subject += f" at {path_of(written)}"
    reason = result.status if result.message is MISSING else result.message
    yield f"{subject}: {reason}"
    actual = "nothing" if result.actual is MISSING else as_text(result.actual)
    if written is not None:
        expected, actual = _skip_common_start(KINDS[written.kind].expected(written), actual)
        yield f"  expected: {expected}"
    elif result.assertion_id in _EXPECTED_BY_CHECK:
        yield f"  expected: {_EXPECTED_BY_CHECK[result.assertion_id]}"
    yield f"  actual:   {actual}"


def _skip_common_start(expected: str, actual: str) -> tuple[str, str]:
    """Long lines are cut at their ends, which must not come before the two differ."""
    alike = count_common_start(expected, actual)
    if alike <= _LONGEST_COMMON_START:
        return expected, actual
    start = alike - _LEAD_IN
    return f"…{expected[start:]}", f"…{actual[start:]}"
