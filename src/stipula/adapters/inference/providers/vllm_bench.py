"""Benchmarks with `vllm bench serve`."""

import json
import statistics
from pathlib import Path

from stipula.adapters.inference.providers import Provider
from stipula.adapters.inference.providers._figures import read_flat_metrics
from stipula_models.inference.definitions import (
    InferenceMetrics,
    InferenceScenario,
    InferenceServer,
)


def _build_arguments(
    scenario: InferenceScenario, server: InferenceServer, result: Path
) -> list[object]:
    return [
        *("bench", "serve"),
        *("--base-url", server.base_url),
        *("--backend", "openai"),
        *("--endpoint", "/v1/completions"),
        # llama-server offers keep-alive but hangs up after a stream, failing the next request.
        *("--header", "Connection=close"),
        *("--model", server.model),
        *("--tokenizer", scenario.tokenizer),
        *("--dataset-name", "random"),
        *("--random-input-len", scenario.input_tokens),
        *("--random-output-len", scenario.output_tokens),
        *("--num-prompts", scenario.requests),
        *("--max-concurrency", scenario.concurrency),
        *("--seed", scenario.seed),
        *("--percentile-metrics", "ttft,tpot,itl,e2el"),
        *("--metric-percentiles", "90,99"),
        "--save-result",
        *("--result-dir", result.parent),
        *("--result-filename", result.name),
    ]


def _read_metrics(text: str, requests: int) -> InferenceMetrics:
    result = json.loads(text)
    # A result may list each request's seconds without summing them up. Its own figures come first.
    summary = _summarise(result.get("latencies", []))
    return read_flat_metrics(summary | result, requests, "e2el")


def _summarise(latencies: list[float]) -> dict[str, float]:
    times = [1000 * seconds for seconds in latencies if seconds > 0]
    if not times:
        return {}
    if len(times) == 1:
        times *= 2  # `quantiles` needs two values, and these give the same figures as one.
    cuts = statistics.quantiles(times, n=100, method="inclusive")
    return {
        "mean_e2el_ms": statistics.fmean(times),
        "median_e2el_ms": cuts[49],
        "p90_e2el_ms": cuts[89],
        "p99_e2el_ms": cuts[98],
    }


PROVIDER = Provider(
    program="vllm",
    distribution="vllm",
    arguments=_build_arguments,
    result_file="result.json",
    read_metrics=_read_metrics,
    env={"VLLM_NO_USAGE_STATS": "1"},
)
