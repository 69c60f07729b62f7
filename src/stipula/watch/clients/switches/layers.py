"""Codex, opencode and Zed lay a project's file over the user's, and either may hold the switch."""

import sys
from fnmatch import fnmatchcase
from pathlib import Path

from stipula.documents.json_types import JsonValue
from stipula.watch.clients.files import Client, ClientFile, ServerEntry, list_server_tables
from stipula.watch.clients.settings import read_if_present, table_in, value_in
from stipula.watch.clients.switches.folders import (
    find_folder,
    find_nearest_entry,
    list_project_folders,
)

_OPENCODE_FILES = ("opencode.json", "opencode.jsonc")
_PROJECT_FILES = {
    Client.CODEX: [".codex/config.toml"],
    Client.OPENCODE: [*_OPENCODE_FILES, *(f".opencode/{name}" for name in _OPENCODE_FILES)],
    Client.ZED: [".zed/settings.json"],
}


def is_switched_off(fields: JsonValue) -> bool:
    """Read the switch in an entry, which clients spell in two ways."""
    if value_in(fields, "disabled") in (True, "true"):
        return True
    return value_in(fields, "enabled") in (False, "false")


class LayeredSwitches:
    """Reads the user's and the project's files. The last that has a server's switch decides."""

    def __init__(self, file: ClientFile) -> None:
        personal = [read_if_present(path) for path in _list_personal_files(file.client)]
        of_project = [
            read_if_present(folder / name)
            for folder in list_project_folders(file.project)
            for name in _PROJECT_FILES[file.client]
        ]
        self._layers = [*personal, file.settings, *of_project]
        # Codex loads nothing from a project that the user has declined to trust.
        projects = [find_nearest_entry(table_in(one, "projects"), file.project) for one in personal]
        is_distrusted = any(value_in(one, "trust_level") == "untrusted" for one in projects)
        self._is_distrusted = is_distrusted and not file.is_personal

    def forbid(self, entry: ServerEntry) -> bool:
        if self._is_distrusted or self._are_tools_off(entry.name):
            return True
        for layer in reversed(self._layers):
            for keys in list_server_tables(layer):
                fields = table_in(layer, *keys, entry.name)
                if "enabled" in fields or "disabled" in fields:
                    return is_switched_off(fields)
        return False

    def _are_tools_off(self, name: str) -> bool:
        """In opencode, `tools` may switch off all of a server's tools, unless an agent has them."""
        is_off = False
        for layer in self._layers:
            for pattern, is_on in table_in(layer, "tools").items():
                if _covers_server(pattern, name):
                    is_off = is_on is False
        for layer in self._layers:
            for agent in table_in(layer, "agent").values():
                tools = table_in(agent, "tools")
                if any(tools[pattern] is True and pattern.startswith(name) for pattern in tools):
                    return False
        return is_off


def _covers_server(pattern: str, name: str) -> bool:
    """Tell whether a pattern matches all of a server's tools, which are named `SERVER_TOOL`."""
    return pattern != "*" and (pattern == name or fnmatchcase(f"{name}_", pattern))


def _list_personal_files(client: Client) -> list[Path]:
    if client is Client.CODEX:
        return [find_folder("CODEX_HOME", Path.home() / ".codex") / "config.toml"]
    # Both keep to this folder on macOS too.
    configuration = find_folder("XDG_CONFIG_HOME", Path.home() / ".config")
    if client is Client.OPENCODE:
        return [configuration / "opencode" / name for name in _OPENCODE_FILES]
    if sys.platform == "win32":
        configuration = find_folder("APPDATA", configuration)
    return [configuration / "zed" / "settings.json"]
