"""What each mode does for a server without capabilities, at the kernel's default policy."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.adapters.perf.harness import require, require_event

pytestmark = pytest.mark.usefixtures("real_perf")

POWERLESS = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.geteuid() == 0 else ()
# In a mount namespace of its own, so that the machine keeps its tracefs.
HIDE_TRACEFS = 'umount -qR /sys/kernel/tracing /sys/kernel/debug; exec "$@"'
WITHOUT_TRACEFS = ("unshare", "--mount", "sh", "-c", HIDE_TRACEFS, "sh")
PLAN_AND_EXECUTE = """
import json, pathlib, sys
from tests.adapters.perf.harness import Tools
tools = Tools(pathlib.Path(sys.argv[1]))
plan = tools.plan(int(sys.argv[2]), mode=sys.argv[3], duration_seconds=0.5)
print(json.dumps([plan["required_privilege"], tools.execute(plan)]))
"""


@pytest.fixture
def collect(tools, start):
    """Gives the privilege that the plan asks for, and the reply to its execution."""
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip() != "2":
        pytest.skip("this test needs perf_event_paranoid at 2")
    require(*POWERLESS, "true")

    def collect(workload, mode, under=()):
        pid = start(workload, under=POWERLESS).pid
        server = [sys.executable, "-c", PLAN_AND_EXECUTE, tools.folder, str(pid), mode]
        argv = [*under, *POWERLESS, *server]
        return json.loads(subprocess.check_output(argv, cwd=Path(__file__).parents[3]))

    return collect


@pytest.mark.parametrize("mode", ["record", "stat", "sched"])
def test_user_space_is_collected_with_a_warning(collect, mode):
    privilege, reply = collect("spin", mode)
    assert (privilege, reply["error"]) == ("none", None)
    result = reply["result"]
    assert all(event.endswith("u") for event in result["events"])
    assert any("kernel were left out" in warning for warning in result["warnings"])
    if mode == "record":
        assert result["summary"]["top_symbols"][0]["symbol"] == "hot_function"


def test_off_cpu_is_refused(collect):
    privilege, reply = collect("contend", "off_cpu")
    assert (privilege, reply["error"]["code"]) == ("cap_perfmon", "CAPABILITY_UNAVAILABLE")
    assert "CAP_PERFMON" in reply["error"]["remediation"][0]


def test_lock_is_whole_where_tracefs_is_readable(collect):
    require_event("syscalls:sys_enter_futex")  # As root, perf mounts tracefs if it must.
    require(*POWERLESS, "perf", "stat", "--event", "syscalls:sys_enter_futex:u", "true")
    privilege, reply = collect("contend", "lock")
    assert (privilege, reply["error"]) == ("none", None)
    assert "wait_for_the_lock" in reply["result"]["summary"]["top_waits"][0]["stack"]
    assert not any("left out" in warning for warning in reply["result"]["warnings"])


def test_lock_is_refused_without_tracefs(collect):
    require_event("syscalls:sys_enter_futex")
    require(*WITHOUT_TRACEFS, "true")
    privilege, reply = collect("contend", "lock", under=WITHOUT_TRACEFS)
    assert privilege == "cap_sys_admin_or_policy_change"
    assert reply["error"]["code"] == "CAPABILITY_UNAVAILABLE"
    assert "CAP_PERFMON" in reply["error"]["remediation"][0]
    assert "tracefs" in reply["error"]["remediation"][0]
