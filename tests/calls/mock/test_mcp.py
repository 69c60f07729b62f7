import asyncio
import json
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

from stipula.calls.mock.samples import Samples
from stipula.connections.mcp.snapshots import snapshot
from stipula.connections.server import Server
from stipula.schema.validation import Validator
from stipula.sources.loading import load
from tests.calls.recorded.shop import INTEGER, STRING, record, write_calls

PIN = {**STRING, "pattern": "^[0-9]{4}$"}
SHOP = {
    "instructions": "Be brief.",
    "tools": [
        {
            "name": "count",
            "inputSchema": record("sku", sku=STRING, pin=PIN),
            "outputSchema": record("n", n=INTEGER, pin=PIN)
            | {"examples": [{"n": "bad"}, {"n": 3}]},
            "vendor": 1,
        },
        {
            "name": "order",
            "inputSchema": record(),
            "outputSchema": record(
                "id",
                id={**STRING, "pattern": "^o-[0-9]{3}$"},
                lines={"type": "array", "items": record(sku={**STRING, "examples": ["A-1"]})},
            ),
        },
        {"name": "say", "inputSchema": record()},
    ],
    "prompts": [{"name": "greet", "arguments": [{"name": "who", "required": True}]}],
    "resources": [{"name": "all", "uri": "stock://all"}],
    "resourceTemplates": [{"name": "one", "uriTemplate": "stock://sku/{sku}"}],
}
TEXT = [{"type": "text", "text": "recorded"}]
CALLS = [
    {"subject": "count", "input": {"sku": "a"}, "output": {"n": 1}},
    {"subject": "count", "input": {"sku": "a"}, "output": {"n": 7}},
    {"subject": "count", "input": {"sku": "stale"}, "output": {"n": "of another version"}},
    {
        "subject": "count",
        "input": {"sku": "b", "pin": "<masked>"},
        "output": {"n": 8, "pin": "<masked>"},
    },
    {
        "subject": "count",
        "input": {"sku": "sold"},
        "output": TEXT,
        "structured": False,
        "isError": True,
    },
    {"subject": "count", "input": {"sku": "down"}, "error": {"code": -32000, "message": "Down"}},
    {"subject": "say", "input": {}, "output": TEXT, "structured": False},
    {
        "subject": "resource:stock://sku/a",
        "input": {},
        "output": {"contents": [{"uri": "stock://sku/a", "text": "7"}]},
    },
]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return write_calls(tmp_path_factory.mktemp("mock") / "calls.jsonl", CALLS)


@pytest.fixture(scope="module")
def url(stipula_mock, recording):
    return stipula_mock(SHOP, calls=[recording])


def ask(target, method, *arguments, mode="auto"):
    async def use():
        async with Client(target, mode=mode) as client:
            try:
                return await getattr(client, method)(*arguments)
            except MCPError as error:
                return error

    return asyncio.run(use())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize(("sku", "count"), [("a", 7), ("other", 3), ("stale", 3)])
def test_the_recording_answers_first_and_then_a_valid_example(url, sku, count, mode):
    assert ask(url, "call_tool", "count", {"sku": sku}, mode=mode).structured_content == {
        "n": count
    }


def test_a_mask_stands_for_any_value_and_is_answered_with_a_valid_one(url):
    answer = ask(url, "call_tool", "count", {"sku": "b", "pin": "1234"}).structured_content
    assert answer["n"] == 8 and answer["pin"].isdigit()


def test_recorded_failures_and_text_are_replayed(url):
    sold = ask(url, "call_tool", "count", {"sku": "sold"})
    assert sold.is_error and sold.content[0].text == "recorded"
    assert ask(url, "call_tool", "count", {"sku": "down"}).code == -32000
    assert ask(url, "call_tool", "say", {}).content[0].text == "recorded"


def test_invalid_calls_are_refused(url):
    refused = ask(url, "call_tool", "count", {"sku": 1})
    assert refused.is_error and "/sku" in refused.content[0].text
    for call in (("call_tool", "nope", {}), ("get_prompt", "greet"), ("read_resource", "x://y")):
        assert ask(url, *call).code == -32602


def test_prompts_and_resources_are_answered(url):
    assert ask(url, "get_prompt", "greet", {"who": "me"}).messages
    texts = [
        ask(url, "read_resource", f"stock://{at}").contents[0].text for at in ("sku/a", "sku/b")
    ]
    assert texts == ["7", "The resource stock://sku/b."]


def test_it_lists_the_contract_as_written(url):
    listed = snapshot(Server(url=url))
    assert {key: listed[key] for key in SHOP} == SHOP


def test_made_up_values_are_the_same_in_another_process(url, tmp_path):
    (tmp_path / "shop.json").write_text(json.dumps(SHOP))
    arguments = ["-m", "stipula", "mock", str(tmp_path / "shop.json")]
    stdio = StdioServerParameters(command=sys.executable, args=arguments)
    made = ask(stdio, "call_tool", "order", {}).structured_content
    assert made == ask(url, "call_tool", "order", {}).structured_content
    assert made["lines"] == [{"sku": "A-1"}] * 3


def test_every_tool_of_published_servers_gets_a_valid_answer(shared_data):
    count = 0
    for name in ("server-everything/2026.8.31", "server-filesystem/2026.8.31", "flameox/0.1.15"):
        tools = load(shared_data / f"servers/{name}.json").subjects.values()
        for schema in [tool.schemas["output"] for tool in tools if "output" in tool.schemas][:15]:
            assert Validator(schema).is_valid(Samples().build(schema, "").value)
            count += 1
    assert count > 25
