"""Presents a subject in the form in which rules look at it."""

from collections.abc import Container, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from stipula.contract.http import operations_of
from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract, Side, Subject
from stipula.contract.protocols import HTTP
from stipula.documents.document import Place
from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import to_pointer
from stipula.lint.nodes import Hit, PlacedSchema, Severity
from stipula.schema.dialects import DRAFT_2020, Dialect, dialect_named
from stipula.schema.graphs import reachable
from stipula.schema.linked import Schema, reference_to, referenced_names
from stipula.schema.values.solving import SchemaProver
from stipula.sources.openapi_versions import embedded_schemas
from stipula.stack import cached_property


class LinkedPart(NamedTuple):
    """One schema object of a sound side, with the linked schema whose definitions it uses."""

    whole: Schema
    node: PlacedSchema


@dataclass(frozen=True, eq=False)
class LintTarget:
    """One subject of a contract, with the views of its schemas that rules need."""

    subject: Subject
    contract: Contract
    baseline: Contract | None
    first_claims: Mapping[Hashable, str]
    """What `find_first_claims` gives for the contract."""
    prover: SchemaProver
    """All the contract's subjects share it, as they share definitions."""

    @property
    def metadata(self) -> Mapping[str, Any]:
        return self.subject.metadata

    @cached_property
    def openapi_dialect(self) -> Dialect | None:
        embedding = embedded_schemas(self.contract.place.document.data)
        if embedding is None:
            return None
        return embedding.dialect

    @cached_property
    def inputs(self) -> list[PlacedSchema]:
        """A tool's input schema and every schema in it, as written and parents first."""
        return self._list_tool_schemas("input")

    @cached_property
    def outputs(self) -> list[PlacedSchema]:
        return self._list_tool_schemas("output")

    @cached_property
    def written_nodes(self) -> list[PlacedSchema]:
        """Every schema object of the subject's own sides, as written."""
        nodes: list[PlacedSchema] = []
        for side in self._own_sides:
            if isinstance(side.written, dict):
                nodes += PlacedSchema(side.written, side.place, side.part).descendants()
        return nodes

    @cached_property
    def linked_parts(self) -> list[LinkedPart]:
        """Every schema object of the subject's sound sides, as linked."""
        parts = []
        for side in self._own_sides:
            schema = side.declared
            if schema is None:
                continue
            label = self.subject.kind.schema_fields.get(side.name, side.part)
            for root in self._list_linked_roots(schema, label):
                parts += [LinkedPart(schema, node) for node in root.descendants()]
        return parts

    def hit(self, message: str, *below: str | int, severity: Severity | None = None) -> Hit:
        return Hit(self.subject.place.child(*below), message, severity)

    def is_first_with(self, claim: Hashable) -> bool:
        return self.first_claims.get(claim, self.subject.name) == self.subject.name

    def dialect_of(self, side: str) -> Dialect | None:
        """Return the draft in which a side is written, or None if it names an unknown one."""
        declared = self._read_at_root(side, "$schema")
        if declared is None:
            return DRAFT_2020
        return dialect_named(declared)

    def is_object(self, side: str) -> bool:
        return self._read_at_root(side, "type") == "object"

    @cached_property
    def _own_sides(self) -> list[Side]:
        """The sides, less those that an earlier operation shares and answers for."""
        sides: dict[Place, Side] = {}
        for side in self.subject.sides.values():
            sides.setdefault(side.place, side)
        return [side for place, side in sides.items() if self.is_first_with(place)]

    def _list_linked_roots(self, schema: Schema, label: str) -> Iterator[PlacedSchema]:
        """Yield a schema's root and its definitions, but none that is a subject of its own."""
        root = schema.root
        is_named = not label and root == {"$ref": reference_to(self.subject.name)}
        if is_named:
            root = schema.definitions[self.subject.name]
        if isinstance(root, dict):
            yield PlacedSchema(root, schema.place or self.subject.place, label)

        elsewhere: Container[str] = ()
        if is_named or self.contract.protocol is HTTP:
            elsewhere = self.contract.subjects

        def list_used(name: str) -> list[str]:
            return referenced_names(schema.definitions[name])

        starts = [name for name in referenced_names(root) if name not in elsewhere]
        for name in reachable(starts, list_used, elsewhere.__contains__):
            node = schema.definitions[name]
            if isinstance(node, dict):
                yield PlacedSchema(node, schema.places[name], label + to_pointer(["$defs", name]))

    def _read_at_root(self, side: str, keyword: str) -> JsonValue:
        written = self.subject.written.get(side)
        if not isinstance(written, dict):
            return None
        return written.get(keyword)

    def _list_tool_schemas(self, side: str) -> list[PlacedSchema]:
        written = self.subject.written.get(side)
        if not isinstance(written, dict):
            return []
        field = TOOL.schema_fields[side]
        root = PlacedSchema(written, self.subject.place.child(field), field)
        return list(root.descendants(self.subject.schemas.get(side)))


def find_first_claims(contract: Contract) -> dict[Hashable, str]:
    """For each id, route, security scheme and place of a side, name the first operation with it."""
    first: dict[Hashable, str] = {}
    for operation in operations_of(contract):
        claims: list[Hashable] = [side.place for side in operation.sides.values()]
        claims.append(("operationId", operation.operation_id))
        claims.append(("route", operation.key, operation.servers))
        for requirement in operation.security:
            claims += [("scheme", scheme.name) for scheme in requirement]
        for claim in claims:
            first.setdefault(claim, operation.name)
    return first
