"""Validates values against a linked schema, but asks only what can be answered soon."""

from collections.abc import Callable, Iterator
from typing import Any

import jsonschema_rs

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.budget import OutOfBudget
from stipula.schema.explaining.compiled import CompiledSchemas
from stipula.schema.explaining.definitions import walk_nodes
from stipula.schema.explaining.violations import Violation, find_violations
from stipula.schema.linked import Schema
from stipula.schema.patterns import search
from stipula.schema.traversal import IN_PLACE_KEYWORDS, subschemas
from stipula.stack import cached_property, stack_safe

_MOST_VISITS = 2_000_000
_UNEVALUATED = frozenset({"unevaluatedItems", "unevaluatedProperties"})


class Validator:
    """Guards `CompiledSchemas` against values that would take it too long.

    It may raise `OutOfBudget`, but does not hang.
    """

    def __init__(self, schema: Schema, *, formats: bool = False) -> None:
        self._schema = schema
        self._compiled = CompiledSchemas(schema.definitions, assert_formats=formats)

    def is_valid(self, value: Any) -> bool:
        if self._may_revisit and self._count_visits(value) > _MOST_VISITS:
            raise OutOfBudget("validating the value would take too many steps")
        return self._root.is_valid(value)

    def quick_test(self) -> Callable[[Any], bool]:
        """Return `is_valid` for long streams: with no Python in between, where that is safe."""
        if self._may_revisit:
            return self.is_valid
        return self._root.is_valid

    def errors(self, value: JsonValue) -> list[Violation]:
        if self.is_valid(value):
            return []
        return find_violations(self._compiled, self._schema.root, value)

    @cached_property
    def _root(self) -> jsonschema_rs.Validator:
        return self._compiled.validator(self._schema.root)

    @cached_property
    def _may_revisit(self) -> bool:
        """jsonschema-rs remembers a reference's verdict, but not which parts it evaluated."""
        root = self._schema.root
        for definition in (root, *self._compiled.definitions.used_by(root).values()):
            if any(not _UNEVALUATED.isdisjoint(node) for node in walk_nodes(definition)):
                return True
        return False

    def _count_visits(self, value: JsonValue) -> int:
        """Count the subschemas that a validator which remembers nothing may apply to one spot."""
        counts: dict[tuple[int, int], int] = {}

        @stack_safe
        def count(node: JsonValue, part: JsonValue) -> int:
            if not isinstance(node, dict):
                return 1
            key = (id(node), id(part))
            if key not in counts:
                here = [count(inner, part) for inner in self._applied_in_place(node)]
                below = [count(inner, member) for inner, member in _applied_below(node, part)]
                counts[key] = 1 + sum(here) + max(below, default=0)
            return counts[key]

        return count(self._schema.root, value)

    def _applied_in_place(self, node: JsonObject) -> Iterator[JsonValue]:
        if "$ref" in node:
            yield self._schema.target(node["$ref"])
        if not IN_PLACE_KEYWORDS.isdisjoint(node):
            yield from (part for path, part in subschemas(node) if path[0] in IN_PLACE_KEYWORDS)


def _applied_below(node: JsonObject, value: JsonValue) -> Iterator[tuple[JsonValue, JsonValue]]:
    """Yield each subschema that `node` has for a member of `value`, with that member."""
    if isinstance(value, list):
        yield from zip(node.get("prefixItems", ()), value, strict=False)
        for keyword in node.keys() & {"items", "contains", "unevaluatedItems"}:
            yield from ((node[keyword], item) for item in value)
    elif isinstance(value, dict):
        declared = node.get("properties", {})
        rest = node.get("additionalProperties", node.get("unevaluatedProperties"))
        for name, member in value.items():
            yield declared.get(name, rest), member
            for pattern, part in node.get("patternProperties", {}).items():
                if search(pattern, name):
                    yield part, member
