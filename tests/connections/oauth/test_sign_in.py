import asyncio
import json
import logging
import socket
import stat
import time
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import pytest
from mcp import Client
from mcp.client.sse import sse_client

from stipula.connections.mcp.snapshots import snapshot
from stipula.connections.oauth.saved import sign_ins_folder
from stipula.connections.server import Server
from tests.calls.recorded.shop import read_calls, run
from tests.calls.recorder.test_proxy import recording
from tests.connections.oauth.authority import MACHINE, MACHINE_SECRET, Authority
from tests.scratch import write
from tests.workbench.running import User, in_thread


@pytest.fixture(scope="module")
def running():
    root = logging.getLogger()
    handlers, level = root.handlers.copy(), root.level
    with Authority().running() as authority:
        servers = {name: authority.guard(path) for name, path in PATHS.items()}
        root.handlers = handlers  # An MCPServer sets up logging for the whole process.
        root.setLevel(level)
        yield authority, servers


PATHS = {"main": "/mcp", "other": "/mcp", "sse": "/sse"}


@pytest.fixture
def authority(running, tmp_path, monkeypatch):
    """The user's home and project are empty, and the browser follows redirects."""
    for name in ("HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(write(tmp_path / "project", {"README": ""}))
    monkeypatch.setattr(webbrowser, "open", lambda url: httpx2.get(url, follow_redirects=True))
    authority = running[0]
    authority.lifetime, authority.consents, authority.issued = 3600, True, []
    yield authority
    kept = b"".join(p.read_bytes() for p in (tmp_path / "project").rglob("*") if p.is_file())
    assert not [secret for secret in authority.issued if secret.encode() in kept]


@pytest.fixture
def url(running, authority):
    return running[1]["main"][0]


def ok(*words):
    done = run(*words)
    assert done.exit_code == 0, done.output
    return done.output


def tool_names(url):
    return [tool["name"] for tool in snapshot(Server(url=url))["tools"]]


def test_every_command_works_between_login_and_logout(url, authority, tmp_path):
    refused = run("snapshot", "--url", f"{url}?key=hidden")
    assert refused.exit_code == 2 and f"`stipula login {url}`" in refused.stderr
    assert "Scopes: read" in ok("login", url)

    assert "whoami" in ok("snapshot", "--url", url)
    ok("init", "--url", url)
    assert 'kind = "mcp"' in (tmp_path / "project/stipula.toml").read_text()
    ok("check")
    write(tmp_path / "project", {"mcp.json": {"mcpServers": {"notes": {"url": url}}}})
    assert "notes" in ok("watch", "mcp.json")
    printed = ok("test", "--probe", "--url", url, "--save", "run.json", "--trace", "trace.jsonl")
    assert not [secret for secret in authority.issued if secret in printed]

    for path in [sign_ins_folder(), *sign_ins_folder().rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    assert sign_ins_folder().is_relative_to(tmp_path / "home")
    assert "revoked" in ok("logout", url)
    assert not authority.refresh and not list(sign_ins_folder().iterdir())
    assert f"stipula login {url}" in run("check").stderr
    assert f"stipula login {url}" in run("watch", "mcp.json").stdout
    assert "not signed in" in ok("logout", url)


def test_the_workbench_uses_the_sign_in_and_never_stores_it(url, authority, tmp_path):
    project = tmp_path / "project"
    with in_thread(project / "store.sqlite3", project) as service, closing(User(service)) as user:
        server = user.add_server({"transport": "streamable_http", "endpoint": url})
        assert f"stipula login {url}" in str(user.start(server, "whoami", status=409))
        ok("login", url)
        assert user.call(server, "whoami")["result"]["content"][0]["text"] == "You are <token>"
        authority.access.clear()
        assert user.call(server, "whoami")["result"]["content"][0]["text"] == "You are <token>"


def test_a_token_goes_only_to_its_own_server(running, url, authority, monkeypatch):
    other, seen_by_other = running[1]["other"]
    seen = running[1]["main"][1]
    ok("login", url)
    assert run("snapshot", "--url", other).exit_code == 2 and not seen_by_other
    seen.clear()
    assert run("snapshot", "--url", url.replace("/mcp", "/tenant/mcp")).exit_code == 2 and not seen
    monkeypatch.setenv("OWN", "own-token")
    assert run("snapshot", "--url", url, "--header", "Authorization: Bearer ${OWN}").exit_code == 2
    assert set(seen) == {b"Bearer own-token"}


def test_a_rejected_token_is_refreshed_once_by_all_who_need_it(url, authority):
    ok("login", url)
    authority.access.clear()
    with ThreadPoolExecutor() as threads:
        assert list(threads.map(tool_names, [url] * 3)) == [["whoami"]] * 3
    assert len(authority.access) == 1
    authority.access.clear()
    authority.refresh.clear()
    assert f"has ended: run `stipula login {url}`" in run("snapshot", "--url", url).stderr
    ok("login", url)
    assert tool_names(url) == ["whoami"]


def test_a_token_is_refreshed_before_it_expires(running, url, authority, monkeypatch):
    authority.lifetime = 20
    ok("login", url)
    authority.lifetime, seen = 3600, running[1]["main"][1]
    seen.clear()
    monkeypatch.setattr("time.time", lambda now=time.time: now() + 15)
    assert tool_names(url) == ["whoami"]
    assert set(seen) == {f"Bearer {authority.issued[2]}".encode()}


def test_client_credentials_need_no_browser_and_are_renewed(url, authority, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", pytest.fail)
    wrong = run("login", url, "--client-id", MACHINE, "--client-secret", "wrong-secret")
    assert wrong.exit_code == 2 and "invalid_client" in wrong.stderr
    assert not list(sign_ins_folder().iterdir())
    monkeypatch.setenv("STIPULA_CLIENT_SECRET", MACHINE_SECRET)
    assert MACHINE_SECRET not in ok("login", url, "--client-id", MACHINE)
    monkeypatch.delenv("STIPULA_CLIENT_SECRET")
    authority.access.clear()
    assert tool_names(url) == ["whoami"]


def test_a_client_that_was_registered_by_hand(url, authority):
    with socket.create_server(("127.0.0.1", 0)) as free:
        redirect_uri = f"http://127.0.0.1:{free.getsockname()[1]}/callback"
    authority.register_by_hand("by-hand", redirect_uri)
    ok("login", url, "--client-id", "by-hand", "--redirect-uri", redirect_uri, "--scope", "write")
    advice = run("snapshot", "--url", url).stderr
    assert f"stipula login {url} --scope=write --scope=read" in advice


def test_a_failed_sign_in_keeps_the_one_before(url, authority):
    ok("login", url)
    authority.consents = False
    assert "access_denied" in run("login", url).stderr
    late = run("login", url, "--no-browser", "--timeout", "0.1")
    assert late.exit_code == 2 and "open http://127.0.0.1:" in late.stderr
    assert tool_names(f"{url}?region=eu") == ["whoami"]


@pytest.mark.parametrize("name", ["main", "sse"])
def test_the_recorder_lends_the_sign_in_and_never_writes_it(running, authority, tmp_path, name):
    url, path, warnings = running[1][name][0], tmp_path / "project/calls.jsonl", []

    async def call(own):
        async with Client(sse_client(own) if name == "sse" else own, mode="legacy") as client:
            await client.list_tools()
            authority.access.clear()
            return (await client.call_tool("whoami", {})).content[0].text

    with recording(url, path, warnings.append) as own:
        assert httpx2.get(own).status_code == 401 and f"stipula login {url}" in warnings[0]
        ok("login", url)
        assert tool_names(url) == ["whoami"]
        assert asyncio.run(call(own)).split()[-1] in authority.issued
        seen = running[1][name][1]
        seen.clear()
        assert httpx2.post(own, headers={"Origin": "https://evil.example"}).status_code >= 400
        assert httpx2.get(f"{own}/elsewhere").status_code == 404
        assert not seen
    assert "You are <masked>" in json.dumps(read_calls(path))
