import asyncio
from contextlib import AsyncExitStack

import pytest

from stipula.connections.errors import RpcError, ServerTimeoutError, TransportError
from stipula.connections.mcp.connecting import connect
from tests.connections.scripts import scripted, survivors


def test_calls_run_side_by_side_and_one_that_is_late_is_cancelled():
    events = []

    async def run():
        server = scripted(on={"slow": "ignore"})
        async with connect(server, tap=lambda *event: events.append(event)) as connection:
            calls = [connection.call_tool("echo", {"n": n}) for n in range(50)]
            late = connection.call_tool("slow", {}, timeout=0.1)
            return await asyncio.gather(late, *calls, return_exceptions=True), connection.alive

    (late, *results), alive = asyncio.run(run())
    assert [result["structuredContent"]["n"] for result in results] == list(range(50))
    assert isinstance(late, ServerTimeoutError) and alive
    sent = [message for direction, message in events if direction == "sent"]
    (slow,) = (message for message in sent if message.get("params", {}).get("name") == "slow")
    assert sent[-1]["method"] == "notifications/cancelled"
    assert sent[-1]["params"] == {"requestId": slow["id"]}


def test_a_death_fails_the_calls_in_flight_and_all_later_ones():
    async def run():
        async with connect(scripted(on={"slow": "ignore", "die": "exit"})) as connection:
            calls = (connection.call_tool(name, {}) for name in ("slow", "die"))
            errors = await asyncio.gather(*calls, return_exceptions=True)
            assert [error.category for error in errors] == ["transport", "transport"]
            assert not connection.alive
            await connection.call_tool("echo", {})

    with pytest.raises(TransportError, match="exited with status 3"):
        asyncio.run(run())


def test_an_error_reply_keeps_its_code_and_the_connection():
    async def run():
        async with connect(scripted()) as connection:
            with pytest.raises(RpcError) as caught:
                await connection.request("no/such", {})
            return caught.value.code, caught.value.message, connection.alive

    assert asyncio.run(run()) == (-32601, "No", True)


def test_a_request_from_the_server_is_answered():
    events = []

    async def run():
        server = scripted(stdout='{"jsonrpc": "2.0", "id": "p", "method": "ping"}\n')
        async with connect(server, tap=lambda *event: events.append(event)):
            pass

    asyncio.run(run())
    assert ("sent", {"jsonrpc": "2.0", "id": "p", "result": {}}) in events


def test_one_task_may_leave_what_another_entered(tmp_path):
    async def run():
        server = scripted(pids=str(tmp_path / "pids"), apart=[], stubborn=True)
        async with AsyncExitStack() as stack:
            await asyncio.create_task(stack.enter_async_context(connect(server)))

    asyncio.run(run())
    assert survivors(tmp_path / "pids") == []


def test_a_server_object_is_reached_in_process():
    from tests.connections.sdk_server import server

    async def run():
        async with connect(server) as connection:
            tools = await connection.list_all("tools")
            return tools[0]["name"], await connection.call_tool("count", {"region": "eu"})

    name, result = asyncio.run(run())
    assert (name, result["structuredContent"]) == ("count", {"result": 2})
