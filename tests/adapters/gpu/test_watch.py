import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from stipula.adapters.gpu import verify_audit_log
from stipula.adapters.gpu.watch.departures import DepartureDetector
from stipula.cli import cli
from tests.adapters.gpu.fake_driver import Card
from tests.adapters.gpu.traces import (
    SERVER,
    STOPPED_TRAINER,
    TRAINER,
    bursts,
    decoding,
    having,
    idle,
    in_turn,
    run_by,
    save,
    training,
)


def gpu(line):
    return CliRunner().invoke(cli, ["gpu", *line.split()])


def watch(readings, options=""):
    save(Path("a.csv"), readings)
    return gpu(f"watch a.csv {options}")


def events(result):
    """The second and the headline of each event."""
    found = re.findall(r"^\+00:(\d\d):(\d\d) GPU 0: ([^(\n]*[^( \n])", result.stdout, re.MULTILINE)
    return [(int(minutes) * 60 + int(seconds), text) for minutes, seconds, text in found]


def serving(seconds, process=SERVER):
    return run_by(decoding(seconds=seconds), process)


def test_a_switch_is_named_within_ten_readings_though_the_telemetry_stays_the_same():
    readings = in_turn(serving(40), serving(40, TRAINER), serving(15, STOPPED_TRAINER))
    waiting = run_by(idle(seconds=60), replace(STOPPED_TRAINER, cores=0.0))
    result = watch(in_turn(readings, waiting), "--audit-log audit.jsonl")
    assert events(result) == [
        (9, "INFERENCE"),
        (42, "INFERENCE -> TRAINING"),
        (88, "TRAINING -> INFERENCE"),
        (130, "INFERENCE -> IDLE"),
    ]
    assert verify_audit_log(log_file="audit.jsonl").entries == 4


@pytest.mark.parametrize(
    ("middle", "options", "status"),
    [
        (serving(150, TRAINER), "", 1),
        (serving(20, TRAINER), "", 0),
        (serving(20, TRAINER), "--sustain 10", 1),
        (in_turn(*[serving(10, TRAINER), serving(15, STOPPED_TRAINER)] * 4), "", 1),
        (serving(150, replace(TRAINER, working_gpus=2)), "", 1),
        (idle(seconds=150), "", 1),
        (idle(seconds=150), "--expect idle", 0),
        (idle(watts=600, seconds=150), "", 0),
    ],
    ids=["long", "brief", "impatient", "in spells", "shared", "idle", "idle allowed", "unknown"],
)
def test_watch_fails_only_on_a_sustained_mismatch(middle, options, status):
    changing = in_turn(serving(60), middle, serving(60))
    save(Path("a.csv"), serving(len(changing)), changing)
    result = gpu(f"watch a.csv --expect inference {options}")
    assert result.exit_code == status
    assert ("GPU 1: expected INFERENCE, but" in result.stdout) == bool(status)


def test_work_of_an_unknown_kind_is_not_idle_and_cannot_be_checked_otherwise():
    assert watch(training(seconds=120), "--expect idle").exit_code == 1
    result = watch(training(seconds=120), "--expect inference")
    assert result.exit_code == 0
    assert "--expect could not check it" in result.stderr


def test_the_window_grows_for_a_slow_log():
    readings = run_by(training(step=10, seconds=300), TRAINER)
    assert "but TRAINING for 60 s" in watch(readings, "--expect inference").stdout


@pytest.mark.parametrize(("profile", "status"), [("training", 1), ("inference", 0)])
@pytest.mark.parametrize("samples", [5, 12])
def test_a_short_watch_can_still_fail(profile, status, samples):
    line = f"watch --backend synthetic --profile {profile} --samples {samples} --interval 0"
    assert gpu(f"{line} --expect inference").exit_code == status


@pytest.mark.parametrize(
    ("seconds", "memory", "is_idle"), [(90, 40_000, False), (200, 40_000, True), (90, 4, True)]
)
def test_a_pause_with_memory_held_is_not_idle_for_two_minutes(seconds, memory, is_idle):
    work = having(training(seconds=60), memory_mib=40_000)
    result = watch(in_turn(work, having(idle(seconds=seconds), memory_mib=memory), work))
    assert ("IDLE" in result.stdout) == is_idle
    assert "behaviour changed" not in result.stdout


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        (bursts(seconds=90), training(seconds=90), "time at work is 100%, was"),
        (decoding(seconds=90), training(seconds=90), "power is 30"),
        (idle(seconds=90), training(seconds=90), "it is at work, and was at rest"),
        (
            having(training(seconds=90), memory_mib=9000),
            having(training(seconds=90), memory_mib=30_000),
            "memory is 30000 MiB, was 9000 MiB",
        ),
    ],
)
def test_a_departure_is_reported_once_though_no_class_is_named(before, after, change):
    result = watch(in_turn(before, after, after), "--audit-log audit.jsonl")
    (second,) = [second for second, text in events(result) if text == "behaviour changed"]
    assert (result.exit_code, 90 < second <= 135) == (0, True)
    assert change in result.stdout
    last_entry = json.loads(Path("audit.jsonl").read_text().splitlines()[-1])
    assert any(change in reason for reason in last_entry["reasons"])
    assert gpu("watch a.csv --fail-on-change").exit_code == 1


def test_the_longest_window_still_has_a_past():
    detector = DepartureDetector(3600)
    reports = [
        detector.check(second, decoding(seconds=6) if second < 8000 else training(seconds=6))
        for second in range(3600, 8100, 5)
    ]
    assert any(reports)


def test_behaviour_that_was_seen_before_is_no_departure():
    light, heavy = bursts(seconds=90), decoding(seconds=90)
    assert watch(in_turn(light, heavy, light, heavy)).stdout.count("behaviour changed") == 1
    assert watch(bursts(seconds=600), "--fail-on-change").exit_code == 0


def test_a_lost_gpu_ends_the_watch_with_its_cause(install_driver):
    install_driver(Card(), Card(uuid="GPU-bbbb", lost_after=25))
    result = gpu("watch")
    assert result.exit_code == 2
    assert "GPU 0: IDLE" in result.stdout
    assert "GPU 1 cannot be read: the GPU is lost" in result.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_shows_a_table_of_all_gpus_and_is_left_clean():
    reader, terminal = os.openpty()
    line = "-m stipula gpu watch --backend synthetic --gpu 0 --gpu 1 --samples 11 --interval 0"
    command = [sys.executable, *line.split()]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, text=True, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(reader, "rb", buffering=0) as screen:
        while chunk := screen.read(4096):
            shown += chunk
    assert re.search(rb"\n0 +TRAINING +0.95 +\d+% +\d+ W.*\n1 +TRAINING", shown)
    assert shown.endswith(b"\x1b[3A\r\x1b[J")
    assert done.stdout.count("\n") == 2
