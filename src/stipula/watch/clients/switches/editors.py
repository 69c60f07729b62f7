"""VS Code and Cursor keep their switches in SQLite files, for the user and for each workspace."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from platformdirs import user_config_path

from stipula.documents.files import DISK
from stipula.documents.json_types import JsonArray
from stipula.errors import InputError, Location
from stipula.watch.clients.files import ClientFile, ServerEntry
from stipula.watch.clients.settings import list_in, read_if_present, value_in

_STATE_FILE = "state.vscdb"


class VsCodeSwitches:
    """Knows "Disable" and "Disable (Workspace)", and the setting that turns MCP off."""

    def __init__(self, file: ClientFile) -> None:
        user_folder = _find_user_folder("Code")
        if file.is_personal:  # It may belong to another build, such as Insiders.
            user_folder = file.path.parent
        scope = "usrlocal" if file.is_personal else r"ws\d+"
        self._own_id = re.compile(rf"mcp\.config\.{scope}\.(?P<name>.+)")
        self._is_enabled: dict[str, bool] = {}
        # The workspace comes last, and so overrides the user.
        for path in _list_state_files(user_folder, file.project):
            for pair in _read_state(path, "mcp.enablement"):
                self._note(pair)
        paths = [user_folder / "settings.json", file.project / ".vscode" / "settings.json"]
        self._is_all_off = any(
            value_in(settings, "chat.mcp.access") == "none"
            or value_in(settings, "chat.mcp.enabled") is False
            for settings in (file.settings, *map(read_if_present, paths))
        )

    def _note(self, pair: object) -> None:
        match pair:
            case [str(server_id), bool(is_enabled)]:
                found = self._own_id.fullmatch(server_id)
                if found:
                    self._is_enabled[found["name"]] = is_enabled

    def forbid(self, entry: ServerEntry) -> bool:
        return self._is_all_off or not self._is_enabled.get(entry.name, True)


class CursorSwitches:
    """Knows the editor's switches, and `mcp disable` of Cursor's command line."""

    def __init__(self, file: ClientFile) -> None:
        self._scope = "user"
        if not file.is_personal:
            self._scope = rf"project-\d+-{re.escape(file.workspace.name)}"
        self._ids: JsonArray = []
        for path in _list_state_files(_find_user_folder("Cursor"), file.project):
            self._ids += _read_state(path, "cursor/disabledGlobalMcpServers")
            self._ids += _read_state(path, "cursor/disabledMcpServers")
        slug = re.sub(r"[^A-Za-z0-9]+", "-", str(file.project.resolve())).strip("-")
        listed = Path.home() / ".cursor" / "projects" / slug / "mcp-disabled.json"
        self._names = list_in(read_if_present(listed))

    def forbid(self, entry: ServerEntry) -> bool:
        own_id = re.compile(f"{self._scope}-{re.escape(entry.name)}")
        return entry.name in self._names or any(own_id.fullmatch(str(one)) for one in self._ids)


def _find_user_folder(editor: str) -> Path:
    return user_config_path(editor, appauthor=False, roaming=True) / "User"


def _list_state_files(user_folder: Path, workspace: Path) -> list[Path]:
    """List the user's file of state, and then those of a workspace."""
    paths = [user_folder / "globalStorage" / _STATE_FILE]
    for description in sorted(user_folder.glob("workspaceStorage/*/workspace.json")):
        uri = str(value_in(read_if_present(description), "folder"))
        folder = Path(url2pathname(urlsplit(uri).path))
        if uri.startswith("file:") and folder.resolve() == workspace.resolve():
            paths.append(description.with_name(_STATE_FILE))
    return [path for path in paths if path.is_file()]


def _read_state(path: Path, key: str) -> JsonArray:
    """Read one list. The file also holds the editor's credentials, which are never read."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            row = database.execute("SELECT value FROM ItemTable WHERE key = ?", [key]).fetchone()
        if row is None:
            return []
        return list_in(json.loads(row[0]))
    except (sqlite3.Error, ValueError, TypeError) as error:
        reason = f"cannot say which servers are switched off: {error}"
        raise InputError(Location(DISK.name(path)), reason) from error
