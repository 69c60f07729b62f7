"""Whether a live server still matches a committed contract."""

import json
from collections.abc import Iterable

from stipula.contract.kinds import LISTINGS
from stipula.documents.pointers import Json, from_pointer, to_pointer, value_at
from stipula.errors import StipulaError
from stipula.sources.loading import Source, load
from stipula.stack import stack_safe

_SECTIONS = (*LISTINGS, "capabilities", "instructions")
_PROSE = ("description", "instructions")
_DATA = ("const", "default", "enum", "examples")
_NAME_MAPS = ("properties", "$defs", "definitions")


@stack_safe
def comparable(source: Source, ignore: Iterable[str] = ()) -> dict[str, Json]:
    """A tool list without what may differ: the server's identity, indentation, and `ignore`."""
    listed = _listed(source)
    kept = in_order({key: _dedented(key, listed[key]) for key in _SECTIONS if key in listed})
    return {"tools": [], **_without(kept, [_path(pointer) for pointer in ignore], None)}


@stack_safe
def drift(committed: Source, live: Source, ignore: Iterable[str] = ()) -> list[str]:
    """Pointers, as `ignore` takes them, to where the two differ.

    A tool list that is not a whole snapshot answers only for the sections that it has.
    """
    from stipula.documents.diff import json_changes  # slow to load, and most runs have no server

    ignored, listed = tuple(ignore), _listed(committed)
    old, new = comparable(listed, ignored), comparable(live, ignored)
    if "capabilities" not in listed:
        new = {key: value for key, value in new.items() if key in old}
    changes = json_changes(_by_name(old), _by_name(new), into_arrays=True)
    return [to_pointer(change.path) for change in changes]


@stack_safe
def keeping_ignored(committed: Source, live: Json, ignore: Iterable[str]) -> dict[str, Json]:
    """`live`, but as it is committed wherever it may differ, lest those places count as edits."""
    listed = _listed(committed)
    old, new = _by_name(in_order(listed)), _by_name(in_order(live))
    counted = [f"{pointer}/" for pointer in drift(listed, live, ignore)]
    for pointer in drift(listed, live):
        if any(other.startswith(f"{pointer}/") or pointer.startswith(other) for other in counted):
            continue
        source, target = (value_at(side, pointer.rpartition("/")[0]) for side in (old, new))
        key = from_pointer(pointer)[-1]
        if isinstance(source, list):
            target[int(key)] = source[int(key)]
        elif key in source:
            target[key] = source[key]
        else:
            del target[key]
    lists = {key: list(new[key].values()) for key in LISTINGS if isinstance(new[key], dict)}
    return in_order(new | lists)


def in_order(listed: dict[str, Json]) -> dict[str, Json]:
    """A copy with every object's keys sorted, and each list by its entries' names."""
    ordered: dict[str, Json] = json.loads(json.dumps(listed, sort_keys=True))
    for section, listing in LISTINGS.items():
        if isinstance(entries := ordered.get(section), list):
            entries.sort(key=lambda entry: (listing.name_of(entry), json.dumps(entry)))
    return ordered


def _listed(source: Source) -> dict[str, Json]:
    """A parsed snapshot is taken as it is: it may be too defective to load."""
    listed = source if isinstance(source, dict) and "tools" in source else load(source).frozen
    if not isinstance(listed, dict) or listed.keys().isdisjoint(LISTINGS):
        raise StipulaError("only a tool list can be compared with a live server")
    return listed


def _path(pointer: str) -> tuple[str, ...]:
    if not pointer.startswith("/"):
        raise StipulaError(f"cannot ignore {pointer!r}: a JSON Pointer starts with /")
    return from_pointer(pointer)


def _dedented(key: str, value: Json) -> Json:
    if key in _DATA:
        return value
    if isinstance(value, dict):
        is_map = key in _NAME_MAPS
        return {name: _dedented("" if is_map else name, part) for name, part in value.items()}
    if isinstance(value, list):
        return [_dedented("", part) for part in value]
    if key in _PROSE and isinstance(value, str):
        return "\n".join(line.strip() for line in value.strip().splitlines())
    return value


def _without(value: Json, paths: list[tuple[str, ...]], section: str | None) -> Json:
    """`value` less what `paths` lead to. In a section's list, a name also picks an entry."""

    def below(*names: str) -> list[tuple[str, ...]]:
        return [path[1:] for path in paths if path[0] in ("*", *names)]

    if paths and isinstance(value, dict):
        return {
            key: _without(part, rest, key if section is None else "")
            for key, part in value.items()
            if () not in (rest := below(key))
        }
    if paths and isinstance(value, list):
        listing = LISTINGS.get(section or "")
        return [
            _without(part, rest, "")
            for index, part in enumerate(value)
            if () not in (rest := below(str(index), listing.name_of(part) if listing else "*"))
        ]
    return value


def _by_name(listed: dict[str, Json]) -> dict[str, Json]:
    named = dict(listed)
    for section, listing in LISTINGS.items():
        entries = listed.get(section) or []
        by_name = {listing.name_of(entry): entry for entry in entries}
        named[section] = by_name if len(by_name) == len(entries) else entries
    return named
