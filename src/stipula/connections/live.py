"""Finds where a snapshot differs from a committed contract.

A tool list is matched by the names of its entries, whose order says nothing. An OpenAPI document
and a bundle of models are matched as plain JSON, and are called documents here.
"""

from collections.abc import Iterable

from stipula.connections.mcp import listing_drift
from stipula.connections.openapi.ignored_parts import (
    entry_document,
    with_ignored_of,
    without_ignored,
)
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.pointers import to_pointer
from stipula.errors import StipulaError
from stipula.sources.json_schema import is_bundle
from stipula.sources.loading import Source, load
from stipula.sources.openapi_versions import is_openapi


def is_document(snapshot: JsonValue) -> bool:
    return is_openapi(snapshot) or is_bundle(snapshot)


def comparable(source: Source, ignore: Iterable[str] = ()) -> JsonObject:
    """Return a source without the parts in which a live server may differ."""
    frozen = _freeze_document(source)
    if frozen is None:
        return listing_drift.comparable(source, ignore)
    return without_ignored(frozen, ignore)


def drift(committed: Source, live: JsonObject, ignore: Iterable[str] = ()) -> list[str]:
    """Return pointers, as `ignore` takes them, to where the two differ."""
    from stipula.documents.diff import json_changes  # It is slow to load, and few runs need it.

    if not is_document(live):
        return listing_drift.drift(committed, live, ignore)
    frozen = _freeze_document(committed)
    if frozen is None or is_openapi(entry_document(frozen)) != is_openapi(live):
        if is_openapi(live):
            raise StipulaError("only an OpenAPI document can be compared with a live HTTP API")
        raise StipulaError("only a bundle of `$defs` can be compared with pydantic models")
    ignored = tuple(ignore)
    old = without_ignored(entry_document(frozen), ignored)
    new = without_ignored(live, ignored)
    return [to_pointer(change.path) for change in json_changes(old, new, into_arrays=True)]


def keep_ignored(committed: Source, live: JsonObject, ignore: Iterable[str]) -> JsonObject:
    """Return `live` with the committed text wherever it may differ, so that those are no edits."""
    if not is_document(live):
        return listing_drift.keep_ignored(committed, live, ignore)
    kept: JsonObject = with_ignored_of(_freeze_document(committed) or {}, live, ignore)
    return kept


def _freeze_document(source: Source) -> JsonObject | None:
    """Return the frozen form of a source that is a document. A tool list gives None."""
    frozen = source if isinstance(source, dict) else load(source).frozen
    if isinstance(frozen, dict) and is_document(entry_document(frozen)):
        return frozen
    return None
