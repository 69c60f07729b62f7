"""The jsonschema library as a second validator, which shares no code with jsonschema-rs."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator, ValidationError, validators

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.budget import Budget
from stipula.schema.formats import has_format
from stipula.schema.logic.kinds import exact
from stipula.schema.patterns import search
from stipula.schema.pool import Definition, Pool
from stipula.schema.traversal import SchemaNode
from stipula.stack import stack_safe

_STEPS = 2_000_000

_Errors = Iterator[ValidationError]
_FAILURE = (ValidationError("invalid"),)
# These walk the schema on their own, with the private parts of a real validator.
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")


class SecondValidator:
    """Validates values against the definitions of a pool. It may raise `OutOfBudget`.

    Each keyword is judged by its function in jsonschema's public table. Those functions ask the
    validator that they are given about subschemas. This class answers them from memory where it
    can, since shared references would otherwise take forever.
    """

    def __init__(self, pool: Pool, *, formats: bool) -> None:
        keywords: dict[str, Callable[..., _Errors]] = {
            **_OWN_KEYWORDS,
            "$ref": self._check_reference,
        }
        if formats:
            keywords["format"] = _check_format
        extend: Callable[..., Any] = validators.extend
        self._real = extend(Draft202012Validator, keywords)({"$defs": pool.nodes})
        self._keywords = dict(self._real.VALIDATORS)
        if not formats:
            del self._keywords["format"]
        self._pool = pool
        self._budget = Budget(_STEPS)
        self._verdicts: dict[tuple[int, int], bool] = {}
        self._kept: list[JsonValue] = []  # so that no other value takes over an id
        self.is_type = self._real.is_type

    def accepts(self, definition: Definition, value: JsonValue) -> bool:
        self._budget.left = _STEPS
        return self.fits(definition.node, value)

    def fits(self, node: SchemaNode, value: JsonValue) -> bool:
        self._budget.spend()
        if isinstance(node, bool):
            return node
        key = (id(node), id(value))
        if key not in self._verdicts:
            self._verdicts[key] = self._passes_keywords(node, value)
            self._kept.append(value)
        return self._verdicts[key]

    def descend(self, instance: JsonValue, schema: SchemaNode, **paths: object) -> _Errors:
        """Answer a keyword's function as jsonschema's method of this name does."""
        if self.fits(schema, instance):
            return iter(())
        return iter(_FAILURE)

    def evolve(self, schema: SchemaNode) -> "_Subschema":
        """Answer a keyword's function as jsonschema's method of this name does."""
        return _Subschema(self, schema)

    @stack_safe
    def _passes_keywords(self, node: JsonObject, value: JsonValue) -> bool:
        for keyword, argument in node.items():
            if keyword not in self._keywords:
                continue
            validator = self
            if keyword in _UNEVALUATED:
                validator = self._real
            for _ in self._keywords[keyword](validator, argument, value, node) or ():
                return False
        return True

    def _check_reference(
        self, validator: Any, reference: str, value: JsonValue, node: JsonObject
    ) -> _Errors:
        return self.descend(value, self._pool.target(reference).node)


class _Subschema(NamedTuple):
    validator: SecondValidator
    node: SchemaNode

    def is_valid(self, instance: JsonValue) -> bool:
        return self.validator.fits(self.node, instance)


def _check_pattern(validator: Any, pattern: str, value: JsonValue, node: JsonObject) -> _Errors:
    if isinstance(value, str) and not search(pattern, value):
        yield ValidationError("pattern")


def _check_pattern_properties(
    validator: Any, parts: JsonObject, value: JsonValue, node: JsonObject
) -> _Errors:
    if not isinstance(value, dict):
        return
    for name, member in value.items():
        for pattern, part in parts.items():
            if search(pattern, name):
                yield from validator.descend(member, part)


def _check_additional_properties(
    validator: Any, part: JsonValue, value: JsonValue, node: JsonObject
) -> _Errors:
    if not isinstance(value, dict):
        return
    declared = node.get("properties", ())
    patterns = node.get("patternProperties", ())
    for name, member in value.items():
        if name not in declared and not any(search(pattern, name) for pattern in patterns):
            yield from validator.descend(member, part)


def _check_multiple_of(validator: Any, divisor: float, value: Any, node: JsonObject) -> _Errors:
    if validator.is_type(value, "number") and exact(value) % exact(divisor):
        yield ValidationError("multipleOf")


def _check_format(validator: Any, name: str, value: JsonValue, node: JsonObject) -> _Errors:
    if isinstance(value, str) and not has_format(name, value):
        yield ValidationError("format")


# jsonschema itself reads patterns as Python does, and divides in floating point.
_OWN_KEYWORDS: dict[str, Callable[..., _Errors]] = {
    "pattern": _check_pattern,
    "patternProperties": _check_pattern_properties,
    "additionalProperties": _check_additional_properties,
    "multipleOf": _check_multiple_of,
}
