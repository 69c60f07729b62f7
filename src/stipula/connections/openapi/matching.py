"""The parts of an OpenAPI document in which a live service may differ from the committed one."""

from collections.abc import Iterable

from stipula.documents.pointers import Json, from_pointer
from stipula.sources.source_files import FROZEN_FILES
from stipula.stack import stack_safe

_Paths = list[tuple[str, ...]]
_MISSING = object()


def entry_document(frozen: Json) -> Json:
    """Of a source that may be several files."""
    is_several = isinstance(frozen, dict) and isinstance(frozen.get("source"), str)
    return (
        frozen[FROZEN_FILES][frozen["source"]] if is_several and FROZEN_FILES in frozen else frozen
    )


def without_ignored(frozen: Json, ignore: Iterable[str]) -> dict[str, Json]:
    """`info` says who the service is and promises nothing, so it never counts."""
    kept: dict[str, Json] = with_ignored_of({}, entry_document(frozen), ignore) | {"info": {}}
    if entry_document(frozen) is frozen:
        return kept
    return {**frozen, FROZEN_FILES: frozen[FROZEN_FILES] | {frozen["source"]: kept}}


def with_ignored_of(committed: Json, live: Json, ignore: Iterable[str]) -> Json:
    """`live`, but as it is committed wherever a pointer of `ignore` leads."""
    return _merged(committed, live, [from_pointer(pointer) for pointer in ignore])


@stack_safe
def _merged(committed: Json, live: Json, paths: _Paths) -> Json:
    if () in paths:
        return committed
    if not paths or not isinstance(live, dict | list):
        return live
    before, after = _members(committed), _members(live)
    merged: dict[str, Json] = {}
    for key in after | before:
        below = [path[1:] for path in paths if path[0] in ("*", key)]
        part = _merged(before.get(key, _MISSING), after.get(key, _MISSING), below)
        merged |= {} if part is _MISSING else {key: part}
    return merged if isinstance(live, dict) else list(merged.values())


def _members(value: Json) -> dict[str, Json]:
    if isinstance(value, list):
        return {str(index): item for index, item in enumerate(value)}
    return value if isinstance(value, dict) else {}
