"""Benchmarks with `aiperf profile`."""

import json
from pathlib import Path

from stipula.adapters.inference.providers import Provider
from stipula.adapters.inference.providers._figures import read_figure
from stipula_models.inference.definitions import (
    Distribution,
    InferenceMetrics,
    InferenceScenario,
    InferenceServer,
)


def _build_arguments(
    scenario: InferenceScenario, server: InferenceServer, result: Path
) -> list[object]:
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
        statistics = result.get(metric) or {}
        return read_figure(statistics.get(statistic))

    def read_distribution(metric: str) -> Distribution:
        return Distribution(
            mean=read(metric),
            p50=read(metric, "p50"),
            p90=read(metric, "p90"),
            p99=read(metric, "p99"),
        )

    completed = int(read("request_count") or 0)
    # A result may give its failures as a metric, as a list, or not at all.
    failed = read("error_request_count")
    if not failed:
        failed = sum(entry.get("count", 1) for entry in result.get("error_summary") or ())
    if not failed:
        failed = max(requests - completed, 0)
    return InferenceMetrics(
        completed_requests=completed,
        failed_requests=int(failed),
        duration_seconds=read("benchmark_duration"),
        request_throughput=read("request_throughput"),
        output_token_throughput=read("output_token_throughput"),
        time_to_first_token_ms=read_distribution("time_to_first_token"),
        inter_token_latency_ms=read_distribution("inter_token_latency"),
        request_latency_ms=read_distribution("request_latency"),
    )


PROVIDER = Provider(
    program="aiperf",
    distribution="aiperf",
    arguments=_build_arguments,
    result_file="profile_export_aiperf.json",
    read_metrics=_read_metrics,
    timeout_seconds=1800,
)
