"""Drift between a committed contract and a snapshot, of an MCP server or an HTTP API."""

from collections.abc import Iterable

from stipula.connections.mcp import matching
from stipula.connections.openapi.matching import entry_document, with_ignored_of, without_ignored
from stipula.documents.pointers import Json, to_pointer
from stipula.errors import StipulaError
from stipula.sources.loading import Source, load
from stipula.sources.openapi_versions import is_openapi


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
