import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pynvml
import pytest
from click.testing import CliRunner

from stipula.adapters.gpu import verify_audit_log
from stipula.cli import cli
from tests.adapters.gpu.fake_driver import Card
from tests.adapters.gpu.traces import TRAINER, decoding, idle, run_by, save, training


def gpu(line, **options):
    return CliRunner().invoke(cli, ["gpu", *line.split()], **options)


def test_classify_reports_every_gpu_of_a_log():
    save(Path("a.csv"), run_by(training(), TRAINER), idle())
    assert gpu("classify a.csv --gpu 1").stdout.startswith("GPU 1: IDLE, confidence 0.97, from 30")
    lines = gpu("classify a.csv --format json --audit-log audit.jsonl").stdout.splitlines()
    results = [json.loads(line) for line in lines]
    assert [result["workload_type"] for result in results] == ["TRAINING", "IDLE"]
    assert verify_audit_log(log_file="audit.jsonl").head_hash == results[1]["head_hash"]


def test_a_card_that_cannot_be_read_does_not_stop_the_others(install_driver):
    forbidden = Card(failures={"handle": pynvml.NVML_ERROR_NO_PERMISSION})
    install_driver(Card(mig=(1, 1)), forbidden, Card())
    result = gpu("classify --interval 0 --format json")
    mig, closed, healthy = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, healthy["workload_type"]) == (0, "IDLE")
    assert mig["workload_type"] == closed["workload_type"] == "UNKNOWN"
    assert "MIG mode" in mig["reasons"][0]
    assert "no permission" in closed["reasons"][0]

    assert "GPU 2: IDLE" in gpu("watch --interval 0 --samples 20").stdout
    assert gpu("record a.csv --interval 0 --samples 5").stderr.count("MIG mode") == 1
    assert "IDLE" in gpu("classify a.csv --gpu 2").stdout
    assert gpu("classify --gpu 0 --gpu 1").exit_code == 2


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
    assert first.startswith("+00:00:09 GPU 0: TRAINING")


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
