"""Where a schema keeps its subschemas."""

from collections.abc import Callable, Iterator

from stipula.documents.pointers import Json
from stipula.schema.dialects import DEFINITION_KEYWORDS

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


def subschemas(node: Json) -> list[tuple[Path, Json]]:
    """The direct subschemas of `node`, each with its path from `node`. `$ref` is not followed."""
    found = written_subschemas(node) if isinstance(node, dict) else []
    if found and not _UNLINKED.isdisjoint(node):
        return [one for one in found if one[0][0] in _LINKED and not isinstance(one[1], list)]
    return found


def written_subschemas(node: dict[str, Json]) -> list[tuple[Path, Json]]:
    """Like `subschemas`, for a schema as written: of any draft, and perhaps invalid."""
    found: list[tuple[Path, Json]] = []
    for keyword, value in () if _HOLDS_ANY.isdisjoint(node) else node.items():
        if keyword in _HOLDS_NAMED_SCHEMAS and isinstance(value, dict):
            found += [((keyword, name), part) for name, part in value.items()]
        elif keyword in _HOLDS_SCHEMAS and isinstance(value, list):
            found += [((keyword, index), part) for index, part in enumerate(value)]
        elif keyword in _HOLDS_SCHEMAS:
            found.append(((keyword,), value))
    return found


def descendants(node: Json) -> Iterator[tuple[Path, dict[str, Json]]]:
    """`node` and every object subschema below it, parents first. `$ref` is not followed."""
    pending: list[tuple[Path, Json]] = [((), node)]
    while pending:
        path, current = pending.pop()
        if isinstance(current, dict):
            yield path, current
            if not _LINKED.isdisjoint(current):
                pending += [(path + step, part) for step, part in reversed(subschemas(current))]


def map_subschemas(node: Json, change: Callable[[Json], Json]) -> Json:
    """A copy of `node` in which `change` has replaced each direct subschema."""
    if not isinstance(node, dict):
        return node
    copy = dict(node)
    for keyword, value in node.items():
        if keyword in SCHEMA_KEYWORDS:
            copy[keyword] = change(value)
        elif keyword in LIST_KEYWORDS:
            copy[keyword] = [change(part) for part in value]
        elif keyword in MAP_KEYWORDS:
            copy[keyword] = {
                name: part if isinstance(part, list) else change(part)
                for name, part in value.items()
            }
    return copy
