"""A run in figures, two runs side by side, and whether a run counts as failed."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from pydantic import MISSING

from stipula.adapters.workbench.records import now
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationRunComparison,
    EvaluationSummary,
    EvaluationTestComparison,
    EvaluationTestResult,
    RegressionStatus,
)

FAILING = ("failed", "error")


def summarize(results: Sequence[EvaluationTestResult]) -> EvaluationSummary:
    counts = Counter(result.status for result in results)
    ran = len(results) - counts["skipped"]
    durations = sorted(each.duration_ms for each in results if each.duration_ms is not MISSING)
    return EvaluationSummary(
        total=len(results),
        passed=counts["passed"],
        failed=counts["failed"],
        errors=counts["error"],
        skipped=counts["skipped"],
        success_rate=counts["passed"] / ran if ran else 0.0,
        reliability=(ran - counts["error"]) / ran if ran else 0.0,
        mean_duration_ms=round(fmean(durations), 3) if durations else MISSING,
        p50_duration_ms=_percentile(durations, 50),
        p95_duration_ms=_percentile(durations, 95),
        p99_duration_ms=_percentile(durations, 99),
    )


def _percentile(ordered: Sequence[float], percent: int) -> float | MISSING:
    """By nearest rank, so that each figure is the time of a real call."""
    return ordered[math.ceil(len(ordered) * percent / 100) - 1] if ordered else MISSING


def summary_of(run: EvaluationRun) -> EvaluationSummary:
    return summarize(run.results) if run.summary is MISSING else run.summary


def compare_runs(baseline: EvaluationRun, candidate: EvaluationRun) -> EvaluationRunComparison:
    """Test cases are paired by id. Each delta is the candidate's figure less the baseline's."""
    old, new = ({each.test_case.id: each for each in run.results} for run in (baseline, candidate))
    before, after = summary_of(baseline), summary_of(candidate)
    return EvaluationRunComparison(
        baseline_run_id=baseline.id,
        candidate_run_id=candidate.id,
        baseline=before,
        candidate=after,
        success_rate_delta=after.success_rate - before.success_rate,
        reliability_delta=after.reliability - before.reliability,
        p95_duration_delta_ms=_delta(before.p95_duration_ms, after.p95_duration_ms),
        token_delta=_delta(_tokens(before), _tokens(after)),
        cost_delta_usd=_delta(_dollars(before), _dollars(after), digits=9),
        tests=[_compare(case_id, old.get(case_id), new.get(case_id)) for case_id in new | old],
        compared_at=now(),
    )


def has_failed(run: EvaluationRun, comparison: EvaluationRunComparison | None = None) -> bool:
    """Whether `stipula test` would fail. With a comparison, known failures do not count."""
    summary = summary_of(run)
    if run.status != "completed" or summary.skipped == summary.total:
        return True
    if comparison is None:
        return summary.failed + summary.errors > 0
    return any(
        test.status == "regressed" or (test.status == "added" and test.candidate_status in FAILING)
        for test in comparison.tests
    )


def _compare(
    case_id: str, old: EvaluationTestResult | None, new: EvaluationTestResult | None
) -> EvaluationTestComparison:
    return EvaluationTestComparison(
        test_case_id=case_id,
        status=_movement(old, new),
        baseline_status=old.status if old else MISSING,
        candidate_status=new.status if new else MISSING,
        duration_delta_ms=_delta(old.duration_ms, new.duration_ms) if old and new else MISSING,
    )


def _movement(
    old: EvaluationTestResult | None, new: EvaluationTestResult | None
) -> RegressionStatus:
    if old is None or new is None:
        return "added" if old is None else "removed"
    if old.status == new.status:
        return "unchanged"
    if new.status == "passed":
        return "improved"
    # A pass that is now skipped is no longer known to pass.
    return "unchanged" if old.status in FAILING else "regressed"


def _tokens(summary: EvaluationSummary) -> int | MISSING:
    if (usage := summary.token_usage) is MISSING:
        return MISSING
    if usage.total_tokens is not MISSING:
        return usage.total_tokens
    if usage.input_tokens is MISSING or usage.output_tokens is MISSING:
        return MISSING
    return usage.input_tokens + usage.output_tokens


def _dollars(summary: EvaluationSummary) -> float | MISSING:
    return MISSING if summary.cost is MISSING else summary.cost.amount_usd


def _delta(before: float | MISSING, after: float | MISSING, digits: int = 3) -> Any:
    return MISSING if before is MISSING or after is MISSING else round(after - before, digits)
