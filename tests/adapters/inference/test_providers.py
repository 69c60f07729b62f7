import json

import pytest

from stipula.adapters.inference.providers import load_provider
from stipula.documents.reading import read_document
from tests.conftest import ROOT

TYPES = read_document(ROOT / "contracts" / "inference" / "types.yaml").data["$defs"]
AIPERF = "aiperf-0.13.0-profile_export_aiperf.json"
VLLM = "vllm-0.35.0-result.json"
SGLANG = "sglang-1.0.1-result.jsonl"


def read(provider, text, requests):
    return load_provider(provider).read_metrics(text, requests)


@pytest.mark.parametrize(
    ("provider", "file", "requests", "expected"),
    [
        ("aiperf", AIPERF, 8, (0.39386, 6.30182, 945.08, 1839.38, 5565.26, 5791.88)),
        ("vllm_bench", VLLM, 4, (0.61903, 4.7975, 1287.2, 2858, 3195.5, 4042.4)),
        ("sglang_bench", SGLANG, 4, (0.65556, 5.2445, 829.55, 1435.8, 3048.2, 3204.3)),
    ],
)
def test_real_results_come_out_in_one_shape(shared_data, provider, file, requests, expected):
    metrics = read(provider, (shared_data / "inference" / file).read_text(), requests)
    first, whole = metrics.time_to_first_token_ms, metrics.request_latency_ms
    throughput = (metrics.request_throughput, metrics.output_token_throughput)
    assert (metrics.completed_requests, metrics.failed_requests) == (requests, 0)
    assert (*throughput, first.p50, first.p99, whole.p50, whole.p99) == pytest.approx(
        expected, 1e-4
    )


def test_the_zeros_of_a_failed_vllm_run_are_no_latencies(shared_data):
    text = (shared_data / "inference" / "vllm-0.35.0-all-failed.json").read_text()
    metrics = read("vllm_bench", text, 4)
    assert (metrics.completed_requests, metrics.failed_requests) == (0, 4)
    assert metrics.time_to_first_token_ms.p50 is metrics.request_latency_ms.mean is None


def test_vllms_own_summary_is_preferred_to_its_list():
    text = json.dumps({"completed": 1, "latencies": [0.0, 2.0], "median_e2el_ms": 1999.0})
    latency = read("vllm_bench", text, 2).request_latency_ms
    assert (latency.p50, latency.p99) == (1999, 2000)


def test_sglangs_failures_are_the_requests_that_its_last_line_lacks():
    text = '{"completed": 1}\n{"completed": 3, "mean_ttft_ms": NaN, "duration": Infinity}\n\n'
    metrics = read("sglang_bench", text, 5)
    assert (metrics.completed_requests, metrics.failed_requests) == (3, 2)
    assert metrics.duration_seconds is metrics.time_to_first_token_ms.mean is None


def test_aiperfs_errors_count_and_its_unfinished_runs_do_not():
    result = {"request_count": {"avg": 5.0}, "error_summary": [{"count": 2}, {"count": 1}]}
    assert read("aiperf", json.dumps(result), 8).failed_requests == 3
    with pytest.raises(ValueError, match="incomplete"):
        read("aiperf", json.dumps(result | {"is_complete": False}), 8)


@pytest.mark.anyio
@pytest.mark.parametrize("provider", TYPES["InferenceScenarioProvider"]["enum"])
async def test_every_setting_reaches_every_providers_command(lab, provider):
    sizes = {"requests": 101, "concurrency": 13, "input_tokens": 57, "output_tokens": 29, "seed": 7}
    lab.scenario.update(sizes, provider=provider, tokenizer="bin")
    lab.save()
    wanted = {*map(str, sizes.values()), "smol", lab.server["base_url"], str(lab.root / "bin")}
    assert wanted <= set((await lab.plan())["command"])
