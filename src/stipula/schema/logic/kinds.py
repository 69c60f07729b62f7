"""The six kinds of JSON value, as bits, and equality as JSON Schema means it."""

from collections.abc import Hashable
from fractions import Fraction

from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.stack import stack_safe

# A set of kinds is the sum of its bits.
STRING = 1
NUMBER = 2
BOOLEAN = 4
NULL = 8
OBJECT = 16
ARRAY = 32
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
BY_CLASS = {str: STRING, bool: BOOLEAN, type(None): NULL, dict: OBJECT, list: ARRAY}

Exact = int | Fraction


def _split(kinds: int) -> tuple[int, ...]:
    return tuple(kind for kind in NAMES if kind & kinds)


_SPLIT_SETS = [_split(kinds) for kinds in range(EVERY_KIND + 1)]


def kind_of(value: JsonValue | Fraction) -> int:
    return BY_CLASS.get(type(value), NUMBER)


def each_kind(kinds: int) -> tuple[int, ...]:
    """Split a set of kinds into its members."""
    return _SPLIT_SETS[kinds]


def exact(number: Exact | float) -> Exact:
    """Give the number as it was written: 0.1 is one tenth, not the float nearest to it."""
    if not isinstance(number, float):
        return number
    fraction = Fraction(repr(number))
    if fraction.denominator == 1:
        return fraction.numerator
    return fraction


def identity(value: JsonValue | Fraction) -> Hashable:
    """Make a key that is equal for equal values: 1 is 1.0, but not true."""
    if type(value) is str:
        return value
    if isinstance(value, bool):
        return (BOOLEAN, value)
    if isinstance(value, float):
        return exact(value)
    if isinstance(value, list | dict):
        return _container_identity(value)
    return value


@stack_safe
def _container_identity(value: JsonArray | JsonObject) -> Hashable:
    if isinstance(value, list):
        return (ARRAY, tuple([identity(item) for item in value]))
    return (OBJECT, frozenset([(name, identity(item)) for name, item in value.items()]))
