"""Finds what the subschemas of one alternative say about its properties, extra keys and items."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import MISSING

from stipula.codegen.variants import OwnedSchema, Splitter, Variant, is_leaf
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.explaining.compiled import CompiledSchemas
from stipula.schema.explaining.definitions import is_false, walk_nodes

_EVALUATE_ANY_KEY = ("additionalProperties", "patternProperties", "unevaluatedProperties")
# An object default takes the defaults of its own properties, which can double at each step.
_MOST_NESTED_DEFAULTS = 16


class Items(NamedTuple):
    """The subschemas of the items of an array."""

    leading: list[list[OwnedSchema]]
    """Those of each item that `prefixItems` describes."""
    later: list[OwnedSchema] | None
    """Those of all the items after them, or None if there can be no more."""


def find_listed_values(variant: Variant) -> JsonArray | None:
    """Find the values that every `const` and `enum` allows, or None if there is neither."""
    lists = [[value] for value in variant.list_values("const")] + variant.list_values("enum")
    if not lists:
        return None
    values, *others = sorted(lists, key=len)
    for other in others:
        values = [value for value in values if _holds(other, value)]
    return values


def collect_required(variant: Variant) -> dict[str, None]:
    """Return the names of the required properties, in their order."""
    required: dict[str, None] = {}
    for names in variant.list_values("required"):
        required |= dict.fromkeys(names)
    return required


def collect_properties(variant: Variant) -> dict[str, list[OwnedSchema]]:
    """Return the subschemas of each property that is declared or required."""
    found: dict[str, list[OwnedSchema]] = {}
    for node, owner in variant.parts:
        for name, schema in node.get("properties", {}).items():
            found.setdefault(name, []).append(OwnedSchema(schema, owner))
    for name in collect_required(variant):
        found.setdefault(name, [])
    return found


def is_record(variant: Variant, splitter: Splitter) -> bool:
    """Tell whether an object is known by its keys, and so is a class rather than a dict."""
    declarations = variant.list_values("properties")
    if any(declarations):
        return True
    describes_other_keys = any(variant.list_values(keyword) for keyword in _EVALUATE_ANY_KEY)
    if declarations and not describes_other_keys:
        return True
    return find_extra_values(variant, splitter) == []


def find_extra_values(variant: Variant, splitter: Splitter) -> list[OwnedSchema] | None:
    """Find subschemas of which an undeclared key's value satisfies one. None means any value."""
    for node, owner in variant.parts:
        rest = node.get("additionalProperties")
        if rest is None and "unevaluatedProperties" in node:
            inner = in_place_subschemas(node, splitter.catalog.definitions)[1:]
            declared = variant.collect_declared()
            if not any(_evaluates_others(part, declared) for part in inner):
                rest = node["unevaluatedProperties"]
        if rest is None or rest is True or rest == {}:
            continue
        schemas = [*node.get("patternProperties", {}).values(), rest]
        return [OwnedSchema(schema, owner) for schema in schemas if not is_false(schema)]
    return None


def find_items(variant: Variant) -> Items:
    length = max((len(prefix) for prefix in variant.list_values("prefixItems")), default=0)
    leading = [_list_item_schemas(variant, index) for index in range(length)]
    later = _list_item_schemas(variant, length)
    is_forbidden = any(is_false(part.node) for part in later)
    is_full = any(most <= length for most in variant.list_values("maxItems"))
    if is_forbidden or is_full:
        return Items(leading, None)
    return Items(leading, later)


def find_default(
    parts: Sequence[OwnedSchema], splitter: Splitter, compiled: CompiledSchemas
) -> Any:
    """Find the first default that a property's subschemas accept, or return `MISSING`."""
    if len(parts) == 1 and is_leaf(parts[0].node) and "default" not in parts[0].node:
        return MISSING  # So it is with most properties, of which there may be very many.
    for node, _ in splitter.unfold(parts):
        if not isinstance(node, dict) or "default" not in node:
            continue
        default = node["default"]
        if not all(compiled.accepts(part.node, default) for part in parts):
            continue
        if _holds_object(default) and _may_not_end(parts, compiled):
            return MISSING
        return default
    return MISSING


def _holds(values: JsonArray, value: JsonValue) -> bool:
    return any(same_json(value, other) for other in values)


def _evaluates_others(node: JsonObject, declared: set[str]) -> bool:
    """Tell whether a subschema may evaluate a key that is not among `declared`."""
    if not declared.issuperset(node.get("properties", ())):
        return True
    return any(keyword in node and not is_false(node[keyword]) for keyword in _EVALUATE_ANY_KEY)


def _list_item_schemas(variant: Variant, index: int) -> list[OwnedSchema]:
    parts = []
    for node, owner in variant.parts:
        if index < len(node.get("prefixItems", ())):
            parts.append(OwnedSchema(node["prefixItems"][index], owner))
        elif "items" in node:
            parts.append(OwnedSchema(node["items"], owner))
    return parts


def _may_not_end(parts: Sequence[OwnedSchema], compiled: CompiledSchemas) -> bool:
    """Tell whether building an object default may lead to more of them, for ever or for long."""
    used = compiled.definitions.used_by({"allOf": [part.node for part in parts]})
    if any(part.owner.key in used for part in parts):
        return True
    nodes = walk_nodes({"allOf": list(used.values())})
    nested = [node for node in nodes if _holds_object(node.get("default"))]
    return len(nested) > _MOST_NESTED_DEFAULTS


def _holds_object(value: JsonValue) -> bool:
    pending = [value]
    while pending:
        current = pending.pop()
        if isinstance(current, dict):
            return True
        if isinstance(current, list):
            pending += current
    return False
