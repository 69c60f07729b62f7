"""The schemas that a package carries: draft 2020-12, with `#/$defs/<name>` references only."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

Json = Any

_HOLD_ONE = frozenset(
    {"additionalProperties", "contains", "contentSchema", "else", "if", "items", "not"}
    | {"propertyNames", "then", "unevaluatedItems", "unevaluatedProperties"}
)
_HOLD_LIST = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
_HOLD_MAP = frozenset({"dependencies", "dependentSchemas", "patternProperties", "properties"})


def name_in(reference: str) -> str:
    return unquote(reference.removeprefix("#/$defs/")).replace("~1", "/").replace("~0", "~")


def is_false(node: Json) -> bool:
    """Whether `node` is `false`, or `{"not": {}}` as TypeSpec spells it."""
    return node is False or (isinstance(node, dict) and node.get("not") in ({}, True))


def as_object(node: Json) -> dict[str, Json]:
    """`node`, or for `true` and `false` an object that means the same."""
    return dict(node) if isinstance(node, dict) else {} if node else {"not": {}}


def referrers(schema: Json) -> Iterator[dict[str, Json]]:
    """The subschemas that hold a `$ref`. The references are not followed."""
    return (node for node in nodes_in(schema) if "$ref" in node)


def nodes_in(schema: Json) -> Iterator[dict[str, Json]]:
    """`schema` and all the subschemas that are written in it, less booleans."""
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

    def __init__(self, nodes: Mapping[str, Json]) -> None:
        self._nodes = nodes
        self._uses: dict[str, set[str]] = {}

    def target(self, node: Json) -> Json:
        return self._nodes[name_in(node["$ref"])]

    def unwrapped(self, node: Json) -> Json:
        """The definition, if `node` is nothing but a reference to one."""
        return self.target(node) if isinstance(node, dict) and list(node) == ["$ref"] else node

    def used_by(self, node: Json) -> dict[str, Json]:
        """The definitions that `node` refers to, directly or not."""
        found = _names_in(node)
        pending = list(found)
        while pending:
            name = pending.pop()
            if name not in self._uses:
                self._uses[name] = _names_in(self._nodes[name])
            pending += self._uses[name] - found
            found |= self._uses[name]
        return {name: self._nodes[name] for name in sorted(found)}

    def standalone(self, node: Json) -> dict[str, Json]:
        """`node` as a document of its own, with its keywords at the top."""
        node = self.unwrapped(node)
        used = self.used_by(node)
        return {**node, "$defs": used} if used else as_object(node)

    def conjuncts(self, node: Json) -> list[dict[str, Json]]:
        """`node` and what it requires of the same value by `$ref` and `allOf`, less booleans."""
        return self._in_place([node], lambda part: part.get("allOf", ()))

    def applying_at(self, node: Json, path: Iterable[str | int]) -> list[dict[str, Json]]:
        """Every subschema that `node` may apply to the part of a value at `path`, and some more."""
        parts = self._in_place([node], _branches)
        for step in path:
            parts = self._in_place([x for part in parts for x in _below(part, step)], _branches)
        return parts

    def _in_place(
        self, nodes: list[Json], branches: Callable[[Json], Sequence[Json]]
    ) -> list[dict[str, Json]]:
        found: dict[int, dict[str, Json]] = {}
        while nodes:
            part = nodes.pop()
            if isinstance(part, dict) and id(part) not in found:
                found[id(part)] = part
                nodes += reversed(branches(part))
                nodes += [self.target(part)] if "$ref" in part else ()
        return list(found.values())


def _branches(node: Json) -> list[Json]:
    listed = (x for keyword in ("allOf", "anyOf", "oneOf") for x in node.get(keyword, ()))
    return [*listed, node.get("then"), node.get("else"), *node.get("dependentSchemas", {}).values()]


def _below(node: Json, step: str | int) -> list[Json]:
    if isinstance(step, int):
        rest = [node.get("items"), node.get("unevaluatedItems")]
        return node.get("prefixItems", [])[step : step + 1] or rest
    if step in node.get("properties", ()):
        return [node["properties"][step]]
    rest = [node.get("additionalProperties"), node.get("unevaluatedProperties")]
    return [*node.get("patternProperties", {}).values(), *rest]


def _names_in(node: Json) -> set[str]:
    return {name_in(referrer["$ref"]) for referrer in referrers(node)}
