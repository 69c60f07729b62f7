"""Where Swagger 2.0 spells requests and responses in another way."""

from stipula.contract.http import Content, RequestBody
from stipula.contract.model import Direction
from stipula.documents.pointers import Json
from stipula.serialising.media import media_type_of, syntax_of
from stipula.serialising.styles import Encoding
from stipula.sources.openapi.messages import MessageReader, schema_of
from stipula.sources.openapi.objects import Located, MalformedError

_DELIMITED = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_REPEATED = Encoding("form", explode=True)


class SwaggerMessageReader(MessageReader):
    ignored_headers = ()
    body_locations = ("body", "formData")

    def body(
        self, operation: Located, parameters: list[Located], direction: Direction
    ) -> RequestBody | None:
        operation.refuse("requestBody", "Swagger 2.0 has a parameter `in: body`")
        if not parameters:
            return None
        listed = self._media_types(operation, "consumes")
        required = any(parameter.get("required", bool, False) for parameter in parameters)
        first = parameters[0]
        if all(parameter.value["in"] == "formData" for parameter in parameters):
            content = self._forms(operation, parameters, listed, direction)
            return RequestBody(required, content, operation.place.child("parameters"))
        if len(parameters) > 1:
            raise MalformedError(parameters[1].place, "an operation has one body, or one form")
        content = self._each(listed, first, schema_of(first), direction, "body")
        return RequestBody(required, content, first.place, first.text("description"))

    def _forms(
        self, operation: Located, parameters: list[Located], listed: list[str], direction: Direction
    ) -> dict[str, Content]:
        fields = {parameter.value["name"]: parameter for parameter in parameters}
        schema: dict[str, Json] = {"type": "object", "properties": {}}
        encodings = {}
        for name, field in fields.items():
            prose = {"description": text} if (text := field.text("description")) else {}
            written = schema_of(field).value
            schema["properties"][name] = written | prose if isinstance(written, dict) else written
            if field.get("required", bool, False):
                schema.setdefault("required", []).append(name)
            if (encoding := self._encoding(field, "query")) != _REPEATED:
                encodings[name] = encoding
        has_file = any(field.value.get("type") == "file" for field in parameters)
        usual = "multipart/form-data" if has_file else "application/x-www-form-urlencoded"
        forms = [one for one in listed if syntax_of(one) in ("form", "multipart")] or [usual]
        place = operation.place.child("parameters")
        contents = {}
        for form in forms:
            side = self._schemas.side(Located(schema, place), direction, f"body {form}")
            contents[form] = Content(form, syntax_of(form), side, place, encodings)
        return contents

    def _response_contents(
        self, operation: Located, response: Located, status: str, direction: Direction
    ) -> dict[str, Content]:
        response.refuse("content", "Swagger 2.0 has `schema` and `produces`")
        if (schema := response.child("schema")).value is None:
            return {}
        return self._each(
            self._media_types(operation, "produces"), response, schema, direction, status
        )

    def _each(
        self, listed: list[str], holder: Located, schema: Located, direction: Direction, prefix: str
    ) -> dict[str, Content]:
        examples = holder.value.get("examples")
        contents = {}
        for media_type in listed or ["application/json"]:
            syntax = syntax_of(media_type)
            side = self._body_side(schema, syntax, direction, f"{prefix} {media_type}")
            has_example = isinstance(examples, dict) and media_type in examples
            shown = (examples[media_type],) if has_example else ()
            contents[media_type] = Content(media_type, syntax, side, holder.place, {}, shown)
        return contents

    def _media_types(self, operation: Located, key: str) -> list[str]:
        holder = operation if operation.value.get(key) is not None else self._root
        listed = holder.get(key, list, [])
        if not all(isinstance(one, str) for one in listed):
            raise MalformedError(holder.place.child(key), f"{key} must list media types")
        return list(dict.fromkeys(map(media_type_of, listed)))

    def _encoding(self, parameter: Located, location: str) -> Encoding:
        is_named = location not in ("path", "header")
        spelling = parameter.get("collectionFormat", str, "csv")
        if parameter.value.get("type") != "array" or spelling == "multi":
            return _REPEATED if is_named else Encoding("simple")
        if spelling != "csv" and spelling not in _DELIMITED:
            place = parameter.place.child("collectionFormat")
            raise MalformedError(place, f"{spelling!r} is no collection format")
        return Encoding(_DELIMITED.get(spelling, "form" if is_named else "simple"))
