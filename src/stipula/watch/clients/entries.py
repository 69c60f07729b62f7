"""Turns an entry of a client's file into an endpoint. No message repeats any of its values."""

import io
import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

from dotenv import dotenv_values

from stipula.connections.context import HostContext
from stipula.connections.endpoints import McpEndpoint
from stipula.connections.server import DEFAULT_TIMEOUT, Server
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.documents.text import read_text
from stipula.errors import StipulaError
from stipula.secrets.settings import VARIABLE, find_credentials_in_settings
from stipula.watch.clients.files import ClientFile, ServerEntry
from stipula.watch.clients.headers_helper import EndpointWithHelper
from stipula.watch.clients.references import References
from stipula.watch.clients.settings import value_in

_TYPES = ("", "stdio", "local", "remote", "http", "streamablehttp", "sse")


class EntryReader:
    """Reads one entry, whichever client wrote it.

    It knows the fields of all clients at once. That is safe, because no two clients use one name
    for different things.
    """

    def __init__(self, file: ClientFile, entry: ServerEntry) -> None:
        if not isinstance(entry.fields, dict):
            raise StipulaError("a server is an object, with a command or a url")
        self._file = file
        self._entry = entry
        self._fields = entry.fields
        self._references = References(file, entry.workspace)
        program = self._fields.get("command")
        if isinstance(program, dict):  # Zed used to nest `args` and `env` beside a `path`.
            self._fields = {**self._fields, **program, "command": program.get("path")}

    def read_endpoint(self) -> McpEndpoint:
        if self._fields.get("sandboxEnabled"):
            raise StipulaError("this server asks for a sandbox, and Stipula has none")
        kind = re.sub("[-_]", "", self._read_text("type").lower())
        if kind not in _TYPES:
            raise StipulaError("the type must be stdio, http or sse")
        if self._fields.get("command"):
            return McpEndpoint(self._read_local_server())
        server = self._read_remote_server()
        # `http` is no more than a first try, since several clients fall back to SSE.
        if kind == "sse":
            server = replace(server, transport="sse")
        helper = self._fields.get("headersHelper") or self._fields.get("http_headers_helper")
        if helper:
            entry = self._entry
            is_personal = self._file.is_personal
            return EndpointWithHelper(server, str(helper), entry.workspace, entry.name, is_personal)
        return McpEndpoint(server)

    def _read_local_server(self) -> Server:
        variables = self._read_variables()
        env = {name: value for name, value in variables.items() if value is not None}
        self._references.own_env = env
        command = self._read_command()
        folder = self._entry.workspace / Path(self._read_text("cwd")).expanduser()
        context = _make_literal_context([*command, *env.values()])
        # A null in `env` removes a variable.
        inherited = {key: text for key, text in context.inherited.items() if key not in variables}
        return Server(
            command=tuple(command),
            cwd=folder,
            env=env,
            timeout=self._read_timeout(),
            context=replace(context, inherited=inherited),
            name=self._entry.title,
            known_secrets=self._find_secrets(command, env, ""),
        )

    def _read_remote_server(self) -> Server:
        url = self._read_text("httpUrl") or self._read_text("url") or self._read_text("serverUrl")
        headers = self._read_headers()
        return Server(
            url=url or None,
            headers=headers,
            timeout=self._read_timeout(),
            context=_make_literal_context([url, *headers.values()]),
            name=self._entry.title,
            known_secrets=self._find_secrets([], {}, url),
        )

    def _read_command(self) -> list[str]:
        arguments = [self._resolve(word) for word in self._read_list("args")]
        if isinstance(self._fields["command"], list):  # opencode has all the words in one list.
            return [self._resolve(word) for word in self._fields["command"]] + arguments
        program = self._read_text("command")
        if arguments or " " not in program or os.path.lexists(self._entry.workspace / program):
            return [program, *arguments]
        try:  # Cursor takes a whole command line here.
            return shlex.split(program, posix=os.name != "nt")
        except ValueError:
            raise StipulaError("the command has a quotation that does not end") from None

    def _read_variables(self) -> dict[str, str | None]:
        variables: dict[str, str | None] = {}
        if self._read_text("envFile"):
            text = read_text(self._entry.workspace / Path(self._read_text("envFile")).expanduser())
            variables |= dotenv_values(stream=io.StringIO(text), interpolate=False)
        for passed in self._read_list(
            "env_vars"
        ):  # Codex passes these on from its own environment.
            name = str(value_in(passed, "name") or passed)
            variables[name] = self._references.from_environment(name, f"${{{name}}}")
        for name, value in (self._read_table("env") | self._read_table("environment")).items():
            variables[name] = None if value is None else self._resolve(value)
        return variables

    def _read_headers(self) -> dict[str, str]:
        written = self._read_table("headers") | self._read_table("http_headers")
        headers = {name: self._resolve(value) for name, value in written.items()}
        # Codex has no references, and names the variables in fields of their own.
        for name, variable in self._read_table("env_http_headers").items():
            value = self._references.from_environment(str(variable), f"${{{variable}}}")
            if value:
                headers[name] = value
        variable = self._read_text("bearer_token_env_var")
        if variable:
            token = self._references.from_environment(variable, f"${{{variable}}}")
            if not token:
                raise StipulaError(f"its token needs the environment variable {variable}")
            headers["Authorization"] = f"Bearer {token}"
        return headers

    def _read_timeout(self) -> float:
        """Return our own timeout, or the entry's if that is longer. Only Codex has one."""
        match self._fields:
            case {"startup_timeout_sec": int(seconds) | float(seconds)}:
                return max(seconds, DEFAULT_TIMEOUT)
            case {"startup_timeout_ms": int(milliseconds)}:
                return max(milliseconds / 1000, DEFAULT_TIMEOUT)
        return DEFAULT_TIMEOUT

    def _find_secrets(self, command: list[str], env: dict[str, str], url: str) -> dict[str, str]:
        """Return each secret value of the entry, with the placeholder that hides it."""
        secrets = dict(self._references.secrets)
        for value in find_credentials_in_settings(self._entry.workspace, command, env, url):
            secrets.setdefault(value, "<secret>")
            # A server may repeat only the password of a login, or the token after a scheme.
            secrets.setdefault(value.partition(":")[2], "<secret>")
            secrets.setdefault(value.removeprefix("Bearer "), "<secret>")
        return secrets

    def _read_text(self, key: str) -> str:
        text = self._fields.get(key) or ""
        if not isinstance(text, str):
            raise StipulaError(f"{key} must be a string")
        return self._references.resolve(text)

    def _read_list(self, key: str) -> JsonArray:
        items = self._fields.get(key) or []
        if not isinstance(items, list):
            raise StipulaError(f"{key} must be an array")
        return items

    def _read_table(self, key: str) -> JsonObject:
        table = self._fields.get(key) or {}
        if not isinstance(table, dict):
            raise StipulaError(f"{key} must be an object")
        return table

    def _resolve(self, value: JsonValue) -> str:
        if isinstance(value, dict | list):
            raise StipulaError("args, env and headers hold strings, not objects or arrays")
        if isinstance(value, bool):
            return str(value).lower()
        return self._references.resolve(str(value))


def _make_literal_context(texts: list[str]) -> HostContext:
    """Make a context in which each `${NAME}` that is left in `texts` stays as it is.

    The client's own references are resolved by now, so these are plain text.
    """
    names = VARIABLE.findall(" ".join(texts))
    return HostContext.minimal({name: f"${{{name}}}" for name in names})
