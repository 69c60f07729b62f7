import time

import anyio
import pytest

from tests.adapters.perf.harness import EXECUTE, PLAN
from tests.adapters.serve.clients import connect

QUICK = {"mode": "stat", "duration_seconds": 0.05, "event_source": "software_only"}


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_official_client_goes_from_plan_to_hot_function(tools, start, real_perf, transport):
    pid, reports = start("spin").pid, []

    async def note(done, total, message):
        reports.append((done, total))

    async def drive():
        async with connect(transport, tools.folder) as client:
            plan = await client.call_tool(PLAN, {"pid": pid, "duration_seconds": 1})
            arguments = {"plan_id": plan.structured_content["plan_id"]}
            first = await client.call_tool(EXECUTE, arguments, progress_callback=note)
            return first, await client.call_tool(EXECUTE, arguments)

    first, second = anyio.run(drive)
    result, error = first.structured_content["result"], second.structured_content["error"]
    assert result["summary"]["top_symbols"][0]["symbol"] == "hot_function"
    assert (0, 1) in reports
    assert (second.is_error, error["code"]) == (True, "PLAN_TOKEN_CONSUMED")
    assert (error["run_id"], error["details"]["result"]) == (result["run_id"], result)


def test_of_simultaneous_executions_one_runs(tools, start, real_perf):
    arguments, replies = {"plan_id": tools.plan(start("sleep").pid, **QUICK)["plan_id"]}, []

    async def execute():
        replies.append((await tools.server.call(EXECUTE, arguments)).structured_content)

    async def race():
        async with anyio.create_task_group() as tasks:
            for _ in range(6):
                tasks.start_soon(execute)

    anyio.run(race)
    codes = [reply["error"]["code"] for reply in replies if not reply["ok"]]
    assert (codes, len(tools.files())) == (["PLAN_TOKEN_CONSUMED"] * 5, 1)


def test_an_unknown_plan(tools):
    assert tools.error({"plan_id": "plan-" + "0" * 20})["code"] == "PLAN_TOKEN_UNKNOWN"


def test_an_expired_plan_carries_the_call_that_plans_again(tools, start):
    pid = start("sleep").pid
    tools.configure(enabled=True, plan_ttl_seconds=1)
    plan = tools.plan(pid, **QUICK)
    time.sleep(1)
    error = tools.error(plan)
    assert (error["code"], error["recovery"]["tool_name"]) == ("PLAN_TOKEN_EXPIRED", PLAN)
    assert error["recovery"]["arguments"] == {"pid": pid, **QUICK}


def test_policy_counts_at_execution_too_and_a_refusal_spends_nothing(tools, start, real_perf):
    plan = tools.plan(start("sleep").pid, **QUICK)
    tools.configure(enabled=False)
    assert tools.error(plan)["code"] == "EXECUTION_REFUSED"
    tools.configure(enabled=True, max_duration_seconds=5, plan_ttl_seconds=7)
    assert tools.execute(plan)["ok"]


def test_a_plan_that_was_denied_never_runs(tools, start, real_perf):
    tools.configure(enabled=False)
    plan = tools.plan(start("sleep").pid)
    tools.configure(enabled=True)
    error = tools.error(plan)
    assert (error["details"], error["recovery"]["kind"]) == ({"changed": ["policy_status"]}, "tool")


def test_a_changed_executable_is_a_conflict(tools, start):
    tools.configure(enabled=True, **tools.wrap_perf("# reviewed"))
    plan = tools.plan(start("sleep").pid)
    tools.wrap_perf("# replaced")
    error = tools.error(plan)
    assert (error["code"], error["details"]) == ("REVISION_CONFLICT", {"changed": ["executable"]})


def test_a_missing_perf_says_how_to_install_it(tools, start):
    tools.configure(enabled=True, executable="no-such-perf")
    plan = tools.plan(start("sleep").pid)
    assert "linux-perf" in plan["warnings"][0]
    error = tools.error(plan)
    assert (error["code"], error["run_id"]) == ("CAPABILITY_UNAVAILABLE", None)
