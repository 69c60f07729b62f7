"""Replaces the references in an entry's texts, such as `${env:TOKEN}`, as its client does."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from stipula.documents.text import read_text
from stipula.errors import StipulaError
from stipula.watch.clients.files import Client, ClientFile
from stipula.watch.clients.settings import list_in, value_in

_BRACED = r"\$\{(?:(?P<kind>\w+):(?!-))?(?P<name>[^{}]+?)(?::-(?P<default>[^}]*))?\}"
_COMMON_SYNTAX = re.compile(_BRACED)
_SYNTAXES = {
    Client.GEMINI: re.compile(rf"{_BRACED}|\$(?P<bare>[A-Za-z_]\w*)"),
    Client.OPENCODE: re.compile(r"\{(?P<kind>env|file):(?P<name>[^{}]+)\}"),
    # These two take every text as it is written.
    Client.CODEX: None,
    Client.ZED: None,
}


class References:
    """Resolves the references of one entry, and keeps the secrets that they stand for."""

    def __init__(self, file: ClientFile, workspace: Path) -> None:
        self._file = file
        self._workspace = workspace
        self._syntax = _SYNTAXES.get(file.client, _COMMON_SYNTAX)
        self.own_env: Mapping[str, str] = {}
        """The entry's own variables. Proxies such as mcp-remote read them in their arguments."""
        self.secrets: dict[str, str] = {}
        """Each value that came from outside the file, with its reference as the placeholder."""

    def resolve(self, text: str) -> str:
        if self._syntax is None:
            return text
        return self._syntax.sub(self._look_up, text)

    def from_environment(self, name: str, reference: str) -> str | None:
        """Return a variable of this process, which from now on is a secret."""
        value = os.environ.get(name)
        if value:
            self.secrets[value] = reference
        return value

    def _look_up(self, found: re.Match[str]) -> str:
        parts = found.groupdict()
        reference = found[0]
        if parts.get("bare"):  # One that is not set may be meant for a shell.
            return self._read_variable(parts["bare"], reference, default=reference)
        kind = parts["kind"]
        name = parts["name"]
        if kind == "file":
            return self._read_file(name, reference)
        if kind == "input":
            return self._read_input(name, reference)
        if kind not in (None, "env"):
            raise StipulaError(f"only the editor can resolve ${{{kind}:…}}")
        places = self._list_places()
        if kind is None and name in places:
            return places[name]
        if self._file.client is Client.OPENCODE:
            return self._read_variable(name, reference, default="")
        return self._read_variable(name, reference, parts["default"])

    def _read_variable(self, name: str, reference: str, default: str | None) -> str:
        if name in self.own_env:
            return self.own_env[name]
        value = self.from_environment(name, reference)
        if value is None and default is None:
            raise StipulaError(f"{reference} needs the environment variable {name}")
        return value or default or ""

    def _read_input(self, name: str, reference: str) -> str:
        """Read an `${input:…}` from the environment, where VS Code would ask the user."""
        variable = "STIPULA_INPUT_" + re.sub(r"\W", "_", name).upper()
        settings = self._file.settings
        for declared in list_in(settings, "inputs") + list_in(settings, "mcp", "inputs"):
            default = value_in(declared, "default")
            if value_in(declared, "id") == name and default is not None:
                return self._read_variable(variable, reference, str(default))
        return self._read_variable(variable, reference, None)

    def _read_file(self, name: str, reference: str) -> str:
        content = read_text(self._file.path.parent / Path(name).expanduser()).strip()
        self.secrets[content] = reference
        return content

    def _list_places(self) -> dict[str, str]:
        return {
            "workspaceFolder": str(self._workspace),
            "workspaceFolderBasename": self._workspace.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }
