"""Calls whose result takes more than one request, and probes of tools that never succeed."""

import asyncio

from mcp.server.mcpserver import Context, MCPServer
from mcp_types import InputRequiredResult, ToolAnnotations

from stipula.adapters.workbench import (
    ProbeTarget,
    Workbench,
    has_failed,
    probe_suite,
    render_run,
    run_probe,
)
from stipula.connections.endpoints import McpEndpoint
from stipula.connections.mcp.calling import complete_call
from stipula.connections.mcp.channel import Channel
from stipula.connections.mcp.connection import Connection
from stipula.connections.server import Server
from stipula.secrets.known import Secrets
from tests.adapters.workbench.suites import COMMAND, case, outcomes, run, status, suite

READ_ONLY = ToolAnnotations(read_only_hint=True)


def count(ctx: Context) -> str | InputRequiredResult:
    state = ctx.request_state or ""
    return f"after {state}" if state == "++" else InputRequiredResult(request_state=state + "+")


def broken(city: str) -> str:
    raise RuntimeError("no database")


def resuming():
    server = MCPServer("resuming")
    server.add_tool(count, annotations=READ_ONLY)
    server.add_tool(broken, annotations=READ_ONLY)
    return server


def text_is(expected):
    return {"kind": "exact", "path": "/content/0/text", "expected": expected}


def test_a_result_that_holds_only_state_is_sent_back():
    server = {"transport": "inproc", "implementation": f"{__name__}:resuming"}
    assert outcomes(run(suite(case("count", text_is("after ++")), server=server))) == ["passed"]


def test_a_tool_that_needs_a_task_gets_one_which_is_cancelled_at_the_timeout(calls):
    finished = run(
        suite(
            case("research", text_is("all about owls"), arguments={"topic": "owls"}),
            case("research", status("timed_out"), arguments={"topic": "endless"}, timeoutMs=1000),
        )
    )
    assert outcomes(finished) == ["passed", "passed"]
    assert calls.tools() == ["tasks/result", "tasks/result", "tasks/cancel"]


def test_a_task_of_the_stateless_revision_is_polled():
    task = {"taskId": "7", "status": "working", "pollIntervalMs": 1}
    done = task | {"status": "completed", "result": {"content": []}}
    answers = [task | {"resultType": "task"}, task, done]
    sent = []

    async def call():
        channel = Channel("tasks", Secrets({}), None, None, offers_input=False)

        async def answer():
            async for message in channel.outgoing():
                sent.append(message)
                channel.receive({"id": message["id"], "result": answers.pop(0)})

        answering = asyncio.create_task(answer())
        result = await complete_call(Connection(channel, {}, 30, 0), {"name": "slow"}, 30)
        answering.cancel()
        return result

    assert asyncio.run(call()) == {"content": []}
    assert [message["method"] for message in sent] == ["tools/call", "tasks/get", "tasks/get"]
    declared = sent[0]["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"]
    assert "io.modelcontextprotocol/tasks" in declared["extensions"]


def test_a_probe_does_not_pass_a_tool_that_always_raises():
    async def probe():
        return await Workbench().run(await probe_suite(resuming()))

    finished = asyncio.run(probe())
    report = render_run(finished)
    assert has_failed(finished)
    assert [each.test_case.id for each in finished.results if each.status != "passed"] == [
        "broken-reach"
    ]
    assert "count: 1 of 1 valid call succeeded" in report
    assert "broken: 0 of " in report


def test_a_probe_holds_a_server_to_an_earlier_contract():
    def tool(name, **fields):
        return {"name": name, "inputSchema": {"type": "object"}, **fields}

    promised = {"type": "object", "required": ["total"]}
    contract = {"tools": [tool("echo", outputSchema=promised), tool("gone"), tool("write")]}
    server = McpEndpoint(Server(command=(*COMMAND, "echo", "write")))
    finished = asyncio.run(run_probe(ProbeTarget(server, contract)))
    endings = {
        (r.test_case.tool_name, r.error.code)
        for r in finished.results
        if r.status != "passed" and "reach" not in r.test_case.tags
    }
    assert endings == {
        ("echo", "output_schema_mismatch"),
        ("gone", "unknown_tool"),
        ("write", "confirmation_required"),
    }
