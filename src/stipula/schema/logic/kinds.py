"""The six kinds of JSON value, as bits, and equality as JSON Schema means it."""

from collections.abc import Hashable
from fractions import Fraction

from stipula.documents.pointers import Json
from stipula.stack import stack_safe

STRING, NUMBER, BOOLEAN, NULL, OBJECT, ARRAY = (1 << bit for bit in range(6))
CONTAINERS = OBJECT | ARRAY
EVERY_KIND = STRING | NUMBER | BOOLEAN | NULL | CONTAINERS

# In the order in which values are tried: the easiest to read first.
NAMES = {
    STRING: "string",
    NUMBER: "number",
    BOOLEAN: "boolean",
    NULL: "null",
    OBJECT: "object",
    ARRAY: "array",
}
BY_NAME = {name: kind for kind, name in NAMES.items()} | {"integer": NUMBER}

Exact = int | Fraction

_EACH_KIND = [tuple(kind for kind in NAMES if kind & kinds) for kinds in range(EVERY_KIND + 1)]
BY_CLASS = {str: STRING, bool: BOOLEAN, type(None): NULL, dict: OBJECT, list: ARRAY}


def kind_of(value: Json) -> int:
    return BY_CLASS.get(type(value), NUMBER)


def each_kind(kinds: int) -> tuple[int, ...]:
    return _EACH_KIND[kinds]


def exact(number: Exact | float) -> Exact:
    """The number as it was written: 0.1 is one tenth, not the float nearest to it."""
    if not isinstance(number, float):
        return number
    fraction = Fraction(repr(number))
    return fraction.numerator if fraction.denominator == 1 else fraction


def identity(value: Json) -> Hashable:
    """Equal for equal values: 1 is 1.0, but not true."""
    if type(value) is str:
        return value
    if isinstance(value, bool):
        return (BOOLEAN, value)
    if isinstance(value, float):
        return exact(value)
    return _container_identity(value) if isinstance(value, list | dict) else value


@stack_safe
def _container_identity(value: list[Json] | dict[str, Json]) -> Hashable:
    if isinstance(value, list):
        return (ARRAY, tuple([identity(item) for item in value]))
    return (OBJECT, frozenset([(name, identity(item)) for name, item in value.items()]))
