"""Leaves `readOnly` properties out of a request, and `writeOnly` ones out of a response.

So an object that was fetched can be sent back, and one that was received can be returned.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ...documents.json_types import JsonValue
from ...schema.explaining.cursor import Cursor
from ...schema.explaining.definitions import Definitions


class _Place(NamedTuple):
    """A part of the value, with the subschemas that may apply to it in each of the two schemas."""

    value: Any
    directed: Cursor
    undirected: Cursor


def drop_unsent(
    value: Any, definitions: Definitions, directed: JsonValue, undirected: JsonValue
) -> None:
    """Remove from plain JSON each property that `undirected` declares and `directed` does not."""
    pending = [_Place(value, Cursor(definitions, [directed]), Cursor(definitions, [undirected]))]
    while pending:
        place = pending.pop()
        members: Iterable[tuple[str | int, Any]]
        if isinstance(place.value, dict):
            for name in place.undirected.names.keys() - place.directed.names.keys():
                place.value.pop(name, None)
            members = place.value.items()
        elif isinstance(place.value, list):
            members = enumerate(place.value)
        else:
            continue
        for step, part in members:
            if isinstance(part, dict | list):
                pending.append(
                    _Place(part, place.directed.child(step), place.undirected.child(step))
                )
