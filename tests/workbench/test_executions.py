import re
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from stipula.workbench.spending import read_spending
from tests.adapters.workbench.suites import FAULTY
from tests.processes.liveness import wait_until_gone
from tests.workbench.running import CONSENT, eventually, key

on_sqlite = pytest.mark.parametrize("any_service", ["service"], indirect=True)

SDK_SERVER = """
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("tracer", instructions="Be kind.")

@server.tool()
async def context(ctx: Context) -> str:
    await ctx.report_progress(1, 2)
    return ctx.request_context.meta["traceparent"]

@server.prompt()
def greet() -> str:
    return "Hello"

@server.resource("note://one")
def note() -> str:
    return "one"
"""


def connection(user, server):
    return user.get(server)["connection"]


def test_a_connection_opens_closes_and_comes_back(user, logging_server, calls):
    server = user.add_server(logging_server, autoConnect=True)
    opened = eventually(lambda: connection(user, server), lambda x: x["status"] == "connected")
    assert opened["initialization"]["serverIdentity"] == {"name": "faulty", "version": "1"}
    user.post(f"{server}/connect")
    user.call(server, "echo")
    user.post(f"{server}/reconnect")
    user.call(server, "echo")
    assert len(calls.pids()) == 2
    assert user.post(f"{server}/disconnect")["server"]["connection"]["status"] == "disconnected"
    assert all(map(wait_until_gone, calls.pids()))
    assert user.start(server, "echo", 409)["type"] == "urn:stipula:not-connected"
    user.post(f"{server}/connect")
    assert user.call(server, "die")["error"]["category"] == "transport"
    failed = eventually(lambda: connection(user, server), lambda x: x["status"] == "failed")
    assert "exited with status 3" in failed["recentError"]["message"]
    assert user.call(server, "echo")["status"] == "succeeded"
    assert connection(user, server)["status"] == "connected"
    user.send("DELETE", server)
    assert all(map(wait_until_gone, calls.pids()))


@on_sqlite
def test_a_server_that_cannot_start_says_why_and_can_be_mended(user):
    server = user.add_server({"transport": "stdio", "command": "./absent"})
    user.post(f"{server}/connect")
    failed = eventually(lambda: connection(user, server), lambda x: x["status"] == "failed")
    assert "could not be started" in failed["recentError"]["message"]
    assert "could not be started" in user.get(f"{server}/discovery", 409)["detail"]
    for tools in (["echo"], ["echo", "write"]):
        configuration = {**FAULTY, "arguments": FAULTY["arguments"] + tools}
        user.send("PATCH", server, {"configuration": configuration})
        listed = user.get(f"{server}/discovery")
        assert [tool["name"] for tool in listed["tools"]["items"]] == tools
    assert user.get(f"{server}/discovery") == listed != user.post(f"{server}/discovery/refresh")


def test_each_way_that_a_call_ends_is_recorded_and_can_be_listed(user):
    server = user.add_server()
    done = user.call(server, "echo", arguments={"text": "Zoë\0\u2028" + "x" * 100_000})
    assert done["result"]["structuredContent"] == done["request"]["arguments"]
    assert (done["effect"], done["attemptCount"], done["retryCount"]) == ("read_only", 1, 0)
    others = [user.call(server, tool) for tool in ("refuse", "reject", "garble")]
    others.append(user.call(server, "sleep", arguments={"seconds": 60}, timeoutMs=20))
    others.append(user.call(server, "verbatim", arguments={"content": []}))
    assert [(each["status"], each["error"]["category"]) for each in others] == [
        ("failed", "tool_error"),
        ("failed", "protocol"),
        ("failed", "serialization"),
        ("timed_out", "timeout"),
        ("failed", "schema_validation"),
    ]
    assert user.get(f"{server}/executions") == {"executions": [*others[::-1], done]}
    first = user.get(f"{server}/executions", limit=2)
    rest = user.get(f"{server}/executions", cursor=first["nextCursor"])
    assert first["executions"] + rest["executions"] == [*others[::-1], done]
    assert user.get(f"{server}/executions?status=failed")["executions"] == [
        others[4],
        *others[2::-1],
    ]
    user.get(f"{server}/executions?status=done", 400)
    assert user.start(server, "unlisted", 400)["errors"][0]["code"] == "unknown_tool"
    user.start(server, "echo", 400, arguments=[1])


@on_sqlite
def test_a_tool_with_effects_is_called_only_with_consent(user, logging_server, calls):
    server, same = user.add_server(logging_server), key()
    for tool in ("write", "unmarked"):
        refusal = user.start(server, tool, 409, idempotencyKey=same)
        assert refusal["type"] == "urn:stipula:confirmation-required"
    assert calls.tools() == user.get(f"{server}/executions")["executions"] == []
    done = user.call(server, "write", confirmation=CONSENT, idempotencyKey=same)
    assert (done["effect"], done["confirmation"].items() > CONSENT.items()) == ("consequential", 1)
    assert user.call(server, "unmarked", confirmation=CONSENT)["effect"] == "unknown"


@on_sqlite
def test_arguments_are_checked_without_a_call(user, logging_server, calls):
    path = f"{user.add_server(logging_server)}/argument-checks"

    def check(tool, status=200, **arguments):
        return user.post(path, {"toolName": tool, "arguments": arguments}, status=status)

    assert check("lax", count=1) == {"violations": []}
    assert [each["pointer"] for each in check("lax", count=-1)["violations"]] == ["/count"]
    assert "defective" in check("dangling")["uncheckedReason"]
    check("unlisted", 400)
    assert calls.tools() == []


def test_a_key_gives_one_call(user, logging_server, calls):
    server, same = user.add_server(logging_server), key()
    with ThreadPoolExecutor(8) as pool:
        racing = list(pool.map(lambda _: user.start(server, "echo", idempotencyKey=same), range(8)))
    assert len({each["id"] for each in racing}) == 1
    done = user.ended(server, racing[0])
    user.post(f"{server}/disconnect")
    assert user.start(server, "echo", idempotencyKey=same) == done
    assert user.start(server, "refuse", 409, idempotencyKey=same)["type"].endswith("key-reused")
    assert calls.tools() == ["echo"]


def test_a_cancelled_call_ends_and_its_server_is_told(user):
    server = user.add_server()
    running = user.start(server, "sleep", arguments={"seconds": 600})
    user.send("DELETE", server, status=409)
    user.send("DELETE", user.workspace, status=409)
    path, request = (
        f"{server}/executions/{running['id']}",
        {"idempotencyKey": key(), "reason": "no"},
    )
    assert user.post(f"{path}/cancel", request)["execution"]["status"] == "cancelling"
    ended = user.ended(server, running)
    assert (ended["status"], ended["error"]["message"]) == (
        "cancelled",
        "the call was cancelled: no",
    )
    assert ended["cancelRequestedAt"] <= ended["cancelledAt"]
    assert user.post(f"{path}/cancel", request)["execution"] == ended
    told = user.get(f"{server}/protocol")["events"][-1]
    assert (told["method"], told["executionId"]) == ("notifications/cancelled", running["id"])
    with user.stream(f"{server}/executions/stream") as events:
        states = [record["status"] for _, record in islice(events, 3)]
    assert states == ["running", "cancelling", "cancelled"]
    late = user.call(server, "echo")["id"]
    user.post(f"{server}/executions/{late}/cancel", {"idempotencyKey": key()}, status=409)


def test_both_streams_are_live_and_go_on_after_the_last_event(user):
    server = user.add_server()
    user.call(server, "echo")
    with user.stream(f"{server}/executions/stream") as updates:
        last, _ = list(islice(updates, 2))[-1]
        second = user.call(server, "refuse")
        live = list(islice(updates, 2))
    assert [record["status"] for _, record in live] == ["running", "failed"]
    assert live[1][1] == second
    for resumed in ({"last": last}, {"lastEventId": "-2"}, {"executionId": second["id"]}):
        with user.stream(f"{server}/executions/stream", **resumed) as updates:
            assert list(islice(updates, 2)) == live
    user.get(f"{server}/executions/stream", 404, executionId="nobody")
    listed = user.get(f"{server}/protocol")["events"]
    first = user.get(f"{server}/protocol", limit=3)
    assert (
        first["events"] + user.get(f"{server}/protocol", cursor=first["nextCursor"])["events"]
        == listed
    )
    with user.stream(f"{server}/protocol/stream", listed[1]["id"]) as events:
        assert list(islice(events, len(listed) - 2)) == [(x["id"], x) for x in listed[2:]]
        waiting = user.start(server, "sleep", arguments={"seconds": 600})
        _, request = next(events)
    assert (request["kind"], request["executionId"]) == ("request", waiting["id"])
    with user.stream(f"{server}/protocol/stream", executionId=second["id"]) as events:
        assert [event for _, event in islice(events, 2)] == listed[-2:]


@on_sqlite
def test_a_server_on_the_sdk_gets_the_trace_context_of_the_stored_span(user, service_folder):
    (service_folder / "tracer.py").write_text(SDK_SERVER)
    server = user.add_server({"transport": "inproc", "implementation": "tracer:server"})
    listed = user.get(f"{server}/discovery")
    assert [listed[part]["count"] for part in ("tools", "prompts", "resources")] == [1, 1, 1]
    assert connection(user, server)["initialization"]["instructions"] == "Be kind."
    trace, caller = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
    headers = {"traceparent": f"00-{trace}-{caller}-01"}
    done = user.call(server, "context", confirmation=CONSENT, headers=headers)
    telemetry = user.get(f"{server}/executions/{done['id']}/telemetry")
    [span] = telemetry["traces"][0]["spans"]
    assert done["result"]["content"][0]["text"] == f"00-{trace}-{span['span_id']}-01"
    assert (span["name"], span["parent_span_id"]) == ("tools/call context", caller)
    assert (telemetry["correlation"], done["telemetry"]["traceIds"]) == (done["telemetry"], [trace])
    assert [x["name"] for x in span["events"]] == [
        "mcp.request",
        "mcp.notification",
        "mcp.response",
    ]
    events = user.get(f"{server}/protocol")["events"][-3:]
    assert {(x["executionId"], x["traceId"]) for x in events} == {(done["id"], trace)}
    assert telemetry["signals"]["metrics"]["status"] == "unavailable"
    assert not {"tokenUsage", "cost"} & done.keys()


@on_sqlite
def test_a_fault_of_ours_leaves_no_call_running(user, monkeypatch, caplog):
    monkeypatch.setattr("stipula.workbench.executions.read_spending", None)
    assert user.call(user.add_server(), "echo")["error"]["code"] == "interrupted"
    assert "TypeError" in caplog.text


@on_sqlite
def test_a_failure_shows_in_its_span(user):
    server = user.add_server()
    done = user.call(server, "reject")
    telemetry = user.get(f"{server}/executions/{done['id']}/telemetry")
    span = telemetry["traces"][0]["root_span"]
    assert re.fullmatch("[0-9a-f]{32}", span["trace_id"])
    assert (span["status"]["code"], telemetry["signals"]["exceptions"]["itemCount"]) == (2, 1)
    assert {"key": "error.type", "value": "rpc_error"} in span["attributes"]


@pytest.mark.parametrize(
    ("meta", "tokens", "dollars"),
    [
        ({"usage": {"input_tokens": 3, "output_tokens": 4}}, {"input": 3, "output": 4}, None),
        ({"acme.io/usage": {"prompt_tokens": 3, "cost_usd": 0.5}}, {"input": 3}, 0.5),
        ({"tokenUsage": {"totalTokens": 0}, "cost": {"amountUsd": 2}}, {"total": 0}, 2),
        ({"gen_ai.usage.output_tokens": 9}, {"output": 9}, None),
        ({"usage": {"inputTokens": -1, "outputTokens": True, "totalTokens": 1.5}}, {}, None),
        ({"cost": 3, "quota": {"inputTokens": 5}, "usage": "some"}, {}, None),
    ],
)
def test_spending_is_read_where_a_server_reports_it(meta, tokens, dollars):
    found = read_spending({"_meta": meta, "structuredContent": {"usage": {"totalTokens": 7}}})
    expected = {}
    if tokens:
        expected["token_usage"] = {f"{x}Tokens": n for x, n in tokens.items()} | {
            "estimated": False
        }
    if dollars:
        expected["cost"] = {"amountUsd": dollars, "estimated": False, "source": "server"}
    assert {name: each.model_dump() for name, each in found.items()} == expected
