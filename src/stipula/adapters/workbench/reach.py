"""How many of a probe's valid calls succeeded. A tool that only ever failed has not been tested."""

from collections.abc import Sequence

from pydantic import MISSING

from stipula.adapters.workbench.suite import LONGEST_ID
from stipula.render.wording import clip, plural
from stipula_models.workbench import (
    AssertionResult,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    StatusAssertion,
)

PROBE_TAG = "probe"
VALID_TAG = "valid"
INVALID_TAG = "invalid"
UNPROBED_TAG = "unprobed"
REACH_TAG = "reach"
"""Marks a result that stands for all the valid calls of one tool or operation."""


def is_reach(case: EvaluationTestCaseSnapshot) -> bool:
    return PROBE_TAG in case.tags and REACH_TAG in case.tags


def reach_result(
    case: EvaluationTestCaseSnapshot, valid_calls: int, succeeded: int, remark: str = ""
) -> EvaluationTestResult:
    """Make the result that says how many valid calls succeeded. It fails if none did."""
    message = f"{succeeded:,} of {plural(valid_calls, 'valid call')} succeeded"
    if remark:
        message += f"; {remark}"
    count = AssertionResult(
        assertion_id=REACH_TAG,
        kind="status",
        status="passed" if succeeded else "failed",
        message=message,
        actual={"validCalls": valid_calls, "succeeded": succeeded},
    )
    return EvaluationTestResult(test_case=case, status=count.status, assertions=[count])


def reach_of_tools(results: Sequence[EvaluationTestResult]) -> list[EvaluationTestResult]:
    """Give one more result for each tool that a probe sent valid arguments."""
    by_tool: dict[str, list[EvaluationTestResult]] = {}
    for result in results:
        is_valid_call = not {VALID_TAG, "bare"}.isdisjoint(result.test_case.tags)
        if is_valid_call and result.execution_id is not MISSING:
            by_tool.setdefault(result.test_case.tool_name, []).append(result)
    found = []
    for name, calls in by_tool.items():
        succeeded = sum(call.assertions[0].actual == "succeeded" for call in calls)
        remark = ""
        first = calls[0].assertions[0]
        if not succeeded and first.message is not MISSING:
            remark = f"the first ended in: {clip(first.message, 300)}"
        case_id = f"{clip(name, LONGEST_ID - 24)}-{REACH_TAG}"
        changes = {
            "id": case_id,
            "name": case_id,
            "description": "Succeeds at least once with valid arguments.",
            "assertions": [StatusAssertion(id=REACH_TAG, kind="status", expected=["succeeded"])],
            "tags": [PROBE_TAG, REACH_TAG],
        }
        case = calls[0].test_case.model_copy(update=changes)
        found.append(reach_result(case, len(calls), succeeded, remark))
    return found
