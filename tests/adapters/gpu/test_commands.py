import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from stipula.adapters.gpu import verify_audit_log
from stipula.cli import cli
from tests.adapters.gpu.fake_driver import Card
from tests.adapters.gpu.traces import decoding, idle, in_turn, save, training


def gpu(line, **options):
    return CliRunner().invoke(cli, ["gpu", *line.split()], **options)


def changes(result):
    return [line.split(": ")[1].split(" (")[0] for line in result.stdout.splitlines()]


def test_classify_reports_every_gpu_of_a_log():
    save(Path("a.csv"), training(), idle())
    assert gpu("classify a.csv --gpu 1").stdout.startswith("GPU 1: IDLE, confidence 0.99, from 30")
    lines = gpu("classify a.csv --format json --audit-log audit.jsonl").stdout.splitlines()
    results = [json.loads(line) for line in lines]
    assert [result["workload_type"] for result in results] == ["TRAINING", "IDLE"]
    assert verify_audit_log(log_file="audit.jsonl").head_hash == results[1]["head_hash"]


def test_a_gpu_that_is_named_twice_is_read_once():
    result = gpu("classify --backend synthetic --interval 0 --gpu 1 --gpu 1 --format json")
    assert json.loads(result.stdout)["sample_count"] == 30


def test_a_recording_is_classified_as_its_source_and_never_replaced():
    record = "record a.csv --backend synthetic --profile inference --samples 40 --interval 0"
    assert gpu(record).stdout == "Recorded 40 readings in a.csv\n"
    assert "INFERENCE" in gpu("classify a.csv").stdout
    saved = Path("a.csv").read_bytes()
    assert gpu(record.replace("40", "2")).exit_code == 2
    assert "b.csv: cannot be written" in gpu(record.replace("a.csv", "a.csv/b.csv")).stderr
    assert Path("a.csv").read_bytes() == saved


def test_watch_reports_changes_of_class_and_logs_them():
    save(Path("a.csv"), in_turn(idle(seconds=60), training(seconds=120), idle(seconds=60)))
    result = gpu("watch a.csv")
    assert result.exit_code == 0
    assert changes(result)[0] == "IDLE"
    assert any(change.endswith("-> TRAINING") for change in changes(result))
    assert changes(result)[-1].endswith("-> IDLE")
    gpu("watch a.csv --audit-log audit.jsonl")
    assert verify_audit_log(log_file="audit.jsonl").entries == len(changes(result))


@pytest.mark.parametrize(
    ("middle", "options", "status"),
    [
        (training(seconds=150), "", 1),
        (training(seconds=40), "", 0),
        (training(seconds=40), "--sustain 10", 1),
        (idle(seconds=150), "", 1),
        (idle(seconds=150), "--expect idle", 0),
        (idle(watts=600, seconds=150), "", 0),
    ],
    ids=["sustained", "brief", "impatient", "idle", "idle allowed", "unknown"],
)
def test_watch_fails_only_on_a_sustained_mismatch(middle, options, status):
    changing = in_turn(decoding(seconds=60), middle, decoding(seconds=60))
    save(Path("a.csv"), decoding(seconds=len(changing)), changing)
    result = gpu(f"watch a.csv --expect inference {options}")
    assert result.exit_code == status
    assert ("GPU 1: expected INFERENCE, but" in result.stdout) == bool(status)


def test_renaming_a_process_does_not_silence_a_watch():
    rows = [f"{r.seconds},{r.utilization},{r.watts},vllm serve\n" for r in training(seconds=120)]
    Path("a.csv").write_text("t_s,util_pct,power_w,command\n" + "".join(rows))
    result = gpu("watch a.csv --expect inference")
    assert result.exit_code == 1
    assert "but TRAINING" in result.stdout
    assert "the telemetry disagrees" in result.stdout


@pytest.mark.parametrize(("expected", "status"), [("idle", 1), ("inference", 0)])
def test_work_of_an_unknown_kind_is_still_not_idle(expected, status):
    save(Path("a.csv"), [r._replace(utilization=100) for r in training(seconds=120)])
    result = gpu(f"watch a.csv --expect {expected}")
    assert "GPU 0: UNKNOWN (at work, but" in result.stdout
    assert result.exit_code == status


def test_the_window_of_a_watch_grows_for_a_slow_log():
    save(Path("a.csv"), training(step=10, seconds=300))
    assert "but TRAINING for 60 s" in gpu("watch a.csv --expect inference").stdout


@pytest.mark.parametrize(("profile", "status"), [("training", 1), ("inference", 0)])
def test_a_short_watch_can_still_fail(profile, status):
    line = f"watch --backend synthetic --profile {profile} --samples 12 --interval 0"
    assert gpu(f"{line} --expect inference").exit_code == status


def test_watch_shows_all_gpus_on_a_terminal_and_stops_at_a_lost_one(install_driver):
    install_driver(Card(), Card(uuid="GPU-bbbb", lost_after=25))
    result = gpu("watch", env={"TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm"})
    assert result.exit_code == 2
    assert "GPU 0: IDLE" in result.output
    assert "GPU 1 cannot be read: the GPU is lost" in result.stderr
    assert result.stderr.count("96 W") >= 2


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
def test_ctrl_c_ends_a_watch_cleanly():
    line = "-m stipula gpu watch --backend synthetic --interval 0.01"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def hear_ctrl_c():  # a shell starts background jobs with it ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        [sys.executable, *line.split()], preexec_fn=hear_ctrl_c, **pipes
    ) as child:
        first = child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert (child.communicate()[1], child.returncode) == ("", 0)
    assert first.startswith("+00:00:30 GPU 0: TRAINING")


def test_names_beyond_ascii_work_in_the_c_locale(stipula_cli):
    def run(*arguments):
        ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        done = stipula_cli(*arguments, env=ascii_only)
        assert done.returncode == 0, done.stderr
        return done.stdout

    save(Path("é.csv"), training())
    save(Path("ü.csv"), decoding())
    Path("index.csv").write_text("file,label\né.csv,training\nü.csv,inference\n", "utf-8")
    run("gpu", "fit", "index.csv", "-o", "modèle.json")
    Path("stipula.toml").write_text('[gpu]\nmodel = "modèle.json"\n', "utf-8")
    run("gpu", "classify", "é.csv", "--audit-log", "é.jsonl")
    result = run("call", "classify_workload", json.dumps({"backend": "csv", "path": "é.csv"}))
    assert json.loads(result)["workload_type"] == "TRAINING"
    assert json.loads(run("call", "verify_audit_log", json.dumps({"log_file": "é.jsonl"})))["valid"]
