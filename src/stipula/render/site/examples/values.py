"""Chooses the values of examples: the document's own, or else plausible ones."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from pydantic_core import to_json

from stipula.contract.http import Content, Parameter
from stipula.contract.model import Side
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.render.introduction import written_at
from stipula.render.wording import pretty_json
from stipula.schema.linked import Schema
from stipula.schema.values import NoValueError, PlausibleValues

# So many fields fill a body that requires none.
_OPTIONAL_FIELDS = 3
_MADE_UP = "Example, made up from the schema"


class Example(NamedTuple):
    title: str
    text: str
    media_type: str = ""
    description: str = ""


class ExampleValues:
    """Builds the values of one contract. Equal schemas are asked about once."""

    def __init__(self) -> None:
        self._values = PlausibleValues()
        self._built: dict[tuple[int, str], JsonValue] = {}

    def build_required(
        self, side: Side, examples: Sequence[JsonValue] = (), name: str = ""
    ) -> JsonValue:
        """Give the first valid example, or else a small value. Raises `NoValueError`."""
        return self._build(side.readable_schema, examples, name, optional=False)

    def build_parameter(self, parameter: Parameter) -> JsonValue:
        value = self.build_required(parameter.side, parameter.examples, parameter.name)
        if parameter.location != "path" or not isinstance(value, str) or " " not in value:
            return value
        # A name that is made up, such as `Alex Example`, is not what a path would hold.
        slug = value.lower().replace(" ", "-")
        return self.build_required(parameter.side, [*parameter.examples, slug, value])

    def build_body(self, content: Content) -> JsonValue:
        """Do as `build_required` does, but give a few fields where none is required."""
        examples = [*content.examples, *content.named_examples.values()]
        body = self.build_required(content.side, examples)
        if body != {}:
            return body
        schema = content.side.readable_schema
        whole = self._build(schema, (), "", optional=True)
        if not isinstance(whole, dict):
            return body
        few = dict(islice(whole.items(), _OPTIONAL_FIELDS))
        return self._build(schema, [few], "", optional=False)

    def build_arguments(self, side: Side) -> JsonObject:
        """Give a tool's arguments, which are an object even if its schema allows more."""
        schema = side.readable_schema
        as_object = schema.at({"allOf": [schema.root, {"type": "object"}]})
        arguments = self._build(as_object, (), "", optional=False)
        assert isinstance(arguments, dict)
        return arguments

    def make_up(self, side: Side, media_type: str = "") -> list[Example]:
        """Give one example with its optional parts, or none if the schema says nothing."""
        if side.schema is None or side.schema.root in (True, {}):
            return []
        try:
            value = self._build(side.schema, (), "", optional=True)
        except NoValueError:
            return []
        return [Example(_MADE_UP, indent_json(value), media_type)]

    def _build(
        self, schema: Schema, examples: Sequence[JsonValue], name: str, *, optional: bool
    ) -> JsonValue:
        key = (id(schema.definitions), repr([schema.root, examples, name, optional]))
        if key not in self._built:
            value = self._values.build(schema, name=name, examples=examples, optional=optional)
            self._built[key] = value
        return self._built[key]


def list_written_examples(content: Content) -> list[Example]:
    """List the document's own examples as they are written, whether or not they are valid."""
    named = content.named_examples
    examples = []
    for value in content.examples:
        if not any(value is other for other in named.values()):
            examples.append(Example("Example", _show(content, value), content.media_type))
    entries = written_at(content.place).child("examples")
    for name, value in named.items():
        entry = entries.child(name).follow(content.place.document)
        title = f"Example {name}"
        if entry.text("summary"):
            title += f": {entry.text('summary')}"
        text = _show(content, value)
        examples.append(Example(title, text, content.media_type, entry.text("description")))
    return examples


def indent_json(value: JsonValue) -> str:
    """Do as `pretty_json` does. That indents in Python, which is too slow for a large site."""
    # This refuses lone surrogates and very deep values.
    with suppress(ValueError):
        return to_json(value, indent=2).decode()
    return pretty_json(value)


def _show(content: Content, value: JsonValue) -> str:
    if isinstance(value, str) and content.syntax != "json":
        return value
    return indent_json(value)
