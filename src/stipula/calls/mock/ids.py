"""Finds the member that identifies a thing, and makes new values for it."""

from collections.abc import Collection

from stipula.documents.json_types import JsonValue
from stipula.wire.paging import simplify_name

_USUAL_NAMES = ("uuid", "uid", "sid", "id")
# From this length on, an id is taken to have a fixed length, as a UUID has.
_SHORTEST_FIXED = 8


def find_id_name(variable: str, names: Collection[str]) -> str | None:
    """Find the member that a path variable stands for, such as `id` or `pet_id` for `petId`."""
    by_simple_name = {simplify_name(name): name for name in names}
    simple = simplify_name(variable)
    if simple in by_simple_name:
        return by_simple_name[simple]
    # The variable mostly ends in the member's name, after that of the thing.
    for name in (*_USUAL_NAMES, *sorted(by_simple_name, key=len, reverse=True)):
        if name in by_simple_name and len(name) > 1 and simple.endswith(name):
            return by_simple_name[name]
    for name in reversed(_USUAL_NAMES):
        if name in by_simple_name:
            return by_simple_name[name]
    return None


def vary_id(model: JsonValue, number: int) -> JsonValue:
    """Make an id of the same shape as `model`. Each `number` gives another."""
    if isinstance(model, int | float):
        return int(model) + number
    text = str(model)
    if text.isdecimal():
        return str(int(text) + number).zfill(len(text))
    if len(text) < _SHORTEST_FIXED or " " in text:
        return f"{text}{number}"
    digits = f"{number:04}"
    return text[: -len(digits)] + digits
