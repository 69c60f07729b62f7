import json
from pathlib import Path

import pytest

from stipula.errors import InputError
from stipula.watch.clients.servers import read_client_file
from tests.scratch import write

VS_CODE = """{
  // Comments, and a comma after the last member.
  "inputs": [{"id": "api-key", "type": "promptString"}, {"id": "region", "default": "eu"},],
  "servers": {
    "local": { /* "a": 1 */
      "type": "stdio",
      "command": "node",
      "args": ["${workspaceFolder}${/}a.js", "${input:region}", "http://x//y", 8],
      "cwd": "sub",
      "envFile": "${workspaceFolder}/.env",
      "env": {"KEY": "${input:api-key}", "PORT": 80, "HOME": null, "B": "${env:FROM_SHELL}"},
    },
    "remote": {"type": "http", "url": "https://a.example/mcp",
               "headers": {"X": "${env:FROM_SHELL}"}},
  },
}"""


def read(tmp_path, content, name=".mcp.json"):
    found = read_client_file(write(tmp_path, {name: content}) / name).enabled
    return {name: getattr(endpoint, "server", endpoint) for name, endpoint in found.items()}


def test_the_spelling_of_vs_code(tmp_path, monkeypatch):
    monkeypatch.setenv("STIPULA_INPUT_API_KEY", "typed")
    monkeypatch.setenv("FROM_SHELL", "shell")
    write(tmp_path, {".env": '# note\nexport A="a b"\nB=overridden\n'})
    local, remote = read(tmp_path, VS_CODE, ".vscode/mcp.json").values()
    assert local.argv() == ["node", str(tmp_path / "a.js"), "eu", "http://x//y", "8"]
    assert (local.cwd, local.env) == (
        tmp_path / "sub",
        {"A": "a b", "B": "shell", "KEY": "typed", "PORT": "80"},
    )
    assert "PATH" in local.context.inherited and "HOME" not in local.context.inherited
    assert (remote.url, remote.headers, remote.transport) == (
        "https://a.example/mcp",
        {"X": "shell"},
        None,
    )


def test_the_spellings_of_claude_and_cursor(tmp_path, monkeypatch):
    monkeypatch.setenv("SET", "${ODD}")
    servers = {
        "a": {"type": "sse", "url": "${UNSET_BASE:-https://a.example}/sse"},
        "b": {"command": "npx -y 'a server'", "env": {"A": "${SET:-no}", "B": "${userHome}"}},
        "off": {"command": "x", "disabled": True},
    }
    projects = {
        "/projects/shop": {"mcpServers": {"a": {"type": "streamable-http", "url": "http://b"}}}
    }
    found = read(tmp_path, {"mcpServers": servers, "projects": projects}, ".cursor/mcp.json")
    assert list(found) == ["a", "b", "a in /projects/shop"]
    assert (found["a"].url, found["a"].transport) == ("https://a.example/sse", "sse")
    b = found["b"]
    assert (b.argv(), b.cwd) == (["npx", "-y", "a server"], tmp_path)
    assert [b.context.expand(value) for value in b.env.values()] == ["${ODD}", str(Path.home())]


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        (
            {"command": "x", "env": {"A": "${UNSET_KEY}"}},
            "needs the environment variable UNSET_KEY",
        ),
        ({"command": "x", "args": ["${input:a-b}"]}, "variable STIPULA_INPUT_A_B"),
        ({"command": "x", "args": ["${command:pick}"]}, "only the editor"),
        ({"command": "x", "sandboxEnabled": True}, "asks for a sandbox"),
        ({"command": "x", "args": "hunter2"}, "args must be an array"),
        ({"command": "x", "envFile": "gone"}, "cannot be read"),
        ({"type": "ws", "url": "wss://a.example"}, "stdio, http or sse"),
        ({}, "either a command or a URL"),
        ("hunter2", "a server is an object"),
    ],
)
def test_a_bad_entry_is_named_and_spoils_no_other(tmp_path, entry, reason):
    found = read(tmp_path, {"mcpServers": {"bad": entry, "good": {"command": "x"}}})
    assert reason in str(found["bad"]) and ".mcp.json:3" in str(found["bad"])
    assert "hunter" not in str(found["bad"]) and found["good"].command == ("x",)


@pytest.mark.parametrize(("text", "reason"), [("{}", "no enabled server"), ("// a\n{\n'", ":3:1")])
def test_a_bad_file_is_named(tmp_path, text, reason):
    with pytest.raises(InputError, match=reason):
        read(tmp_path, text)


def test_credentials_that_are_written_into_the_file_are_secrets(tmp_path):
    entry = {
        "command": "x",
        "args": ["--token", "hunter2", "postgres://me:hunter3@db/shop"],
        "env": {
            "A": "hunter4x9f8e7",
            "B": json.dumps({"Authorization": "Bearer hunter5"}),
            "MODE": "production",
        },
    }
    (server,) = read(tmp_path, {"mcpServers": {"shop": entry}}).values()
    shown = server.secrets().hide("hunter2 hunter3 hunter4x9f8e7 hunter5 production")
    assert (shown, str(server)) == ("<secret> " * 4 + "production", "shop")


CODEX = """
model = "any"
[mcp_servers.local]
command = "node"
args = ["a.js", "${KEPT}"]
env = { MODE = "ci" }
env_vars = ["FROM_SHELL", { name = "UNSET" }]
startup_timeout_sec = 90

[mcp_servers.remote]
url = "https://a.example/mcp"
bearer_token_env_var = "FROM_SHELL"
http_headers = { X-Region = "eu" }
env_http_headers = { X-Team = "FROM_SHELL", X-None = "UNSET" }
"""
GEMINI = {
    "mcp": {"serverCommand": "x"},
    "mcpServers": {
        "local": {"command": "node", "args": ["a.js", "$UNSET"], "env": {"A": "$FROM_SHELL"}},
        "remote": {"httpUrl": "https://a.example/mcp", "headers": {"X": "${FROM_SHELL}"}},
    },
}
ZED = {
    "context_servers": {
        "local": {"command": {"path": "node", "args": ["a.js"], "env": {"A": "shell"}}},
        "remote": {"url": "https://a.example/mcp", "headers": {"X": "shell"}},
        "extension": {"source": "extension", "settings": {}},
    }
}
WINDSURF = {
    "mcpServers": {
        "local": {"command": "node", "args": ["a.js"], "env": {"A": "${file:key.txt}"}},
        "remote": {"serverUrl": "https://a.example/mcp", "headers": {"X": "${env:FROM_SHELL}"}},
    }
}
OPENCODE = {
    "local": {"type": "local", "command": ["node", "a.js"], "environment": {"A": "{file:key.txt}"}},
    "remote": {
        "type": "remote",
        "url": "https://a.example/mcp",
        "headers": {"X": "{env:FROM_SHELL}"},
    },
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("settings.json", GEMINI),
        ("settings.json", ZED),
        ("mcp_config.json", WINDSURF),
        ("opencode.json", {"mcp": OPENCODE}),
        ("opencode.jsonc", {"mcp": {"servers": OPENCODE}}),
        ("copy.json", {"mcp": OPENCODE}),
    ],
)
def test_the_spellings_of_other_clients(tmp_path, monkeypatch, name, content):
    monkeypatch.setenv("FROM_SHELL", "shell")
    local, remote = read(write(tmp_path, {"key.txt": "shell\n"}), content, name).values()
    assert (local.argv()[:2], local.env) == (["node", "a.js"], {"A": "shell"})
    assert (remote.url, remote.headers) == ("https://a.example/mcp", {"X": "shell"})


def test_the_spelling_of_codex(tmp_path, monkeypatch):
    monkeypatch.setenv("FROM_SHELL", "shell")
    local, remote = read(tmp_path, CODEX, ".codex/config.toml").values()
    assert (local.argv(), local.cwd, local.timeout) == (["node", "a.js", "${KEPT}"], tmp_path, 90)
    assert local.env == {"FROM_SHELL": "shell", "MODE": "ci"}
    assert remote.headers == {"X-Region": "eu", "X-Team": "shell", "Authorization": "Bearer shell"}


def test_an_entry_s_own_variables_count_in_its_arguments(tmp_path):
    arguments = ["mcp-remote", "--header", "Authorization:${AUTH_HEADER}"]
    entry = {"command": "npx", "args": arguments, "env": {"AUTH_HEADER": "Bearer hunter2"}}
    (server,) = read(tmp_path, {"mcpServers": {"a": entry}}, "claude_desktop_config.json").values()
    assert server.argv()[-1] == "Authorization:Bearer hunter2"
    assert server.secrets().hide("hunter2") == "<secret>"


def test_only_a_repeated_server_is_a_fault(tmp_path):
    servers = '"a": {"command": "x"}, "b": {"command": "x"},\n"b": {"command": "y"}'
    text = f'{{"tabs": 1, "tabs": 2, "icon": "\\ud83d", "mcp": {{"servers": {{{servers}}}}}}}'
    found = read(tmp_path, text, ".vscode/settings.json")
    assert found["a"].command == ("x",) and "duplicate key 'b'" in str(found["b"])
