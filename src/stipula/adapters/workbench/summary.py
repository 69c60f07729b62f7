"""A run in figures."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from pydantic import MISSING

from stipula_models.workbench import EvaluationSummary, EvaluationTestResult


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
