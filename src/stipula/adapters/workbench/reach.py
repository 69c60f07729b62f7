"""Counts how many of a probe's valid calls succeeded. What only ever failed has not been tested."""

from collections.abc import Sequence

from pydantic import MISSING

from stipula.render.wording import clip, plural
from stipula_models.workbench import (
    AssertionResult,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    StatusAssertion,
)

PROBE_TAG = "probe"
VALID_TAG = "valid"
BARE_TAG = "bare"
INVALID_TAG = "invalid"
UNPROBED_TAG = "unprobed"
REACH_TAG = "reach"
"""Marks a result that stands for all the valid calls of one tool or operation."""
COVERAGE_TAG = "coverage"
"""Marks the result that says how much of an HTTP contract was reached."""
FAULT_TAG = "fault"

MUST_SUCCEED = StatusAssertion(id=REACH_TAG, kind="status", expected=["succeeded"])
LONGEST_STEM = 104
"""This leaves room for a tag and a number in the id of a test case."""


def is_reach(case: EvaluationTestCaseSnapshot) -> bool:
    return PROBE_TAG in case.tags and REACH_TAG in case.tags


def count_successes(valid_calls: int, succeeded: int, remarks: Sequence[str]) -> AssertionResult:
    """Make the result that says how many valid calls succeeded. It fails if none did."""
    count = f"{succeeded:,} of {plural(valid_calls, 'valid call')} succeeded"
    return AssertionResult(
        assertion_id=REACH_TAG,
        kind="status",
        status="passed" if succeeded else "failed",
        message="; ".join([count, *remarks]),
        actual={"validCalls": valid_calls, "succeeded": succeeded},
    )


def reach_of_tools(results: Sequence[EvaluationTestResult]) -> list[EvaluationTestResult]:
    """Give one more result for each tool that a probe has sent valid arguments."""
    by_tool: dict[str, list[EvaluationTestResult]] = {}
    for result in results:
        is_valid_call = not {VALID_TAG, BARE_TAG}.isdisjoint(result.test_case.tags)
        if is_valid_call and result.execution_id is not MISSING:
            by_tool.setdefault(result.test_case.tool_name, []).append(result)
    return [_sum_up(calls) for calls in by_tool.values()]


def _sum_up(calls: list[EvaluationTestResult]) -> EvaluationTestResult:
    first = calls[0]
    succeeded = sum(call.assertions[0].actual == "succeeded" for call in calls)
    remarks = []
    if not succeeded and first.assertions[0].message is not MISSING:
        remarks.append(f"the first ended in: {clip(first.assertions[0].message, 300)}")
    case_id = f"{clip(first.test_case.tool_name, LONGEST_STEM)}-{REACH_TAG}"
    changes = {
        "id": case_id,
        "name": case_id,
        "description": "Succeeds at least once with valid arguments.",
        "assertions": [MUST_SUCCEED],
        "tags": [PROBE_TAG, REACH_TAG],
    }
    count = count_successes(len(calls), succeeded, remarks)
    case = first.test_case.model_copy(update=changes)
    return EvaluationTestResult(test_case=case, status=count.status, assertions=[count])
