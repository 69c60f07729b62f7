"""Defines an endpoint: the MCP server, HTTP service or Python code that a `server` table names.

The modules that do the talking are slow to load and most commands never need them, so each is
imported when it is first used.
"""

import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from stipula.connections.errors import (
    AuthenticationError,
    BadReplyError,
    ServerError,
    ServerTimeoutError,
    Warn,
)
from stipula.connections.mcp.connecting import run_blocking
from stipula.connections.mcp.snapshots import take_snapshot
from stipula.connections.server import Server
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.errors import StipulaError
from stipula.sources.openapi_versions import is_openapi

_PATH_OF_A_DOCUMENT = re.compile(r"(\.json|\.ya?ml|api-docs|/openapi|/swagger)/?$")
_APPLICATION_NAME = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")
_MODULE_NAME = re.compile(r"\w+(\.\w+)*")
_IMPORT_SETTINGS = ("command", "cwd", "env", "timeout")
_MCP_SETTINGS = ("command", "transport", "protocol")


@dataclass(frozen=True)
class Endpoint(ABC):
    """Something that runs, and that can say which contract it serves.

    Each protocol has a subclass, so code that takes snapshots need not know the protocol.
    """

    server: Server
    """How to reach it: a command or a URL, with its credentials and its timeout."""

    @abstractmethod
    async def describe(self, warn: Warn) -> JsonObject:
        """Return its tool list or OpenAPI document, with placeholders for our own secrets."""

    def snapshot(self, warn: Warn) -> JsonObject:
        """Do `describe` from code that is not async."""
        return run_blocking(self.describe(warn))

    def with_timeout(self, seconds: float | None) -> Self:
        """Return a copy with this timeout. None keeps the one that it has."""
        if seconds is None:
            return self
        return replace(self, server=replace(self.server, timeout=seconds))

    def serving(self, *, is_openapi: bool) -> "Endpoint":
        """Return this endpoint, given which sort of contract it is known to serve."""
        return self

    def __str__(self) -> str:
        return str(self.server)


class McpEndpoint(Endpoint):
    """An MCP server. To call its tools, pass `server` to `mcp.connecting.connect`."""

    async def describe(self, warn: Warn) -> JsonObject:
        return await take_snapshot(self.server, warn)


class HttpEndpoint(Endpoint):
    """An HTTP service. To send it requests, pass `server` to `http_connection.connect_http`."""

    async def describe(self, warn: Warn) -> JsonObject:
        from stipula.connections.openapi.fetching import fetch_document

        document = await fetch_document(self.server)
        return _hide_secrets(document, self.server, warn)


@dataclass(frozen=True)
class ImportedEndpoint(Endpoint):
    """Python code, which a child process imports without serving it."""

    target: str
    """The name of what is imported."""
    chooses_python: bool = False
    """Whether the project's interpreter is looked for, because no `command` names it."""

    async def _import(self, kind: Literal["application", "models"], warn: Warn) -> JsonObject:
        from stipula.connections.importing.running import import_contract

        contract = await import_contract(
            kind, self.target, self.server, chooses_python=self.chooses_python
        )
        return _hide_secrets(contract, self.server, warn)

    def __str__(self) -> str:
        return self.target


class ApplicationEndpoint(ImportedEndpoint):
    """An application that has FastAPI's method `openapi()`. Its name is `module:attribute`."""

    async def describe(self, warn: Warn) -> JsonObject:
        document = await self._import("application", warn)
        if not is_openapi(document):
            raise BadReplyError(f"what {self.target}.openapi() gives is no OpenAPI document")
        return document


class ModelsEndpoint(ImportedEndpoint):
    """The pydantic models of a module or package."""

    async def describe(self, warn: Warn) -> JsonObject:
        return await self._import("models", warn)


class UnidentifiedEndpoint(Endpoint):
    """A URL whose protocol nobody has named. `init` finds it out, and stores it as `kind`."""

    def serving(self, *, is_openapi: bool) -> Endpoint:
        if is_openapi:
            return HttpEndpoint(self.server)
        return McpEndpoint(self.server)

    async def describe(self, warn: Warn) -> JsonObject:
        is_document = names_a_document(self.server.url)
        try:
            return await self.serving(is_openapi=is_document).describe(warn)
        except (AuthenticationError, ServerTimeoutError):
            raise  # The other protocol would fare no better.
        except ServerError:
            with suppress(ServerError):
                return await self.serving(is_openapi=not is_document).describe(warn)
            raise  # The likelier protocol's error says more.


def names_a_document(url: str | None) -> bool:
    """Tell whether the path of a URL ends as that of an OpenAPI document does."""
    without_query = re.split("[?#]", url or "")[0]
    return bool(_PATH_OF_A_DOCUMENT.search(without_query))


def endpoint_from_table(table: Mapping[str, JsonValue], root: Path) -> Endpoint:
    """Read a `server` table of the configuration. A command runs in `root`."""
    settings: JsonObject = dict(table)
    for key in ("app", "pydantic"):
        if key in settings:
            return _read_imported(key, settings, root)
    kind = settings.pop("kind", None)
    server = Server.from_table(settings, root)
    mcp_settings = [key for key in _MCP_SETTINGS if key in settings]
    if kind == "openapi" and mcp_settings:
        raise StipulaError(f"{mcp_settings[0]} goes with an MCP server, not with an HTTP API")
    if kind == "openapi":
        return HttpEndpoint(server)
    if kind == "mcp" or mcp_settings:
        return McpEndpoint(server)
    return UnidentifiedEndpoint(server)


def _read_imported(key: str, settings: JsonObject, root: Path) -> ImportedEndpoint:
    """Read a table in which `key`, `app` or `pydantic`, names what to import."""
    target = str(settings.pop(key))
    for other in settings:
        if other not in _IMPORT_SETTINGS:
            allowed = ", ".join(_IMPORT_SETTINGS)
            raise StipulaError(f"{other} does not go with {key}; these do: {allowed}")
    chooses_python = "command" not in settings
    server = Server.from_table({"command": [sys.executable]} | settings, root)
    if key == "pydantic":
        if not _MODULE_NAME.fullmatch(target):
            raise StipulaError("pydantic names a module or a package, as in acme.events")
        return ModelsEndpoint(server, target, chooses_python)
    if not _APPLICATION_NAME.fullmatch(target):
        raise StipulaError("app names a module and an object in it, as in acme.main:app")
    return ApplicationEndpoint(server, target, chooses_python)


def _hide_secrets(document: JsonObject, server: Server, warn: Warn) -> JsonObject:
    hidden: JsonObject = server.secrets().distinctive().hide_in(document)
    if hidden != document:
        warn("the server repeats a secret in its document; the snapshot has a placeholder")
    return hidden
