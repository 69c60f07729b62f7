"""In each case the server `off` is switched off or refused, and `on` is not."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from stipula.errors import InputError
from stipula.watch.clients.servers import read_client_file
from tests.calls.recorded.shop import run
from tests.scratch import write

BOTH = {"on": {"command": "a"}, "off": {"command": "b", "args": ["c"]}}
LISTED = {"mcpServers": BOTH}
TOML = '[mcp_servers.on]\ncommand = "a"\n[mcp_servers.off]\ncommand = "b"\n'
OFF = {"enabled": False}


def in_project(**state):
    return {"projects": {"PROJECT": state}}


@pytest.fixture
def enabled(tmp_path, home, monkeypatch):
    """Writes files below the project or, with ~, the home. The first one is watched."""
    project = tmp_path / "shop"
    (project / ".git").mkdir(parents=True)
    monkeypatch.chdir(project)

    def read(files):
        paths = [home / name[2:] if name[0] == "~" else project / name for name in files]
        for path, content in zip(paths, files.values(), strict=True):
            text = content if isinstance(content, str) else json.dumps(content)
            write(path.parent, {path.name: text.replace("PROJECT", str(project))})
        return [name.split()[0] for name in read_client_file(paths[0]).enabled]

    return read


@pytest.mark.parametrize(
    "files",
    [
        {"mcp_config.json": {"mcpServers": BOTH | {"off": {"command": "b", "disabled": True}}}},
        {"~/.claude.json": in_project(mcpServers=BOTH, disabledMcpServers=["off"])},
        {"~/.claude.json": LISTED | in_project(disabledMcpServers=["off"])},
        {"~/.claude.json": LISTED | {"projects": {"/only": {"disabledMcpServers": ["off"]}}}},
        {".mcp.json": LISTED, "~/.claude.json": in_project(disabledMcpServers=["off"])},
        {".mcp.json": LISTED, "~/.claude.json": in_project(disabledMcpjsonServers=["off"])},
        {".mcp.json": LISTED, ".claude/settings.local.json": {"disabledMcpjsonServers": ["off"]}},
        {"sub/.mcp.json": LISTED, ".claude/settings.json": {"disabledMcpjsonServers": ["off"]}},
        {".mcp.json": LISTED, "~/.claude/settings.json": {"disabledMcpjsonServers": ["off"]}},
        {
            ".mcp.json": LISTED,
            ".claude/settings.json": {"deniedMcpServers": [{"serverCommand": ["b", "c"]}]},
        },
        {
            ".mcp.json": {"mcpServers": BOTH | {"off": {"url": "https://a.b.example/mcp"}}},
            ".claude/settings.json": {"deniedMcpServers": [{"serverUrl": "https://*.b.example"}]},
        },
        {
            ".mcp.json": LISTED,
            "~/.claude/settings.json": {
                "allowedMcpServers": [{"serverName": "off"}, {"serverCommand": ["a"]}]
            },
        },
        {"~/.codex/config.toml": TOML + "enabled = false"},
        {"~/.codex/config.toml": TOML, ".codex/config.toml": "[mcp_servers.off]\nenabled = false"},
        {".codex/config.toml": TOML, "~/.codex/config.toml": "[mcp_servers.off]\nenabled = false"},
        {".gemini/settings.json": LISTED | {"mcp": {"excluded": ["off"]}}},
        {".gemini/settings.json": LISTED, "~/.gemini/settings.json": {"mcp": {"allowed": ["ON"]}}},
        {".gemini/settings.json": LISTED, "~/.gemini/mcp-server-enablement.json": {"off": OFF}},
        {"copy.json": LISTED | {"mcp": {"excluded": ["off"]}}},
        {"copy.json": LISTED | {"disabledMcpServers": ["off"]}},
        {".zed/settings.json": {"context_servers": BOTH | {"off": {"command": "b"} | OFF}}},
        {
            "~/.config/zed/settings.json": {"context_servers": BOTH},
            ".zed/settings.json": {"context_servers": {"off": OFF}},
        },
        {"~/.config/opencode/opencode.json": {"mcp": BOTH}, "opencode.json": {"mcp": {"off": OFF}}},
        {
            "opencode.json": {
                "mcp": BOTH,
                "tools": {"off_*": False, "on*": False},
                "agent": {"a": {"tools": {"on*": True}}},
            }
        },
    ],
)
def test_a_switch_is_found_wherever_its_client_keeps_it(enabled, files):
    assert enabled(files) == ["on"]


def test_a_switch_of_another_project_or_client_does_not_count(enabled):
    projects = {"/other": {"disabledMcpServers": ["off"]}, "/third": {}}
    assert enabled({"~/.claude.json": LISTED | {"projects": projects}}) == ["on", "off"]
    refusal = {"disabledMcpjsonServers": ["off"]}
    assert enabled({".cursor/mcp.json": LISTED, ".claude/settings.json": refusal}) == ["on", "off"]


@pytest.mark.parametrize(
    "files",
    [
        {
            ".codex/config.toml": TOML,
            "~/.codex/config.toml": '[projects."PROJECT"]\ntrust_level = "untrusted"',
        },
        {
            ".gemini/settings.json": LISTED,
            "~/.gemini/trustedFolders.json": {"PROJECT": "DO_NOT_TRUST"},
        },
        {
            ".vscode/mcp.json": {"servers": BOTH},
            ".vscode/settings.json": {"chat.mcp.access": "none"},
        },
    ],
)
def test_a_refused_project_starts_nothing(enabled, files):
    with pytest.raises(InputError, match="switched off: on, off"):
        enabled(files)


def test_switches_that_cannot_be_read_start_nothing(enabled):
    with pytest.raises(InputError, match=r"settings\.local\.json:1"):
        enabled({".mcp.json": LISTED, ".claude/settings.local.json": '{"disabled'})


def keep_state(folder, key, value):
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "state.vscdb")) as database, database:
        database.execute("CREATE TABLE ItemTable (key TEXT, value BLOB)")
        database.execute("INSERT INTO ItemTable VALUES (?, ?)", [key, json.dumps(value)])


def test_the_state_of_vs_code(enabled, home, tmp_path):
    user = home / ".config/Code/User"
    ids = [f"mcp.config.{name}" for name in ("usrlocal.off", "usrlocal.on", "ws0.off")]
    keep_state(user / "globalStorage", "mcp.enablement", [[ids[0], False], [ids[1], False]])
    keep_state(user / "workspaceStorage/1", "mcp.enablement", [[ids[1], True], [ids[2], False]])
    write(user, {"workspaceStorage/1/workspace.json": {"folder": (tmp_path / "shop").as_uri()}})
    assert enabled({"~/.config/Code/User/mcp.json": {"servers": BOTH}}) == ["on"]
    assert enabled({".vscode/mcp.json": {"servers": BOTH}}) == ["on"]


def test_the_state_of_cursor(enabled, home, tmp_path):
    user, project = home / ".config/Cursor/User", tmp_path / "shop"
    keep_state(user / "globalStorage", "cursor/disabledGlobalMcpServers", ["user-off"])
    assert enabled({"~/.cursor/mcp.json": LISTED}) == ["on"]
    assert enabled({".cursor/mcp.json": LISTED}) == ["on", "off"]
    keep_state(user / "workspaceStorage/1", "cursor/disabledMcpServers", ["project-0-shop-off"])
    write(user, {"workspaceStorage/1/workspace.json": {"folder": project.as_uri()}})
    assert enabled({".cursor/mcp.json": LISTED}) == ["on"]
    slug = re.sub(r"[\W_]+", "-", str(project)).strip("-")
    files = {".cursor/mcp.json": {"mcpServers": BOTH | {"third": {"command": "c"}}}}
    assert enabled(files | {f"~/.cursor/projects/{slug}/mcp-disabled.json": ["third"]}) == ["on"]


def test_naming_a_server_does_not_switch_it_on(enabled):
    enabled({"mcp.json": {"mcpServers": BOTH | {"off": {"command": "b"} | OFF}}})
    assert "'off' is switched off" in run("watch", "mcp.json", "--server", "off").stderr
