"""Keeps each distinct definition once, however many schemas and versions repeat it."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from stipula.documents.equality import spelling
from stipula.schema.graphs import strongly_connected
from stipula.schema.linked import Schema, definition_name, reference_to, referenced_names
from stipula.schema.traversal import SchemaNode, map_subschemas


@dataclass(frozen=True, eq=False)
class Definition:
    """A pooled schema.

    Two are the same object if they, and all that they use, are named and written alike.
    """

    key: str
    name: str | None
    """The name that its own schema gives it. A root has none."""
    node: Any = field(repr=False)
    """Its `SchemaNode`, with references that lead into the pool."""
    uses: tuple[str, ...]
    is_recursive: bool


@dataclass(slots=True)
class _Unpooled:
    """A definition as its own schema has it."""

    name: str | None
    node: SchemaNode
    text: bytes
    uses: list[str]


_ByName = dict[str | None, Definition]


@dataclass(slots=True)
class _Table:
    """The definitions of one schema or contract, and those of them that are pooled so far."""

    nodes: Mapping[str, SchemaNode]
    pooled: _ByName = field(default_factory=dict)


class Pool:
    """The definitions of all the schemas that are being compared, in one table.

    What is the same in both versions becomes one object, so "unchanged" is a test of identity,
    and each distinct definition is compiled and proved once.
    """

    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        self.nodes: dict[str, Any] = {}
        self.characters = 0
        self._by_reference: dict[str, Definition] = {}
        self._groups: dict[Hashable, _ByName] = {}
        self._uses: dict[bytes, list[str]] = {}
        self._read_definitions: dict[tuple[str, int], _Unpooled] = {}
        self._tables: dict[int, _Table] = {}

    def add(self, schema: Schema) -> Definition:
        """Pool `schema` and all that it uses, and return its root."""
        table = self._tables.get(id(schema.definitions))
        if table is None:
            table = self._tables[id(schema.definitions)] = _Table(schema.definitions)
        root = self._read(None, schema.root)
        self._add_definitions(root.uses, table)
        return self._intern([root], table.pooled)[None]

    def target(self, reference: str) -> Definition:
        return self._by_reference[reference]

    def gather(self, roots: Iterable[Definition]) -> Schema:
        """Make one schema for several roots: an object that holds each under its key."""
        properties = {root.key: {"$ref": reference_to(root.key)} for root in roots}
        return Schema({"properties": properties}, self.nodes)

    def _add_definitions(self, names: list[str], table: _Table) -> None:
        """Pool these definitions, the used before their users."""
        starts = [name for name in names if name not in table.pooled]
        if not starts:
            return
        unpooled: dict[str, _Unpooled] = {}

        def read_uses(name: str) -> list[str]:
            unpooled[name] = self._read_definition(name, table.nodes[name])
            return [used for used in unpooled[name].uses if used not in table.pooled]

        for group in strongly_connected(starts, read_uses):
            members = [unpooled[name] for name in group]
            table.pooled.update(self._intern(members, table.pooled))

    def _read_definition(self, name: str, node: SchemaNode) -> _Unpooled:
        """Tools share the nodes of their definitions, and so do the views of one contract."""
        key = (name, id(node))
        if key not in self._read_definitions:
            self._read_definitions[key] = self._read(name, node)
        return self._read_definitions[key]

    def _read(self, name: str | None, node: SchemaNode) -> _Unpooled:
        text = spelling(node)
        if text not in self._uses:  # tools repeat their definitions
            self._uses[text] = referenced_names(node)
        return _Unpooled(name, node, text, self._uses[text])

    def _intern(self, group: list[_Unpooled], pooled: _ByName) -> _ByName:
        """Pool one definition, or several that use each other. All else that they use is pooled."""
        keys: dict[str | None, str] = {}
        for member in group:
            for name in member.uses:
                if name in pooled:
                    keys[name] = pooled[name].key
        texts = frozenset([(member.name, member.text) for member in group])
        identity = (texts, frozenset(keys.values()))
        if identity not in self._groups:
            is_recursive = any(name not in keys for name in group[0].uses)
            for number, member in enumerate(group, len(self.definitions)):
                keys[member.name] = f"d{number}"
            self._groups[identity] = {
                member.name: self._define(member, keys, is_recursive) for member in group
            }
        return self._groups[identity]

    def _define(
        self, unpooled: _Unpooled, keys: Mapping[str | None, str], is_recursive: bool
    ) -> Definition:
        def redirect(node: SchemaNode) -> SchemaNode:
            copy = map_subschemas(node, redirect)
            if isinstance(copy, dict) and "$ref" in copy:
                copy["$ref"] = reference_to(keys[definition_name(copy["$ref"])])
            return copy

        key = keys[unpooled.name]
        uses = tuple(keys[name] for name in unpooled.uses)
        node = unpooled.node
        if uses:
            node = redirect(node)
        definition = Definition(key, unpooled.name, node, uses, is_recursive)
        self.definitions[key] = definition
        self._by_reference[reference_to(key)] = definition
        self.nodes[key] = node
        self.characters += len(unpooled.text)
        return definition
