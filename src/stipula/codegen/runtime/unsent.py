"""Leaves `readOnly` properties out of a request, and `writeOnly` ones out of a response.

So an object that was fetched can be sent back, and one that was received can be returned.
"""

from typing import Any, NamedTuple

from ...documents.json_types import JsonObject, JsonValue
from ...schema.explaining.definitions import Definitions


class _Place(NamedTuple):
    """A part of the value, with the subschemas that may apply to it in each of the two schemas."""

    value: Any
    directed: list[JsonObject]
    undirected: list[JsonObject]


def drop_unsent(
    value: Any, definitions: Definitions, directed: JsonValue, undirected: JsonValue
) -> None:
    """Remove from plain JSON each property that `undirected` declares and `directed` does not."""
    pending = [
        _Place(
            value, definitions.applying_at(directed, ()), definitions.applying_at(undirected, ())
        )
    ]
    while pending:
        place = pending.pop()
        if isinstance(place.value, dict):
            for name in _collect_names(place.undirected) - _collect_names(place.directed):
                place.value.pop(name, None)
            steps = list(place.value)
        elif isinstance(place.value, list):
            steps = list(range(len(place.value)))
        else:
            continue
        for step in steps:
            if isinstance(place.value[step], dict | list):
                directed_parts = definitions.applying_below(place.directed, step)
                undirected_parts = definitions.applying_below(place.undirected, step)
                pending.append(_Place(place.value[step], directed_parts, undirected_parts))


def _collect_names(parts: list[JsonObject]) -> set[str]:
    names: set[str] = set()
    for part in parts:
        names.update(part.get("properties", ()))
    return names
