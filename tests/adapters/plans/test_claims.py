import hashlib
import re
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from stipula.adapters.plans import plans as plans_module
from stipula.adapters.serve import ToolError
from tests.adapters.plans.workers import refusal, sql

DAY = 86400
BODY = {"table": "café", "rows": 1}
ARGUMENTS = {"table": "café"}
REPLAN = {
    "kind": "tool",
    "tool_name": "plan_drop",
    "arguments": ARGUMENTS,
    "safe_to_repeat_same_call": False,
    "retry_after_ms": None,
}


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=float(int(time.time())), time=lambda: clock.now)
    monkeypatch.setattr(plans_module, "time", clock)
    return clock


def issue(plans, **options):
    return plans.issue(BODY, arguments=ARGUMENTS, **options)


def test_equal_plans_share_an_id_and_never_a_token(plans):
    first, second = issue(plans), plans.issue(dict(reversed(BODY.items())), arguments={})
    assert re.fullmatch("sha256:[0-9a-f]{64}", first.plan_id)
    assert re.fullmatch("[0-9a-f]{64}", first.token)
    assert first.plan_id == second.plan_id != plans.issue({}, arguments={}).plan_id
    assert first.token != second.token
    assert first.token not in repr(first)


def test_only_the_hash_of_a_token_is_stored(plans, url):
    plan = issue(plans, token="plan-0123456789abcdef0123")
    with plans.claim(plan.token):
        pass
    stored = str(sql(url, "SELECT * FROM stipula_plans"))
    assert plan.token not in stored
    assert hashlib.sha256(plan.token.encode()).hexdigest() in stored


def test_reuse_names_the_run(plans):
    plan = issue(plans)
    with plans.claim(plan.token, plan.plan_id) as run:
        assert (run.body, run.run_id) == (BODY, plan.run_id)
    error = refusal(plans.claim, plan.token)
    assert (error["code"], error["run_id"]) == ("PLAN_TOKEN_CONSUMED", run.run_id)
    assert error["recovery"]["kind"] == "manual"
    assert f"get_run with run_id {run.run_id}" in error["recovery"]["instruction"]


def test_an_unknown_token_points_to_the_list(plans):
    for token in ("0" * 64, "", "\0\ud800", issue(replace(plans, kind="other")).token):
        error = refusal(plans.claim, token)
        assert error["code"] == "PLAN_TOKEN_UNKNOWN"
        assert error["recovery"]["tool_name"] == "list_tables"


def test_a_wrong_plan_id_leaves_the_token_usable(plans):
    plan = issue(plans)
    error = refusal(plans.claim, plan.token, "sha256:other")
    assert error["code"] == "PLAN_ID_MISMATCH"
    assert set(error["details"].values()) == {"sha256:other", plan.plan_id}
    assert plans.claim(plan.token, plan.plan_id).plan_id == plan.plan_id


def test_drift_names_what_changed_and_leaves_the_token_usable(plans):
    plan = issue(plans)
    error = refusal(plans.claim, plan.token, current=lambda body: body | {"rows": True, "new": 1})
    assert error["code"] == "REVISION_CONFLICT"
    assert error["details"] == {"changed": ["new", "rows"]}
    assert error["recovery"] == REPLAN
    world = dict(BODY)
    run = plans.claim(plan.token, current=lambda body: world)
    world["rows"] = 2
    assert refusal(run.revalidate)["code"] == "REVISION_CONFLICT"


def test_a_conflict_that_the_check_raises_itself_gets_the_replan(plans):
    def gone(body):
        raise ToolError("REVISION_CONFLICT", "The table is gone.")

    assert refusal(plans.claim, issue(plans).token, current=gone)["recovery"] == REPLAN


def test_a_token_expires_at_its_very_moment(plans, clock):
    early, late = issue(plans, ttl_seconds=10), issue(plans, ttl_seconds=10)
    assert late.expires_at.timestamp() == clock.now + 10
    clock.now += 9.999
    plans.claim(early.token)
    clock.now = late.expires_at.timestamp()
    error = refusal(plans.claim, late.token)
    assert (error["code"], error["recovery"]) == ("PLAN_TOKEN_EXPIRED", REPLAN)
    assert refusal(plans.claim, early.token)["code"] == "PLAN_TOKEN_CONSUMED"


def test_a_token_can_expire_during_a_slow_check(plans, clock):
    def slowly(body):
        clock.now += 11
        return body

    token = issue(plans, ttl_seconds=10).token
    assert refusal(plans.claim, token, current=slowly)["code"] == "PLAN_TOKEN_EXPIRED"


def test_old_plans_are_purged_and_runs_later(plans, clock, url):
    unused, used = issue(plans), issue(plans)
    with plans.claim(used.token):
        pass
    clock.now += DAY / 2
    issue(plans)
    assert refusal(plans.claim, unused.token)["code"] == "PLAN_TOKEN_EXPIRED"
    clock.now += DAY
    issue(plans)
    assert refusal(plans.claim, unused.token)["code"] == "PLAN_TOKEN_UNKNOWN"
    assert plans.get_run(used.run_id).status == "succeeded"
    clock.now += 30 * DAY
    issue(plans)
    assert sql(url, "SELECT count(*) FROM stipula_plans") == [(1,)]
