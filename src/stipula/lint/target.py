"""A subject, as rules look at it."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from stipula.contract.http import operations_of
from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract, Side, Subject
from stipula.contract.protocols import HTTP
from stipula.documents.document import Place
from stipula.documents.pointers import Json, to_pointer
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.dialects import DRAFT_2020, Dialect, dialect_named
from stipula.schema.graphs import reachable
from stipula.schema.linked import Schema, reference_to, referenced_names
from stipula.schema.traversal import Path, written_subschemas
from stipula.sources.openapi_versions import embedded_schemas
from stipula.stack import cached_property

Severity = Literal["error", "warning", "hint"]


@dataclass(frozen=True)
class Hit:
    """One place where a rule is broken."""

    place: Place
    message: str
    severity: Severity | None = None
    """Where it is not the rule's usual one."""
    facts: tuple[str, ...] = ()
    """For a message that sums up several: it is new since a baseline if one of them is."""
    concerns_clients: bool = True
    """False where the rule's clients take what is wrong here."""


@dataclass(frozen=True)
class SchemaNode:
    """A schema object and where it stands. As written, it is of any draft and may be invalid."""

    keywords: dict[str, Json]
    place: Place
    label: str
    parent: "SchemaNode | None" = None
    step: Path = ()
    """The way from `parent`."""

    def get(self, keyword: str) -> Json:
        return self.keywords.get(keyword)

    def listed(self, keyword: str) -> list[Json]:
        value = self.keywords.get(keyword)
        return value if isinstance(value, list) else []

    @property
    def types(self) -> list[Json]:
        return self.listed("type") or list(filter(None, [self.get("type")]))

    @property
    def properties(self) -> dict[str, Json]:
        value = self.keywords.get("properties")
        return value if isinstance(value, dict) else {}

    def ancestry(self) -> Iterator["SchemaNode"]:
        """This schema, and those around it from the inside out."""
        node: SchemaNode | None = self
        while node:
            yield node
            node = node.parent

    def hit(self, predicate: str, *below: str | int, severity: Severity | None = None) -> Hit:
        """A sentence about this schema, or about what lies `below` it."""
        spot = (self.label + to_pointer(below)).removeprefix("/") or "the schema"
        return Hit(self.place.child(*below), f"{spot} {predicate}", severity)


@dataclass(frozen=True, eq=False)
class LintTarget:
    subject: Subject
    contract: Contract
    baseline: Contract | None
    first_claims: Mapping[Hashable, str]
    """What `first_claims_in` gives for the contract."""

    def is_first_with(self, claim: Hashable) -> bool:
        return self.first_claims.get(claim, self.subject.name) == self.subject.name

    @cached_property
    def openapi_dialect(self) -> Dialect | None:
        embedding = embedded_schemas(self.contract.place.document.data)
        return embedding.dialect if embedding else None

    @cached_property
    def own_sides(self) -> list[Side]:
        """One that several operations share is left to the first of them."""
        sides: dict[Place, Side] = {}
        for side in self.subject.sides.values():
            sides.setdefault(side.place, side)
        return [side for place, side in sides.items() if self.is_first_with(place)]

    @cached_property
    def written_nodes(self) -> list[SchemaNode]:
        """Every schema object of the subject's own sides, as written."""
        sides = (side for side in self.own_sides if isinstance(side.written, dict))
        roots = (SchemaNode(side.written, side.place, side.part) for side in sides)
        return [node for root in roots for node in _descendants(root, None)]

    @property
    def metadata(self) -> Mapping[str, Json]:
        return self.subject.metadata

    @cached_property
    def inputs(self) -> list[SchemaNode]:
        """A tool's input schema and every schema in it, parents first."""
        return self._nodes("input")

    @cached_property
    def outputs(self) -> list[SchemaNode]:
        return self._nodes("output")

    @cached_property
    def meanings(self) -> list[tuple[Schema, SchemaNode]]:
        """Every part of the subject's sound sides, linked, with the side that it belongs to."""
        fields = self.subject.kind.schema_fields
        return [
            (schema, node)
            for side in self.own_sides
            if (schema := side.declared)
            for root in self._linked_roots(schema, fields.get(side.name, side.part))
            for node in _descendants(root, None)
        ]

    def _linked_roots(self, schema: Schema, label: str) -> Iterator[SchemaNode]:
        """A definition that is a subject itself is left to that subject."""
        own, subjects = self.subject.name, self.contract.subjects
        is_shared = not label and schema.root == {"$ref": reference_to(own)}
        root = schema.definitions[own] if is_shared else schema.root
        roots = [(root, schema.place or self.subject.place, label)]
        elsewhere = subjects if is_shared or self.contract.protocol is HTTP else {}
        starts = (name for name in referenced_names(root) if name not in elsewhere)
        roots += (
            (schema.definitions[name], schema.places[name], label + to_pointer(["$defs", name]))
            for name in reachable(
                starts, lambda n: referenced_names(schema.definitions[n]), elsewhere.__contains__
            )
        )
        return (SchemaNode(*entry) for entry in roots if isinstance(entry[0], dict))

    def hit(self, message: str, *below: str | int, severity: Severity | None = None) -> Hit:
        return Hit(self.subject.place.child(*below), message, severity)

    def dialect(self, side: str) -> Dialect | None:
        declared = self._at_root(side, "$schema")
        return DRAFT_2020 if declared is None else dialect_named(declared)

    def is_object(self, side: str) -> bool:
        return bool(self._at_root(side, "type") == "object")

    def _at_root(self, side: str, keyword: str) -> Json:
        written = self.subject.written.get(side)
        return written.get(keyword) if isinstance(written, dict) else None

    def _nodes(self, side: str) -> list[SchemaNode]:
        written, field = self.subject.written.get(side), TOOL.schema_fields[side]
        if not isinstance(written, dict):
            return []
        root = SchemaNode(written, self.subject.place.child(field), field)
        return list(_descendants(root, self.subject.schemas.get(side)))


def first_claims_in(contract: Contract) -> dict[Hashable, str]:
    """For each id, route, security scheme and place of a side, the first operation that has it."""
    first: dict[Hashable, str] = {}
    for one in operations_of(contract):
        claims: list[Hashable] = [side.place for side in one.sides.values()]
        claims += [("operationId", one.operation_id), ("route", one.key, one.servers)]
        claims += (("scheme", scheme.name) for needed in one.security for scheme in needed)
        for claim in claims:
            first.setdefault(claim, one.name)
    return first


def parts_of(schema: Schema, node: Json) -> list[dict[str, Json]]:
    """`node`, what it refers to and its branches."""
    return in_place_subschemas(node, schema.definitions, ("allOf", "anyOf", "oneOf"))


def properties_of(schema: Schema) -> dict[str, list[Json]]:
    """Each property of the root value, with every schema that declares it."""
    found: dict[str, list[Json]] = {}
    for part in parts_of(schema, schema.root):
        for name, declared in part.get("properties", {}).items():
            found.setdefault(name, []).append(declared)
    return found


def _descendants(root: SchemaNode, linked: Schema | None) -> Iterator[SchemaNode]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        for step, part in reversed(list(written_subschemas(node.keywords))):
            if isinstance(part, dict):
                place = node.place.child(*step)
                if linked and node is root and step[0] == "$defs":  # perhaps from another file
                    place = linked.places.get(str(step[1]), place)
                pending.append(SchemaNode(part, place, node.label + to_pointer(step), node, step))
