import json
import os
import shlex
import stat
import subprocess
import sys
import time
from pathlib import Path

import anyio
import psutil
import pytest

from tests.adapters.perf.harness import (
    EXECUTE,
    has_hardware_counters,
    require,
    require_event,
    started,
)
from tests.processes.liveness import is_alive, wait_until_gone

pytestmark = pytest.mark.usefixtures("real_perf")

# Stand-ins for hardware: they answer the probe, which alone ends in --version.
NO_COUNTERS = '[[ ${!#} == --version ]] && { echo "<not supported>;;cycles;0;100.00;;" >&2; exit; }'
COUNTERS = '[[ ${!#} == --version ]] && { echo "81234;;cycles;500;100.00;;" >&2; exit; }'


def perf_says(*arguments):
    return subprocess.run(["perf", *arguments], capture_output=True, text=True, check=True).stdout


def base_names(events):
    return [event.partition(":")[0] for event in events]


@pytest.mark.parametrize("call_graph", ["dwarf", "fp"])
def test_a_profile_names_the_hot_function(tools, start, program, call_graph):
    result = tools.collect(start("spin").pid, duration_seconds=1, call_graph=call_graph)
    hottest = result["summary"]["top_symbols"][0]
    assert (hottest["symbol"], hottest["module"]) == ("hot_function", str(program))
    assert hottest["percent"] > 50
    assert (result["ended_by"], result["collected_seconds"] >= 1) == ("duration", True)
    assert result["fallback_used"] != has_hardware_counters()
    file = Path(result["output_path"])
    assert file.stat().st_size == result["output_bytes"]
    assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700
    assert "main" in perf_says("script", "--input", file, "--fields", "ip,sym")
    samples = perf_says("script", "--input", file, "--hide-call-graph", "--fields", "tid")
    assert result["summary"]["samples"] == len(samples.splitlines())


def test_a_profile_without_names_says_why(tools, program, tmp_path):
    require("strip", "--version")
    subprocess.run(["strip", program, "-o", tmp_path / "stripped"], check=True)
    with started(tmp_path / "stripped", "spin") as process:
        result = tools.collect(process.pid, call_graph="fp")
    assert "stripped" in result["warnings"][-1]


def test_stat_gives_counter_values(tools, start):
    result = tools.collect(start("contend").pid, mode="stat", event_source="software_only")
    clock = result["summary"]["counters"][0]
    assert (result["event_source"], result["fallback_used"]) == ("software", False)
    assert (base_names([clock["event"]]), clock["status"]) == (["task-clock"], "counted")
    assert clock["value"] > 0
    assert "page-faults" in Path(result["output_path"]).read_text()


@pytest.mark.parametrize(
    ("mode", "events"),
    [
        ("record", ["cpu-clock"]),
        ("stat", ["task-clock", "context-switches", "cpu-migrations", "page-faults"]),
    ],
)
def test_falls_back_only_as_event_source_allows(tools, start, mode, events):
    pid = start("contend").pid
    tools.configure(enabled=True, **tools.wrap_perf(NO_COUNTERS))
    error = tools.error(tools.plan(pid, mode=mode, event_source="hardware_required"))
    assert (error["code"], error["recovery"]["kind"]) == ("CAPABILITY_UNAVAILABLE", "manual")
    assert not tools.files()
    result = tools.collect(pid, mode=mode)
    assert (base_names(result["events"]), result["fallback_used"]) == (events, True)
    assert result["event_source"] == "software"


def test_the_events_that_perf_really_used_are_reported(tools, start):
    pid = start("contend").pid
    if has_hardware_counters():
        result = tools.collect(pid, mode="stat", events=["cycles"])
        assert (result["event_source"], result["fallback_used"]) == ("hardware", False)
        assert any(counter["value"] for counter in result["summary"]["counters"])
        return
    # Told that there are counters, we must notice perf's own silent fallback.
    tools.configure(enabled=True, **tools.wrap_perf(COUNTERS))
    error = tools.error(tools.plan(pid, event_source="hardware_required"))
    assert error["code"] == "CAPABILITY_UNAVAILABLE"
    assert not tools.files()
    result = tools.collect(pid)
    assert (base_names(result["events"]), result["fallback_used"]) == (["cpu-clock"], True)


def test_lbr_without_the_hardware_is_a_clear_error(tools, start):
    plan = tools.plan(start("sleep").pid, call_graph="lbr", event_source="software_only")
    error = tools.error(plan)
    assert error["code"] == "CAPABILITY_UNAVAILABLE"
    assert "dwarf or fp" in error["remediation"][0]


@pytest.mark.parametrize("mode", ["record", "stat", "sched"])
def test_an_idle_target_gives_a_warning(tools, start, mode):
    pid = start("sleep").pid
    while psutil.Process(pid).status() != psutil.STATUS_SLEEPING:
        time.sleep(0.01)
    result = tools.collect(pid, mode=mode, duration_seconds=0.05)
    assert "idle" in result["warnings"][-1]


def test_sched_times_each_threads_waits(tools, start):
    pid = start("contend", "my worker").pid
    summary = tools.collect(pid, mode="sched")["summary"]
    blocked = {wait["thread"] for wait in summary["top_waits"] if wait["cause"] == "blocked"}
    assert blocked == {f"my worker ({thread.id})" for thread in psutil.Process(pid).threads()}
    assert summary["total_ms"] > 100


def test_lock_names_the_function_that_waits(tools, start):
    require_event("syscalls:sys_enter_futex")
    result = tools.collect(start("contend").pid, mode="lock", duration_seconds=0.5)
    assert sorted(result["events"]) == ["syscalls:sys_enter_futex", "syscalls:sys_exit_futex"]
    wait = result["summary"]["top_waits"][0]
    assert (wait["cause"], "wait_for_the_lock" in wait["stack"]) == ("lock", True)
    assert wait["longest_ms"] > 1


def test_off_cpu_names_the_function_that_sleeps(tools, start):
    require_event("context-switches:k")
    waits = tools.collect(start("contend").pid, mode="off_cpu")["summary"]["top_waits"]
    naps = [wait for wait in waits if {"nap", "doze"} & set(wait["stack"])]
    assert (naps[0]["cause"], naps[0]["longest_ms"] >= 5) == ("blocked", True)


@pytest.mark.parametrize("mode", ["record", "stat"])
def test_collection_ends_when_the_target_exits(tools, start, mode):
    process = start("spin")
    plan = tools.plan(process.pid, mode=mode, duration_seconds=30)

    async def kill_midway(done, total, message):
        if done >= 0.5:
            process.kill()

    reply = anyio.run(tools.server.call, EXECUTE, {"plan_id": plan["plan_id"]}, kill_midway)
    result = reply.structured_content["result"]
    assert (result["ended_by"], result["collected_seconds"] < 29) == ("target_exit", True)
    assert result["summary"].get("samples") or result["summary"]["counters"][0]["value"]


def test_the_file_stays_within_its_limit_and_is_valid(tools, start):
    result = tools.collect(start("spin").pid, duration_seconds=30, max_output_bytes=65536)
    assert (result["ended_by"], result["collected_seconds"] < 29) == ("output_limit", True)
    assert "max_output_bytes" in result["warnings"][-1]
    assert 65536 - 9000 < Path(result["output_path"]).stat().st_size <= 65536
    report = perf_says("report", "--stdio", "--header", "--input", result["output_path"])
    assert "hot_function" in report
    assert f"os release : {os.uname().release}" in report


@pytest.mark.parametrize("mode", ["record", "stat"])
def test_a_limit_below_any_file_is_an_error(tools, start, mode):
    plan = tools.plan(start("sleep").pid, mode=mode, max_output_bytes=10)
    assert tools.error(plan)["code"] == "ARTIFACT_TOO_LARGE"
    assert not tools.files()


def test_a_perf_without_tracepoints_says_which_build_is_needed(tools, start):
    # As perf 6.3.10 answers when it is built without that library.
    said = [
        "event syntax error: 'syscalls:sys_exit_futex:u'",
        "libtraceevent is necessary for tracepoint support",
        "Run 'perf list' for a list of valid events",
        " Usage: perf record [<options>] [<command>]",
    ]
    script = f"printf '%s\\n' {shlex.join(said)} >&2; exit 129"
    tools.configure(enabled=True, allowed_modes=["lock"], **tools.wrap_perf(script))
    error = tools.error(tools.plan(start("sleep").pid, mode="lock"))
    assert (error["code"], error["message"].endswith(said[1])) == ("CAPABILITY_UNAVAILABLE", True)
    assert "built with libtraceevent" in error["remediation"][0]


def test_a_usage_error_of_perf_is_reported_by_its_cause(tools, start):
    tools.configure(enabled=True, **tools.wrap_perf('set -- "$@" --call-graph=unheard_of'))
    error = tools.error(tools.plan(start("sleep").pid, event_source="software_only"))
    assert (error["code"], "unheard_of" in error["message"]) == ("PROCESS_FAILED", True)


def test_a_failure_of_perf_is_reported_in_its_words(tools, start):
    tools.configure(enabled=True, **tools.wrap_perf("echo out of luck >&2; exit 3"))
    error = tools.error(tools.plan(start("sleep").pid, event_source="software_only"))
    assert (error["code"], error["details"]["exit_code"]) == ("PROCESS_FAILED", 3)
    assert "out of luck" in error["message"]


def test_cancelling_leaves_no_perf_and_no_file(tools, start):
    plan = tools.plan(start("sleep").pid, duration_seconds=30)
    perfs = []

    async def cancel_midway():
        async def cancel(*_):
            perfs.extend(p for p in psutil.Process().children(True) if p.name().startswith("perf"))
            scope.cancel()

        with anyio.CancelScope() as scope:
            await tools.server.call(EXECUTE, {"plan_id": plan["plan_id"]}, cancel)

    anyio.run(cancel_midway)
    assert perfs
    assert not any(is_alive(perf.pid) for perf in perfs)
    assert not tools.files()
    assert tools.error(plan)["details"]["status"] == "cancelled"


def test_our_own_sigkill_leaves_no_perf_and_an_interrupted_run(tools, start):
    plan = tools.plan(start("sleep").pid, duration_seconds=30, event_source="software_only")
    argv = [
        sys.executable,
        "-m",
        "stipula",
        "call",
        EXECUTE,
        json.dumps({"plan_id": plan["plan_id"]}),
    ]
    with subprocess.Popen(argv, cwd=tools.folder) as owner:
        while owner.poll() is None and not list(tools.folder.glob(".stipula/perf/*/perf.data")):
            time.sleep(0.05)
        below = psutil.Process(owner.pid).children(recursive=True)
        owner.kill()
    assert len(below) == 2
    assert all(wait_until_gone(process.pid) for process in below)
    assert tools.error(plan)["details"]["status"] == "interrupted"
