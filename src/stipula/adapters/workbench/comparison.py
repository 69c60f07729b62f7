"""Sums a run up, compares two runs, and decides whether a run counts as failed."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from pydantic import MISSING

from stipula.adapters.workbench.records import new_error, now
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationRunComparison,
    EvaluationSummary,
    EvaluationTestComparison,
    EvaluationTestResult,
    RegressionStatus,
)

FAILING = ("failed", "error")


def finish_run(
    started: EvaluationRun, results: list[EvaluationTestResult], *, was_cancelled: bool
) -> EvaluationRun:
    ending: dict[str, object] = {
        "status": "completed",
        "completed_at": now(),
        "test_cases": [result.test_case for result in results],
        "results": results,
        "summary": summarize(results),
    }
    if was_cancelled:
        ending["status"] = "cancelled"
        ending["error"] = new_error("cancelled", "run_cancelled", "the run was cancelled")
    return started.model_copy(update=ending)


def summarize(results: Sequence[EvaluationTestResult]) -> EvaluationSummary:
    counts = Counter(result.status for result in results)
    ran = len(results) - counts["skipped"]
    summary = EvaluationSummary(
        total=len(results),
        passed=counts["passed"],
        failed=counts["failed"],
        errors=counts["error"],
        skipped=counts["skipped"],
        success_rate=counts["passed"] / max(ran, 1),
        reliability=(ran - counts["error"]) / max(ran, 1),
    )
    durations = sorted(each.duration_ms for each in results if each.duration_ms is not MISSING)
    if not durations:
        return summary
    times = {
        "mean_duration_ms": round(fmean(durations), 3),
        "p50_duration_ms": _find_percentile(durations, 50),
        "p95_duration_ms": _find_percentile(durations, 95),
        "p99_duration_ms": _find_percentile(durations, 99),
    }
    return summary.model_copy(update=times)


def _find_percentile(ordered: Sequence[float], percent: int) -> float:
    """Go by nearest rank, so that each figure is the time of a real call."""
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]


def summary_of(run: EvaluationRun) -> EvaluationSummary:
    if run.summary is MISSING:
        return summarize(run.results)
    return run.summary


def compare_runs(baseline: EvaluationRun, candidate: EvaluationRun) -> EvaluationRunComparison:
    """Pair the test cases by id. Each delta is the candidate's figure less the baseline's."""
    old = {result.test_case.id: result for result in baseline.results}
    new = {result.test_case.id: result for result in candidate.results}
    before = summary_of(baseline)
    after = summary_of(candidate)
    return EvaluationRunComparison(
        baseline_run_id=baseline.id,
        candidate_run_id=candidate.id,
        baseline=before,
        candidate=after,
        success_rate_delta=after.success_rate - before.success_rate,
        reliability_delta=after.reliability - before.reliability,
        p95_duration_delta_ms=_subtract(after.p95_duration_ms, before.p95_duration_ms),
        token_delta=_subtract(_count_tokens(after), _count_tokens(before)),
        cost_delta_usd=_subtract(_cost_of(after), _cost_of(before), digits=9),
        tests=[_compare(case_id, old.get(case_id), new.get(case_id)) for case_id in new | old],
        compared_at=now(),
    )


def has_failed(run: EvaluationRun, comparison: EvaluationRunComparison | None = None) -> bool:
    """Tell whether `stipula test` would fail. With a comparison, known failures do not count."""
    summary = summary_of(run)
    if run.status != "completed" or summary.skipped == summary.total:
        return True
    if comparison is None:
        return summary.failed + summary.errors > 0
    for test in comparison.tests:
        is_new_failure = test.status == "added" and test.candidate_status in FAILING
        if test.status == "regressed" or is_new_failure:
            return True
    return False


def _compare(
    case_id: str, old: EvaluationTestResult | None, new: EvaluationTestResult | None
) -> EvaluationTestComparison:
    if old is None:
        assert new is not None
        return EvaluationTestComparison(
            test_case_id=case_id, status="added", candidate_status=new.status
        )
    if new is None:
        return EvaluationTestComparison(
            test_case_id=case_id, status="removed", baseline_status=old.status
        )
    return EvaluationTestComparison(
        test_case_id=case_id,
        status=_name_movement(old, new),
        baseline_status=old.status,
        candidate_status=new.status,
        duration_delta_ms=_subtract(new.duration_ms, old.duration_ms),
    )


def _name_movement(old: EvaluationTestResult, new: EvaluationTestResult) -> RegressionStatus:
    if old.status == new.status:
        return "unchanged"
    if new.status == "passed":
        return "improved"
    if old.status in FAILING:
        return "unchanged"
    # A pass that is now skipped is no longer known to pass.
    return "regressed"


def _count_tokens(summary: EvaluationSummary) -> int | MISSING:
    usage = summary.token_usage
    if usage is MISSING:
        return MISSING
    if usage.total_tokens is not MISSING:
        return usage.total_tokens
    if usage.input_tokens is MISSING or usage.output_tokens is MISSING:
        return MISSING
    return usage.input_tokens + usage.output_tokens


def _cost_of(summary: EvaluationSummary) -> float | MISSING:
    if summary.cost is MISSING:
        return MISSING
    return summary.cost.amount_usd


def _subtract(after: float | MISSING, before: float | MISSING, digits: int = 3) -> Any:
    if before is MISSING or after is MISSING:
        return MISSING
    return round(after - before, digits)
