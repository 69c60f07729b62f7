"""Which of a schema's defaults an attribute can have."""

from collections.abc import Sequence

from pydantic import MISSING

from stipula.codegen.variants import OwnedSchema, Splitter
from stipula.documents.pointers import Json
from stipula.schema.explaining.compiled import CompiledSchemas
from stipula.schema.traversal import descendants

# An object default takes the defaults of its own properties, which can double at each step.
_MAX_NESTED_DEFAULTS = 16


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
