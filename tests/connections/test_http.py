import asyncio
import socket
import sys
from pathlib import Path

import pytest

from stipula.connections.errors import (
    AuthenticationError,
    BadReplyError,
    ServerTimeoutError,
    TransportError,
)
from stipula.connections.mcp.connecting import connect
from stipula.connections.mcp.snapshots import snapshot
from stipula.connections.server import REVISIONS, Server
from stipula.errors import StipulaError
from tests.connections.scripts import listing, scripted_over_http, tool
from tests.published_servers import listening

TOKEN = "t0ps3cret-token"
HEADERS = {"Authorization": "Bearer ${STOCK_TOKEN}"}


@pytest.fixture(scope="module")
def sdk_origin():
    with listening([sys.executable, Path(__file__).with_name("sdk_server.py")]) as origin:
        yield origin


@pytest.fixture(scope="module")
def guarded_url():
    pages = listing(tool("a", description="You sent $SENT"))
    habits = {"big": "flood", "broken": "garble", "slow": "ignore"}
    with scripted_over_http(authorization=f"Bearer {TOKEN}", pages=pages, on=habits) as url:
        yield url


def call(server, name, arguments=None, timeout=None):
    async def run():
        async with connect(server) as connection:
            await connection.list_all("tools")
            return await connection.call_tool(name, arguments or {}, timeout)

    return asyncio.run(run())


@pytest.mark.parametrize("revision", [None, *REVISIONS])
def test_the_sdk_server_is_recorded_on_every_revision(sdk_origin, revision):
    recorded = snapshot(Server(url=f"{sdk_origin}/mcp", protocol=revision))
    assert recorded["protocolVersion"] == (revision or REVISIONS[-1])
    assert (recorded["instructions"], recorded["serverInfo"]["name"]) == ("Counts stock.", "stock")
    sections = ("tools", "prompts", "resourceTemplates")
    assert [recorded[section][0]["name"] for section in sections] == ["count", "restock", "level"]


@pytest.mark.parametrize("revision", [None, *REVISIONS[-2:]])
def test_the_sdk_server_may_lack_the_method_for_templates(sdk_origin, revision):
    recorded = snapshot(Server(url=f"{sdk_origin}/bare", protocol=revision))
    assert (len(recorded["resources"]), recorded["resourceTemplates"]) == (1, [])


def refusing_prompts(status, code):
    habit = {"status": status, "error": {"code": code, "message": "No"}}
    greeting = {"capabilities": {"tools": {}, "prompts": {}}}
    return scripted_over_http(
        revision="2025-06-18", session="s", greeting=greeting, on={"prompts/list": habit}
    )


@pytest.mark.parametrize("status", [200, 400, 404, 501])
def test_an_unknown_method_is_an_empty_list_under_any_status(status):
    with refusing_prompts(status, -32601) as url:
        assert snapshot(Server(url=url))["prompts"] == []


@pytest.mark.parametrize(
    ("status", "code", "reason"),
    [(404, -32001, "ended the session"), (500, -32603, "error -32603"), (403, -32601, "HTTP 403")],
)
def test_a_real_failure_is_no_empty_list(status, code, reason):
    with refusing_prompts(status, code) as url, pytest.raises(StipulaError, match=reason):
        snapshot(Server(url=url))


def test_arguments_are_mirrored_into_the_headers_that_the_server_demands(sdk_origin):
    result = call(Server(url=f"{sdk_origin}/mcp"), "count", {"region": "Zürich"})
    assert result["structuredContent"] == {"result": 6}


def test_a_wrong_path_gives_the_status(sdk_origin):
    with pytest.raises(TransportError, match=r"/nowhere\) answered HTTP 404 Not Found$"):
        snapshot(Server(url=f"{sdk_origin}/nowhere?key=hidden"))


@pytest.mark.parametrize("transport", [None, "sse"])
def test_a_closed_port_is_a_transport_error(transport):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp"
        with pytest.raises(TransportError, match="could not be reached"):
            snapshot(Server(url=url, transport=transport))


def test_a_header_is_sent_and_never_written(guarded_url, monkeypatch):
    monkeypatch.setenv("STOCK_TOKEN", f"{TOKEN}\n")
    recorded = snapshot(Server(url=guarded_url, headers=HEADERS))
    assert recorded["tools"][0]["description"] == "You sent <Authorization>"
    with pytest.raises(TransportError, match=r"HTTP 500 .*: <Authorization> broke it$"):
        snapshot(Server(url=f"{guarded_url}/else", headers=HEADERS))


def test_refused_credentials_are_an_authentication_error(guarded_url, monkeypatch):
    monkeypatch.setenv("STOCK_TOKEN", "wrong-token")
    with pytest.raises(AuthenticationError, match="HTTP 401") as caught:
        snapshot(Server(url=guarded_url, headers=HEADERS))
    assert "wrong-token" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "error", "reason", "timeout"),
    [
        ("big", BadReplyError, "limit of 32 MiB", None),
        ("broken", BadReplyError, "as JSON", None),
        ("slow", ServerTimeoutError, "tools/call within 0.2 s", 0.2),
    ],
)
def test_bad_replies_have_their_own_errors(guarded_url, name, error, reason, timeout):
    server = Server(url=guarded_url, headers={"Authorization": f"Bearer {TOKEN}"})
    with pytest.raises(error, match=reason):
        call(server, name, timeout=timeout)


def test_a_server_that_dies_ends_the_connection():
    async def run(url):
        async with connect(Server(url=url)) as connection:
            with pytest.raises(TransportError):
                await connection.call_tool("die", {})
            return connection.alive

    with scripted_over_http(on={"die": "exit"}) as url:
        assert not asyncio.run(run(url))


def test_an_old_server_that_drops_discovery_gets_the_handshake():
    with scripted_over_http(on={"server/discover": "drop"}) as url:
        assert snapshot(Server(url=url))["protocolVersion"] == "2025-11-25"


def test_a_server_of_an_earlier_revision_never_sees_discovery():
    with scripted_over_http(revision="2025-03-26", on={"server/discover": "exit"}) as url:
        assert snapshot(Server(url=url))["protocolVersion"] == "2025-03-26"


def test_a_server_that_is_only_stateless_is_discovered():
    with scripted_over_http(revision="2026-07-28") as url:
        assert snapshot(Server(url=url))["protocolVersion"] == "2026-07-28"
