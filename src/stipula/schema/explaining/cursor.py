"""Finds what a schema says about each part of a value, whichever branches the value takes."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Self

import jsonschema_rs

from ...documents.json_types import JsonObject, JsonValue
from .definitions import UNIONS, Definitions


class Cursor:
    """The subschemas that may apply to one part of a value.

    It looks into every branch of a union, so it says what may stand there, and not what must.
    Cursors that descend from one root and have the same subschemas are one object, so they can be
    keys, and a recursive schema has only so many.
    """

    def __init__(self, definitions: Definitions, roots: Sequence[JsonValue]) -> None:
        self.definitions = definitions
        self.roots = roots
        """The subschemas that the variants of the parent give this part."""
        self.nodes = definitions.unfold(roots, _list_branches)
        """The same, with all that their references and branches lead to, less booleans."""
        self.names: dict[str, None] = {}
        """The properties that are declared, in their order."""
        self._longest_prefix = 0
        for node in self.nodes:
            self.names.update(dict.fromkeys(node.get("properties", ())))
            self._longest_prefix = max(self._longest_prefix, len(node.get("prefixItems", ())))
        self._children: dict[str | int, Self] = {}
        # All the cursors of the same root, by the ids of their subschemas.
        self._relatives: dict[tuple[int, ...], Self] = {}

    def child(self, step: str | int) -> Self:
        """Return the cursor for a member, by its name, or for an item, by its index."""
        if isinstance(step, int):
            step = min(step, self._longest_prefix)  # from there on, all items are alike
        if step in self._children:
            return self._children[step]
        roots: dict[int, JsonValue] = {}
        for node in self.nodes:
            roots.update({id(root): root for root in _list_applied(node, step)})
        key = tuple(roots)
        if key not in self._relatives:
            relative = self._relatives[key] = type(self)(self.definitions, list(roots.values()))
            relative._relatives = self._relatives
        # A sender could fill the memory with undeclared names, so those are not kept.
        if isinstance(step, int) or step in self.names:
            self._children[step] = self._relatives[key]
        return self._relatives[key]

    def at(self, path: Iterable[str | int]) -> Self:
        """Return the cursor for the part that a path of names and indexes leads to."""
        cursor = self
        for step in path:
            cursor = cursor.child(step)
        return cursor


def _list_branches(node: JsonObject) -> list[JsonValue]:
    branches: list[JsonValue] = []
    for keyword, value in node.items():
        if keyword == "allOf" or keyword in UNIONS:
            branches += value
        elif keyword in ("then", "else"):
            branches.append(value)
        elif keyword == "dependentSchemas":
            branches += value.values()
    return branches


def _list_applied(node: JsonObject, step: str | int) -> list[JsonValue]:
    """List the subschemas that `node` itself has for a member or an item."""
    own: list[JsonValue] = []
    if isinstance(step, int):
        own += node.get("prefixItems", ())[step : step + 1]
        own = own or _list_catch_alls(node, "items", "unevaluatedItems")
        return _list_catch_alls(node, "contains") + own
    if step in node.get("properties", ()):
        own.append(node["properties"][step])
    for pattern, part in node.get("patternProperties", {}).items():
        if _matches(pattern, step):
            own.append(part)
    return own or _list_catch_alls(node, "additionalProperties", "unevaluatedProperties")


def _list_catch_alls(node: JsonObject, *keywords: str) -> list[JsonValue]:
    return [node[keyword] for keyword in keywords if node.get(keyword, False) is not False]


def _matches(pattern: str, name: str) -> bool:
    try:
        return _compile_pattern(pattern).is_valid(name)
    except ValueError:  # The name holds half of a character.
        return False


@lru_cache(maxsize=1024)
def _compile_pattern(pattern: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.Draft202012Validator({"pattern": pattern}, offline=True)
