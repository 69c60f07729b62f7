"""Follows the references of linked schemas, which are draft 2020-12 with `#/$defs/<name>` only."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from urllib.parse import unquote

from ...documents.json_types import JsonObject, JsonValue

UNIONS = ("anyOf", "oneOf")

# The keywords whose value is one subschema, a list of subschemas, or a map of them.
_HOLD_ONE = frozenset(
    {"additionalProperties", "contains", "contentSchema", "else", "if", "items", "not"}
    | {"propertyNames", "then", "unevaluatedItems", "unevaluatedProperties"}
)
_HOLD_LIST = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
_HOLD_MAP = frozenset({"dependencies", "dependentSchemas", "patternProperties", "properties"})


def name_in(reference: str) -> str:
    """Return the name of the definition that a `$ref` value leads to."""
    token = unquote(reference.removeprefix("#/$defs/"))
    return token.replace("~1", "/").replace("~0", "~")


def is_false(node: JsonValue) -> bool:
    """Tell whether `node` is `false`, or `{"not": {}}` as TypeSpec spells it."""
    if isinstance(node, dict):
        return "not" in node and node["not"] in ({}, True)
    return node is False


def as_object(node: JsonValue) -> JsonObject:
    """Return a copy of `node`. For `true` and `false`, return an object that means the same."""
    if isinstance(node, dict):
        return dict(node)
    if node:
        return {}
    return {"not": {}}


def list_types(node: JsonObject) -> list[str]:
    """List the names in the keyword `type`, which may hold one name or several."""
    names: str | list[str] = node.get("type", [])
    if isinstance(names, str):
        return [names]
    return names


def walk_nodes(schema: JsonValue) -> Iterator[JsonObject]:
    """Yield `schema` and each subschema that is written in it, except for `true` and `false`."""
    pending = [schema]
    while pending:
        node = pending.pop()
        if not isinstance(node, dict):
            continue
        yield node
        for keyword, value in node.items():
            if keyword in _HOLD_ONE:
                pending.append(value)
            elif keyword in _HOLD_LIST:
                pending += value
            elif keyword in _HOLD_MAP:
                pending += value.values()


class Definitions:
    """The named schemas that references lead to."""

    def __init__(self, nodes: Mapping[str, JsonValue]) -> None:
        self.nodes = nodes
        self._direct_uses: dict[str, set[str]] = {}

    def target(self, node: JsonObject) -> JsonValue:
        """Return the definition that the `$ref` of `node` leads to."""
        return self.nodes[name_in(node["$ref"])]

    def unwrap(self, node: JsonValue) -> JsonValue:
        """Return the definition if `node` is nothing but a reference to one, and else `node`."""
        if isinstance(node, dict) and node.keys() == {"$ref"}:
            return self.target(node)
        return node

    def used_by(self, node: JsonValue) -> dict[str, JsonValue]:
        """Return the definitions that `node` refers to, directly or not, sorted by name."""
        found = _find_referenced_names(node)
        pending = list(found)
        while pending:
            name = pending.pop()
            if name not in self._direct_uses:
                self._direct_uses[name] = _find_referenced_names(self.nodes[name])
            new_names = self._direct_uses[name] - found
            pending += new_names
            found |= new_names
        return {name: self.nodes[name] for name in sorted(found)}

    def standalone(self, node: JsonValue) -> JsonObject:
        """Return `node` as a document of its own, with its keywords at the top."""
        node = self.unwrap(node)
        document = as_object(node)
        used = self.used_by(node)
        if used:
            document["$defs"] = used
        return document

    def conjuncts(self, node: JsonValue) -> list[JsonObject]:
        """List `node` and the subschemas that it requires of the same value: `$ref` and `allOf`."""
        return self.unfold([node], _list_required_parts)

    def unfold(
        self, roots: Sequence[JsonValue], list_inner: Callable[[JsonObject], list[JsonValue]]
    ) -> list[JsonObject]:
        """List `roots` and what `$ref` and `list_inner` lead to from them, each object once."""
        pending = list(reversed(roots))
        found: dict[int, JsonObject] = {}
        while pending:
            part = pending.pop()
            if not isinstance(part, dict) or id(part) in found:
                continue
            found[id(part)] = part
            pending += reversed(list_inner(part))
            if "$ref" in part:
                pending.append(self.target(part))
        return list(found.values())


def _list_required_parts(node: JsonObject) -> list[JsonValue]:
    return list(node.get("allOf", ()))


def _find_referenced_names(schema: JsonValue) -> set[str]:
    return {name_in(node["$ref"]) for node in walk_nodes(schema) if "$ref" in node}
