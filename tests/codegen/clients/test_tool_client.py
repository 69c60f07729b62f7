"""A generated client drives real MCP servers through the official SDK."""

import sys

import mcp
import pytest
from mcp.server import Server
from mcp.types import CallToolResult, ListToolsResult, TextContent
from pydantic import ValidationError

from stipula.connections.mcp.snapshots import snapshot
from stipula.connections.server import Server as ServerSettings
from tests.codegen.packages import obj
from tests.published_servers import everything_server

pytestmark = pytest.mark.anyio

CLOSED = {"additionalProperties": False}
TOOLS = [
    {
        "name": "get-pet",
        "inputSchema": obj(["petId"], petId={"type": "string", "minLength": 1}),
        "outputSchema": obj(["kind"], kind={"enum": ["cat", "dog"]}) | CLOSED,
    },
    {"name": "anything", "inputSchema": {"type": "object", "additionalProperties": True}},
    {"name": "nothing", "inputSchema": {"type": "object"}},
    {
        "name": "either",
        "inputSchema": {
            "type": "object",
            "oneOf": [obj([key], **{key: {"type": "integer"}}) | CLOSED for key in "ab"],
        },
    },
]
RESULTS = {
    "newer": CallToolResult(content=[], structured_content={"kind": "fish", "fins": 5}),
    "as text": CallToolResult(content=[TextContent(type="text", text='{"kind": "cat"}')]),
    "broken": CallToolResult(content=[], structured_content={}),
    "failed": CallToolResult(content=[TextContent(type="text", text="No pet")], is_error=True),
}


@pytest.fixture(scope="module")
def generated(client_of):
    return client_of({"tools": TOOLS})


@pytest.fixture
def server():
    async def list_tools(context, params):
        return ListToolsResult.model_validate({"tools": TOOLS})

    async def call_tool(context, params):
        server.calls.append(params.arguments)
        return RESULTS.get(params.arguments.get("petId"), CallToolResult(content=[]))

    server = Server("pets", on_list_tools=list_tools, on_call_tool=call_tool)
    server.calls = []
    return server


async def test_our_own_server(client_of, repository, tmp_path):
    models, module = client_of(repository / "contracts/inference/tools.yaml")
    ours = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "stipula", "serve"], cwd=tmp_path
    )
    with pytest.raises(module.ToolFailedError) as caught:  # and no group of exceptions
        async with module.Client(ours) as tools:
            listed = await tools.list_inference_configurations()
            await tools.plan_inference_scenario(scenario_name="absent")
    assert (listed.ok, listed.result.servers) == (True, [])
    assert type(listed).__module__.startswith(models.__name__)
    assert caught.value.output.error.code == "WORKSPACE_NOT_FOUND"


async def test_a_published_server(client_of, published_tools):
    _, module = client_of(published_tools)
    program, *arguments = everything_server()
    reports = []

    async def report(done, total, message):
        reports.append(done)

    async with module.Client(mcp.StdioServerParameters(command=program, args=arguments)) as tools:
        assert "5" in (await tools.get_sum(a=2, b=3)).content[0].text
        assert isinstance(
            (await tools.get_structured_content(location="Chicago")).humidity, float | int
        )
        watched = tools.with_options(progress_callback=report)
        await watched.trigger_long_running_operation(duration=0.1, steps=2)
    assert reports[0] == 1


@pytest.fixture
def published_tools():
    return snapshot(ServerSettings(command=everything_server()))


async def test_a_lenient_client_keeps_and_logs_a_broken_result(generated, server, caplog):
    models, module = generated
    async with module.Client(server, lenient=True) as tools:
        assert isinstance(await tools.get_pet(pet_id="broken"), models.GetPetOutput)
    assert "/kind" in caplog.text


async def test_results_are_read_tolerantly_and_still_checked(generated, server):
    models, module = generated
    async with module.Client(server) as tools:
        newer = await tools.get_pet(pet_id="newer")
        assert set(models.unknown_parts(newer).values()) == {"fish", 5}
        assert await tools.get_pet(pet_id="as text") == models.GetPetOutput(kind="cat")
        with pytest.raises(module.UnexpectedResultError, match="kind"):
            await tools.get_pet(pet_id="broken")
        with pytest.raises(module.ToolFailedError, match="No pet") as caught:
            await tools.get_pet(pet_id="failed")
        assert (caught.value.output, caught.value.result.is_error) == (None, True)


async def test_arguments_are_checked_and_sent_by_their_wire_names(generated, server):
    async with mcp.Client(server) as open_client, generated[1].Client(open_client) as tools:
        with pytest.raises(ValidationError):
            await tools.get_pet(pet_id="")
        with pytest.raises(ValidationError):
            await tools.either(arguments={"a": 1, "b": 2})
        with pytest.raises(TypeError):
            await tools.nothing(misspelt=1)
        await tools.nothing()
        await tools.anything(someKey=[1])
        await tools.either(arguments={"b": 2})
    assert server.calls == [{}, {"someKey": [1]}, {"b": 2}]
