"""A generated MCP server, as the SDK's client and the generated one meet it."""

import sys
import threading

import anyio
import mcp
import pytest
from mcp import MCPError, types
from pydantic import MISSING

import stipula
from stipula.connections.mcp.listing_drift import drift
from stipula.connections.mcp.snapshots import snapshot
from stipula.connections.server import Server
from tests.codegen.packages import obj
from tests.codegen.servers.services import implement

pytestmark = pytest.mark.anyio

NUMBER, TEXT = {"type": "integer"}, {"type": "string"}
SHAPES = {"type": "object", "oneOf": [obj(["r"], r=NUMBER), obj(["w"], w=NUMBER)]}
LISTING = {
    "serverInfo": {"name": "sums", "version": "2"},
    "instructions": "Add things.",
    "capabilities": {"tools": {"listChanged": True}, "prompts": {}, "resources": {}, "logging": {}},
    "tools": [
        {
            "name": "add",
            "inputSchema": obj(["firstTerm"], firstTerm=NUMBER, second=NUMBER | {"default": 1}),
            "outputSchema": obj(["sum"], sum=NUMBER | {"maximum": 100}),
            "x-owner": "maths",
        },
        {"name": "wait", "inputSchema": obj(note=TEXT)},
        {"name": "area", "inputSchema": SHAPES},
        {"name": "label", "inputSchema": obj(userId=NUMBER) | {"additionalProperties": TEXT}},
    ],
    "prompts": [{"name": "add", "arguments": [{"name": "who", "required": True}, {"name": "how"}]}],
    "resources": [{"uri": "sums://logo", "name": "logo", "mimeType": "image/png"}],
    "resourceTemplates": [{"uriTemplate": "sums://tables/{n}{?upTo}", "name": "table"}],
}
SERVER = """
from sums.service import Service, create_server

methods = dict.fromkeys(Service.__abstractmethods__, lambda self, **keywords: "")
create_server(type("Mine", (Service,), methods)()).run_stdio()
"""


@pytest.fixture(scope="module")
def sums(generate):
    return generate(LISTING)


@pytest.fixture
def serve(sums):
    return lambda **methods: sums.service.create_server(implement(sums, **methods))


async def test_the_contract_is_listed_as_written(serve):
    server = serve()
    assert isinstance(server, mcp.server.Server)
    async with mcp.Client(server) as client:
        [add, *_] = (await client.list_tools()).tools
        assert add.input_schema == LISTING["tools"][0]["inputSchema"]
        assert (client.server_info.name, client.instructions) == ("sums", "Add things.")


async def test_a_tool_takes_the_clients_keywords_and_gives_its_result(serve, sums):
    def add(*, first_term, second):
        return sums.models.AddOutput(sum=first_term + second)

    async def echo(**keywords):
        return repr(keywords)

    async with sums.client.Client(serve(add=add, area=echo, label=echo)) as client:
        assert (await client.add(first_term=2)).sum == 3
        assert "(r=2)" in (await client.area(arguments={"r": 2})).content[0].text
        labelled = await client.label(user_id=1, colour="red")
        assert labelled.content[0].text == "{'user_id': 1, 'colour': 'red'}"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("add", {}), ("add", {"firstTerm": "1"}), ("area", {}), ("label", {"user_id": "x"})],
)
async def test_invalid_arguments_never_reach_a_method(serve, tool, arguments):
    async with mcp.Client(serve()) as client:
        result = await client.call_tool(tool, arguments)
    assert result.is_error
    assert result.content[0].text.startswith(f"The arguments do not fit {tool}")


async def test_only_a_deliberate_failure_is_told_to_the_client(serve, sums, caplog):
    failed = sums.service.ToolFailedError
    outcomes = [
        failed("Too big", output={"sum": 100}),
        failed("hunter2", output={"sum": 101}),
        {"sum": "hunter2"},
        types.CallToolResult(content=[], structured_content={"sum": "hunter2"}),
        KeyError("hunter2"),
        SystemExit("hunter2"),
    ]

    def add(*, first_term, second):
        if isinstance(outcomes[first_term], BaseException):
            raise outcomes[first_term]
        return outcomes[first_term]

    async with sums.client.Client(serve(add=add)) as client:
        with pytest.raises(failed, match="Too big") as caught:
            await client.add(first_term=0)
        assert caught.value.output.sum == 100
        for index in range(1, len(outcomes)):
            with pytest.raises(failed, match="log has the details") as caught:
                await client.add(first_term=index)
            assert "hunter2" not in caught.value.result.model_dump_json()
    assert caplog.text.count("The tool add failed") == len(outcomes) - 1


async def test_a_plain_method_reports_progress_and_learns_of_cancellation(serve, sums):
    seen, ended = [], threading.Event()

    def wait(*, note):
        call = sums.service.current_call()
        call.progress(1, 2, call.context.method)
        seen.append((note, call.wait(60)))
        ended.set()

    async def cancel(*report):
        seen.append(report)
        scope.cancel()

    async with mcp.Client(serve(wait=wait)) as client:
        with anyio.CancelScope() as scope:
            await client.call_tool("wait", {}, progress_callback=cancel)
        assert await anyio.to_thread.run_sync(ended.wait, 60)
    assert seen == [(1, 2, "tools/call"), (MISSING, True)]


async def test_a_users_middleware_sees_the_whole_result(serve):
    async def note(context, call_next):
        seen.append(await call_next(context))
        return seen[-1]

    seen = []
    server = serve(add=lambda **terms: {"sum": 1})
    server.middleware.append(note)
    async with mcp.Client(server) as client:
        assert (await client.call_tool("add", {"firstTerm": 1})).structured_content == {"sum": 1}
    assert {"sum": 1} in [result.get("structuredContent") for result in seen]


async def test_prompts_and_resources(serve):
    server = serve(
        prompt_add=lambda who, how="kindly": f"Ask {who} {how}.",
        resource_logo=lambda: b"\x89",
        resource_table=lambda n, up_to: f"{int(n)} up to {up_to}",
    )
    async with mcp.Client(server) as client:
        prompt = await client.get_prompt("add", {"who": "Al"})
        assert prompt.messages[0].content.text == "Ask Al kindly."
        [logo] = (await client.read_resource("sums://logo")).contents
        assert (logo.blob, logo.mime_type) == ("iQ==", "image/png")
        [table] = (await client.read_resource("sums://tables/7?upTo=9")).contents
        assert table.text == "7 up to 9"
        with pytest.raises(MCPError, match="who: This is required"):
            await client.get_prompt("add", {})
        with pytest.raises(MCPError, match="Unknown resource"):
            await client.read_resource("sums://other")
        with pytest.raises(MCPError, match="log has the details"):
            await client.read_resource("sums://tables/hunter2")


def test_a_served_contract_has_no_drift(tmp_path):
    stipula.generate(LISTING, tmp_path / "sums", service=True)
    (tmp_path / "server.py").write_text(SERVER)
    served = snapshot(Server((sys.executable, str(tmp_path / "server.py"))))
    assert drift(LISTING, served) == []


def test_a_tool_that_no_client_could_list_is_refused(tmp_path):
    with pytest.raises(stipula.StipulaError, match="in the inputSchema of add"):
        stipula.generate([{"name": "add", "inputSchema": {}}], tmp_path, service=True)
