"""Tells the readers which types each side of a contract expects."""

from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

from stipula.contract.model import Side
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.budget import OutOfBudget
from stipula.schema.explaining.definitions import Definitions
from stipula.schema.linked import Schema
from stipula.schema.validation import Validator
from stipula.wire.reading.expected import ExpectedValue

_expected: WeakKeyDictionary[Side, ExpectedValue] = WeakKeyDictionary()


def expected_of(side: Side) -> ExpectedValue:
    """Return what a side expects. The result is kept for as long as the side lives."""
    if side not in _expected:
        schema = side.schema or Schema({})
        definitions = Definitions(schema.definitions)
        _expected[side] = ExpectedValue(schema.root, definitions, partial(_make_test, schema))
    return _expected[side]


def _make_test(schema: Schema, node: JsonObject) -> Callable[[JsonValue], bool]:
    validator = Validator(schema.at(node))

    def is_valid(value: JsonValue) -> bool:
        try:
            return validator.is_valid(value)
        except OutOfBudget:
            return False

    return is_valid
