import pytest

from stipula.adapters.gpu.decision import classify
from stipula.adapters.gpu.telemetry.programs import find_telling_words
from tests.adapters.gpu.traces import TRAINER, having, run_by, training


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
    assert set(find_telling_words([command])) == words


@pytest.mark.parametrize(
    ("fields", "signal", "supports"),
    [
        ({"programs": ("vllm",)}, "processes", "INFERENCE"),
        ({"programs": ("train",)}, "processes", "TRAINING"),
        ({"programs": ("train", "vllm")}, "processes", "UNKNOWN"),
        ({"tensor_active": 15, "dram_active": 60}, "profiling", "INFERENCE"),
        ({"tensor_active": 45, "dram_active": 40}, "profiling", "TRAINING"),
        ({"tensor_active": 0, "dram_active": 40}, "profiling", "UNKNOWN"),
        ({"nvlink_tx": 40_000}, "traffic", "UNKNOWN"),
    ],
)
def test_a_hint_is_shown_but_neither_decides_nor_overrules(fields, signal, supports):
    readings = having(training(), **fields)
    for seen, workload in ((readings, "UNKNOWN"), (run_by(readings, TRAINER), "TRAINING")):
        verdict = classify(seen)
        (hint,) = [clue for clue in verdict.evidence if clue.signal == signal]
        assert (verdict.workload, hint.supports, hint.decided) == (workload, supports, False)


def test_all_hints_together_decide_nothing():
    fields = {"programs": ("train",), "tensor_active": 45, "dram_active": 40, "nvlink_tx": 4e4}
    assert classify(having(training(), **fields)).workload == "UNKNOWN"
