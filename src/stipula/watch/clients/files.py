"""Tells which client a file belongs to, and lists the entries in it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from stipula.documents.document import Document, Place
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.watch.clients.settings import is_repeated, read_settings, table_in

# A file in one of these belongs to the folder above.
_SETTINGS_FOLDERS = (".codex", ".cursor", ".gemini", ".opencode", ".vscode", ".zed")
_KEYS_OF_CLAUDE_CODE = ("projects", "disabledMcpServers", "deniedMcpServers", "allowedMcpServers")
_KEYS_OF_GEMINI = ("mcp", "excludeMCPServers", "allowMCPServers")
_KEYS_OF_OPENCODE_ENTRY = ("type", "command", "url", "enabled")


class Client(Enum):
    """The program that a file belongs to, which decides its references and its switches."""

    CLAUDE_CODE = auto()
    CODEX = auto()
    CURSOR = auto()
    GEMINI = auto()
    OPENCODE = auto()
    VS_CODE = auto()
    ZED = auto()
    OTHER = auto()
    """Claude Desktop, Windsurf and the many others that only have `mcpServers`."""


@dataclass(frozen=True)
class ServerEntry:
    """What a file says about one server."""

    name: str
    fields: JsonValue
    place: Place
    workspace: Path
    """The folder that the server runs in."""
    project: str | None = None
    """In Claude Code's own file, the folder of the one project that has this server."""
    is_repeated: bool = False

    @property
    def title(self) -> str:
        """The name by which reports and the history know the server."""
        if self.project is None:
            return self.name
        return f"{self.name} in {self.project}"


class ClientFile:
    """A file in which a client lists its servers."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.document: Document = read_settings(path)
        self.settings = table_in(self.document.data)
        self.client = self._recognise()
        self.workspace = self.path.parent
        if self.workspace.name in _SETTINGS_FOLDERS:
            self.workspace = self.workspace.parent

    @property
    def is_personal(self) -> bool:
        """Whether the file holds a user's servers for all projects, and not those of one."""
        folder = self.path.parent
        if self.workspace == Path.home() or "projects" in self.settings:
            return True
        homes = [os.environ.get(name) for name in ("CODEX_HOME", "GEMINI_CLI_HOME")]
        return folder.name.lower() in ("user", "zed", "opencode") or str(self.workspace) in homes

    @property
    def project(self) -> Path:
        """The folder whose switches count. For a personal file, that is the current folder."""
        if self.is_personal:
            return Path.cwd()
        return self.workspace

    def entries(self) -> Iterator[ServerEntry]:
        for keys in list_server_tables(self.settings):
            yield from self._entries_at(keys, self.workspace)
        for folder in table_in(self.settings, "projects"):
            yield from self._entries_at(("projects", folder, "mcpServers"), Path(folder), folder)

    def _entries_at(
        self, keys: tuple[str, ...], workspace: Path, project: str | None = None
    ) -> Iterator[ServerEntry]:
        table = table_in(self.settings, *keys)
        for name, fields in table.items():
            place = Place(self.document).child(*keys, name)
            yield ServerEntry(name, fields, place, workspace, project, is_repeated(table, name))

    def _recognise(self) -> Client:
        """Tell the client from the file's name and folder, or else from its keys."""
        name = self.path.name.lower()
        folder = self.path.parent.name
        if name.endswith(".toml"):
            return Client.CODEX
        if "context_servers" in self.settings:
            return Client.ZED
        if name.startswith("opencode.") or _lists_servers(table_in(self.settings, "mcp")):
            return Client.OPENCODE
        if folder == ".cursor":
            return Client.CURSOR
        if name == ".mcp.json" or name.endswith("claude.json") or folder == ".claude":
            return Client.CLAUDE_CODE
        # A copy under another name still has its client's keys.
        if not self.settings.keys().isdisjoint(_KEYS_OF_CLAUDE_CODE):
            return Client.CLAUDE_CODE
        if "mcpServers" not in self.settings:
            return Client.VS_CODE
        if name == "settings.json" or not self.settings.keys().isdisjoint(_KEYS_OF_GEMINI):
            return Client.GEMINI
        return Client.OTHER


def list_server_tables(settings: JsonValue) -> list[tuple[str, ...]]:
    """List the keys under which these settings may hold servers by their names."""
    tables: list[tuple[str, ...]] = [
        ("mcpServers",),
        ("servers",),  # VS Code
        ("mcp", "servers"),  # VS Code's settings.json, and opencode from version 2
        ("mcp_servers",),  # Codex
        ("context_servers",),  # Zed
    ]
    if _lists_servers(table_in(settings, "mcp")):
        tables.append(("mcp",))
    return tables


def _lists_servers(table: JsonObject) -> bool:
    """Tell opencode's `mcp` from that of VS Code and of Gemini CLI, which hold settings."""
    for fields in table.values():
        keys = [key for key in _KEYS_OF_OPENCODE_ENTRY if key in table_in(fields)]
        if any(not isinstance(fields[key], dict) for key in keys):
            return True
    return False
