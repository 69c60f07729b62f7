"""Words the keywords of a schema that make neither its type nor a field of their own."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.render.introduction import Written
from stipula.render.wording import compact_json
from stipula.schema.linked import IGNORED, UNREAD
from stipula.schema.openapi_dialects import BINARY
from stipula.schema.traversal import LIST_KEYWORDS, MAP_KEYWORDS, SCHEMA_KEYWORDS

HOLDS_FIELDS = LIST_KEYWORDS | MAP_KEYWORDS | SCHEMA_KEYWORDS | {"required"}
"""The keywords from which the fields below a value come."""

_TOLD_ELSEWHERE = HOLDS_FIELDS | {"$comment", "$ref", "description", "title", "type"}
_LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
# Of these, every value binds. Of any other keyword, the nearest one overrides the rest.
_CUMULATIVE = ("const", "format", "multipleOf", "pattern")
_LISTS = {"enum": "one of", "examples": "examples"}
_FLAGS = {
    "deprecated": "deprecated",
    "readOnly": "read-only",
    "uniqueItems": "no item twice",
    "writeOnly": "write-only",
}
_LABELS = {"const": "always", IGNORED: "ignored beside a reference", UNREAD: "defective"}
_CLOSINGS = {
    "additionalProperties": "no other fields",
    "unevaluatedProperties": "no other fields",
    "unevaluatedItems": "no other items",
}
_CHOICES = {
    "anyOf": "at least one of these is required",
    "oneOf": "exactly one of these is required",
}


class Fact(NamedTuple):
    label: str
    values: tuple[str, ...] = ()


def list_facts(parts: Sequence[JsonObject]) -> tuple[Fact, ...]:
    """Tell what all these schemas say of one value. Of two limits, only the narrower holds."""
    values_by_keyword: dict[str, JsonArray] = {}
    for part in parts:
        for keyword, value in part.items():
            if keyword not in _TOLD_ELSEWHERE:
                values_by_keyword.setdefault(keyword, []).append(value)

    facts: list[Fact] = []
    for keyword, values in values_by_keyword.items():
        for value in _combine(keyword, values):
            facts += _word_keyword(keyword, value)
    for part in parts:
        if not HOLDS_FIELDS.isdisjoint(part):
            facts += _word_rules_on_names(part)
        # The options of a union show these values themselves.
        if "discriminator" in part and _CHOICES.keys().isdisjoint(part):
            facts += _word_mapping(part["discriminator"])
    return tuple(dict.fromkeys(facts))


def forbids_all(node: JsonValue) -> bool:
    return node is False or node == {"not": {}}


def only_requires(node: JsonValue) -> bool:
    """Tell whether a schema says nothing but which fields an object must have."""
    if not isinstance(node, dict) or not node.get("required"):
        return False
    return node.keys() <= {"required", "type"}


def is_choice_of_names(branches: Sequence[JsonValue]) -> bool:
    return len(branches) > 1 and all(map(only_requires, branches))


def _combine(keyword: str, values: JsonArray) -> JsonArray:
    if keyword in _LOWER_LIMITS:
        return [max(values)]
    if keyword in _UPPER_LIMITS:
        return [min(values)]
    if keyword in _CUMULATIVE:
        return values
    if keyword == "enum":
        common = values[0]
        for other in values[1:]:
            common = [member for member in common if member in other]
        return [common]
    if keyword in _FLAGS:
        return [any(values)]
    return values[:1]


def _word_keyword(keyword: str, value: JsonValue) -> Iterator[Fact]:
    if keyword in _FLAGS:
        if value:
            yield Fact(_FLAGS[keyword])
    elif keyword in _LISTS and isinstance(value, list):
        yield Fact(_LISTS[keyword], tuple(map(compact_json, value)))
    elif keyword == "dependentRequired" and isinstance(value, dict):
        yield from _word_dependencies(value)
    elif keyword == "discriminator":
        # In Swagger 2.0 it is just the property's name.
        yield Fact("told apart by", (Written(value).text("propertyName") or str(value),))
    elif keyword == "contentMediaType" and value == BINARY:
        yield Fact("a file")
    elif keyword in ("pattern", "format"):
        yield Fact(keyword, (str(value),))
    else:
        yield Fact(_LABELS.get(keyword, keyword), (compact_json(value),))


def _word_rules_on_names(part: JsonObject) -> Iterator[Fact]:
    for keyword, label in _CLOSINGS.items():
        if forbids_all(part.get(keyword)):
            yield Fact(label)
    for keyword, label in _CHOICES.items():
        branches = part.get(keyword, ())
        if is_choice_of_names(branches):
            yield Fact(label, tuple(" + ".join(branch["required"]) for branch in branches))
    if only_requires(part.get("not")):
        yield Fact("must not have", (" + ".join(part["not"]["required"]),))
    yield from _word_dependencies(part.get("dependencies", {}))


def _word_mapping(discriminator: JsonValue) -> Iterator[Fact]:
    mapping = Written(discriminator).child("mapping")
    for tag in mapping.members:
        name = mapping.text(tag).rpartition("/")[2]
        yield Fact(f"{name} has", (compact_json(tag),))


def _word_dependencies(dependencies: JsonObject) -> Iterator[Fact]:
    for name, needed in dependencies.items():
        if needed and isinstance(needed, list):
            yield Fact(f"{name} also requires", tuple(needed))
