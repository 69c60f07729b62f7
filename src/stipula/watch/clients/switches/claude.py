"""Claude Code keeps its switches in `~/.claude.json` and in several files of settings."""

import os
import re
import sys
from pathlib import Path

from stipula.documents.json_types import JsonArray, JsonValue
from stipula.watch.clients.files import ClientFile, ServerEntry
from stipula.watch.clients.settings import list_in, read_if_present, table_in, value_in
from stipula.watch.clients.switches.folders import (
    find_folder,
    find_nearest_entry,
    list_project_folders,
)

_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}
_SETTINGS_FILES = ("settings.json", "settings.local.json")


class ClaudeSwitches:
    """Knows what `/mcp` has switched off, what the user has refused, and what a policy forbids."""

    def __init__(self, file: ClientFile) -> None:
        self._file = file
        self._state: JsonValue = file.settings
        if "projects" not in file.settings:
            state_folder = find_folder("CLAUDE_CONFIG_DIR", Path.home())
            self._state = read_if_present(state_folder / ".claude.json")
        self._projects = table_in(self._state, "projects")
        own = find_folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
        managed = Path(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"))
        paths = [managed / "managed-settings.json", *(own / name for name in _SETTINGS_FILES)]
        self._everywhere = [file.settings, self._state, *map(read_if_present, paths)]

    def forbid(self, entry: ServerEntry) -> bool:
        if entry.project is not None:
            return self._forbid_in(Path(entry.project), entry)
        if self._forbid_in(self._file.project, entry):
            return True
        # A personal server is switched off project by project.
        lists = [list_in(project, "disabledMcpServers") for project in self._projects.values()]
        return self._file.is_personal and bool(lists) and all(entry.name in one for one in lists)

    def _forbid_in(self, project: Path, entry: ServerEntry) -> bool:
        sources = [*self._everywhere, find_nearest_entry(self._projects, project)]
        for folder in list_project_folders(project):
            sources += (read_if_present(folder / ".claude" / name) for name in _SETTINGS_FILES)

        def collect(key: str) -> JsonArray:
            return [item for source in sources for item in list_in(source, key)]

        if entry.name in collect("disabledMcpServers"):
            return True
        is_shared = self._file.path.name == ".mcp.json"
        if is_shared and entry.name in collect("disabledMcpjsonServers"):
            return True
        if any(_matches(rule, entry) for rule in collect("deniedMcpServers")):
            return True
        # An empty list allows nothing, whereas no list allows all.
        has_list = any(value_in(source, "allowedMcpServers") is not None for source in sources)
        return has_list and not _is_allowed(collect("allowedMcpServers"), entry)


def _is_allowed(rules: JsonArray, entry: ServerEntry) -> bool:
    """Tell whether a list of allowed servers admits this one.

    Once any rule names a command, a local server must match by its command and not by its name. The
    same holds for URLs and remote servers.
    """
    key = "serverUrl" if value_in(entry.fields, "url") else "serverCommand"
    strict_rules = [rule for rule in rules if value_in(rule, key) is not None]
    return any(_matches(rule, entry) for rule in strict_rules or rules)


def _matches(rule: JsonValue, entry: ServerEntry) -> bool:
    match rule:
        case {"serverName": name}:
            return bool(name == entry.name)
        case {"serverCommand": list(words)}:
            command = [value_in(entry.fields, "command"), *list_in(entry.fields, "args")]
            return list(map(_expand, words)) == list(map(_expand, command))
        case {"serverUrl": str(pattern)}:
            return _fits(_expand(value_in(entry.fields, "url")), _expand(pattern))
    return False


def _fits(url: str, pattern: str) -> bool:
    """Match a URL, where `*` stands for any text and a pattern without a path for every path."""
    if "/" not in pattern.partition("://")[2]:
        pattern += "/*"
    if "/" not in url.partition("://")[2]:
        url += "/"
    expression = ".*".join(re.escape(piece) for piece in pattern.split("*"))
    return bool(re.fullmatch(expression, url, re.IGNORECASE))


def _expand(text: JsonValue) -> str:
    return os.path.expandvars(str(text))
