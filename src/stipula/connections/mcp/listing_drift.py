"""Finds where a live MCP server differs from a committed tool list."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from stipula.contract.kinds import LISTINGS
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.documents.pointers import from_pointer, to_pointer, value_at
from stipula.errors import StipulaError
from stipula.sources.loading import Source, load
from stipula.stack import stack_safe

_Path = tuple[str, ...]

_COMPARED_KEYS = (*LISTINGS, "capabilities", "instructions")
_PROSE = ("description", "instructions")
_DATA = ("const", "default", "enum", "examples")
_NAME_MAPS = ("properties", "$defs", "definitions")


@stack_safe
def comparable(source: Source, ignore: Iterable[str] = ()) -> JsonObject:
    """Return a tool list without the server's identity, its indentation, and what is ignored."""
    listed = _read_listing(source)
    kept = in_order({key: listed[key] for key in _COMPARED_KEYS if key in listed})
    _dedent_prose(kept)
    kept = in_order(kept)  # Entries of one name are sorted by their text, which has changed.
    _remove_ignored(kept, [_parse_pointer(pointer) for pointer in ignore])
    return {"tools": [], **kept}


@stack_safe
def drift(committed: Source, live: Source, ignore: Iterable[str] = ()) -> list[str]:
    """Return pointers, as `ignore` takes them, to where the two differ.

    A tool list that is not a whole snapshot answers only for the sections that it has.
    """
    from stipula.documents.diff import json_changes  # It is slow to load, and seldom needed.

    ignored = tuple(ignore)
    listed = _read_listing(committed)
    old = comparable(listed, ignored)
    new = comparable(live, ignored)
    if "capabilities" not in listed:
        new = {key: value for key, value in new.items() if key in old}
    changes = json_changes(_key_by_name(old), _key_by_name(new), into_arrays=True)
    return [to_pointer(change.path) for change in changes]


@stack_safe
def keep_ignored(committed: Source, live: JsonObject, ignore: Iterable[str]) -> JsonObject:
    """Return `live`, with the committed value in each ignored place, so that those stay as they
    are.
    """
    listed = _read_listing(committed)
    old = _key_by_name(in_order(listed))
    new = _key_by_name(in_order(live))
    counted = drift(listed, live, ignore)
    for pointer in drift(listed, live):
        if not any(_overlap(pointer, other) for other in counted):
            _restore(pointer, old, new)
    for section in LISTINGS:
        if isinstance(new[section], dict):
            new[section] = list(new[section].values())
    return in_order(new)


def in_order(listed: JsonObject) -> JsonObject:
    """Return a copy with every object's keys sorted, and each list sorted by its entries' names."""
    ordered: JsonObject = json.loads(json.dumps(listed, sort_keys=True))
    for section, listing in LISTINGS.items():
        entries = ordered.get(section)
        if isinstance(entries, list):
            entries.sort(key=lambda entry: (listing.name_of(entry), json.dumps(entry)))
    return ordered


def _read_listing(source: Source) -> JsonObject:
    # A parsed snapshot is taken as it is, since it may be too defective to load.
    if isinstance(source, dict) and "tools" in source:
        return source
    listed = load(source).frozen
    if not isinstance(listed, dict) or listed.keys().isdisjoint(LISTINGS):
        raise StipulaError("only a tool list can be compared with a live server")
    return listed


def _parse_pointer(pointer: str) -> _Path:
    if not pointer.startswith("/"):
        raise StipulaError(f"cannot ignore {pointer!r}: a JSON Pointer starts with /")
    return from_pointer(pointer)


def _overlap(one: str, other: str) -> bool:
    """Tell whether one of two pointers leads to the other's place, or into it."""
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")


def _restore(pointer: str, old: JsonObject, new: JsonObject) -> None:
    """Make `new` hold at `pointer` what `old` holds there."""
    parent = pointer.rpartition("/")[0]
    source = value_at(old, parent)
    target = value_at(new, parent)
    key = from_pointer(pointer)[-1]
    if isinstance(source, list):
        target[int(key)] = source[int(key)]
    elif key in source:
        target[key] = source[key]
    else:
        del target[key]


def _dedent_prose(listed: JsonObject) -> None:
    """Strip the lines of each description in place."""
    pending: list[JsonValue] = [listed]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict):
            for key, part in node.items():
                if key in _PROSE and isinstance(part, str):
                    node[key] = "\n".join(line.strip() for line in part.strip().splitlines())
                elif key in _NAME_MAPS and isinstance(part, dict):
                    pending += part.values()  # Its keys are names, and not keywords.
                elif key not in _DATA:
                    pending.append(part)


def _remove_ignored(listed: JsonObject, paths: Sequence[_Path]) -> None:
    """Remove in place what the paths lead to. In a section's list, a name also picks an entry."""
    listings = {id(listed[key]): LISTINGS[key] for key in LISTINGS if key in listed}
    pending: list[tuple[Any, Sequence[_Path]]] = [(listed, paths)]
    while pending:
        node, paths = pending.pop()
        if not paths or not isinstance(node, dict | list):
            continue
        steps = list(node) if isinstance(node, dict) else range(len(node))
        # Backwards, so that removing an item moves none that is still to come.
        for step in reversed(steps):
            names = ["*", str(step)]
            if isinstance(node, list) and id(node) in listings:
                names.append(listings[id(node)].name_of(node[step]))
            below = [path[1:] for path in paths if path[0] in names]
            if () in below:
                del node[step]
            else:
                pending.append((node[step], below))


def _key_by_name(listed: JsonObject) -> JsonObject:
    """Turn each list into an object by its entries' names, unless a name is repeated."""
    named = dict(listed)
    for section, listing in LISTINGS.items():
        entries: JsonArray = listed.get(section) or []
        by_name = {listing.name_of(entry): entry for entry in entries}
        if len(by_name) == len(entries):
            named[section] = by_name
    return named
