"""Puts values in place of those that a recording does not hold."""

from collections.abc import Callable, Sequence
from typing import Any

from stipula.documents.json_types import JsonValue
from stipula.schema.cursor import SchemaCursor
from stipula.secrets.masking import MASK

ChooseStandIn = Callable[[SchemaCursor, SchemaCursor], Sequence[JsonValue]]
"""Takes a part's schemas in two versions, and gives one value for it, or none."""


def fill_masks(
    value: JsonValue, old: SchemaCursor, new: SchemaCursor, choose: ChooseStandIn
) -> Any:
    """Return a copy of `value` with a chosen value in place of each masked part."""
    root = [value]
    pending: list[tuple[Any, str | int, SchemaCursor, SchemaCursor]] = [(root, 0, old, new)]
    while pending:
        holder, step, old, new = pending.pop()
        part = holder[step]
        if isinstance(part, str) and MASK in part:
            holder[step] = next(iter(choose(old, new)), part)
        elif isinstance(part, dict | list):
            copy = part.copy()
            holder[step] = copy
            pending += ((copy, key, old.child(key), new.child(key)) for key in list_steps(copy))
    return root[0]


def list_steps(container: dict[str, Any] | list[Any]) -> Sequence[str | int]:
    """Return the names of an object's members, or the indexes of an array's items."""
    if isinstance(container, dict):
        return list(container)
    return range(len(container))
