import json
from pathlib import Path

import anyio
import pytest

from tests.processes.liveness import is_alive

pytestmark = pytest.mark.anyio


async def test_exactly_the_planned_command_runs_once_and_without_our_secrets(lab, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    plan = await lab.plan()
    result = (await lab.run(plan))["result"]
    received = json.loads((lab.root / "received.json").read_text())
    assert received["argv"] == plan["command"]
    assert received["env"]["CUDA_VISIBLE_DEVICES"] == "3"
    assert "OPENAI_API_KEY" not in received["env"]
    assert (result["stdout_bytes"], result["oracle_status"]) == (len("done\n"), None)
    assert Path(result["output_path"]).with_name("benchmark.log").read_text() == "done\n"
    assert [is_alive(pid) for pid in lab.pids()] == [False]
    error = (await lab.run(plan))["error"]
    assert (error["code"], error["run_id"]) == ("PLAN_TOKEN_CONSUMED", result["run_id"])
    assert "get_run" in error["recovery"]["instruction"]


@pytest.mark.parametrize(
    ("behaviour", "code", "words", "failed_requests"),
    [
        ("all fail", "PROCESS_FAILED", "Every request failed", 8),
        ("crash", "PROCESS_FAILED", "no such tokenizer", None),
        ("end the server", "PROCESS_FAILED", "during the benchmark", 0),
        ("silent", "ARTIFACT_NOT_FOUND", "result.json", None),
        ("garble", "ARTIFACT_PARSE_FAILED", "result.json", None),
        ("flood", "QUERY_BUDGET_EXCEEDED", "bytes of output", None),
    ],
)
async def test_a_benchmark_that_went_wrong_is_an_error(
    lab, behaviour, code, words, failed_requests
):
    lab.behave(behaviour)
    error = (await lab.run())["error"]
    assert error["code"] == code
    assert words in str(error)
    run = await lab.result("get_run", run_id=error["run_id"])
    assert (run["status"], run["error"]) == ("failed", error)
    assert (run["metrics"] or {}).get("failed_requests") == failed_requests
    assert not any(map(is_alive, lab.pids()))


async def test_some_failed_requests_are_a_limitation(lab):
    lab.behave("some fail")
    result = (await lab.run())["result"]
    metrics = (await lab.result("get_run", run_id=result["run_id"]))["metrics"]
    assert result["limitations"][0].startswith("3 of 8 requests failed")
    assert (metrics["completed_requests"], metrics["failed_requests"]) == (5, 3)


async def test_no_child_outlives_a_timeout(lab, existing):
    lab.behave("hang")
    for timeout in (1, 20):  # A loaded machine may not get the children started in the first.
        error = (await lab.run(await lab.plan(timeout_seconds=timeout)))["error"]
        if lab.pids():
            break
    assert error["code"] == "PROCESS_TIMEOUT"
    assert error["recovery"]["tool_name"] == "plan_inference_scenario"
    assert [is_alive(pid) for pid in lab.pids()] == [False, False]


async def test_no_child_outlives_a_cancellation(lab):
    lab.behave("hang")
    plan = await lab.plan()
    async with anyio.create_task_group() as calls:
        calls.start_soon(lab.run, plan)
        await lab.until_hanging()
        run_id = (await lab.run(plan))["error"]["run_id"]
        assert (await lab.result("get_run", run_id=run_id))["status"] == "running"
        calls.cancel_scope.cancel()
    assert not any(map(is_alive, lab.pids()))
    assert (await lab.result("get_run", run_id=run_id))["status"] == "cancelled"


@pytest.mark.parametrize(
    ("receipt", "exit_code", "status"),
    [
        ('{"status": "pass"}', 0, "pass"),
        ('{"status": "fail"}', 1, "fail"),
        ('{"status": "pass"}', 1, "inconclusive"),
        ('{"status": "great"}', 0, "inconclusive"),
        ("", 0, "inconclusive"),
    ],
)
async def test_the_oracles_receipt_gives_its_status(lab, existing, receipt, exit_code, status):
    script = 'test -f "$STIPULA_RESULT_DIR/result.json" && echo "$1" > "$STIPULA_ORACLE_RECEIPT"'
    lab.scenario["oracle"] = ["sh", "-c", f"{script}; exit {exit_code}", "sh", receipt]
    lab.save()
    result = (await lab.run())["result"]
    assert result["oracle_status"] == status
    assert bool(result["limitations"]) == (status == "inconclusive")
    assert (await lab.result("get_run", run_id=result["run_id"]))["oracle_status"] == status
