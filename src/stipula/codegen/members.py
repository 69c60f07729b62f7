"""What the subschemas of one alternative say of its properties, defaults, extra keys and items."""

from collections.abc import Sequence

from pydantic import MISSING

from stipula.codegen.variants import OwnedSchema, Splitter, Variant
from stipula.documents.equality import same_json
from stipula.documents.pointers import Json
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.explaining.compiled import CompiledSchemas
from stipula.schema.explaining.definitions import is_false
from stipula.schema.traversal import descendants

_EVALUATE_ANY_KEY = ("additionalProperties", "patternProperties", "unevaluatedProperties")
# An object default takes the defaults of its own properties, which can double at each step.
_MAX_NESTED_DEFAULTS = 16


def listed_values(variant: Variant) -> list[Json] | None:
    """The values that `const` and `enum` leave, or None if there is neither."""
    lists = [[value] for value in variant.values("const")] + variant.values("enum")
    if not lists:
        return None
    shortest, *others = sorted(lists, key=len)
    return [
        value
        for value in shortest
        if all(any(same_json(value, other) for other in values) for values in others)
    ]


def properties(variant: Variant) -> dict[str, list[OwnedSchema]]:
    """The subschemas of each property that is declared or required."""
    found: dict[str, list[OwnedSchema]] = {}
    for node, owner in variant.parts:
        for name, schema in node.get("properties", {}).items():
            found.setdefault(name, []).append(OwnedSchema(schema, owner))
    for names in variant.values("required"):
        found |= {name: [] for name in names if name not in found}
    return found


def is_record(variant: Variant, splitter: Splitter) -> bool:
    """Whether an object is known by its keys, unlike a map."""
    says_more = any(variant.values(keyword) for keyword in _EVALUATE_ANY_KEY)
    if variant.declared() or (variant.values("properties") and not says_more):
        return True
    return extra_values(variant, splitter) == []


def extra_values(variant: Variant, splitter: Splitter) -> list[OwnedSchema] | None:
    """The value of an undeclared key satisfies one of these. None if it can be anything."""
    for node, owner in variant.parts:
        rest = node.get("additionalProperties")
        if rest is None and "unevaluatedProperties" in node:
            others = in_place_subschemas(node, splitter.catalog.definitions)[1:]
            is_alone = not _others_evaluate(others, variant.declared())
            rest = node["unevaluatedProperties"] if is_alone else None
        if rest is not None and rest is not True and rest != {}:
            schemas = [*node.get("patternProperties", {}).values(), rest]
            return [OwnedSchema(schema, owner) for schema in schemas if not is_false(schema)]
    return None


def _others_evaluate(nodes: Sequence[Json], declared: set[str]) -> bool:
    return any(
        not declared.issuperset(node.get("properties", ()))
        or any(keyword in node and not is_false(node[keyword]) for keyword in _EVALUATE_ANY_KEY)
        for node in nodes
    )


def item_schemas(variant: Variant) -> tuple[list[list[OwnedSchema]], list[OwnedSchema] | None]:
    """The subschemas of each leading item, and of all later ones: None if there are none."""
    length = max(map(len, variant.values("prefixItems")), default=0)
    *leading, later = [_at(variant, index) for index in range(length + 1)]
    is_closed = any(is_false(part.node) for part in later) or any(
        most <= length for most in variant.values("maxItems")
    )
    return leading, None if is_closed else later


def _at(variant: Variant, index: int) -> list[OwnedSchema]:
    parts = []
    for node, owner in variant.parts:
        if index < len(node.get("prefixItems", ())):
            parts.append(OwnedSchema(node["prefixItems"][index], owner))
        elif "items" in node:
            parts.append(OwnedSchema(node["items"], owner))
    return parts


def usable_default(
    parts: Sequence[OwnedSchema], splitter: Splitter, compiled: CompiledSchemas
) -> Json:
    """The first default that the property's schemas accept, or `MISSING`."""
    schema = {"allOf": [part.node for part in parts]}
    for node, _ in splitter.unfold(parts):
        if (
            isinstance(node, dict)
            and "default" in node
            and compiled.accepts(schema, node["default"])
        ):
            default = node["default"]
            used = compiled.definitions.used_by(schema) if _holds_object(default) else {}
            return MISSING if _may_not_end(parts, used) else default
    return MISSING


def _may_not_end(parts: Sequence[OwnedSchema], used: dict[str, Json]) -> bool:
    nodes = (node for definition in used.values() for _, node in descendants(definition))
    nested = sum(_holds_object(node.get("default")) for node in nodes)
    return nested > _MAX_NESTED_DEFAULTS or any(part.owner.key in used for part in parts)


def _holds_object(value: Json) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_object, value)))
