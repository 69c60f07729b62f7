import json
import subprocess
import sys
from pathlib import Path

import pynvml
import pytest

from stipula.adapters.gpu import classify_workload
from stipula.adapters.gpu.recording import record
from stipula.adapters.gpu.telemetry.backends import open_stream
from stipula.adapters.gpu.telemetry.csv_log import read_log
from stipula.adapters.gpu.telemetry.reading import Gpu, Sampling
from stipula.errors import MissingExtraError, StipulaError
from tests.adapters.gpu import traces
from tests.adapters.gpu.fake_driver import Card


def first_reading(**options):
    with open_stream(Sampling("nvml", samples=1, **options)) as stream:
        return next(stream)


def test_readings_are_in_percent_watts_and_mib(install_driver):
    driver = install_driver(Card(), Card(uuid="GPU-bbbb", utilization=(87,), memory_busy=41))
    gpu, reading = first_reading(gpus=(1,))
    assert gpu == Gpu(1, "GPU-bbbb")
    assert reading[1:12] == (87, 95.5, 4096, 2, 41, 40, 3, None, None, None, None)
    assert driver.sessions == 0


def test_the_default_call_reads_gpu_0_ten_times_and_records_its_uuid(install_driver):
    job = traces.training()
    card = Card(
        utilization=[r.utilization for r in job], milliwatts=[int(r.watts * 1000) for r in job]
    )
    install_driver(card, Card(uuid="GPU-bbbb"))
    result = classify_workload(write_to_audit_log=True)
    assert (result.workload_type, result.sample_count, card.reads) == ("UNKNOWN", 10, 10)
    assert "hidden" in result.reasons[0]
    assert "--pid=host" in result.would_help[0]
    entry = json.loads(Path("workloadtruth.log.jsonl").read_text())
    assert result.gpu_uuid == entry["gpu_uuid"] == "GPU-0000aaaa"


@pytest.mark.parametrize(
    ("functions", "feature"),
    [
        (["PowerUsage"], "avg_power_watts"),
        (["MemoryInfo", "MemoryInfo_v2"], "mem_growth_mib_per_sample"),
        (["ComputeRunningProcesses_v3"], "avg_process_count"),
    ],
)
@pytest.mark.parametrize("code", [pynvml.NVML_ERROR_NOT_SUPPORTED, pynvml.NVML_ERROR_NO_PERMISSION])
def test_a_signal_that_the_device_lacks_is_missing(install_driver, functions, feature, code):
    install_driver(Card(failures={f"nvmlDeviceGet{name}": code for name in functions}))
    result = classify_workload().model_dump()
    assert result["workload_type"] == "IDLE"
    assert feature not in result["features"]


def test_a_device_without_utilisation_is_not_called_idle(install_driver):
    failures = {"nvmlDeviceGetUtilizationRates": pynvml.NVML_ERROR_NOT_SUPPORTED}
    install_driver(Card(failures=failures))
    assert classify_workload().workload_type == "UNKNOWN"


def test_gpm_gives_activity_from_the_second_reading_on(install_driver):
    activity = {pynvml.NVML_GPM_METRIC_SM_UTIL: 81, pynvml.NVML_GPM_METRIC_ANY_TENSOR_UTIL: 42.5}
    driver = install_driver(Card(utilization=(90,), activity=activity))
    record(Sampling("nvml", samples=4), Path("run.csv"))
    (readings,) = read_log(Path("run.csv")).values()
    counters = [(r.sm_active, r.tensor_active, r.dram_active) for r in readings]
    assert counters == [(None, None, None), *[(81, 42.5, None)] * 3]
    assert classify_workload().features.model_dump()["avg_tensor_active_pct"] == 42.5
    assert driver.samples == {}


def test_nvlink_is_the_rate_of_all_links_together(install_driver):
    install_driver(Card(link_kib=(1_000_000, 3_000_000)))
    with open_stream(Sampling("nvml", samples=3)) as stream:
        assert [reading.nvlink_tx for _, reading in stream] == [None, 2048, 2048]


@pytest.mark.parametrize("name", ["PcieThroughput", "FieldValues", "ComputeRunningProcesses_v3"])
def test_no_failure_of_a_further_signal_stops_the_reading(install_driver, name):
    install_driver(Card(failures={f"nvmlDeviceGet{name}": pynvml.NVML_ERROR_UNKNOWN}))
    assert classify_workload().workload_type == "IDLE"


def test_a_driver_too_old_to_list_processes_still_gives_readings(install_driver):
    failures = {"nvmlDeviceGetComputeRunningProcesses_v3": pynvml.NVML_ERROR_FUNCTION_NOT_FOUND}
    install_driver(Card(failures=failures))
    assert classify_workload().workload_type == "IDLE"


def test_a_command_line_is_read_and_only_its_telling_words_are_kept(install_driver):
    wait = [sys.executable, "-S", "-c", "print(flush=True);input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*wait, "train.py", "--lr=1", "--api-key", "hunter2"], **pipes) as job:
        job.stdout.readline()
        install_driver(Card(pids=(job.pid,)))
        record(Sampling("nvml", samples=5), Path("run.csv"))
        result = classify_workload(write_to_audit_log=True)
        job.communicate(b"\n")
    assert "command lines name --lr, train" in result.reasons[-1]
    (readings,) = read_log(Path("run.csv")).values()
    assert readings[0].programs == ("--lr", "train")
    assert ",-" not in Path("run.csv").read_text()
    assert not any("hunter2" in path.read_text() for path in Path().iterdir())


@pytest.mark.parametrize(
    "code", [pynvml.NVML_ERROR_FUNCTION_NOT_FOUND, pynvml.NVML_ERROR_ARGUMENT_VERSION_MISMATCH]
)
def test_an_old_driver_gives_memory_by_its_first_version(install_driver, code):
    failures = {"nvmlDeviceGetMemoryInfo_v2": code}
    install_driver(Card(failures=failures))
    assert first_reading()[1].memory_mib == 4096 + 512


def test_mig_that_is_only_pending_is_no_obstacle(install_driver):
    install_driver(Card(mig=(0, 1)))
    assert classify_workload().workload_type == "IDLE"


@pytest.mark.parametrize(
    ("cards", "init", "index", "cause"),
    [
        ([], pynvml.NVML_ERROR_DRIVER_NOT_LOADED, 0, "driver is not loaded"),
        ([], pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH, 0, "differ in version"),
        ([], pynvml.NVML_ERROR_UNKNOWN, 0, "NVML reports Unknown Error"),
        ([], 0, 0, "finds no GPU"),
        ([Card()], 0, 1, "no GPU with index 1: this host has 1"),
        ([Card()], 0, 2**32, "no GPU with index 4294967296"),
        ([Card()], 0, -1, "counts from 0"),
        ([Card(mig=(1, 1))], 0, 0, "MIG mode"),
        ([Card(lost_after=3)], 0, 0, "GPU 0 cannot be read: the GPU is lost"),
        ([Card(failures={"handle": pynvml.NVML_ERROR_NO_PERMISSION})], 0, 0, "no permission"),
    ],
)
def test_a_failure_names_its_cause_and_logs_nothing(install_driver, cards, init, index, cause):
    driver = install_driver(*cards, init=init)
    with pytest.raises(StipulaError, match=cause):
        classify_workload(gpu_index=index, write_to_audit_log=True)
    assert driver.sessions == 0
    assert not Path("workloadtruth.log.jsonl").exists()


def test_without_a_driver(monkeypatch):
    def no_library(name):
        raise OSError(name)

    monkeypatch.setattr(pynvml, "nvmlLib", None)
    monkeypatch.setattr(pynvml, "CDLL", no_library)
    with pytest.raises(StipulaError, match="no NVIDIA driver is installed"):
        record(Sampling("nvml"), Path("run.csv"))
    assert not Path("run.csv").exists()


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pynvml", None)
    with pytest.raises(MissingExtraError, match=r"\[gpu\]"):
        classify_workload()


def test_a_recording_of_all_gpus_reads_back_the_same(install_driver):
    lacking = {"nvmlDeviceGetPowerUsage": pynvml.NVML_ERROR_NOT_SUPPORTED}
    install_driver(Card(utilization=(5, 6, 7)), Card(uuid="GPU-bbbb", failures=lacking))
    assert record(Sampling("nvml", samples=3), Path("runs/a.csv")) == 6
    first, second = read_log(Path("runs/a.csv")).items()
    assert (first[0], second[0]) == (Gpu(0, "GPU-0000aaaa"), Gpu(1, "GPU-bbbb"))
    assert [r[1:8] for r in first[1]] == [(u, 95.5, 4096, 2, 0, 40, 3) for u in (5, 6, 7)]
    assert [r.watts for r in second[1]] == [None] * 3


def test_a_recording_keeps_its_rows_when_the_gpu_is_lost(install_driver):
    install_driver(Card(lost_after=4))
    with pytest.raises(StipulaError, match="lost"):
        record(Sampling("nvml"), Path("run.csv"))
    assert [len(readings) for readings in read_log(Path("run.csv")).values()] == [4]
