"""A subject, as rules look at it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from stipula.contract.model import Contract, Side, Subject
from stipula.documents.document import Place
from stipula.documents.pointers import Json, to_pointer
from stipula.lint.rule import Hit, Severity
from stipula.schema.dialects import DRAFT_2020, Dialect, dialect_named
from stipula.schema.linked import Schema, reference_to, referenced_names
from stipula.schema.traversal import Path, written_subschemas
from stipula.sources.tool_list import SCHEMA_FIELDS


@dataclass(frozen=True)
class Node:
    """A schema object and where it stands. As written, it is of any draft and may be invalid."""

    keywords: dict[str, Json]
    place: Place
    label: str
    parent: "Node | None" = None
    step: Path = ()
    """The way from `parent`."""

    def get(self, keyword: str) -> Json:
        return self.keywords.get(keyword)

    def listed(self, keyword: str) -> list[Json]:
        value = self.keywords.get(keyword)
        return value if isinstance(value, list) else []

    @property
    def properties(self) -> dict[str, Json]:
        value = self.keywords.get("properties")
        return value if isinstance(value, dict) else {}

    def ancestry(self) -> Iterator["Node"]:
        """This schema, and those around it from the inside out."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def hit(self, predicate: str, *below: str | int, severity: Severity | None = None) -> Hit:
        """A sentence about this schema, or about what lies `below` it."""
        spot = (self.label + to_pointer(below)).removeprefix("/") or "the schema"
        return Hit(self.place.child(*below), f"{spot} {predicate}", severity)


@dataclass(frozen=True, eq=False)
class Target:
    subject: Subject
    contract: Contract
    baseline: Contract | None = None

    @property
    def metadata(self) -> Mapping[str, Json]:
        return self.subject.metadata

    @cached_property
    def inputs(self) -> list[Node]:
        """A tool's input schema and every schema in it, parents first."""
        return self._nodes("input")

    @cached_property
    def outputs(self) -> list[Node]:
        return self._nodes("output")

    @cached_property
    def meanings(self) -> list[tuple[Schema, Node]]:
        """Every part of the subject's sound sides, linked, with the side that it belongs to."""
        return [
            (schema, node)
            for side, schema in self.subject.schemas.items()
            for root in self._linked_roots(schema, SCHEMA_FIELDS.get(side, ""))
            for node in _descendants(root, None)
        ]

    def _linked_roots(self, schema: Schema, label: str) -> Iterator[Node]:
        """A definition that is a subject itself is left to that subject."""
        own, subjects = self.subject.name, self.contract.subjects
        is_shared = not label and schema.root == {"$ref": reference_to(own)}
        root = schema.definitions[own] if is_shared else schema.root
        roots = [(root, schema.place or self.subject.place, label)]
        seen: set[str] = set()
        pending = [root]
        while pending:
            for name in referenced_names(pending.pop()):
                if name not in seen and not (is_shared and name in subjects):
                    seen.add(name)
                    pending.append(part := schema.definitions[name])
                    roots.append((part, schema.places[name], label + to_pointer(["$defs", name])))
        return (Node(*entry) for entry in roots if isinstance(entry[0], dict))

    def hit(self, message: str, *below: str | int, severity: Severity | None = None) -> Hit:
        return Hit(self.subject.place.child(*below), message, severity)

    def dialect(self, side: Side) -> Dialect | None:
        declared = self._at_root(side, "$schema")
        return DRAFT_2020 if declared is None else dialect_named(declared)

    def is_object(self, side: Side) -> bool:
        return bool(self._at_root(side, "type") == "object")

    def _at_root(self, side: Side, keyword: str) -> Json:
        written = self.subject.written.get(side)
        return written.get(keyword) if isinstance(written, dict) else None

    def _nodes(self, side: Side) -> list[Node]:
        written, field = self.subject.written.get(side), SCHEMA_FIELDS[side]
        if not isinstance(written, dict):
            return []
        root = Node(written, self.subject.place.child(field), field)
        return list(_descendants(root, self.subject.schemas.get(side)))


def _descendants(root: Node, linked: Schema | None) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        for step, part in reversed(list(written_subschemas(node.keywords))):
            if isinstance(part, dict):
                place = node.place.child(*step)
                if linked and node is root and step[0] == "$defs":  # perhaps from another file
                    place = linked.places.get(str(step[1]), place)
                pending.append(Node(part, place, node.label + to_pointer(step), node, step))
