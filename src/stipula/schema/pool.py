"""Keeps each distinct definition once, however many schemas and versions repeat it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from stipula.documents.equality import spelling
from stipula.documents.pointers import Json
from stipula.schema.graphs import reachable
from stipula.schema.linked import Schema, definition_name, reference_to, referenced_names
from stipula.schema.traversal import map_subschemas
from stipula.stack import stack_safe


@dataclass(frozen=True, eq=False)
class Definition:
    """Two are the same object if they, and all that they use, are named and written alike."""

    key: str
    name: str | None
    """As its schema calls it. A root has none."""
    node: Json = field(repr=False)
    uses: tuple[str, ...]
    is_recursive: bool


class _WholePool(Schema):
    def reachable(self) -> list[str]:
        return list(self.definitions)


class Pool:
    """The definitions of all the schemas that are being compared, in one table.

    What is the same in both versions becomes one object, so "unchanged" is a test of identity,
    and each distinct definition is compiled and proved once.
    """

    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        self.nodes: dict[str, Json] = {}
        self.characters = 0
        self._by_reference: dict[str, Definition] = {}
        self._groups: dict[object, dict[str | None, Definition]] = {}
        self._uses: dict[bytes, list[str]] = {}
        self._scopes: dict[int, _Pooling] = {}

    def add(self, schema: Schema) -> Definition:
        """The root of `schema`, with references that lead into this pool."""
        if id(schema.definitions) not in self._scopes:
            self._scopes[id(schema.definitions)] = _Pooling(self, schema.definitions)
        scope = self._scopes[id(schema.definitions)]
        root = self.read(None, schema.root)
        for name in root.uses:
            scope.visit(name)
        return self.intern([root], scope.pooled)[None]

    def target(self, reference: str) -> Definition:
        return self._by_reference[reference]

    def closure(self, root: Definition) -> list[Definition]:
        """The definitions that `root` uses, directly or not."""
        keys = reachable(root.uses, lambda key: self.definitions[key].uses)
        return [self.definitions[key] for key in keys]

    def whole(self) -> Schema:
        """One schema for all roots: an object that holds each under its key."""
        roots = (one.key for one in self.definitions.values() if one.name is None)
        root = {"properties": {key: {"$ref": reference_to(key)} for key in roots}}
        return _WholePool(root, dict(self.nodes))

    def read(self, name: str | None, node: Json) -> "_Written":
        text = spelling(node)
        if text not in self._uses:  # tools repeat their definitions
            self._uses[text] = referenced_names(node)
        return _Written(name, node, text, self._uses[text])

    def intern(
        self, group: list["_Written"], known: Mapping[str | None, Definition]
    ) -> dict[str | None, Definition]:
        """Pool one definition, or several that use each other. The rest are `known`."""
        outside = {name: known[name].key for one in group for name in one.uses if name in known}
        identity = (frozenset([(one.name, one.text) for one in group]), frozenset(outside.values()))
        if identity not in self._groups:
            inside = {one.name: f"d{len(self.definitions) + i}" for i, one in enumerate(group)}
            keys = inside | outside
            is_recursive = any(name in inside for name in group[0].uses)
            self._groups[identity] = {
                one.name: self._define(one, keys, is_recursive) for one in group
            }
        return self._groups[identity]

    def _define(
        self, written: "_Written", keys: Mapping[str | None, str], is_recursive: bool
    ) -> Definition:
        def redirected(node: Json) -> Json:
            node = map_subschemas(node, redirected)
            if isinstance(node, dict) and "$ref" in node:
                node["$ref"] = reference_to(keys[definition_name(node["$ref"])])
            return node

        key, uses = keys[written.name], tuple(keys[name] for name in written.uses)
        node = redirected(written.node) if uses else written.node
        definition = Definition(key, written.name, node, uses, is_recursive)
        self.definitions[key] = self._by_reference[reference_to(key)] = definition
        self.nodes[key] = node
        self.characters += len(written.text)
        return definition


@dataclass(slots=True)
class _Written:
    name: str | None
    node: Json
    text: bytes
    uses: Iterable[str]


class _Pooling:
    """Pools one schema's definitions, the used before their users (Tarjan's algorithm)."""

    def __init__(self, pool: Pool, definitions: Mapping[str, Json]) -> None:
        self._pool = pool
        self._definitions = definitions
        self._stack: list[_Written] = []
        self._depths: dict[str, int] = {}
        self.pooled: dict[str | None, Definition] = {}

    @stack_safe
    def visit(self, name: str) -> int:
        """The lowest place on the stack that `name` leads back to."""
        if name in self.pooled:
            return len(self._stack)
        if name in self._depths:
            return self._depths[name]
        depth = self._depths[name] = len(self._stack)
        written = self._pool.read(name, self._definitions[name])
        self._stack.append(written)
        lowest = min([depth, *[self.visit(used) for used in written.uses]])
        if lowest == depth:
            self.pooled.update(self._pool.intern(self._stack[depth:], self.pooled))
            del self._stack[depth:]
        return lowest
