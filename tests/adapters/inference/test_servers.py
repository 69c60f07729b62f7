import anyio
import pytest

from tests.processes.liveness import is_alive

pytestmark = pytest.mark.anyio


async def test_an_existing_server_is_used_and_left_running(lab, existing):
    lab.server["base_url"] += "/v1/"
    lab.save()
    for _ in range(2):
        result = (await lab.run())["result"]
        assert (result["probed_model_ids"], result["server_cleanup_complete"]) == (["smol"], None)


@pytest.mark.parametrize(
    ("path", "status", "body", "words"),
    [
        ("/health", 503, b"", "/health answered 503"),
        ("/health", 307, b"", "/health answered 307"),
        ("/v1/models", 200, b'{"data": [{"id": "big"}]}', "does not offer the model 'smol'"),
        ("/v1/models", 200, b"<html>", "no list of models"),
        ("/v1/models", 200, b'{"data": ["smol"]}', "no list of models"),
        pytest.param("/v1/models", 200, b" " * (2**20 + 1), "sent over", id="too long"),
    ],
)
async def test_an_existing_server_is_checked_twice(lab, existing, path, status, body, words):
    plan = await lab.plan()
    existing.replies[path] = (status, body)
    assert words in (await lab.refusal_to_plan())["message"]
    assert words in (await lab.run(plan))["error"]["message"]
    assert not (lab.root / "received.json").exists()


async def test_no_proxy_is_used(lab, existing, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "unusable://")
    monkeypatch.setenv("HTTP_PROXY", "unusable://")
    assert await lab.refusal_to_plan() is None


@pytest.mark.parametrize(
    ("model", "timeout", "code", "words"),
    [
        ("big", 60, "CAPABILITY_UNAVAILABLE", "does not offer the model 'smol'"),
        ("crash", 60, "PROCESS_FAILED", "out of memory"),
        ("loading", 1, "PROCESS_TIMEOUT", "the server was starting"),
    ],
)
async def test_a_managed_server_is_checked_too(lab, model, timeout, code, words):
    lab.manage(model)
    error = (await lab.run(await lab.plan(timeout_seconds=timeout)))["error"]
    assert error["code"] == code
    assert words in str(error)
    assert not (lab.root / "received.json").exists()
    assert not any(map(is_alive, lab.pids()))


async def test_a_managed_server_may_run_again_at_once(lab):
    assert [(await lab.run())["error"] for _ in range(2)] == [None, None]


async def test_another_server_on_the_port_is_not_taken_for_ours(lab, existing):
    lab.manage("smol")
    error = (await lab.run())["error"]
    assert (error["code"], lab.pids()) == ("EXECUTION_REFUSED", [])


async def test_runs_that_start_together_do_not_share_a_server(lab):
    lab.behave("hang")
    plans, replies = [await lab.plan(), await lab.plan()], []

    async def run(plan):
        replies.append(await lab.run(plan))
        calls.cancel_scope.cancel()

    async with anyio.create_task_group() as calls:
        for plan in plans:
            calls.start_soon(run, plan)
    assert [reply["error"]["code"] for reply in replies] == ["EXECUTION_REFUSED"]


async def test_a_provider_replaced_while_the_server_starts_does_not_run(lab):
    lab.server["command"][:0] = ["sh", "-c", 'echo >> bin/vllm; exec "$@"', "sh"]
    lab.save()
    assert (await lab.run())["error"]["code"] == "REVISION_CONFLICT"
    assert not (lab.root / "received.json").exists()
