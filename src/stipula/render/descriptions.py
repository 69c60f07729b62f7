"""Changes to the words that models read."""

from collections.abc import Iterable, Iterator
from typing import Any

from stipula.render.changes import Change, is_description

_Path = tuple[str, ...]


def description_changes(changes: Iterable[Change]) -> Iterator[Change]:
    """Those among `changes`, and those inside the arrays that are compared whole."""
    for change in changes:
        if is_description(change):
            yield change
        elif change["kind"] == "changed":
            yield from _inside(change)


def _inside(change: Change) -> Iterator[Change]:
    old, new = (dict(_texts(change[key], ())) for key in ("old", "new"))
    # A text that only moved to another index has not changed.
    kept = set(old.values()) & set(new.values())
    shared = {key: value for key, value in change.items() if key not in ("old", "new")}
    for path in old | new:
        texts = {key: side[path] for key, side in (("old", old), ("new", new)) if path in side}
        if texts := {key: text for key, text in texts.items() if text not in kept}:
            kind = "changed" if len(texts) == 2 else "added" if "new" in texts else "removed"
            yield {**shared, **texts, "kind": kind, "path": [*change["path"], *path]}


def _texts(value: Any, path: _Path) -> Iterator[tuple[_Path, str]]:
    if isinstance(value, str) and path[-1:] == ("description",):
        yield path, value
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(part, (*path, str(key)))
