"""Reading the figures in providers' result files."""

import math
from collections.abc import Mapping

from stipula.documents.pointers import Json
from stipula_models.inference.definitions import Distribution, InferenceMetrics


def figure(value: Json) -> float | None:
    """Providers write Infinity and NaN, which are not JSON, for what they could not measure."""
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def flat_metrics(result: Mapping[str, Json], requests: int, latency: str) -> InferenceMetrics:
    """The layout that vLLM and SGLang share, but for their names for a request's latency."""
    completed = result["completed"]

    def distribution(metric: str) -> Distribution:
        # With nothing completed they write zeros, which are no measurements.
        mean, p50, p90, p99 = (
            figure(result.get(f"{statistic}_{metric}_ms")) if completed else None
            for statistic in ("mean", "median", "p90", "p99")
        )
        return Distribution(mean=mean, p50=p50, p90=p90, p99=p99)

    return InferenceMetrics(
        completed_requests=completed,
        failed_requests=result.get("failed", max(requests - completed, 0)),
        duration_seconds=figure(result.get("duration")),
        request_throughput=figure(result.get("request_throughput")),
        output_token_throughput=figure(result.get("output_throughput")),
        time_to_first_token_ms=distribution("ttft"),
        inter_token_latency_ms=distribution("tpot"),
        request_latency_ms=distribution(latency),
    )
