"""Finds the changes to descriptions and instructions, which are the words that models read."""

from collections.abc import Iterable, Iterator

from stipula.documents.json_types import JsonValue
from stipula.render.changes import narrow_change
from stipula.render.entries import ChangeEntry

_Path = tuple[str, ...]


def is_description(change: ChangeEntry) -> bool:
    """Tell whether a change is to a description, and not to a property of that name."""
    is_text = isinstance(change.get("old"), str) or isinstance(change.get("new"), str)
    if not is_text:
        return False
    if change["path"] == ["instructions"]:
        return change["side"] is None
    return change["path"][-1:] == ["description"]


def description_changes(changes: Iterable[ChangeEntry]) -> Iterator[ChangeEntry]:
    """Yield those among `changes`, and those inside the arrays that are compared whole."""
    for change in changes:
        if is_description(change):
            yield change
        elif change["kind"] == "changed":
            yield from _find_changes_inside(change)


def _find_changes_inside(change: ChangeEntry) -> Iterator[ChangeEntry]:
    old = _find_descriptions(change["old"])
    new = _find_descriptions(change["new"])
    # A text that only moved to another index has not changed.
    kept = set(old.values()) & set(new.values())
    for path in old | new:
        texts = {}
        for key, version in (("old", old), ("new", new)):
            if path in version and version[path] not in kept:
                texts[key] = version[path]
        if texts:
            yield narrow_change(change, path, texts)


def _find_descriptions(value: JsonValue) -> dict[_Path, str]:
    """Collect every description in `value`, in the order in which they are written."""
    found: dict[_Path, str] = {}
    pending: list[tuple[_Path, JsonValue]] = [((), value)]
    while pending:
        path, part = pending.pop()
        if isinstance(part, list):
            part = {str(index): item for index, item in enumerate(part)}
        if isinstance(part, dict):
            pending += [((*path, key), member) for key, member in reversed(part.items())]
        elif isinstance(part, str) and path[-1:] == ("description",):
            found[path] = part
    return found
