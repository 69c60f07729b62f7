"""The parameters, bodies and responses of OpenAPI 3."""

from dataclasses import replace
from typing import get_args

from stipula.contract.http import (
    Content,
    HttpSide,
    Parameter,
    ParameterLocation,
    RequestBody,
    Response,
)
from stipula.contract.model import Direction
from stipula.contract.sunsets import read_sunset
from stipula.documents.document import Place
from stipula.documents.json_types import JsonObject
from stipula.schema.dialects import KEYWORDS
from stipula.serialising.media import Syntax, media_type_of, syntax_of
from stipula.serialising.styles import DELIMITERS, Encoding
from stipula.sources.openapi.examples import read_examples
from stipula.sources.openapi.objects import Located, MalformedError, References
from stipula.sources.openapi.schemas import DocumentSchemas

_LOCATIONS = get_args(ParameterLocation)
_STYLES = {"simple", "label", "matrix", "form", "deepObject", "cookie", *DELIMITERS}
_ANY_TEXT = {"type": "string"}
# The fields of a Swagger parameter that make its schema.
_OF_SCHEMA = KEYWORDS - {"required"} | {"default", "x-nullable", "x-extensible-enum"}


class MessageReader:
    """Reads the parts of requests and responses. One that operations share is read once."""

    body_locations: tuple[str, ...] = ()
    """The values of `in` that make a parameter a part of the body."""

    def __init__(self, root: Located, references: References, schemas: DocumentSchemas) -> None:
        self._root = root
        self._references = references
        self._schemas = schemas
        self._parameters: dict[tuple[Place, Direction], Parameter] = {}
        self._response_bodies: dict[tuple[Place, str, Direction], dict[str, Content]] = {}

    def read_parameter(self, written: Located, direction: Direction) -> Parameter:
        if (written.place, direction) not in self._parameters:
            location = written.value["in"]
            if location not in _LOCATIONS:
                raise MalformedError(written.place.child("in"), f"{location!r} is no location")
            parameter = self._read_value(written, location, written.value["name"], direction)
            self._parameters[written.place, direction] = parameter
        return self._parameters[written.place, direction]

    def read_body(
        self, operation: Located, parameters: list[Located], direction: Direction
    ) -> RequestBody | None:
        """Read the request's body. `parameters` are those of `body_locations`."""
        if operation.value.get("requestBody") is None:
            return None
        written = self._references.follow(operation.child("requestBody"), "a request body")
        content = self._read_contents(written, direction, "body")
        required = written.get("required", bool, False)
        return RequestBody(required, content, written.place, written.text("description"))

    def read_response(
        self, operation: Located, written: Located, status: str, direction: Direction
    ) -> Response:
        if written.value is None:  # `204:` and nothing more, in YAML
            return Response(status, {}, {}, written.place)
        written = self._references.follow(written, "a response")
        content = self._read_response_contents(operation, written, status, direction)
        headers = {}
        for name, entry in written.members("headers"):
            if name.lower() != "content-type":  # the keys of `content` say that
                header = self._references.follow(entry, "a header")
                headers[name.lower()] = self._read_value(header, "header", name, direction, status)
        return Response(status, content, headers, written.place, written.text("description"))

    def _read_response_contents(
        self, operation: Located, response: Located, status: str, direction: Direction
    ) -> dict[str, Content]:
        key = (response.place, status, direction)
        if key not in self._response_bodies:
            self._response_bodies[key] = self._read_contents(response, direction, status)
        return self._response_bodies[key]

    def _read_value(
        self,
        written: Located,
        location: ParameterLocation,
        name: str,
        direction: Direction,
        status: str = "",
    ) -> Parameter:
        """Read a parameter, or a header of the response with this status."""
        key = _key_of(location, name)
        listed = next(written.members("content"), None)
        if listed:
            media_type, entry = listed
            holder = self._references.follow(entry, "a media type")
            encoding = Encoding(media_type=media_type_of(media_type))
            field_encodings = _read_field_encodings(holder)
        else:
            holder = written
            encoding = self._read_encoding(written, location)
            field_encodings = {}
        schema = schema_of(holder)
        # FastAPI can only put such remarks into the schema.
        remarks = [one for one in (written.value, schema.value) if isinstance(one, dict)]
        sunsets = [read_sunset(fields) for fields in remarks]
        is_json = syntax_of(encoding.media_type or "") == "json"
        examples = read_examples(holder, self._references, is_json)
        return Parameter(
            location=location,
            name=name,
            key=key,
            required=written.get("required", bool, False) or location == "path",
            encoding=encoding,
            side=self._schemas.side(schema, direction, f"{status} {key}".lstrip()),
            place=written.place,
            deprecated=any(fields.get("deprecated") is True for fields in remarks),
            sunset=sunsets[0] or sunsets[-1],
            allow_empty=written.value.get("allowEmptyValue") is True,
            description=written.text("description"),
            examples=examples.values,
            named_examples=examples.named,
            encodings=field_encodings,
        )

    def _read_encoding(self, parameter: Located, location: str) -> Encoding:
        if location in ("path", "header"):
            return _read_style(parameter, default="simple")
        return _read_style(parameter, default="form")

    def _read_contents(
        self, holder: Located, direction: Direction, prefix: str
    ) -> dict[str, Content]:
        """Read a `content` table, with a side for each media type."""
        holder.refuse("schema", "put it under content and a media type")
        contents: dict[str, Content] = {}
        for spelling, entry in holder.members("content"):
            media_type = media_type_of(spelling)
            if media_type in contents:  # they differ in a charset, say
                media_type = f"{media_type};{len(contents) + 1}"
            if entry.value is None:
                entry = Located({}, entry.place)
            media = self._references.follow(entry, "a media type")
            schema = schema_of(media)
            syntax = syntax_of(media_type)
            if media.value.get("itemSchema") is not None:
                schema = self._sequence_schema(media, schema)
                syntax = "sequence"
            examples = read_examples(media, self._references, is_json=syntax == "json")
            contents[media_type] = Content(
                media_type=media_type,
                syntax=syntax,
                side=self._body_side(schema, syntax, direction, f"{prefix} {media_type}"),
                place=media.place,
                encodings=_read_field_encodings(media),
                examples=examples.values,
                named_examples=examples.named,
            )
        return contents

    def _sequence_schema(self, media: Located, whole: Located) -> Located:
        """Make the schema of a stream as an array of its items."""
        items = media.child("itemSchema")
        array: JsonObject = {"type": "array", "items": items.value}
        # Many describe the stream's text or one event in `schema`, for tools that know no other.
        if whole.value and self._may_be_array(whole):
            array["allOf"] = [whole.value]
        return Located(array, items.place)

    def _may_be_array(self, schema: Located) -> bool:
        try:
            types = self._references.follow(schema, "a schema").value.get("type")
        except MalformedError:
            return True  # linking will report it
        if isinstance(types, list):
            return "array" in types
        return types in (None, "array")

    def _body_side(
        self, schema: Located, syntax: Syntax, direction: Direction, part: str
    ) -> HttpSide:
        """Make a body's side. Each version has its own way to say "any text", and this has one."""
        side = self._schemas.side(schema, direction, part)
        if syntax not in ("text", "opaque") or not side.schema or not side.declared:
            return side
        root = side.schema.root
        if not isinstance(root, dict) or not _takes_any_text(root):
            return side
        if "*" in part and "contentMediaType" not in root:  # a range may well stand for JSON
            return side
        root = {key: one for key, one in root.items() if key not in ("type", "contentMediaType")}
        if syntax == "text":
            root |= _ANY_TEXT
        directed = replace(side.schema, root=root)
        return replace(side, schema=directed, undirected=replace(side.declared, root=root))


def schema_of(holder: Located) -> Located:
    """Find the schema of a parameter or a media type.

    Swagger writes a parameter's keywords in the parameter itself, and some do so later too.
    """
    schema = holder.child("schema")
    if schema.value is not None:
        return schema
    if "type" not in holder.value:
        return Located({}, schema.place)
    keywords = {key: value for key, value in holder.value.items() if key in _OF_SCHEMA}
    return Located(keywords, holder.place)


def _key_of(location: str, name: str) -> str:
    if location == "querystring":  # there is only one, and its name is not sent
        return location
    if location == "header":
        return f"header {name.lower()}"
    return f"{location} {name}"


def _takes_any_text(root: JsonObject) -> bool:
    constraints = {key: root[key] for key in root.keys() & KEYWORDS}
    return constraints in ({}, _ANY_TEXT) and "contentEncoding" not in root


def _read_style(written: Located, default: str) -> Encoding:
    style = written.get("style", str, default)
    if style not in _STYLES:
        raise MalformedError(written.place.child("style"), f"{style!r} is no style")
    explode = written.get("explode", bool, style in ("form", "cookie")) or style == "deepObject"
    return Encoding(style, explode, written.get("allowReserved", bool, False))


def _read_field_encodings(media: Located) -> dict[str, Encoding]:
    encodings = {}
    for name, written in media.members("encoding"):
        if not isinstance(written.value, dict):
            raise MalformedError(written.place, "an encoding must be an object")
        if not written.value.keys().isdisjoint(("style", "explode", "allowReserved")):
            encodings[name] = _read_style(written, default="form")
            continue
        listed = written.get("contentType", str, "")
        if listed:
            media_types = map(media_type_of, listed.split(","))
            encodings[name] = Encoding(media_type=",".join(media_types))
    return encodings
