"""Where a schema keeps its subschemas."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.dialects import DEFINITION_KEYWORDS

SchemaNode: TypeAlias = JsonObject | bool
"""A schema or subschema: an object of keywords, or `true` or `false`."""

Path = tuple[str | int, ...]

SCHEMA_KEYWORDS = frozenset(
    {
        *("additionalProperties", "propertyNames", "unevaluatedProperties", "contentSchema"),
        *("items", "contains", "unevaluatedItems", "if", "then", "else", "not"),
    }
)
LIST_KEYWORDS = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
# `dependencies` is left only where a 2019-09 or 2020-12 source uses it: validators disagree there.
MAP_KEYWORDS = frozenset({"dependencies", "dependentSchemas", "patternProperties", "properties"})
# These apply their subschemas to the value itself, not to a part of it.
IN_PLACE_KEYWORDS = frozenset(
    {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependencies", "dependentSchemas"}
)
_LINKED = SCHEMA_KEYWORDS | LIST_KEYWORDS | MAP_KEYWORDS
_UNLINKED = frozenset({"additionalItems", "dependencies", *DEFINITION_KEYWORDS})
_HOLDS_SCHEMAS = SCHEMA_KEYWORDS | LIST_KEYWORDS | {"additionalItems"}
_HOLDS_NAMED_SCHEMAS = MAP_KEYWORDS | set(DEFINITION_KEYWORDS)
_HOLDS_ANY = _LINKED | _UNLINKED


def subschemas(node: JsonValue) -> list[tuple[Path, Any]]:
    """List the direct subschemas of a linked node, each with its path. `$ref` is not followed."""
    if not isinstance(node, dict):
        return []
    found = written_subschemas(node)
    if _UNLINKED.isdisjoint(node):
        return found
    # A member of `dependencies` may be a list of names, which is no schema.
    return [(path, one) for path, one in found if path[0] in _LINKED and not isinstance(one, list)]


def written_subschemas(node: JsonObject) -> list[tuple[Path, Any]]:
    """Do as `subschemas` does, for a schema as written: of any draft, and perhaps invalid."""
    found: list[tuple[Path, Any]] = []
    if _HOLDS_ANY.isdisjoint(node):
        return found
    for keyword, value in node.items():
        if keyword in _HOLDS_NAMED_SCHEMAS and isinstance(value, dict):
            found += [((keyword, name), part) for name, part in value.items()]
        elif keyword in _HOLDS_SCHEMAS and isinstance(value, list):
            found += [((keyword, index), part) for index, part in enumerate(value)]
        elif keyword in _HOLDS_SCHEMAS:
            found.append(((keyword,), value))
    return found


def descendants(node: JsonValue) -> Iterator[tuple[Path, JsonObject]]:
    """Yield `node` and every object subschema below it, parents first. `$ref` is not followed."""
    pending: list[tuple[Path, JsonValue]] = [((), node)]
    while pending:
        path, current = pending.pop()
        if isinstance(current, dict):
            yield path, current
            if not _LINKED.isdisjoint(current):
                pending += [(path + step, part) for step, part in reversed(subschemas(current))]


def map_subschemas(node: SchemaNode, change: Callable[[Any], SchemaNode]) -> SchemaNode:
    """Copy `node`, with what `change` makes of each direct subschema in its place."""
    if not isinstance(node, dict):
        return node
    copy = dict(node)
    for keyword, value in node.items():
        if keyword in SCHEMA_KEYWORDS:
            copy[keyword] = change(value)
        elif keyword in LIST_KEYWORDS:
            copy[keyword] = [change(part) for part in value]
        elif keyword in MAP_KEYWORDS:
            members = copy[keyword] = dict(value)
            for name, part in value.items():
                if not isinstance(part, list):  # `dependencies` may list names
                    members[name] = change(part)
    return copy
