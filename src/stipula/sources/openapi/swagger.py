"""Where Swagger 2.0 spells requests and responses in another way."""

from stipula.contract.http import Content, RequestBody
from stipula.contract.model import Direction
from stipula.documents.json_types import JsonObject
from stipula.serialising.media import media_type_of, syntax_of
from stipula.serialising.styles import Encoding
from stipula.sources.openapi.messages import MessageReader, schema_of
from stipula.sources.openapi.objects import Located, MalformedError

_DELIMITED = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_REPEATED = Encoding("form", explode=True)


class SwaggerMessageReader(MessageReader):
    """Reads the messages of Swagger 2.0, in which a body is written as parameters."""

    body_locations = ("body", "formData")

    def read_body(
        self, operation: Located, parameters: list[Located], direction: Direction
    ) -> RequestBody | None:
        operation.refuse("requestBody", "Swagger 2.0 has a parameter `in: body`")
        if not parameters:
            return None
        media_types = self._read_media_types(operation, "consumes")
        required = any(parameter.get("required", bool, False) for parameter in parameters)
        if all(parameter.value["in"] == "formData" for parameter in parameters):
            content = self._read_form(operation, parameters, media_types, direction)
            return RequestBody(required, content, operation.place.child("parameters"))
        if len(parameters) > 1:
            raise MalformedError(parameters[1].place, "an operation has one body, or one form")
        body = parameters[0]
        content = self._content_for_each(media_types, body, schema_of(body), direction, "body")
        return RequestBody(required, content, body.place, body.text("description"))

    def _read_form(
        self,
        operation: Located,
        fields: list[Located],
        media_types: list[str],
        direction: Direction,
    ) -> dict[str, Content]:
        place = operation.place.child("parameters")
        schema = Located(_form_schema(fields), place)
        encodings = {}
        for field in fields:
            encoding = self._read_encoding(field, "query")
            if encoding != _REPEATED:
                encodings[field.value["name"]] = encoding
        forms = [one for one in media_types if syntax_of(one) in ("form", "multipart")]
        contents = {}
        for form in forms or [_usual_form(fields)]:
            side = self._schemas.side(schema, direction, f"body {form}")
            contents[form] = Content(form, syntax_of(form), side, place, encodings)
        return contents

    def _read_response_contents(
        self, operation: Located, response: Located, status: str, direction: Direction
    ) -> dict[str, Content]:
        response.refuse("content", "Swagger 2.0 has `schema` and `produces`")
        schema = response.child("schema")
        if schema.value is None:
            return {}
        media_types = self._read_media_types(operation, "produces")
        return self._content_for_each(media_types, response, schema, direction, status)

    def _content_for_each(
        self,
        media_types: list[str],
        holder: Located,
        schema: Located,
        direction: Direction,
        prefix: str,
    ) -> dict[str, Content]:
        """Make a content of the one schema for each media type."""
        examples_by_type = holder.value.get("examples")
        contents = {}
        for media_type in media_types or ["application/json"]:
            syntax = syntax_of(media_type)
            side = self._body_side(schema, syntax, direction, f"{prefix} {media_type}")
            examples = []
            if isinstance(examples_by_type, dict) and media_type in examples_by_type:
                examples.append(examples_by_type[media_type])
            contents[media_type] = Content(
                media_type, syntax, side, holder.place, examples=tuple(examples)
            )
        return contents

    def _read_media_types(self, operation: Located, key: str) -> list[str]:
        holder = operation
        if operation.value.get(key) is None:
            holder = self._root
        listed = holder.get(key, list, [])
        if not all(isinstance(one, str) for one in listed):
            raise MalformedError(holder.place.child(key), f"{key} must list media types")
        return list(dict.fromkeys(map(media_type_of, listed)))

    def _read_encoding(self, parameter: Located, location: str) -> Encoding:
        spelling = parameter.get("collectionFormat", str, "csv")
        is_joined = parameter.value.get("type") == "array" and spelling != "multi"
        if is_joined and spelling in _DELIMITED:
            return Encoding(_DELIMITED[spelling])
        if is_joined and spelling != "csv":
            place = parameter.place.child("collectionFormat")
            raise MalformedError(place, f"{spelling!r} is no collection format")
        if location in ("path", "header"):
            return Encoding("simple")
        return Encoding("form", explode=not is_joined)


def _form_schema(fields: list[Located]) -> JsonObject:
    """Join the parameters that are a form's fields into the schema of one object."""
    schema: JsonObject = {"type": "object", "properties": {}}
    for field in fields:
        name = field.value["name"]
        written = schema_of(field).value
        if isinstance(written, dict) and field.text("description"):
            written = {**written, "description": field.text("description")}
        schema["properties"][name] = written
        if field.get("required", bool, False):
            schema.setdefault("required", []).append(name)
    return schema


def _usual_form(fields: list[Located]) -> str:
    if any(field.value.get("type") == "file" for field in fields):
        return "multipart/form-data"
    return "application/x-www-form-urlencoded"
