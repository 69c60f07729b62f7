"""Defines the schemas that rules look at, and what a rule reports about one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from stipula.documents.document import Place
from stipula.documents.json_types import JsonArray, JsonObject
from stipula.documents.pointers import to_pointer
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema
from stipula.schema.traversal import Path, SchemaNode, written_subschemas

Severity = Literal["error", "warning", "hint"]


@dataclass(frozen=True)
class Hit:
    """One place where a rule is broken."""

    place: Place
    message: str
    severity: Severity | None = None
    """It is given only where it is not the rule's usual one."""
    facts: tuple[str, ...] = ()
    """For a message that sums up several facts. It is new since a baseline if one of them is."""
    concerns_clients: bool = True
    """It is false where the rule's clients put up with what is wrong here."""


class PlacedSchema(NamedTuple):
    """A schema object and where it stands. As written, it is of any draft and may be invalid."""

    keywords: JsonObject
    place: Place
    label: str
    """What messages call it, such as `inputSchema/properties/sku`."""
    parent: "PlacedSchema | None" = None
    step: Path = ()
    """The keys that lead here from `parent`."""

    def get(self, keyword: str) -> Any:
        return self.keywords.get(keyword)

    def listed(self, keyword: str) -> JsonArray:
        """Return a keyword's array. Anything else counts as an empty one."""
        value = self.keywords.get(keyword)
        if isinstance(value, list):
            return value
        return []

    def members(self, keyword: str) -> JsonObject:
        """Return a keyword's object. Anything else counts as an empty one."""
        value = self.keywords.get(keyword)
        if isinstance(value, dict):
            return value
        return {}

    @property
    def types(self) -> JsonArray:
        written = self.get("type")
        if isinstance(written, list):
            return written
        if written:
            return [written]
        return []

    @property
    def properties(self) -> JsonObject:
        return self.members("properties")

    def ancestry(self) -> Iterator["PlacedSchema"]:
        """Yield this schema, and those around it from the inside out."""
        node: PlacedSchema | None = self
        while node:
            yield node
            node = node.parent

    def descendants(self, linked: Schema | None = None) -> Iterator["PlacedSchema"]:
        """Yield this schema and all within it, parents first.

        `linked` knows where the definitions were written, which may be in another file.
        """
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            for step, part in reversed(written_subschemas(node.keywords)):
                if not isinstance(part, dict):
                    continue
                pointer = to_pointer(step)
                place = Place(node.place.document, node.place.pointer + pointer)
                if linked and node is self and step[0] == "$defs":
                    place = linked.places.get(str(step[1]), place)
                pending.append(PlacedSchema(part, place, node.label + pointer, node, step))

    def hit(self, predicate: str, *below: str | int, severity: Severity | None = None) -> Hit:
        """Make a hit whose sentence is about this schema, or about what lies `below` it."""
        spot = (self.label + to_pointer(below)).removeprefix("/") or "the schema"
        return Hit(self.place.child(*below), f"{spot} {predicate}", severity)


def parts_of(schema: Schema, node: SchemaNode) -> list[JsonObject]:
    """List a node of a linked schema, what it refers to and its branches."""
    return in_place_subschemas(node, schema.definitions, ("allOf", "anyOf", "oneOf"))


def properties_of(schema: Schema) -> dict[str, list[SchemaNode]]:
    """Return each property of the root value, with every schema that declares it."""
    found: dict[str, list[SchemaNode]] = {}
    for part in parts_of(schema, schema.root):
        for name, declared in part.get("properties", {}).items():
            found.setdefault(name, []).append(declared)
    return found
