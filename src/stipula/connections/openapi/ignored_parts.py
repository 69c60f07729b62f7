"""Handles the parts of an OpenAPI document in which a live service may differ from its source."""

from collections.abc import Iterable
from typing import Any

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.pointers import from_pointer
from stipula.sources.source_files import FROZEN_FILES
from stipula.stack import stack_safe

_Paths = list[tuple[str, ...]]
_MISSING = object()


def entry_document(frozen: JsonValue) -> Any:
    """Take the root document out of a source that may be several files."""
    if isinstance(frozen, dict) and FROZEN_FILES in frozen:
        entry = frozen.get("source")
        if isinstance(entry, str):
            return frozen[FROZEN_FILES][entry]
    return frozen


def without_ignored(frozen: JsonObject, ignore: Iterable[str]) -> JsonObject:
    """Leave out what `ignore` points to. `info` promises nothing, so it never counts either."""
    document = entry_document(frozen)
    kept: JsonObject = with_ignored_of({}, document, ignore) | {"info": {}}
    if document is frozen:
        return kept
    files = frozen[FROZEN_FILES] | {frozen["source"]: kept}
    return {**frozen, FROZEN_FILES: files}


def with_ignored_of(committed: JsonValue, live: JsonObject, ignore: Iterable[str]) -> JsonObject:
    """Copy `live`, but as it is committed wherever a pointer of `ignore` leads."""
    paths = [from_pointer(pointer) for pointer in ignore]
    merged: JsonObject = _merge(committed, live, paths)
    return merged


@stack_safe
def _merge(committed: object, live: object, paths: _Paths) -> Any:
    if () in paths:
        return committed
    if not paths or not isinstance(live, dict | list):
        return live
    before = _index_members(committed)
    after = _index_members(live)
    merged: JsonObject = {}
    for key in after | before:
        below = [path[1:] for path in paths if path[0] in ("*", key)]
        part = _merge(before.get(key, _MISSING), after.get(key, _MISSING), below)
        if part is not _MISSING:
            merged[key] = part
    if isinstance(live, list):
        return list(merged.values())
    return merged


def _index_members(value: object) -> JsonObject:
    if isinstance(value, list):
        return {str(index): item for index, item in enumerate(value)}
    if isinstance(value, dict):
        return value
    return {}
