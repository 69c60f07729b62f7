"""The forms that a type annotation can take. Equal annotations are equal values."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from stipula.documents.json_types import JsonValue


@dataclass(frozen=True, slots=True)
class Plain:
    """A type that Python has for JSON's own values, such as `str`, `None` or `Any`."""

    name: str


@dataclass(frozen=True, slots=True)
class Native:
    """A type that stands for a format, such as `datetime`."""

    name: str


@dataclass(frozen=True, slots=True)
class Named:
    """A class, enum or alias of the package."""

    name: str


@dataclass(frozen=True, slots=True)
class Listed:
    """A `Literal`. It holds the JSON text of each value, since to Python `True` equals `1`."""

    texts: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ListOf:
    item: "TypeExpression"


@dataclass(frozen=True, slots=True)
class TupleOf:
    items: tuple["TypeExpression", ...]


@dataclass(frozen=True, slots=True)
class MapOf:
    value: "TypeExpression"


@dataclass(frozen=True, slots=True)
class UnionOf:
    members: tuple["TypeExpression", ...]


TypeExpression: TypeAlias = Plain | Native | Named | Listed | ListOf | TupleOf | MapOf | UnionOf

ANY = Plain("Any")
NONE = Plain("None")
FLOAT = Plain("float")
SCALARS = {
    "string": Plain("str"),
    "integer": Plain("int"),
    "number": FLOAT,
    "boolean": Plain("bool"),
    "null": NONE,
}
"""The type of each of JSON's scalar types."""


def list_alternatives(expression: TypeExpression) -> tuple[TypeExpression, ...]:
    if isinstance(expression, UnionOf):
        return expression.members
    return (expression,)


def list_parts(expression: TypeExpression) -> tuple[TypeExpression, ...]:
    """List what stands directly inside a container or a union."""
    match expression:
        case ListOf(part) | MapOf(part):
            return (part,)
        case TupleOf(parts) | UnionOf(parts):
            return parts
    return ()


def walk_names(expression: TypeExpression) -> Iterator[str]:
    """Yield the names of the package's types that stand anywhere in an expression."""
    pending = [expression]
    while pending:
        current = pending.pop()
        if isinstance(current, Named):
            yield current.name
        else:
            pending += list_parts(current)


def make_union(expressions: Iterable[TypeExpression]) -> TypeExpression:
    """Join types into one, with all their literals in one `Literal` and `None` last."""
    members: list[TypeExpression] = []
    for expression in expressions:
        members += list_alternatives(expression)
    # No type says "nothing", so an empty union is left to the check.
    if not members or ANY in members:
        return ANY

    texts: list[str] = []
    for member in members:
        if isinstance(member, Listed):
            texts += member.texts
    all_literals = Listed(tuple(dict.fromkeys(texts)))
    for index, member in enumerate(members):
        if isinstance(member, Listed):
            members[index] = all_literals

    distinct = sorted(dict.fromkeys(members), key=lambda member: member == NONE)
    if len(distinct) == 1:
        return distinct[0]
    return UnionOf(tuple(distinct))


def make_listed(value: JsonValue) -> TypeExpression:
    """Make the narrowest type of one listed value. A `Literal` holds no float, list or dict."""
    if value is None:
        return NONE
    if isinstance(value, list):
        return ListOf(ANY)
    if isinstance(value, dict):
        return MapOf(ANY)
    if isinstance(value, float):
        if not value.is_integer():
            return FLOAT
        value = int(value)
    return Listed((json.dumps(value),))
