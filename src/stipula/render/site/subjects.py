"""What the site says about one subject, wherever it names it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from stipula.contract.http import Operation
from stipula.contract.kinds import DEFINITION, OPERATION, PROMPT
from stipula.contract.model import Defect, Subject
from stipula.documents.json_types import JsonObject
from stipula.render.introduction import Written
from stipula.render.site.fields import Field, Shape, ShapeReader
from stipula.render.site.operations import read_parameter
from stipula.render.site.prose import summarise
from stipula.render.wording import compact_json
from stipula.schema.linked import Schema
from stipula.stack import cached_property


class Badge(NamedTuple):
    label: str
    tone: str


_HINTS = {
    ("readOnlyHint", True): Badge("Read-only", "good"),
    ("readOnlyHint", False): Badge("Writes", "plain"),
    ("destructiveHint", True): Badge("Destructive", "bad"),
    ("destructiveHint", False): Badge("Not destructive", "plain"),
    ("idempotentHint", True): Badge("Idempotent", "info"),
    ("idempotentHint", False): Badge("Not idempotent", "plain"),
    ("openWorldHint", True): Badge("Open world", "warn"),
    ("openWorldHint", False): Badge("Closed world", "plain"),
}

# A page shows these in its own way, and the subject's other fields as JSON.
_SHOWN_OF_OPERATIONS = (
    *("summary", "description", "operationId", "tags", "deprecated", "externalDocs"),
    *("servers", "security", "pathItem", "parameters", "requestBody", "responses"),
    *("callbacks", "consumes", "produces", "x-codeSamples"),
)
_LONGEST_TITLE = 120
_SHOWN_OF_OTHERS = ("name", "title", "description", "annotations", "arguments")


@dataclass(frozen=True)
class SubjectView:
    subject: Subject
    name: str
    """This is the subject's name, or for a single schema its contract's."""
    page: str
    reader: ShapeReader

    @property
    def operation(self) -> Operation | None:
        if isinstance(self.subject, Operation):
            return self.subject
        return None

    @cached_property
    def written(self) -> Written:
        return Written(dict(self.subject.metadata))

    @property
    def sort_key(self) -> str:
        if self.operation:
            return self.operation.path.lower()
        return self.name.lower()

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """The shape of each side that is not defective."""
        shapes = {}
        for name, schema in self.subject.schemas.items():
            root = schema.root
            # The side of a definition is only a reference to that definition.
            is_reference = isinstance(root, dict) and root.keys() == {"$ref"}
            if self.subject.kind is DEFINITION and is_reference:
                root = schema.target(root["$ref"])
            shapes[name] = self.reader.read_node(schema, root)
        return shapes

    @cached_property
    def arguments(self) -> list[Field]:
        """The arguments of a prompt, which are all strings."""
        if self.subject.kind is not PROMPT:
            return []
        text = self.reader.read(Schema({"type": "string"}))
        fields = []
        for argument in self.written.children("arguments"):
            is_required = argument.members.get("required") is True
            description = argument.text("description")
            fields.append(Field(argument.text("name"), text, "property", is_required, description))
        return fields

    @property
    def defects(self) -> list[Defect]:
        """These are its own, and those elsewhere that spoil one of its sides."""
        spoiling = [side.defect for side in self.subject.sides.values() if side.defect]
        by_message = {defect.message: defect for defect in (*self.subject.defects, *spoiling)}
        return list(by_message.values())

    @cached_property
    def title(self) -> str:
        if not self.operation:
            return self.written.text("title") or self.written.child("annotations").text("title")
        summary = " ".join(self.written.text("summary").split())
        if len(summary) > _LONGEST_TITLE:
            return ""
        return summary

    @cached_property
    def description(self) -> str:
        if "value" in self.shapes:
            return "\n\n".join(self.shapes["value"].descriptions)
        description = self.written.text("description")
        if self.operation and not self.title:
            # A summary that is too long for a title opens the description.
            texts = dict.fromkeys([self.written.text("summary"), description])
            return "\n\n".join(filter(None, texts))
        return description

    @cached_property
    def headline(self) -> str:
        """A few words say what an operation does: its summary, or else a short description."""
        if not self.operation:
            return ""
        if not self.title and len(self.description) <= _LONGEST_TITLE:
            return summarise(self.description)
        return self.title

    @property
    def label(self) -> str:
        """The sidebar shows this, after an operation's method."""
        if self.operation:
            return self.headline or self.name.partition(" ")[2]
        return self.name

    @cached_property
    def tags(self) -> list[str]:
        if not self.operation:
            return []
        names = [str(tag.value) for tag in self.written.children("tags")]
        return list(dict.fromkeys(names))

    @property
    def badges(self) -> list[Badge]:
        if self.operation:
            return list(_list_operation_badges(self.operation))
        return list(_list_annotation_badges(self.written.child("annotations").members))

    @property
    def other_metadata(self) -> JsonObject:
        shown: tuple[str, ...] = _SHOWN_OF_OTHERS
        if self.operation:
            shown = _SHOWN_OF_OPERATIONS
        return {key: value for key, value in self.subject.metadata.items() if key not in shown}

    @property
    def search_names(self) -> list[str]:
        """A reader may know the subject by any of these."""
        names = [self.name, self.title]
        if self.operation:
            names += [self.operation.operation_id or "", self.operation.path]
        elif self.name.startswith(f"{self.subject.kind.name}:"):
            names.append(self.name.partition(":")[2])
        return [name for name in names if name]

    @property
    def search_text(self) -> str:
        return " ".join([*self.tags, self.description])

    @property
    def search_fields(self) -> list[Field]:
        """These are the roots of all the fields on its page, with those of a request first."""
        if self.operation is None:
            roots = [Field(name, shape, "part") for name, shape in self.shapes.items()]
            return [*self.arguments, *roots]

        parameters = list(self.operation.parameters.values())
        for response in self.operation.responses.values():
            parameters += response.headers.values()
        named = {each.side.name: read_parameter(each, self.reader) for each in parameters}
        bodies = [Field(key, one, "part") for key, one in self.shapes.items() if key not in named]
        return [*named.values(), *bodies]


def _list_operation_badges(operation: Operation) -> Iterator[Badge]:
    if operation.deprecated:
        yield Badge("Deprecated", "warn")
    if operation.sunset:
        yield Badge(f"Sunset {operation.sunset}", "warn")
    if operation.kind is not OPERATION:
        yield Badge("The API sends this request", "info")


def _list_annotation_badges(annotations: JsonObject) -> Iterator[Badge]:
    for key, value in annotations.items():
        if isinstance(value, bool) and (key, value) in _HINTS:
            yield _HINTS[key, value]
        elif key != "title":
            yield Badge(f"{key}: {compact_json(value)}", "plain")
