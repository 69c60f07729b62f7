"""Fast validation by jsonschema-rs, which is asked only what it can answer soon."""

from collections.abc import Callable, Iterator

import jsonschema_rs

from stipula.documents.pointers import Json
from stipula.schema.budget import OutOfBudget
from stipula.schema.explaining.compiled import CompiledSchemas
from stipula.schema.explaining.violations import Violation, find_violations
from stipula.schema.linked import Schema
from stipula.schema.patterns import BACKTRACKING, search
from stipula.schema.traversal import IN_PLACE_KEYWORDS, descendants, subschemas
from stipula.stack import cached_property, stack_safe

_MOST_VISITS = 2_000_000
_UNEVALUATED = frozenset({"unevaluatedItems", "unevaluatedProperties"})


class Validator:
    """Validates values against a linked schema. May raise `OutOfBudget`, but does not hang."""

    def __init__(self, schema: Schema, *, formats: bool = False) -> None:
        self._schema = schema
        self._formats = formats

    def is_valid(self, value: Json) -> bool:
        if self._revisits and self._visits(value) > _MOST_VISITS:
            raise OutOfBudget("validating the value would take too many steps")
        return self._compiled.is_valid(value)

    def quick_test(self) -> Callable[[Json], bool]:
        """`is_valid`, with no call of Python's in between where that is safe: for long streams."""
        return self.is_valid if self._revisits else self._compiled.is_valid

    def errors(self, value: Json) -> list[Violation]:
        if self.is_valid(value):
            return []
        compiled = CompiledSchemas(self._schema.definitions, assert_formats=self._formats)
        return find_violations(compiled, self._schema.root, value)

    @cached_property
    def _compiled(self) -> jsonschema_rs.Validator:
        return jsonschema_rs.Draft202012Validator(
            self._schema.standalone(),
            validate_formats=self._formats,
            pattern_options=BACKTRACKING,
            offline=True,
        )

    @cached_property
    def _revisits(self) -> bool:
        """jsonschema-rs remembers a reference's verdict, but not which parts it evaluated."""
        roots = [self._schema.root, *map(self._schema.definitions.get, self._schema.reachable())]
        return any(not _UNEVALUATED.isdisjoint(n) for root in roots for _, n in descendants(root))

    def _visits(self, value: Json) -> int:
        """How many subschemas a validator that remembers nothing may apply to one spot."""
        counts: dict[tuple[int, int], int] = {}

        @stack_safe
        def count(node: Json, part: Json) -> int:
            key = (id(node), id(part))
            if key not in counts and isinstance(node, dict):
                here = [count(inner, part) for inner in self._in_place(node)]
                below = [count(*pair) for pair in _applied_below(node, part)]
                counts[key] = 1 + sum(here) + max(below, default=0)
            return counts.get(key, 1)

        return count(self._schema.root, value)

    def _in_place(self, node: dict[str, Json]) -> Iterator[Json]:
        if "$ref" in node:
            yield self._schema.target(node["$ref"])
        if not IN_PLACE_KEYWORDS.isdisjoint(node):
            yield from (part for path, part in subschemas(node) if path[0] in IN_PLACE_KEYWORDS)


def _applied_below(node: dict[str, Json], value: Json) -> Iterator[tuple[Json, Json]]:
    if isinstance(value, list):
        yield from zip(node.get("prefixItems", ()), value, strict=False)
        for keyword in node.keys() & {"items", "contains", "unevaluatedItems"}:
            yield from ((node[keyword], item) for item in value)
    elif isinstance(value, dict):
        declared = node.get("properties", {})
        rest = node.get("additionalProperties", node.get("unevaluatedProperties"))
        for name, item in value.items():
            yield declared.get(name, rest), item
            for pattern, part in node.get("patternProperties", {}).items():
                if search(pattern, name):
                    yield part, item
