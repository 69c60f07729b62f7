"""Inheritance: a parent with a `discriminator` stands for any of the schemas that extend it.

As JSON Schema such a parent says nothing of its children, so an edit to one would pass unseen.
Here it becomes the tagged union that it means, and its children extend a copy of what it was.
"""

from collections.abc import Mapping
from dataclasses import replace

from stipula.compare.walk.branches import UNIONS
from stipula.contract.model import Contract
from stipula.documents.document import Place
from stipula.documents.pointers import Json
from stipula.schema.linked import OPEN_COPY, Schema, definition_name, reference_to

_ITSELF = " itself"


class Subtypes:
    def __init__(self, old: Contract, new: Contract) -> None:
        self._unsound = old.unsound | new.unsound
        before, after = (_parents(one.definitions, self._unsound) for one in (old, new))
        names = [{one["propertyName"] for one in some.values()} for some in (before, after)]
        # Both versions must be read alike, so a hierarchy that only one has stays as it is.
        shared = names[0] & names[1]
        shared |= {
            some[key]["propertyName"] for key in before.keys() & after for some in (before, after)
        }
        self._tags: dict[str, list[str]] = {name: [] for name in shared}
        for one in (*before.values(), *after.values()):
            self._tags.get(one["propertyName"], []).extend(one["mapping"])
        self._tables: dict[int, tuple[Mapping[str, Json], Mapping[str, Place]]] = {}

    def spelled_out(self, schema: Schema) -> Schema:
        if not self._tags:
            return schema
        if id(schema.definitions) not in self._tables:
            self._tables[id(schema.definitions)] = self._rewritten(schema)
        definitions, places = self._tables[id(schema.definitions)]
        return replace(schema, definitions=definitions, places=places)

    def _rewritten(self, schema: Schema) -> tuple[Mapping[str, Json], Mapping[str, Place]]:
        found = _parents(schema.definitions, self._unsound).items()
        parents = {name: one for name, one in found if one["propertyName"] in self._tags}
        bases = {reference_to(name): reference_to(_base(name)) for name in parents}
        definitions = {
            name: node if name in self._unsound else _extending(node, bases)
            for name, node in schema.definitions.items()
        }
        for name, discriminator in parents.items():
            tag, base = discriminator["propertyName"], definitions[name]
            definitions[_base(name)] = {key: base[key] for key in base if key != "discriminator"}
            branches = [
                {
                    "$ref": bases.get(child, child),
                    "properties": {tag: {"const": value}},
                    "required": [tag],
                }
                for value, child in discriminator["mapping"].items()
            ]
            itself = {
                "$ref": bases[reference_to(name)],
                "properties": {tag: {"not": {"enum": sorted({*self._tags[tag]})}}},
            }
            definitions[name] = {"anyOf": [*branches, itself]}
        places = {_base(name): schema.places[name] for name in parents}
        return definitions, {**schema.places, **places}


def _base(name: str) -> str:
    return name + _ITSELF


def written_name(definition: str) -> str:
    """That of the component in which a definition's schema is written."""
    return definition.removesuffix(_ITSELF).removesuffix(OPEN_COPY)


def is_parent(node: Json) -> bool:
    return isinstance(node, dict) and "discriminator" in node and node.keys().isdisjoint(UNIONS)


def _parents(definitions: Mapping[str, Json], unsound: frozenset[str]) -> dict[str, Json]:
    """The discriminator of each that has children. A defective child counts as any other tag."""
    found = {}
    for name, node in definitions.items():
        if is_parent(node) and name not in unsound:
            listed = node["discriminator"]["mapping"].items()
            if mapping := {t: one for t, one in listed if definition_name(one) not in unsound}:
                found[name] = node["discriminator"] | {"mapping": mapping}
    return found


def _extending(node: Json, bases: Mapping[str, str]) -> Json:
    """A mere alias of a parent is no child, and still stands for all of them."""
    if not isinstance(node, dict) or not node.keys() & {"allOf", "properties"}:
        return node

    def redirected(part: Json) -> Json:
        if not isinstance(part, dict):
            return part
        inner = {"allOf": list(map(redirected, part["allOf"]))} if "allOf" in part else {}
        return part | inner | ({"$ref": bases[part["$ref"]]} if part.get("$ref") in bases else {})

    return redirected(node)


def children_of(node: Json) -> list[str]:
    """The definitions that a discriminator names."""
    discriminator = node.get("discriminator") if isinstance(node, dict) else None
    mapping = discriminator.get("mapping") if isinstance(discriminator, dict) else None
    return [definition_name(reference) for reference in (mapping or {}).values()]
