from itertools import islice
from pathlib import Path

import pytest

from stipula.adapters.gpu import classify_workload
from stipula.adapters.gpu.classifier.decision import classify
from stipula.adapters.gpu.telemetry.programs import telling_words
from stipula.adapters.gpu.telemetry.synthetic import imitate
from tests.adapters.gpu.traces import decoding, idle, trace, training

SERVER, JOB = ("vllm",), ("train",)


def having(readings, **fields):
    return [reading._replace(**fields) for reading in readings]


def pinned(**fields):
    """At 100% with rough power, as both large training and busy serving are."""
    return having(training(), utilization=100, **fields)


def decided(verdict):
    return {clue.signal for clue in verdict.evidence if clue.decided}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("/usr/bin/python3 /opt/venv/bin/vllm serve org/model", {"vllm", "serve"}),
        ("python -m vllm.entrypoints.openai.api_server --port 1", {"vllm"}),
        ("VLLM::EngineCore", {"vllm"}),
        (r"C:\bin\llama-server.exe -m model.gguf", {"llama-server"}),
        ("/opt/tritonserver/bin/tritonserver --model-repository=/m", {"tritonserver"}),
        ("python -u examples/train_gpt.py --learning_rate=3e-4", {"train", "--learning-rate"}),
        ("python run_clm.py --do_train", {"--do-train"}),
        ("/home/train/bin/python eval.py --split train --data /data/train/inference", set()),
        ("python constraints.py --pretrained observer", set()),
        ("", set()),
    ],
)
def test_only_programs_and_flags_tell(command, words):
    assert set(telling_words([command])) == words


def test_a_name_alone_decides_nothing(shipped):
    verdict = classify(pinned(watts=None, programs=SERVER), shipped)
    assert verdict.workload == "UNKNOWN"
    assert [(c.supports, c.decided) for c in verdict.evidence if c.signal == "processes"] == [
        ("INFERENCE", False)
    ]


@pytest.mark.parametrize(
    ("fields", "workload", "signal"),
    [
        ({"programs": JOB}, "TRAINING", "power_jitter_pct"),
        ({"programs": JOB, "watts": None, "nvlink_tx": 40_000}, "TRAINING", "nvlink_traffic"),
        (
            {"programs": JOB, "watts": None, "pcie_rx": 4e3, "pcie_tx": 3e3},
            "TRAINING",
            "pcie_traffic",
        ),
        (
            {"programs": SERVER, "watts": None, "memory_utilization": 92},
            "INFERENCE",
            "memory_bandwidth",
        ),
    ],
)
def test_a_name_and_a_measurement_decide_together(shipped, fields, workload, signal):
    verdict = classify(pinned(**fields), shipped)
    assert (verdict.workload, decided(verdict)) == (workload, {"processes", signal})
    assert classify(pinned(**fields | {"programs": ()}), shipped).workload == "UNKNOWN"


def test_batches_that_only_flow_in_say_nothing(shipped):
    readings = pinned(programs=JOB, watts=None, pcie_rx=4000, pcie_tx=30)
    assert classify(readings, shipped).workload == "UNKNOWN"


@pytest.mark.parametrize(
    ("readings", "workload"),
    [
        (having(training(), programs=SERVER), "UNKNOWN"),
        (having(decoding(), programs=JOB), "UNKNOWN"),
        (pinned(programs=SERVER), "UNKNOWN"),
        (having(idle(), programs=JOB), "IDLE"),
    ],
)
def test_a_name_that_the_telemetry_contradicts_is_reported(shipped, readings, workload):
    verdict = classify(readings, shipped)
    assert verdict.workload == workload
    assert any("the telemetry disagrees" in reason for reason in verdict.reasons)


def test_a_waiting_server_is_idle_and_contradicts_nothing(shipped):
    verdict = classify(having(idle(), programs=SERVER), shipped)
    assert verdict.workload == "IDLE"
    assert not any("disagrees" in reason for reason in verdict.reasons)


def test_names_of_both_kinds_leave_it_to_the_telemetry(shipped):
    verdict = classify(having(training(), programs=JOB + SERVER), shipped)
    assert verdict.workload == "TRAINING"
    assert "processes" not in decided(verdict)


def test_memory_that_comes_and_goes_speaks_against_training(shipped):
    def with_memory(course):
        return classify([r._replace(memory_mib=course(r.seconds)) for r in training()], shipped)

    assert with_memory(lambda t: 9000 + 500 * (t // 4)).workload == "TRAINING"
    churning = with_memory(lambda t: 9000 + 500 * (t // 3 % 2))
    assert churning.workload == "UNKNOWN"
    assert "taken and given back" in churning.reasons[0]


@pytest.mark.parametrize(("step", "period"), [(1, 5), (0.1, 0.8)])
def test_the_period_of_a_step_is_found(shipped, step, period):
    def watts(t, rng):
        return rng.gauss(500 if round(t / step) % round(period / step) else 380, 5)

    verdict = classify(trace(lambda t, r: 100, watts, step=step), shipped)
    (clue,) = (clue for clue in verdict.evidence if clue.signal == "step_period")
    assert (clue.supports, f"every {period:g} s" in clue.detail) == ("TRAINING", True)
    assert "step_period" not in {clue.signal for clue in classify(pinned(), shipped).evidence}


def test_training_that_is_throttled_by_the_clock_does_not_pass_for_serving(shipped):
    for seed in "abc":
        readings = list(islice(imitate("training", seed, evasion=True), 30))
        assert classify(readings, shipped).workload == "UNKNOWN"


def test_a_log_gives_every_clue_and_the_result_says_what_decided():
    header = "t_s,util_pct,utilization.memory,rxpci,pcie.tx [GB/s],nvlink.tx [KB/s],process_name\n"
    rows = (f"{second},100,40,2000,1.5,7000,bash;python train.py\n" for second in range(30))
    Path("a.csv").write_text(header + "".join(rows))
    result = classify_workload(backend="csv", path="a.csv").model_dump()
    assert result["workload_type"] == "TRAINING"
    assert {clue["signal"]: (clue["decided"], clue["detail"]) for clue in result["evidence"]} == {
        "processes": (True, "command lines name train, which suggests training"),
        "memory_bandwidth": (False, "memory was busy for 40% of the time at work"),
        "pcie_traffic": (True, "PCIe carried 1500 MB/s each way, as for gradients"),
        "nvlink_traffic": (False, "NVLink sent 7 MB/s"),
    }
    assert "would_help" not in result
