"""Values that break one constraint of a schema and keep the others."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.formats import SAMPLES
from stipula.schema.values.edges import LONGEST_LIST, UNDECLARED_NAME, resize_text
from stipula.schema.values.numbers import tidy_number
from stipula.schema.values.plausible import Builder, Position
from stipula.schema.values.solving import LONGEST_VALUE, NoValueError
from stipula.schema.values.variants import Variant, type_of

INVALID_TEXT = "not valid"

# A value of each type, in the order of how surely a server should refuse it for another type.
_OF_OTHER_TYPES: tuple[JsonValue, ...] = (INVALID_TEXT, {"not": "valid"}, [["not valid"]], 12345)


@dataclass(frozen=True)
class Miss:
    value: JsonValue
    keyword: str
    reason: str
    """Completes a sentence about the part: "lacks the required property name"."""


@dataclass(frozen=True)
class _Constraint:
    """How to break one keyword. Where no candidate does, the solver is asked."""

    types: tuple[str, ...]
    reason: str
    """`{}` stands for the keyword's value."""
    candidates: Callable[[Any, Any], list[Any]] = lambda usual, limit: []
    """Is given a valid value and the keyword's value."""


def _shorten_text(usual: str, least: int) -> list[str]:
    if not 0 < least <= LONGEST_VALUE:
        return []
    return list(resize_text(usual, int(least) - 1))


def _lengthen_text(usual: str, most: int) -> list[str]:
    if most >= LONGEST_VALUE:
        return []
    return list(resize_text(usual, int(most) + 1))


def _spoil_text(usual: str, pattern: str) -> list[str]:
    return [f"!{usual[1:]}", "!" * len(usual)]


def _shorten_list(usual: list[JsonValue], least: int) -> list[list[JsonValue]]:
    return [usual[: max(int(least) - 1, 0)]]


def _lengthen_list(usual: list[JsonValue], most: int) -> list[list[JsonValue]]:
    if most >= LONGEST_LIST:
        return []
    return [usual[:1] * (int(most) + 1)]


def _name_no_member(usual: JsonValue, members: JsonValue) -> list[JsonValue]:
    return ["unlisted"]


_NUMBERS = ("number", "integer")
_SCALARS = ("string", "boolean", *_NUMBERS)
_ANY_TYPE = ("object", "array", *_SCALARS)
_CONSTRAINTS = {
    "enum": _Constraint(_ANY_TYPE, "is none of the allowed values", _name_no_member),
    "const": _Constraint(_ANY_TYPE, "is none of the allowed values", _name_no_member),
    "minimum": _Constraint(_NUMBERS, "is below the minimum of {}", lambda _, n: [n - 1]),
    "maximum": _Constraint(_NUMBERS, "is above the maximum of {}", lambda _, n: [n + 1]),
    "exclusiveMinimum": _Constraint(_NUMBERS, "is not above {}", lambda _, n: [n]),
    "exclusiveMaximum": _Constraint(_NUMBERS, "is not below {}", lambda _, n: [n]),
    "multipleOf": _Constraint(_NUMBERS, "is not a multiple of {}", lambda usual, _: [usual + 1]),
    "minLength": _Constraint(("string",), "has fewer than {} characters", _shorten_text),
    "maxLength": _Constraint(("string",), "has more than {} characters", _lengthen_text),
    "pattern": _Constraint(("string",), "does not match {}", _spoil_text),
    "format": _Constraint(("string",), "is no {}", lambda usual, name: [f"not a valid {name}"]),
    "minItems": _Constraint(("array",), "has fewer than {} items", _shorten_list),
    "maxItems": _Constraint(("array",), "has more than {} items", _lengthen_list),
    "uniqueItems": _Constraint(("array",), "repeats an item", lambda usual, _: [usual + usual[:1]]),
    "contains": _Constraint(("array",), "has too few matching items"),
    "minProperties": _Constraint(("object",), "has fewer than {} properties"),
    "maxProperties": _Constraint(("object",), "has more than {} properties"),
    "propertyNames": _Constraint(("object",), "has a property whose name is not allowed"),
    "dependentRequired": _Constraint(("object",), "has a property without those that it needs"),
    "dependentSchemas": _Constraint(("object",), "breaks a rule that one of its properties brings"),
    "not": _Constraint(_ANY_TYPE, "fits a schema that it must not fit"),
    "then": _Constraint(_ANY_TYPE, "breaks the rule for its case"),
    "else": _Constraint(_ANY_TYPE, "breaks the rule for its case"),
}
# The keywords beside it without which a keyword means nothing, or something else.
_COMPANIONS = {"then": ("if",), "else": ("if",), "contains": ("minContains", "maxContains")}


def type_misses(variants: list[Variant]) -> Iterator[Miss]:
    """Yield candidates of types that no variant has."""
    types = list(dict.fromkeys(variant.type for variant in variants))
    reason = f"is not of type {' or '.join(types)}"
    for value in _OF_OTHER_TYPES:
        if type_of(value) not in types:
            yield Miss(value, "type", reason)


def constraint_misses(builder: Builder, variant: Variant, usual: JsonValue) -> Iterator[Miss]:
    """Yield a value for each constraint that the variant puts on the value itself."""
    if variant.type == "integer" and isinstance(usual, int) and abs(usual) < 2**50:
        yield Miss(usual + 0.5, "type", "is not an integer")
    if isinstance(usual, dict):
        yield from _property_misses(variant, usual)
    for node in variant.nodes:
        for keyword, limit in node.items():
            constraint = _CONSTRAINTS.get(keyword)
            if constraint is None or variant.type not in constraint.types:
                continue
            if keyword == "format" and limit not in SAMPLES:
                continue
            if isinstance(limit, float):
                limit = tidy_number(limit)
            with suppress(NoValueError):
                value = _break(builder, variant, node, keyword, constraint.candidates(usual, limit))
                yield Miss(value, keyword, constraint.reason.format(limit))


def _property_misses(variant: Variant, usual: JsonObject) -> Iterator[Miss]:
    for name in variant.required:
        rest = {other: part for other, part in usual.items() if other != name}
        yield Miss(rest, "required", f"lacks the required property {name}")
    for keyword in ("additionalProperties", "unevaluatedProperties"):
        if False in variant.all_of(keyword):
            extended = {**usual, UNDECLARED_NAME: "example"}
            yield Miss(extended, keyword, "has a property that is not allowed")


def _break(
    builder: Builder, variant: Variant, node: JsonObject, keyword: str, candidates: list[JsonValue]
) -> JsonValue:
    """Find a value that fits the variant in all but this keyword of this node."""
    wanted = (keyword, *_COMPANIONS.get(keyword, ()))
    broken = {key: node[key] for key in wanted if key in node}
    conditions: list[JsonValue] = [{"type": variant.type}, {"not": broken}]
    for other in variant.nodes:
        # The nodes that these keywords lead to are among the variant's own.
        dropped = ["$ref", "allOf", "anyOf", "oneOf"]
        if other is node:
            dropped.append(keyword)
        conditions.append({key: part for key, part in other.items() if key not in dropped})
    for candidate in candidates:
        if builder.finder.fits(builder.schema, conditions, candidate):
            return candidate
    if keyword == "format":
        raise NoValueError
    if keyword == "maxItems" and node[keyword] < LONGEST_LIST:
        conditions.append({"minItems": node[keyword] + 1})
    return builder.build(conditions, Position())
