"""What the page of one subject shows."""

from collections.abc import Collection, Container, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from stipula.contract.http import Operation
from stipula.contract.kinds import OPERATION
from stipula.contract.model import Defect, Subject
from stipula.documents.pointers import Json
from stipula.render.changes import SIDE_TITLES
from stipula.render.site.fields import Field, describe
from stipula.render.wording import compact_json, first_paragraph
from stipula.schema.graphs import reachable
from stipula.schema.linked import Schema, definition_name, referenced_names
from stipula.stack import cached_property

_HINTS = {
    ("readOnlyHint", True): ("Read-only", "good"),
    ("readOnlyHint", False): ("Writes", "plain"),
    ("destructiveHint", True): ("Destructive", "bad"),
    ("destructiveHint", False): ("Not destructive", "plain"),
    ("idempotentHint", True): ("Idempotent", "info"),
    ("idempotentHint", False): ("Not idempotent", "plain"),
    ("openWorldHint", True): ("Open world", "warn"),
    ("openWorldHint", False): ("Closed world", "plain"),
}


# What an operation's page shows in its own way.
_OF_OPERATIONS = (
    *("summary", "operationId", "tags", "deprecated", "servers", "security", "pathItem"),
    *("parameters", "requestBody", "responses", "callbacks", "consumes", "produces"),
)


class SideView(NamedTuple):
    written: Json
    root: Field
    definition: str
    """The one that it refers to, if any."""


@dataclass(frozen=True)
class DefinitionScope:
    """Where the names in some field tables lead."""

    prefix: str
    definitions: Mapping[str, Field]
    """Those that have no page of their own, and so follow the tables."""
    pages: Mapping[str, str]

    def link(self, definition: str) -> str:
        return self.pages.get(definition) or f"#{self.anchors[definition]}"

    @cached_property
    def anchors(self) -> dict[str, str]:
        return {name: f"{self.prefix}-{number}" for number, name in enumerate(self.definitions, 1)}


@dataclass(frozen=True)
class SubjectView:
    subject: Subject
    name: str
    """The subject's, or for a single schema its contract's."""
    page: str

    @property
    def is_operation(self) -> bool:
        return isinstance(self.subject, Operation)

    @property
    def sort_key(self) -> str:
        return (self.subject.path if isinstance(self.subject, Operation) else self.name).lower()

    @cached_property
    def sides(self) -> dict[str, SideView]:
        return {
            name: SideView(self.subject.written[name], describe(schema), _named(schema.root))
            for name, schema in self.subject.schemas.items()
        }

    @property
    def side_titles(self) -> dict[str, str]:
        return {name: SIDE_TITLES[name] for name in self.sides}

    @property
    def defects(self) -> list[Defect]:
        """Its own, and those elsewhere that spoil one of its sides."""
        spoiling = (side.defect for side in self.subject.sides.values() if side.defect)
        return list({one.message: one for one in (*self.subject.defects, *spoiling)}.values())

    @property
    def description(self) -> str:
        value = self.sides.get("value")
        text = value.root.description if value else self.subject.metadata.get("description")
        return text if isinstance(text, str) else ""

    @property
    def summary(self) -> str:
        return (self.is_operation and self.title) or first_paragraph(self.description)

    @property
    def search_words(self) -> str:
        """What the filter looks in."""
        words = [f.name for one in self.sides.values() for f in one.root.children if f.is_property]
        if isinstance(operation := self.subject, Operation):
            words += [operation.operation_id or "", *(label for label, _ in self.badges)]
            words += (parameter.name for parameter in operation.parameters.values())
        return " ".join([self.name, self.title, self.description, *dict.fromkeys(words)]).lower()

    @property
    def badges(self) -> list[tuple[str, str]]:
        """The annotations that the subject states, each with its tone."""
        if isinstance(self.subject, Operation):
            return list(_operation_badges(self.subject))
        annotations = self.subject.metadata.get("annotations")
        if not isinstance(annotations, dict):
            return []
        hints = {(key, value) for key, value in annotations.items() if isinstance(value, bool)}
        return [badge for hint, badge in _HINTS.items() if hint in hints] + [
            (f"{key}: {compact_json(value)}", "plain")
            for key, value in annotations.items()
            if key != "title" and not (isinstance(value, bool) and (key, value) in _HINTS)
        ]

    @property
    def title(self) -> str:
        holders = (self.subject.metadata, self.subject.metadata.get("annotations"))
        key = "summary" if self.is_operation else "title"
        titles = (holder.get(key) for holder in holders if isinstance(holder, Mapping))
        return next((title for title in titles if isinstance(title, str)), "")

    @property
    def other_metadata(self) -> dict[str, Json]:
        own = _OF_OPERATIONS if self.is_operation else ("name", "title", "annotations")
        shown = ("description", *own)
        return {key: value for key, value in self.subject.metadata.items() if key not in shown}

    def scope(self, sides: Collection[str], pages: Mapping[str, str]) -> DefinitionScope:
        definitions = {
            name: field
            for side in sides
            for name, field in _local_definitions(
                self.subject.schemas[side], self.sides[side].root, pages
            )
        }
        prefix = "definition" if self.is_operation else "".join(sides)
        return DefinitionScope(prefix, definitions, pages)


def _named(node: Json) -> str:
    return definition_name(node["$ref"]) if isinstance(node, dict) and "$ref" in node else ""


def _operation_badges(operation: Operation) -> Iterator[tuple[str, str]]:
    if operation.deprecated:
        yield "Deprecated", "warn"
    if operation.sunset:
        yield f"Sunset {operation.sunset}", "warn"
    if operation.kind is not OPERATION:
        yield "The API sends this request", "info"
    tags = operation.metadata.get("tags")
    yield from ((str(tag), "plain") for tag in (tags if isinstance(tags, list) else ()))


def _local_definitions(
    schema: Schema, root: Field, pages: Container[str]
) -> list[tuple[str, Field]]:
    """Those without a page. A table also names them among the fields that it takes from a page."""
    fields: dict[str, Field] = {}

    def named_by(node: Json, field: Field) -> list[str]:
        rows = [field, *(row for _, row in field.rows())]
        shown = (word.text for row in rows for word in row.type if word.is_definition)
        return [name for name in (*referenced_names(node), *shown) if name not in pages]

    def used_by(name: str) -> list[str]:
        fields[name] = describe(schema.at(node := schema.definitions[name]))
        return named_by(node, fields[name])

    return [(x, fields[x]) for x in sorted(reachable(named_by(schema.root, root), used_by))]
