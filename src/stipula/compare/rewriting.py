"""Copies of schemas in which each subschema may be written differently."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from stipula.documents.json_types import JsonObject
from stipula.schema.linked import Schema
from stipula.schema.pool import Definition, Pool
from stipula.schema.traversal import Path, SchemaNode, descendants, map_subschemas

Rewrite = Callable[[JsonObject, JsonObject], JsonObject]
"""Takes a subschema and a copy of it, and returns the copy's replacement. It may edit the copy."""

PROSE = frozenset({"title", "description", "$comment"})


def rewrite(node: SchemaNode, change: Rewrite) -> SchemaNode:
    """Apply `change` to a schema and to each of its subschemas, the innermost first."""
    if isinstance(node, bool):
        return node
    rewritten: dict[int, JsonObject] = {}
    for _, part in reversed(list(descendants(node))):
        copy = map_subschemas(part, lambda inner: rewritten.get(id(inner), inner))
        assert isinstance(copy, dict)
        rewritten[id(part)] = change(part, copy)
    return rewritten[id(node)]


class RewrittenDefinitions(Mapping[str, SchemaNode]):
    """A table of definitions, each of which is rewritten when it is first read."""

    def __init__(self, definitions: Mapping[str, SchemaNode], change: Rewrite) -> None:
        self._definitions = definitions
        self._change = change
        self._rewritten: dict[str, SchemaNode] = {}

    def __getitem__(self, name: str) -> SchemaNode:
        if name not in self._rewritten:
            self._rewritten[name] = rewrite(self._definitions[name], self._change)
        return self._rewritten[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._definitions)

    def __len__(self) -> int:
        return len(self._definitions)


def rewrite_schema(schema: Schema, change: Rewrite) -> Schema:
    """Rewrite a linked schema, and the definitions that it uses."""
    definitions = RewrittenDefinitions(schema.definitions, change)
    return replace(schema, root=rewrite(schema.root, change), definitions=definitions)


class PoolRewriter:
    """Adds rewritten copies of a pool's subschemas to that pool, so that one solver knows both."""

    def __init__(self, pool: Pool, change: Rewrite) -> None:
        self._pool = pool
        self._change = change
        self._definitions = RewrittenDefinitions(pool.nodes, change)
        self._copies: dict[int, Definition] = {}

    def copy_of(self, node: SchemaNode) -> Definition:
        if id(node) not in self._copies:
            schema = Schema(rewrite(node, self._change), self._definitions)
            self._copies[id(node)] = self._pool.add(schema)
        return self._copies[id(node)]


def subschemas_within(pool: Pool, nodes: Sequence[SchemaNode]) -> Iterator[tuple[Path, JsonObject]]:
    """Yield every object subschema of some pooled nodes, and of the definitions that they use."""
    pending = list(nodes)
    seen: set[str] = set()
    for node in pending:
        for path, keywords in descendants(node):
            yield path, keywords
            reference = keywords.get("$ref")
            if reference is not None and reference not in seen:
                seen.add(reference)
                pending.append(pool.target(reference).node)
