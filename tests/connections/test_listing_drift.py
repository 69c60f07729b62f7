import json

import pytest

from stipula.connections.mcp.listing_drift import comparable, drift
from stipula.errors import StipulaError
from stipula.sources.loading import load
from tests.connections.scripts import tool


def server(*tools, **rest):
    return {"tools": list(tools), "capabilities": {"tools": {}}, **rest}


def taking(**properties):
    return tool("a", inputSchema={"type": "object", "properties": properties})


def test_identity_order_and_indentation_are_no_drift():
    old = server(tool("a", description="One.\n\n    Two.\n    "), tool("b"), serverInfo={"v": 1})
    new = server(tool("b"), tool("a", description="One.\r\n\r\nTwo."), protocolVersion="2026-07-28")
    assert drift(old, new) == []


def test_a_parameter_may_be_called_like_a_keyword():
    old, new = (taking(default={"description": text}) for text in ("  One.", "One."))
    assert drift(server(old), server(new)) == []


@pytest.mark.parametrize(
    ("old", "new", "pointer"),
    [
        ({"description": "One."}, {"description": "Two."}, "description"),
        ({"const": 1}, {"const": True}, "const"),
        ({"const": {"description": " a"}}, {"const": {"description": "a"}}, "const/description"),
        ({"enum": [1]}, {"enum": [1, 2]}, "enum"),
    ],
)
def test_any_other_edit_is_drift(old, new, pointer):
    found = drift(server(taking(x=old)), server(taking(x=new)))
    assert found == [f"/tools/a/inputSchema/properties/x/{pointer}"]


def test_each_reported_pointer_can_be_ignored():
    old = server(
        tool("a", title="A"), tool("gone"), instructions="Hi", resources=[{"uri": "x://a"}]
    )
    new = server(tool("a", title="B"), tool("new"))
    found = drift(old, new)
    assert found == [
        "/instructions",
        "/resources/x:~1~1a",
        "/tools/a/title",
        "/tools/gone",
        "/tools/new",
    ]
    assert drift(old, new, found) == []
    assert drift(old, new, found[1:]) == ["/instructions"]


@pytest.mark.parametrize("pointer", ["/tools/*/_meta", "/tools/1/_meta/at", "/tools", "/*/b"])
def test_ignore_takes_wildcards_and_indexes(pointer):
    old, new = (server(tool("a"), tool("b", _meta={"at": time})) for time in (1, 2))
    assert drift(old, new, [pointer]) == []


def test_a_pointer_starts_with_a_slash():
    with pytest.raises(StipulaError, match="starts with /"):
        comparable(server(), ["tools"])


def test_a_repeated_tool_is_drift():
    assert drift(server(tool("a")), server(tool("a"), tool("a"))) == ["/tools"]


def test_a_plain_tool_list_answers_only_for_its_tools(tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps([tool("a")]))
    live = server(tool("a"), prompts=[{"name": "p"}], instructions="Hi")
    assert drift(tmp_path / "tools.json", live) == []
    assert drift(load(server(tool("a"))), live) == ["/instructions", "/prompts/p"]


def test_a_schema_is_no_tool_list():
    with pytest.raises(StipulaError, match="only a tool list"):
        drift({"type": "string"}, server())
