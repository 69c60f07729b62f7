"""The files in which Claude, Cursor and VS Code list their MCP servers."""

import io
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from dotenv import dotenv_values

from stipula.connections.context import HostContext
from stipula.connections.server import Server, Transport
from stipula.documents.document import Place
from stipula.documents.files import DISK
from stipula.documents.json_parser import parse_json
from stipula.documents.pointers import Json
from stipula.documents.text import read_text
from stipula.errors import StipulaError
from stipula.secrets.settings import VARIABLE, credentials_in_settings

_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"|(//[^\n]*+|/\*.*?\*/)', re.DOTALL)
_TRAILING_COMMA = re.compile(r'"(?:[^"\\\n]|\\.)*+"|(,)(?=\s*+[}\]])')
_REFERENCE = re.compile(r"\$\{(?:(?P<kind>\w+):(?!-))?(?P<name>[^{}]+?)(?::-(?P<default>[^}]*))?\}")
# `http` is no more than a first try: VS Code falls back to SSE.
_TRANSPORTS: dict[str, Transport | None] = {
    **dict.fromkeys(["", "stdio", "local", "http", "streamablehttp"]),
    "sse": "sse",
}


def read_client_file(path: Path) -> dict[str, Server | StipulaError]:
    """Each server that is not disabled or, where its entry is unusable, the reason."""
    text = read_text(path)
    for pattern in (_COMMENT, _TRAILING_COMMA):  # blanked, so that errors keep their lines
        text = pattern.sub(lambda m: re.sub(r"[^\n]", " ", m[0]) if m[1] else m[0], text)
    document = parse_json(text, DISK.name(path))
    folder = path.absolute().parent
    workspace = folder.parent if folder.name in (".vscode", ".cursor") else folder
    servers: dict[str, Server | StipulaError] = {}
    for name, entry, place in _entries(document.data, Place(document), workspace):
        try:
            if not (isinstance(entry.fields, dict) and entry.fields.get("disabled") is True):
                servers[name] = entry.server(name)
        except StipulaError as error:
            servers[name] = place.error(str(error))
    if not servers:
        raise Place(document).error("lists no enabled server under mcpServers or servers")
    return servers


def _entries(
    settings: Json, place: Place, workspace: Path, suffix: str = ""
) -> Iterator[tuple[str, "_ServerEntry", Place]]:
    for key in ("mcpServers", "servers"):
        for name, fields in _table(settings, key).items():
            entry = _ServerEntry(fields, workspace, settings.get("inputs"))
            yield name + suffix, entry, place.child(key, name)
    if nested := _table(settings, "mcp"):  # VS Code's settings.json
        yield from _entries(nested, place.child("mcp"), workspace)
    for folder, own in _table(settings, "projects").items():  # Claude Code's ~/.claude.json
        yield from _entries(own, place.child("projects", folder), Path(folder), f" in {folder}")


def _table(parent: Json, key: str) -> dict[str, Json]:
    table = parent.get(key) if isinstance(parent, dict) else None
    return table if isinstance(table, dict) else {}


class _ServerEntry:
    """One server as a client's file describes it. No message repeats any of its values."""

    def __init__(self, fields: Json, workspace: Path, inputs: Json) -> None:
        self.fields = fields
        self._workspace = workspace
        self._inputs = inputs if isinstance(inputs, list) else []
        self._secrets: dict[str, str] = {}

    def server(self, name: str) -> Server:
        if not isinstance(self.fields, dict):
            raise StipulaError("a server is an object, with a command or a url")
        if self.fields.get("sandboxEnabled"):
            raise StipulaError("this server asks for a sandbox, and Stipula has none")
        kind = re.sub("[-_]", "", self._text("type").lower())
        if kind not in _TRANSPORTS:
            raise StipulaError("the type must be stdio, http or sse")
        url = self._text("url") or self._text("serverUrl")
        command = self._command()
        env, removed = self._env() if command else ({}, set())
        headers = {key: self._resolved(text) for key, text in self._texts("headers").items()}
        self._find_credentials(command, env, url)
        # All is resolved, so whatever still looks like a reference stands for itself.
        left = VARIABLE.findall(" ".join([url, *command, *env.values(), *headers.values()]))
        context = HostContext.minimal({each: f"${{{each}}}" for each in left})
        inherited = {key: text for key, text in context.inherited.items() if key not in removed}
        return Server(
            command=tuple(command),
            cwd=self._workspace / Path(self._text("cwd")).expanduser() if command else None,
            env=env,
            url=url or None,
            headers=headers if url else {},
            transport=_TRANSPORTS[kind],
            context=HostContext(context.variables, inherited),
            name=name,
            known_secrets=self._secrets,
        )

    def _command(self) -> list[str]:
        program, arguments = self._text("command"), self.fields.get("args") or []
        if not isinstance(arguments, list):
            raise StipulaError("args must be an array")
        if " " in program and not arguments and not os.path.lexists(self._workspace / program):
            try:  # Cursor takes a whole command line here
                return shlex.split(program, posix=os.name != "nt")
            except ValueError:
                raise StipulaError("the command has a quotation that does not end") from None
        return [program, *map(self._resolved, arguments)] if program else []

    def _env(self) -> tuple[dict[str, str], set[str]]:
        """The variables to set, and those that a null removes."""
        env: Mapping[str, str | None] = {}
        if file := self._text("envFile"):
            text = read_text(self._workspace / Path(file).expanduser())
            env = dotenv_values(stream=io.StringIO(text), interpolate=False)
        given = self._texts("env")
        env = {**env, **{k: None if v is None else self._resolved(v) for k, v in given.items()}}
        kept = {key: text for key, text in env.items() if text is not None}
        return kept, env.keys() - kept.keys()

    def _find_credentials(self, command: list[str], env: dict[str, str], url: str) -> None:
        """Those that are written into the file. Prose is searched for them, as arguments are."""
        for value in credentials_in_settings(self._workspace, command, env, url):
            for part in (value, value.partition(":")[2]):
                self._secrets.setdefault(part, "<secret>")

    def _texts(self, key: str) -> dict[str, Json]:
        table = self.fields.get(key) or {}
        if not isinstance(table, dict):
            raise StipulaError(f"{key} must be an object")
        return table

    def _text(self, key: str) -> str:
        if not isinstance(text := self.fields.get(key) or "", str):
            raise StipulaError(f"{key} must be a string")
        return self._resolved(text)

    def _resolved(self, value: Json) -> str:
        if isinstance(value, dict | list):
            raise StipulaError("args, env and headers hold strings, not objects or arrays")
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return _REFERENCE.sub(self._value_of, text)

    def _value_of(self, reference: re.Match[str]) -> str:
        kind, name, default = reference.group("kind", "name", "default")
        places = {
            "workspaceFolder": str(self._workspace),
            "workspaceFolderBasename": self._workspace.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }
        if kind is None and name in places:
            return places[name]
        if kind == "input":
            inputs = (one for one in self._inputs if isinstance(one, dict))
            default = next((one.get("default") for one in inputs if one.get("id") == name), None)
            name = "STIPULA_INPUT_" + re.sub(r"\W", "_", name).upper()
        elif kind not in (None, "env"):
            raise StipulaError(f"only the editor can resolve ${{{kind}:…}}")
        if value := os.environ.get(name):
            self._secrets[value] = reference[0]
            return value
        if default is None and name not in os.environ:
            raise StipulaError(f"{reference[0]} needs the environment variable {name}")
        return str(default or "")
