"""Benchmarks with SGLang's client. The executable is the Python in which SGLang is installed."""

import json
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
        *("-m", "sglang.benchmark.server_traffic"),
        *("--backend", "sglang-oai"),
        *("--base-url", server.base_url),
        *("--model", scenario.tokenizer),
        *("--served-model-name", server.model),
        *("--tokenizer", scenario.tokenizer),
        *("--dataset-name", "random-ids"),  # "random" would download ShareGPT.
        *("--random-input-len", scenario.input_tokens),
        *("--random-output-len", scenario.output_tokens),
        *("--random-range-ratio", 1),
        *("--num-prompts", scenario.requests),
        *("--max-concurrency", scenario.concurrency),
        *("--seed", scenario.seed),
        *("--output-file", result),
    ]


def _read_metrics(text: str, requests: int) -> InferenceMetrics:
    # The client appends a line for each run.
    newest = text.strip().rpartition("\n")[2]
    return read_flat_metrics(json.loads(newest), requests, "e2e_latency")


PROVIDER = Provider(
    program="python3",
    distribution="sglang",
    arguments=_build_arguments,
    result_file="result.jsonl",
    read_metrics=_read_metrics,
)
