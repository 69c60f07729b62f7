import importlib
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import anyio
import httpx2
import pytest
from click.testing import CliRunner
from mcp import Client, MCPError
from mcp.client.oauth import BearerAuth

import stipula
from stipula.adapters.serve import ToolServer, Toolset
from stipula.cli import cli
from stipula.connections.mcp.connecting import connect as connect_raw
from stipula.documents.reading import read_document
from stipula.errors import StipulaError
from stipula.runtime.addresses import parse_address
from tests.adapters.serve.clients import connect, make_http_server, token_file

pytestmark = pytest.mark.anyio

TOY = (sys.executable, Path(__file__).with_name("toy.py"))
WRITTEN = read_document(Path(__file__).with_name("toy.yaml")).data["tools"]


async def cancel_midway(client, tool, marker):
    begun = anyio.Event()

    async def on_progress(*report):
        begun.set()

    async with anyio.create_task_group() as calls:
        arguments = {"marker": str(marker)}
        calls.start_soon(partial(client.call_tool, tool, arguments, progress_callback=on_progress))
        await begun.wait()
        meanwhile = await client.call_tool("add", {"firstTerm": 1, "secondTerm": 2})
        assert meanwhile.structured_content == {"totalSum": 3}
        calls.cancel_scope.cancel()
    while not (marker.exists() and marker.read_text()):
        await anyio.sleep(0.02)
    assert marker.read_text() == "True"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_users_contract_is_served_as_written(transport, mode, toy_folder, tmp_path):
    with anyio.fail_after(100):
        async with connect(transport, toy_folder, command=TOY, mode=mode) as client:
            tools = (await client.list_tools()).tools
            assert [tool.model_dump(by_alias=True, exclude_unset=True) for tool in tools] == WRITTEN
            for tool in ("wait", "wait_async"):
                await cancel_midway(client, tool, tmp_path / tool)
            with pytest.raises(MCPError, match="there is no tool 'subtract'"):
                await client.call_tool("subtract", {})


async def test_what_the_sdk_would_drop_or_refuse_is_served(tmp_path, monkeypatch):
    tool = {
        "name": "primes",
        "x-owner": "maths",
        "annotations": {"cost": None},
        "inputSchema": {"type": "object"},
        "outputSchema": {"type": "array"},
    }
    stipula.generate({"tools": [tool]}, tmp_path / "prime_models")
    monkeypatch.syspath_prepend(tmp_path)
    models = importlib.import_module("prime_models")
    server = ToolServer("primes", Toolset(models, {"primes": lambda arguments, call: [2, 3]}))
    async with connect_raw(server.mcp) as connection:
        assert await connection.list_all("tools") == [tool]
        assert (await connection.call_tool("primes", {}))["structuredContent"] == [2, 3]
    async with Client(server.mcp, mode="legacy") as client:
        assert [each.output_schema for each in (await client.list_tools()).tools] == [None]
        result = await client.call_tool("primes", {})
        assert (result.content[0].text, result.structured_content) == ("[2,3]", None)


def test_ctrl_c_ends_a_server_that_waits_for_input(toy_folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(TOY, cwd=toy_folder, bufsize=0, **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == -signal.SIGINT


async def test_a_token_guards_every_request(tmp_path):
    with make_http_server(tmp_path, {"STIPULA_TOKEN": "sesame"}) as (_, url, _):
        for offered in (b"", b"Bearer", b"Bearer sesam", b"Basic sesame", "Bearer é".encode()):
            response = httpx2.post(url, headers={b"Authorization": offered}, trust_env=False)
            assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
        async with Client(url, auth=BearerAuth("sesame")) as client:
            assert (await client.list_tools()).tools


def test_a_loopback_server_makes_a_private_token_and_keeps_web_pages_out(toy_folder):
    with make_http_server(toy_folder, command=TOY) as (process, url, token):
        post = partial(httpx2.post, url, json={}, trust_env=False)
        assert post().status_code == 401
        assert (len(token) > 40, token_file(process).stat().st_mode & 0o077) == (True, 0)
        bearer = {"Authorization": f"Bearer {token}"}
        assert post(headers={**bearer, "Origin": "http://page.invalid"}).status_code == 403
        assert post(headers={**bearer, "Host": "page.invalid"}).status_code == 421
    assert not token_file(process).exists()


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0", "localhost.invalid:0"])
@pytest.mark.parametrize("token", [None, " "])
def test_only_loopback_is_served_without_a_token(address, token):
    with pytest.raises(StipulaError, match="needs a bearer token"):
        ToolServer("empty").run_http(address, token)


def test_http_needs_no_address():
    with ExitStack() as held:
        with suppress(OSError):  # Whoever holds the port, the refusal names it.
            held.enter_context(socket.create_server(("127.0.0.1", 8000)))
        assert "127.0.0.1, port 8000" in CliRunner().invoke(cli, ["serve", "--http"]).stderr


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(StipulaError, match=f"port {port}: Address already in use"):
            ToolServer("empty").run_http(str(port))


@pytest.mark.parametrize(
    ("address", "host"),
    [
        ("80", "127.0.0.1"),
        (":80", "127.0.0.1"),
        ("LocalHost:80", "localhost"),
        ("[::1]:80", "::1"),
        ("http://127.0.0.2:80/mcp", "127.0.0.2"),
    ],
)
def test_addresses_as_people_type_them(address, host):
    assert parse_address(address) == (host, 80)


@pytest.mark.parametrize(
    "address", ["", "localhost", "a:b", "70000", "::1", "https://a:1", "a:1/x"]
)
def test_other_addresses_are_refused(address):
    with pytest.raises(StipulaError, match="is no address"):
        parse_address(address)
