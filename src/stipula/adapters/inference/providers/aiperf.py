"""`aiperf profile`."""

import json
from pathlib import Path

from stipula.adapters.inference.providers import Provider
from stipula.adapters.inference.providers._figures import figure
from stipula_models.inference.definitions import (
    Distribution,
    InferenceMetrics,
    InferenceScenario,
    InferenceServer,
)


def _arguments(scenario: InferenceScenario, server: InferenceServer, result: Path) -> list[object]:
    return [
        "profile",
        *("--url", server.base_url),
        *("--model", server.model),
        *("--tokenizer", scenario.tokenizer),
        *("--endpoint-type", "chat"),
        "--streaming",
        *("--request-count", scenario.requests),
        # aiperf refuses more concurrency than requests.
        *("--concurrency", min(scenario.concurrency, scenario.requests)),
        *("--isl", scenario.input_tokens),
        *("--osl", scenario.output_tokens),
        *("--random-seed", scenario.seed),
        *("--ui-type", "none"),
        "--no-gpu-telemetry",  # Otherwise it polls local ports that no plan names.
        "--no-server-metrics",
        *("--output-artifact-dir", result.parent),
    ]


def _read_metrics(text: str, requests: int) -> InferenceMetrics:
    result = json.loads(text)
    if result.get("was_cancelled") or result.get("is_complete") is False:
        raise ValueError(f"it is incomplete: {result.get('incomplete_reason') or 'cut short'}")

    def read(metric: str, statistic: str = "avg") -> float | None:
        return figure((result.get(metric) or {}).get(statistic))

    def distribution(metric: str) -> Distribution:
        mean, p50, p90, p99 = (read(metric, name) for name in ("avg", "p50", "p90", "p99"))
        return Distribution(mean=mean, p50=p50, p90=p90, p99=p99)

    completed = int(read("request_count") or 0)
    errors = sum(entry.get("count", 1) for entry in result.get("error_summary") or ())
    return InferenceMetrics(
        completed_requests=completed,
        failed_requests=int(read("error_request_count") or errors or max(requests - completed, 0)),
        duration_seconds=read("benchmark_duration"),
        request_throughput=read("request_throughput"),
        output_token_throughput=read("output_token_throughput"),
        time_to_first_token_ms=distribution("time_to_first_token"),
        inter_token_latency_ms=distribution("inter_token_latency"),
        request_latency_ms=distribution("request_latency"),
    )


PROVIDER = Provider(
    program="aiperf",
    distribution="aiperf",
    arguments=_arguments,
    result_file="profile_export_aiperf.json",
    read_metrics=_read_metrics,
    timeout_seconds=1800,
)
