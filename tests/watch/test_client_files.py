import json
from pathlib import Path

import pytest

from stipula.errors import InputError
from stipula.watch.client_files import read_client_file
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
    return read_client_file(write(tmp_path, {name: content}) / name)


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
