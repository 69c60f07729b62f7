import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from stipula.adapters.perf import container, execution
from tests.adapters.perf.harness import NAMESPACE, require, started


@pytest.fixture
def contain(start):
    """Starts the test program in namespaces of its own, and gives its PID as we see it."""

    def contained(*arguments, options=()):
        require(*NAMESPACE, *options, "true")
        outer = start(*arguments, under=(*NAMESPACE, *options))
        return psutil.Process(outer.pid).children()[0].pid

    return contained


@pytest.fixture
def cgroup2():
    if not any(mount.fstype == "cgroup2" for mount in psutil.disk_partitions(all=True)):
        pytest.skip("no cgroup v2 hierarchy is mounted")


@pytest.mark.parametrize(("under", "runtime"), [([], "host"), (NAMESPACE, "docker")])
def test_forced_pid_reuse_is_refused(tools, program, repository, under, runtime):
    require(*NAMESPACE, "sh", "-c", "echo 9 > /proc/sys/kernel/ns_last_pid")
    script = [sys.executable, "-m", "tests.adapters.perf.pid_reuse", tools.folder]
    output = subprocess.check_output(
        [*NAMESPACE, *script, *under, program, "sleep"], cwd=repository
    )
    plan, successor, reply = json.loads(output).values()
    assert (successor["target_pid"], plan["target_runtime"]) == (plan["target_pid"], runtime)
    assert reply["error"]["code"] == "REVISION_CONFLICT"
    assert reply["error"]["details"]["reason"] == "pid_reused"
    assert reply["error"]["recovery"]["kind"] == "manual"
    assert not tools.files()


def test_a_plan_is_only_given_once_its_targets_start_tick_has_passed(tools, start):
    """So start ticks alone expose a successor, on kernels whose pidfds all share one inode."""
    for _ in range(5):
        ticks = tools.plan(start("sleep").pid)["target_start_time_ticks"]
        assert time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK") >= ticks + 1


def test_a_python_without_its_own_pidfd_open_can_plan(tools, start, monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    assert tools.plan(start("sleep").pid)["policy_status"] == "allowed"


@pytest.mark.parametrize("excess", [2**32, 2**64])
def test_a_huge_pid_does_not_wrap_around_to_a_real_one(tools, start, excess):
    assert "no such process" in tools.refusal_to_plan(start("sleep").pid + excess)


@pytest.mark.parametrize("reaped", [True, False])
def test_a_process_that_has_exited_is_refused(tools, start, reaped):
    process = start("sleep")
    plan = tools.plan(process.pid)
    process.kill()
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    if reaped:
        process.wait()
    assert tools.error(plan)["details"]["reason"] == "exited"
    assert f"Cannot observe PID {process.pid}" in tools.refusal_to_plan(process.pid)


def test_a_process_that_exits_while_perf_attaches_is_refused(tools, start, real_perf):
    process = start("sleep")
    tools.configure(
        enabled=True,
        **tools.wrap_perf(f"[[ $* == *.stipula/perf/* ]] && kill -KILL {process.pid}; sleep 0.2"),
    )
    error = tools.error(tools.plan(process.pid, event_source="software_only"))
    assert (error["code"], error["details"]["reason"]) == ("REVISION_CONFLICT", "exited")
    assert not tools.files()


def test_a_plan_of_another_machine_is_refused(tools, start, monkeypatch):
    plan = tools.plan(start("sleep").pid)
    monkeypatch.setattr(execution, "boot_id", lambda: "another")
    assert tools.error(plan)["details"]["reason"] == "other_machine"


def test_what_is_not_another_process_cannot_be_planned_for(tools, start):
    thread = max(thread.id for thread in psutil.Process(start("contend").pid).threads())
    assert "thread" in tools.refusal_to_plan(thread)
    assert "this server itself" in tools.refusal_to_plan(os.getpid())
    assert "no such process" in tools.refusal_to_plan(2**22 + 1)
    assert "no such process" in tools.refusal_to_plan(10**30)


@pytest.mark.parametrize("name", ["a) R 1 (b", "café 日本", "a\nUid:\t7\t7", "\udcff\udcfe"])
def test_any_process_name_is_fine(tools, start, real_perf, name):
    waits = tools.collect(start("contend", name).pid, mode="sched")["summary"]["top_waits"]
    assert os.fsencode(name).decode(errors="replace").rpartition("\n")[2] in waits[0]["thread"]


def test_container_binding(tools, contain, cgroup2):
    pid = contain("sleep")
    plan = tools.plan(pid)
    binding = plan["container_target"]
    assert plan["target_runtime"] == "docker"
    assert (binding["host_pid"], binding["container_pid"]) == (pid, 1)
    assert (binding["executable_name"], binding["uid_mapping"]) == ("workload", "rootful_same_uid")
    for name, link in {"pid": "pid", "user": "user", "mount": "mnt", "cgroup": "cgroup"}.items():
        inode = binding["namespace"][f"{name}_namespace_inode"]
        assert str(Path(f"/proc/{pid}/ns/{link}").readlink()) == f"{link}:[{inode}]"
    assert tools.plan(pid)["container_target"] == binding
    other = tools.plan(contain("sleep"))["container_target"]
    assert other["container_identity_sha256"] != binding["container_identity_sha256"]
    assert other["image_identity_sha256"] == binding["image_identity_sha256"]


def test_rootless_container(tools, contain, cgroup2):
    plan = tools.plan(contain("sleep", options=("--user", "--map-root-user")))
    assert plan["container_target"]["uid_mapping"] == "rootless_same_uid"


def test_a_profile_in_a_container_names_the_hot_function(tools, contain, real_perf):
    assert tools.collect(contain("spin"))["summary"]["top_symbols"][0]["symbol"] == "hot_function"


def test_a_contained_process_that_became_another_program_is_refused(tools, program, cgroup2):
    require(*NAMESPACE, "true")
    gate = tools.folder / "gate"
    os.mkfifo(gate)
    script = 'echo ready; read _ < "$0"; exec "$1" sleep'
    with started(*NAMESPACE, "sh", "-c", script, gate, program) as outer:
        plan = tools.plan(psutil.Process(outer.pid).children()[0].pid)
        gate.write_text("go\n")
        assert outer.stdout.readline() == b"ready\n"
        error = tools.error(plan)
    assert error["details"] == {"changed": ["container_target"]}


def test_without_cgroup_v2_the_plan_is_bound_to_the_process_alone(tools, contain, monkeypatch):
    monkeypatch.setattr(container, "_parse_mounts", lambda _: [])
    plan = tools.plan(contain("sleep"))
    assert (plan["policy_status"], plan["container_target"]) == ("allowed", None)
    assert any("cgroup v2" in warning for warning in plan["warnings"])
