"""Confirms a verdict on a value with two validators: jsonschema-rs and jsonschema."""

import re
from collections.abc import Iterator
from typing import Any

import jsonschema
from jsonschema import ValidationError

from stipula.documents.pointers import Json
from stipula.schema.budget import Budget, OutOfBudget
from stipula.schema.formats import has_format
from stipula.schema.logic.kinds import exact
from stipula.schema.patterns import search
from stipula.schema.pool import Definition, Pool
from stipula.schema.validation import Validator
from stipula.stack import stack_safe

_STEPS = 2_000_000
_Errors = Iterator[ValidationError]


class WitnessValidator:
    def __init__(self, pool: Pool, *, formats: bool = False) -> None:
        self._pool = pool
        self._budget = Budget(_STEPS)
        self._failures = (ValidationError("invalid"),)
        self._formats = formats
        self._compile_first()
        self._verdicts: dict[tuple[int, int], bool] = {}
        self._kept: dict[int, Json] = {}  # so that no other value takes over an id
        keywords = _ECMA_AND_EXACT | (_FORMAT if formats else {}) | {"$ref": self._reference}
        extend: Any = jsonschema.validators.extend
        dialect = extend(jsonschema.Draft202012Validator, keywords)
        dialect.descend = self._descend
        dialect.is_valid = lambda validator, value: self._accepts(validator.schema, value)
        self._keywords = dialect.VALIDATORS
        self._second = dialect({"$defs": pool.nodes})

    def confirms(self, schema: Definition, value: Json, is_valid: bool) -> bool:
        """Whether both validators say so."""
        if schema.key not in self._known:
            self._compile_first()
        self._budget.left = _STEPS
        try:
            first = self._first.is_valid({schema.key: value})
            return first is is_valid and self._accepts(schema.node, value) is is_valid
        except (OutOfBudget, RecursionError, ValueError, re.error):
            # jsonschema-rs refuses very deep values; jsonschema's `unevaluated*` uses `re`.
            return False

    def _compile_first(self) -> None:
        """For the whole pool, so that a definition is compiled once and not once a subject."""
        whole = self._pool.whole()
        self._first, self._known = Validator(whole, formats=self._formats), whole.definitions

    def _accepts(self, node: Json, value: Json) -> bool:
        """jsonschema's keywords decide. Remembered, or shared references would take forever."""
        self._budget.spend()
        if isinstance(node, bool):
            return node
        key = (id(node), id(value))
        if (verdict := self._verdicts.get(key)) is None:
            verdict = self._verdicts[key] = self._passes(node, value)
            self._kept[key[1]] = value
        return verdict

    @stack_safe
    def _passes(self, node: dict[str, Json], value: Json) -> bool:
        keywords = self._keywords
        for keyword, argument in node.items():
            if keyword in keywords:
                for _ in keywords[keyword](self._second, argument, value, node) or ():
                    return False
        return True

    def _descend(
        self, instance: Json, schema: Json, path: Any = 0, schema_path: Any = 0
    ) -> _Errors:
        return iter(() if self._accepts(schema, instance) else self._failures)

    def _reference(self, validator: Any, reference: str, value: Json, node: Json) -> _Errors:
        return self._descend(value, self._pool.target(reference).node)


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
