"""Snapshots and drift of whatever a `server` table names: an MCP server or an HTTP API."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from stipula.connections.errors import (
    AuthenticationError,
    ServerError,
    ServerTimeoutError,
    WrongEndpointError,
)
from stipula.connections.mcp import matching
from stipula.connections.mcp.channel import Warn
from stipula.connections.mcp.connecting import run_blocking
from stipula.connections.mcp.snapshots import take_snapshot
from stipula.connections.openapi.application import Application
from stipula.connections.openapi.matching import entry_document, with_ignored_of, without_ignored
from stipula.connections.server import Server
from stipula.documents.pointers import Json, to_pointer
from stipula.errors import StipulaError
from stipula.sources.loading import Source, load
from stipula.sources.openapi_versions import is_openapi

_NAMES_A_DOCUMENT = re.compile(r"(\.json|\.ya?ml|api-docs|/openapi|/swagger)/?$")


def looks_like_http_api(url: str | None) -> bool:
    return bool(_NAMES_A_DOCUMENT.search(re.split("[?#]", url or "")[0]))


def snapshot_of(
    server: Server | Application,
    *,
    is_http_api: bool = False,
    timeout: float | None = None,
    warn: Warn,
) -> dict[str, Json]:
    """What an MCP server lists, or an OpenAPI document. A URL may turn out to be either."""
    settings = server.python if isinstance(server, Application) else server
    settings = replace(settings, timeout=timeout or settings.timeout)
    if isinstance(server, Application):
        described = run_blocking(replace(server, python=settings).document())
    else:
        described = run_blocking(_described(settings, is_http_api, warn))
    if not is_openapi(described):
        return described
    hidden: dict[str, Json] = settings.secrets().distinctive().hide_in(described)
    if hidden != described:
        warn("the server repeats a secret in its document; the snapshot has a placeholder")
    return hidden


async def _described(server: Server, is_http_api: bool, warn: Warn) -> dict[str, Json]:
    if not server.url or server.transport or server.protocol:
        return await take_snapshot(server, warn)
    from stipula.connections.openapi.fetching import fetch_document

    if is_http_api:
        return await fetch_document(server)
    if looks_like_http_api(server.url):
        try:
            return await fetch_document(server)
        except WrongEndpointError:
            with suppress(ServerError):
                return await take_snapshot(server, warn)
            raise
    try:
        return await take_snapshot(server, warn)
    except (AuthenticationError, ServerTimeoutError):
        raise
    except ServerError:
        with suppress(ServerError):
            return await fetch_document(server)
        raise


def comparable(source: Source, ignore: Iterable[str] = ()) -> dict[str, Json]:
    """A source without the parts in which a live server may differ."""
    if (frozen := _openapi(source)) is None:
        return matching.comparable(source, ignore)
    return without_ignored(frozen, ignore)


def drift(committed: Source, live: Json, ignore: Iterable[str] = ()) -> list[str]:
    """Pointers, as `ignore` takes them, to where the two differ."""
    from stipula.documents.diff import json_changes  # slow to load, and most runs have no server

    if not is_openapi(live):
        return matching.drift(committed, live, ignore)
    if (frozen := _openapi(committed)) is None:
        raise StipulaError("only an OpenAPI document can be compared with a live HTTP API")
    ignored = tuple(ignore)
    old, new = (without_ignored(one, ignored) for one in (entry_document(frozen), live))
    return [to_pointer(change.path) for change in json_changes(old, new, into_arrays=True)]


def keeping_ignored(committed: Source, live: Json, ignore: Iterable[str]) -> Json:
    """`live`, but as it is committed wherever it may differ, lest those places count as edits."""
    if not is_openapi(live):
        return matching.keeping_ignored(committed, live, ignore)
    return with_ignored_of(_openapi(committed), live, ignore)


def _openapi(source: Source) -> Json:
    """The frozen form of an OpenAPI source, or else None."""
    frozen = source if isinstance(source, dict) else load(source).frozen
    return frozen if is_openapi(entry_document(frozen)) else None
