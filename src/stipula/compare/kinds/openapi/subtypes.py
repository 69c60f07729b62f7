"""Inheritance: a parent with a `discriminator` stands for any of the schemas that extend it.

As JSON Schema such a parent says nothing of its children, so an edit to one would pass unseen.
Here it becomes the tagged union that it means, and its children extend a copy of what it was.
"""

import copy
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from stipula.compare.defects import find_readable_sides
from stipula.compare.walk.branches import UNIONS
from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract
from stipula.documents.document import Place
from stipula.documents.json_types import JsonObject
from stipula.schema.linked import OPEN_COPY, Schema, definition_name, reference_to
from stipula.schema.traversal import SchemaNode

_ITSELF = " itself"


class _Hierarchy(NamedTuple):
    """What the discriminator of one parent says."""

    tag: str
    children: dict[str, str]
    """The reference to the child that each value of the tag selects."""


class _Table(NamedTuple):
    definitions: Mapping[str, SchemaNode]
    places: Mapping[str, Place]


class Subtypes:
    """Spells out the hierarchies of two contracts, in the same way for both."""

    def __init__(self, old: Contract, new: Contract) -> None:
        self._unreadable = find_unreadable_definitions(old, new)
        before = _find_hierarchies(old.definitions, self._unreadable)
        after = _find_hierarchies(new.definitions, self._unreadable)
        # Both versions must be read alike, so a hierarchy that only one has stays as it is.
        shared_tags = {one.tag for one in before.values()} & {one.tag for one in after.values()}
        for name in before.keys() & after.keys():
            shared_tags.update((before[name].tag, after[name].tag))
        self._labels: dict[str, set[str]] = {tag: set() for tag in shared_tags}
        for hierarchy in (*before.values(), *after.values()):
            if hierarchy.tag in shared_tags:
                self._labels[hierarchy.tag].update(hierarchy.children)
        self._tables: dict[int, _Table] = {}

    def spell_out(self, schema: Schema) -> Schema:
        if not self._labels:
            return schema
        if id(schema.definitions) not in self._tables:
            self._tables[id(schema.definitions)] = self._rewrite_table(schema)
        table = self._tables[id(schema.definitions)]
        return replace(schema, definitions=table.definitions, places=table.places)

    def _rewrite_table(self, schema: Schema) -> _Table:
        hierarchies = _find_hierarchies(schema.definitions, self._unreadable)
        parents = {name: one for name, one in hierarchies.items() if one.tag in self._labels}
        bases = {reference_to(name): reference_to(name + _ITSELF) for name in parents}
        definitions = {
            name: _extend_bases(node, bases) for name, node in schema.definitions.items()
        }
        places = dict(schema.places)
        for name, hierarchy in parents.items():
            parent = definitions[name]
            assert isinstance(parent, dict)
            base = {key: value for key, value in parent.items() if key != "discriminator"}
            definitions[name + _ITSELF] = base
            places[name + _ITSELF] = places[name]
            definitions[name] = self._write_union(name, hierarchy, bases)
        return _Table(definitions, places)

    def _write_union(
        self, name: str, hierarchy: _Hierarchy, bases: Mapping[str, str]
    ) -> JsonObject:
        tag = hierarchy.tag
        branches: list[JsonObject] = []
        for label, child in hierarchy.children.items():
            tagged = {"properties": {tag: {"const": label}}, "required": [tag]}
            branches.append({"$ref": bases.get(child, child), **tagged})
        # A value whose tag no version knows is held to the parent alone.
        unknown = {"not": {"enum": sorted(self._labels[tag])}}
        branches.append({"$ref": bases[reference_to(name)], "properties": {tag: unknown}})
        return {"anyOf": branches}


def written_name(definition: str) -> str:
    """Return the name of the component in which a definition's schema is written."""
    return definition.removesuffix(_ITSELF).removesuffix(OPEN_COPY)


def is_parent(node: SchemaNode | None) -> bool:
    return isinstance(node, dict) and "discriminator" in node and node.keys().isdisjoint(UNIONS)


def children_of(node: SchemaNode | None) -> list[str]:
    """List the definitions that a schema's discriminator names."""
    if not isinstance(node, dict) or not isinstance(node.get("discriminator"), dict):
        return []
    references = node["discriminator"].get("mapping") or {}
    return [definition_name(reference) for reference in references.values()]


def find_unreadable_definitions(old: Contract, new: Contract) -> set[str]:
    """Name the definitions with a defect that the other version does not share."""
    unreadable = set()
    for name, subject in (*old.subjects.items(), *new.subjects.items()):
        if subject.kind is not DEFINITION or subject.sides["value"].schema:
            continue
        sides = [one.subjects[name].sides["value"] for one in (old, new) if name in one.subjects]
        if len(sides) < 2 or find_readable_sides(*sides) is None:
            unreadable.add(name)
    return unreadable


def _find_hierarchies(
    definitions: Mapping[str, SchemaNode], unreadable: Collection[str]
) -> dict[str, _Hierarchy]:
    """Find the parents that have children. An unreadable child counts as an unknown tag."""
    hierarchies = {}
    for name, node in definitions.items():
        if not is_parent(node) or name in unreadable:
            continue
        assert isinstance(node, dict)
        discriminator = node["discriminator"]
        children = {}
        for label, reference in discriminator["mapping"].items():
            if definition_name(reference) not in unreadable:
                children[label] = reference
        if children:
            hierarchies[name] = _Hierarchy(discriminator["propertyName"], children)
    return hierarchies


def _extend_bases(node: SchemaNode, bases: Mapping[str, str]) -> SchemaNode:
    """Let a child extend the copy of its parent. A mere alias still stands for all children."""
    if isinstance(node, bool) or node.keys().isdisjoint(("allOf", "properties")):
        return node
    child = dict(node)
    pending = [child]
    for part in pending:
        if part.get("$ref") in bases:
            part["$ref"] = bases[part["$ref"]]
        if "allOf" in part:
            part["allOf"] = [copy.copy(inner) for inner in part["allOf"]]
            pending += [inner for inner in part["allOf"] if isinstance(inner, dict)]
    return child
