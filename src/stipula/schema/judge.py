"""Confirms a verdict on a value with two validators: jsonschema-rs and jsonschema."""

import re
from collections.abc import Iterator
from typing import Any

import jsonschema
from jsonschema import ValidationError

from stipula.documents import Json
from stipula.schema.budget import Budget, OutOfBudget
from stipula.schema.formats import has_format
from stipula.schema.logic.kinds import exact
from stipula.schema.patterns import search
from stipula.schema.pool import Definition, Pool
from stipula.schema.validation import Validator

_STEPS = 500_000
_Errors = Iterator[ValidationError]


class Judge:
    def __init__(self, pool: Pool, *, formats: bool = False) -> None:
        self._pool = pool
        self._formats = formats
        self._budget = Budget(_STEPS)
        self._validators: dict[Definition, Validator] = {}
        self._verdicts: dict[tuple[Definition, int], tuple[bool, Json]] = {}
        keywords = _ECMA_AND_EXACT | {"$ref": self._reference}
        extend: Any = jsonschema.validators.extend
        dialect = extend(jsonschema.Draft202012Validator, keywords | (_FORMAT if formats else {}))
        self._second = dialect({"$defs": pool.nodes})

    def confirms(self, schema: Definition, value: Json, is_valid: bool) -> bool:
        """Whether both validators say so."""
        if schema not in self._validators:
            self._validators[schema] = Validator(self._pool.schema(schema), formats=self._formats)
        self._budget.left = _STEPS
        try:
            first = self._validators[schema].is_valid(value)
            return first is is_valid and self._accepts(schema, value) is is_valid
        except (OutOfBudget, RecursionError, re.error):  # `unevaluatedProperties` uses `re`
            return False

    def _accepts(self, schema: Definition, value: Json) -> bool:
        """Remembered, or a chain of shared references would take exponential time."""
        self._budget.spend()
        key = (schema, id(value))
        if key not in self._verdicts:
            is_valid = next(self._second.descend(value, schema.node), None) is None
            self._verdicts[key] = (is_valid, value)
        return self._verdicts[key][0]

    def _reference(self, validator: Any, reference: str, value: Json, node: Json) -> _Errors:
        if not self._accepts(self._pool.target(reference), value):
            yield ValidationError("$ref")


def _pattern(validator: Any, pattern: str, value: Json, node: Json) -> _Errors:
    if isinstance(value, str) and not search(pattern, value):
        yield ValidationError("pattern")


def _pattern_properties(validator: Any, parts: Json, value: Json, node: Json) -> _Errors:
    for name in value if isinstance(value, dict) else ():
        for pattern, part in parts.items():
            if search(pattern, name):
                yield from validator.descend(value[name], part)


def _additional_properties(validator: Any, part: Json, value: Json, node: Json) -> _Errors:
    names, patterns = node.get("properties", ()), node.get("patternProperties", ())
    for name in value if isinstance(value, dict) else ():
        if name not in names and not any(search(pattern, name) for pattern in patterns):
            yield from validator.descend(value[name], part)


def _multiple_of(validator: Any, divisor: Json, value: Json, node: Json) -> _Errors:
    if validator.is_type(value, "number") and exact(value) % exact(divisor):
        yield ValidationError("multipleOf")


def _format(validator: Any, name: str, value: Json, node: Json) -> _Errors:
    if isinstance(value, str) and not has_format(name, value):
        yield ValidationError("format")


# jsonschema itself reads patterns as Python does, and divides in floating point.
_ECMA_AND_EXACT = {
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "multipleOf": _multiple_of,
}
_FORMAT = {"format": _format}
