"""Snapshots of published servers agree with captures that another client made."""

import json

import pytest

from stipula.connections.mcp.snapshots import snapshot
from stipula.connections.server import Server
from tests.published_servers import (
    EVERYTHING_VERSION,
    TIME_VERSIONS,
    everything_over_http,
    everything_server,
    time_server,
)

# The capture was made by a client without roots, sampling and elicitation.
CONDITIONAL_TOOLS = {
    "get-roots-list",
    "trigger-elicitation-request",
    "trigger-sampling-request",
    "trigger-url-elicitation",
}


def assert_matches(recorded, path):
    capture = json.loads(path.read_text(encoding="utf-8"))
    tools = [tool for tool in recorded["tools"] if tool["name"] not in CONDITIONAL_TOOLS]
    assert tools == sorted(capture["tools"], key=lambda tool: tool["name"])
    assert recorded["serverInfo"] == capture["serverInfo"]


@pytest.mark.parametrize(("age", "revision"), [("oldest", "2024-11-05"), ("newest", "2026-07-28")])
def test_mcp_server_time(shared_data, age, revision):
    recorded = snapshot(Server(tuple(time_server(age))), timeout=120)
    assert_matches(recorded, shared_data / f"servers/mcp-server-time/{TIME_VERSIONS[age]}.json")
    assert recorded["protocolVersion"] == revision


@pytest.mark.parametrize(
    "transport",
    ["stdio", *(pytest.param(name, marks=pytest.mark.slow) for name in ("streamable_http", "sse"))],
)
def test_server_everything(shared_data, transport):
    if transport == "stdio":
        recorded = snapshot(Server(tuple(everything_server())), timeout=120)
    else:
        with everything_over_http(transport) as url:
            recorded = snapshot(Server(url=url), timeout=120)
    assert_matches(recorded, shared_data / f"servers/server-everything/{EVERYTHING_VERSION}.json")
    sections = ("tools", "prompts", "resources", "resourceTemplates")
    assert [len(recorded[section]) for section in sections] == [17, 4, 7, 2]
    assert recorded["instructions"]
