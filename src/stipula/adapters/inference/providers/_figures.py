"""Reads the figures in providers' result files."""

import math

from stipula.documents.json_types import JsonObject, JsonValue
from stipula_models.inference.definitions import Distribution, InferenceMetrics


def read_figure(value: JsonValue) -> float | None:
    """Return a finite number. Providers write Infinity and NaN for what they could not measure."""
    if isinstance(value, int | float) and math.isfinite(value):
        return float(value)
    return None


def read_flat_metrics(result: JsonObject, requests: int, latency: str) -> InferenceMetrics:
    """Read the layout that vLLM and SGLang share. Each has its own name for a request's latency."""
    completed = result["completed"]

    def read_distribution(metric: str) -> Distribution:
        # With nothing completed they write zeros, which are no measurements.
        if not completed:
            return Distribution(mean=None, p50=None, p90=None, p99=None)
        return Distribution(
            mean=read_figure(result.get(f"mean_{metric}_ms")),
            p50=read_figure(result.get(f"median_{metric}_ms")),
            p90=read_figure(result.get(f"p90_{metric}_ms")),
            p99=read_figure(result.get(f"p99_{metric}_ms")),
        )

    return InferenceMetrics(
        completed_requests=completed,
        failed_requests=result.get("failed", max(requests - completed, 0)),
        duration_seconds=read_figure(result.get("duration")),
        request_throughput=read_figure(result.get("request_throughput")),
        output_token_throughput=read_figure(result.get("output_throughput")),
        time_to_first_token_ms=read_distribution("ttft"),
        inter_token_latency_ms=read_distribution("tpot"),
        request_latency_ms=read_distribution(latency),
    )
