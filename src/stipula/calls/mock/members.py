"""Reads and replaces a member of a value, by the names that lead to it."""

from contextlib import suppress
from typing import Any

from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import to_pointer, value_at
from stipula.schema.cursor import SchemaCursor
from stipula.wire.reading.values import ABSENT


def get_member(value: JsonValue, path: list[str]) -> Any:
    """Return the member at `path`, or None if there is none."""
    with suppress(LookupError):
        return value_at(value, to_pointer(path))
    return None


def put_member(value: Any, path: list[str] | None, member: object) -> Any:
    """Give a copy with `member` at `path`, or without it if it is `ABSENT`.

    A path of None changes nothing.
    """
    if path is None:
        return value
    if not path:
        return member
    whole = dict(value)
    holder = whole
    for name in path[:-1]:
        holder[name] = dict(holder.get(name) or {})
        holder = holder[name]
    if member is ABSENT:
        holder.pop(path[-1], None)
    else:
        holder[path[-1]] = member
    return whole


def find_cursor(cursor: SchemaCursor, path: list[str]) -> SchemaCursor:
    for name in path:
        cursor = cursor.child(name)
    return cursor
