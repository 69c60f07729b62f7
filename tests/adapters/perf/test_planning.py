import os
import re
from datetime import UTC, datetime

import psutil
import pytest

from stipula.adapters.perf.privileges import CAP_PERFMON, CAP_SYS_ADMIN, Privileges, Reach
from tests.adapters.perf.harness import PLAN, require

HARDWARE = [
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
]
SOFTWARE = ["task-clock", "context-switches", "cpu-migrations", "page-faults"]


@pytest.fixture
def pid(start):
    return start("sleep").pid


def test_defaults(tools, pid):
    plan = tools.call(PLAN, pid=pid).structured_content
    assert len(plan) == 24
    assert re.fullmatch("plan-[0-9a-f]{20}", plan["plan_id"])
    lifetime = datetime.fromisoformat(plan["expires_at"]) - datetime.now(UTC)
    assert 60 < lifetime.total_seconds() <= 120
    expected = {
        "mode": "record",
        "backend": "direct",
        "target_pid": pid,
        "target_uid": os.geteuid(),
        "target_runtime": "host",
        "container_target": None,
        "duration_seconds": 10,
        "frequency_hz": 99,
        "call_graph": "dwarf",
        "events": [],
        "record_event": "cycles",
        "fallback_record_event": "cpu-clock",
        "max_output_bytes": 256 * 2**20,
        "policy_status": "allowed",
    }
    assert {key: plan[key] for key in expected} == expected
    age = plan["target_start_time_ticks"] / os.sysconf("SC_CLK_TCK")
    assert psutil.boot_time() + age == pytest.approx(psutil.Process(pid).create_time(), abs=2)


def test_each_plan_has_an_id_of_its_own_which_is_not_stored(tools, pid):
    first, second = tools.plan(pid)["plan_id"], tools.plan(pid)["plan_id"]
    assert first != second
    stored = b"".join(file.read_bytes() for file in tools.folder.rglob("*") if file.is_file())
    assert b"target_pid" in stored
    assert first.removeprefix("plan-").encode() not in stored


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"mode": "stat"}, {"events": HARDWARE, "fallback_events": SOFTWARE, "call_graph": None}),
        ({"mode": "stat", "frequency_hz": 999}, {"policy_status": "allowed", "frequency_hz": None}),
        ({"mode": "stat", "events": ["cycles"] * 64}, {"events": ["cycles"]}),
        (
            {"mode": "stat", "event_source": "software_only", "events": ["ignored"]},
            {"events": SOFTWARE, "fallback_allowed": False, "fallback_events": []},
        ),
        (
            {"event_source": "hardware_required", "events": []},
            {"record_event": "cycles", "fallback_allowed": False, "fallback_record_event": None},
        ),
        ({"event_source": "software_only"}, {"record_event": "cpu-clock"}),
        ({"mode": "lock"}, {"max_output_bytes": 64 * 2**20, "record_event": None, "events": []}),
        ({"unknown_argument": 1}, {"policy_status": "allowed"}),
    ],
)
def test_terms(tools, pid, arguments, expected):
    plan = tools.plan(pid, **arguments)
    assert {key: plan[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("settings", "arguments", "advice"),
    [
        ({"enabled": False}, {}, "enabled = true"),
        ({}, {"mode": "sched"}, 'Add "sched" to allowed_modes'),
        ({}, {"duration_seconds": 30.5}, "raise max_duration_seconds"),
        ({}, {"frequency_hz": 100}, "raise max_frequency_hz"),
        ({"max_output_bytes": 1000}, {}, "raise max_output_bytes"),
        ({"allowed_modes": ["lock"]}, {"mode": "lock", "duration_seconds": 11}, "10 or less"),
    ],
)
def test_a_denial_says_what_to_change(tools, pid, settings, arguments, advice):
    tools.configure(**{"enabled": True, **settings})
    plan = tools.plan(pid, **arguments)
    assert plan["policy_status"] == "denied"
    assert advice in plan["warnings"][0]
    error = tools.error(plan)
    assert error["code"] == "EXECUTION_REFUSED"
    assert advice in error["remediation"][0]


def test_collection_is_off_without_a_project(tools, pid):
    (tools.folder / "stipula.toml").unlink()
    assert tools.plan(pid)["policy_status"] == "denied"


def test_another_users_process_needs_permission(tools, start):
    as_nobody = ("setpriv", "--euid=65534")
    require(*as_nobody, "true")
    pid = start("sleep", under=(*as_nobody, "--securebits=+no_setuid_fixup")).pid
    denied = tools.plan(pid)
    assert (denied["policy_status"], denied["target_uid"]) == ("denied", 65534)
    assert "allow_other_uids = true" in denied["warnings"][0]
    tools.configure(enabled=True, allow_other_uids=True)
    assert tools.plan(pid)["policy_status"] == "allowed"


def test_policy_may_forbid_the_fallback(tools, pid):
    tools.configure(enabled=True, allow_software_fallback=False)
    plan = tools.plan(pid)
    assert (plan["policy_status"], plan["fallback_allowed"]) == ("allowed", False)
    assert "allow_software_fallback" in plan["warnings"][0]


@pytest.mark.parametrize(
    "setting",
    [
        {"enabled": "yes"},
        {"enable": True},
        {"allowed_modes": ["trace"]},
        {"plan_ttl_seconds": 3601},
        {"max_duration_seconds": 0},
        {"executable": ""},
    ],
)
def test_a_bad_setting_is_named_with_its_line(tools, pid, setting):
    tools.configure(**setting)
    refusal = tools.refusal_to_plan(pid)
    assert "stipula.toml:2" in refusal
    assert next(iter(setting)) in refusal


@pytest.mark.parametrize(
    "arguments",
    [
        {"duration_seconds": 0},
        {"frequency_hz": 10001},
        {"max_output_bytes": 0},
        {"mode": "stat", "events": []},
        {"mode": "stat", "events": ["cycles"] * 65},
        {"mode": "stat", "events": ["cycles,sched:sched_switch"]},
    ],
)
def test_arguments_out_of_range(tools, pid, arguments):
    assert "INVALID_ARGUMENTS" in tools.refusal_to_plan(pid, **arguments)


@pytest.mark.parametrize(
    ("privileges", "reach", "missing"),
    [
        (Privileges(2, 0, False), Reach.USER_SPACE, "none"),
        (Privileges(2, 0, False), Reach.KERNEL, "cap_perfmon"),
        (Privileges(1, 0, False), Reach.KERNEL, "none"),
        (Privileges(2, CAP_PERFMON, False), Reach.KERNEL, "none"),
        (Privileges(2, CAP_PERFMON, False), Reach.SYSTEM_CALLS, "cap_sys_admin_or_policy_change"),
        (Privileges(2, 0, True), Reach.SYSTEM_CALLS, "none"),
        (Privileges(-1, 0, False), Reach.SYSTEM_CALLS, "cap_sys_admin_or_policy_change"),
        (Privileges(4, 0, True), Reach.USER_SPACE, "cap_sys_admin_or_policy_change"),
        (Privileges(4, CAP_SYS_ADMIN, False), Reach.SYSTEM_CALLS, "none"),
    ],
)
def test_missing_privilege(privileges, reach, missing):
    assert privileges.find_missing(reach, os.geteuid()) == missing


def test_another_users_process_needs_a_capability():
    assert Privileges(-1, 0, True).find_missing(Reach.USER_SPACE, os.geteuid() + 1) == "cap_perfmon"


@pytest.mark.parametrize("mode", ["record", "stat", "sched", "lock", "off_cpu"])
def test_a_plan_tries_the_very_command_that_it_runs(tools, pid, real_perf, mode):
    log = tools.folder / "commands"
    wrapper = tools.wrap_perf(f'[[ $* == *--pid=* ]] && echo "$*" >> "{log}"')
    tools.configure(enabled=True, allowed_modes=[mode], **wrapper)
    plan = tools.plan(pid, mode=mode, duration_seconds=0.05)
    assert not tools.files()
    assert tools.execute(plan)["ok"] is (plan["required_privilege"] == "none")
    tried, run = re.sub(r"--(output|control)=\S+", "", log.read_text()).splitlines()
    assert tried == run


@pytest.mark.parametrize("mode", ["record", "stat", "sched", "lock", "off_cpu"])
def test_a_refusal_that_no_rule_foresees_is_in_the_plan(tools, pid, real_perf, mode):
    refusal = "[[ $* == *--pid=* ]] && { echo 'failed with 13 (Permission denied)' >&2; exit 255; }"
    tools.configure(enabled=True, allowed_modes=[mode], **tools.wrap_perf(refusal))
    plan = tools.plan(pid, mode=mode)
    assert plan["required_privilege"] != "none"
    assert "Permission denied" in plan["warnings"][-1]


def test_a_denied_plan_starts_no_perf(tools, pid):
    tools.configure(enabled=False, **tools.wrap_perf(f'touch "{tools.folder}/started"'))
    assert tools.plan(pid)["policy_status"] == "denied"
    assert not (tools.folder / "started").exists()
