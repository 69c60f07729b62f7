"""The whole flow, through real `stipula` processes."""

import json
import subprocess
import sys

import pytest

from tests.adapters.serve.clients import connect
from tests.processes.liveness import wait_until_gone

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_the_official_client_goes_from_list_to_metrics(lab, transport):
    news = []

    async def note(done, total, message):
        news.append(message)

    async with connect(transport, lab.root) as client:

        async def call(tool, **arguments):
            reply = await client.call_tool(tool, arguments, progress_callback=note)
            return reply.structured_content

        [scenario] = (await call("list_inference_configurations"))["result"]["scenarios"]
        plan = (await call("plan_inference_scenario", scenario_name=scenario["name"]))["result"]
        reviewed = {"plan_token": plan["plan_token"], "expected_plan_id": plan["plan_id"]}
        first, second = [await call("run_inference_scenario", **reviewed) for _ in range(2)]
        run = (await call("get_run", run_id=second["error"]["run_id"]))["result"]
    lab.flameox_reply.validate(first)
    lab.flameox_reply.validate(second)
    assert (run["run_id"], run["plan_id"]) == (first["result"]["run_id"], plan["plan_id"])
    assert (run["status"], run["metrics"]["time_to_first_token_ms"]["p50"]) == ("succeeded", 12.5)
    assert news[0] == f"Run {run['run_id']}: the server is starting"


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
async def test_our_own_death_leaves_no_child_and_an_interrupted_run(
    lab, database, request, monkeypatch
):
    if database == "postgres":
        monkeypatch.setenv("STIPULA_STORE", request.getfixturevalue("postgres").new_database())
    lab.behave("hang")
    plan = await lab.plan()
    call = ["call", "run_inference_scenario", json.dumps({"plan_token": plan["plan_token"]})]
    with subprocess.Popen([sys.executable, "-m", "stipula", *call], cwd=lab.root) as owner:
        try:
            await lab.until_hanging()
            run_id = (await lab.run(plan))["error"]["run_id"]
            assert (await lab.result("get_run", run_id=run_id))["status"] == "running"
        finally:
            owner.kill()
    assert all(map(wait_until_gone, lab.pids()))
    assert (await lab.result("get_run", run_id=run_id))["status"] == "interrupted"
