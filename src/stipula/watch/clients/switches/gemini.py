"""Gemini CLI keeps its switches in its settings, and in two files of its own beside them."""

import os
import sys
from pathlib import Path

from stipula.watch.clients.files import ClientFile, ServerEntry
from stipula.watch.clients.settings import list_in, read_if_present, table_in, value_in
from stipula.watch.clients.switches.folders import find_folder, find_nearest_entry

_SYSTEM_SETTINGS = {
    "darwin": "/Library/Application Support/GeminiCli/settings.json",
    "win32": "C:/ProgramData/gemini-cli/settings.json",
}


class GeminiSwitches:
    """Knows `gemini mcp disable`, the lists `excluded` and `allowed`, and distrusted folders."""

    def __init__(self, file: ClientFile) -> None:
        own = find_folder("GEMINI_CLI_HOME", Path.home()) / ".gemini"
        system = _SYSTEM_SETTINGS.get(sys.platform, "/etc/gemini-cli/settings.json")
        paths = [
            Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or system),
            own / "settings.json",
            file.project / ".gemini" / "settings.json",
        ]
        self._settings = [file.settings, *map(read_if_present, paths)]
        self._enablements = [
            read_if_present(folder / "mcp-server-enablement.json")
            for folder in (own, file.path.parent)
        ]
        trust = find_nearest_entry(
            table_in(read_if_present(own / "trustedFolders.json")), file.project
        )
        self._is_distrusted = trust == "DO_NOT_TRUST" and not file.is_personal

    def forbid(self, entry: ServerEntry) -> bool:
        name = _normalise(entry.name)
        if self._is_distrusted:
            return True
        if any(value_in(listed, name, "enabled") is False for listed in self._enablements):
            return True
        for settings in self._settings:
            # Earlier releases had the two lists at the top.
            excluded = list_in(settings, "mcp", "excluded") + list_in(settings, "excludeMCPServers")
            allowed = list_in(settings, "mcp", "allowed") + list_in(settings, "allowMCPServers")
            if name in map(_normalise, excluded):
                return True
            if allowed and name not in map(_normalise, allowed):
                return True
            if value_in(settings, "admin", "mcp", "enabled") is False:
                return True
        return False


def _normalise(name: object) -> str:
    return str(name).strip().lower()
