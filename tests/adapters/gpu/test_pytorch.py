"""Real PyTorch on the CPU. Only the NVML library is faked, and its telemetry never changes."""

import subprocess
from pathlib import Path

import pytest

from stipula.adapters.gpu import classify_workload
from stipula.adapters.gpu.recording import record
from stipula.adapters.gpu.telemetry.reading import Sampling
from tests.adapters.gpu.fake_driver import Card

pytestmark = pytest.mark.slow


@pytest.fixture
def job(repository):
    python = repository / ".venv" / "torch" / "bin" / "python"
    if not python.exists():
        pytest.skip("PyTorch is not installed: run `make torch`")
    # The command line claims to serve, which must count for nothing.
    command = [python, Path(__file__).with_name("pytorch_job.py"), "vllm", "serve"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        yield process
        process.kill()


def switch(job, work):
    print(work, file=job.stdin, flush=True)
    assert job.stdout.readline() == "done\n"


def test_a_process_is_named_as_it_serves_trains_and_serves_again(job, install_driver):
    # NVML's index is 1 where PyTorch's is 0, as under CUDA_VISIBLE_DEVICES=1.
    card = Card(utilization=(93,), milliwatts=(310_000,), pids=(job.pid,))
    install_driver(Card(pids=()), card, real_clock=True)
    for work, workload in [("serve", "INFERENCE"), ("train", "TRAINING"), ("serve", "INFERENCE")]:
        switch(job, work)
        result = classify_workload(gpu_index=1)
        assert (result.workload_type, result.sample_count) == (workload, 10), result.reasons
        assert result.evidence[0].signal == "backward_passes"

    switch(job, "train")
    record(Sampling("nvml", gpus=(1,), samples=10, interval=0.3), Path("run.csv"))
    assert classify_workload(backend="csv", path="run.csv").workload_type == "TRAINING"

    switch(job, "save")
    card.utilization, card.milliwatts = (0,), (110_000,)
    result = classify_workload(gpu_index=1, interval_seconds=0.3)
    assert result.workload_type == "UNKNOWN"
    assert "checkpoint" in result.reasons[0]
