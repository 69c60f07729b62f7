"""The parameters, bodies and responses of OpenAPI 3."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar, get_args

from stipula.contract.http import Content, Parameter, ParameterLocation, RequestBody, Response
from stipula.contract.model import Direction, Side
from stipula.documents.pointers import Json
from stipula.schema.dialects import KEYWORDS
from stipula.serialising.media import Syntax, media_type_of, syntax_of
from stipula.serialising.styles import DELIMITERS, Encoding
from stipula.sources.openapi.objects import Located, MalformedError, References
from stipula.sources.openapi.schemas import DocumentSchemas

_T = TypeVar("_T")

_STYLES = {"simple", "label", "matrix", "form", "deepObject", "cookie", *DELIMITERS}
_ANY_TEXT = {"type": "string"}
_OF_SCHEMA = KEYWORDS - {"required"} | {"default", "x-nullable", "x-extensible-enum"}


class MessageReader:
    """Reads the parts of requests and responses. One that operations share is read once."""

    ignored_headers: tuple[str, ...] = ("accept", "content-type", "authorization")
    body_locations: tuple[str, ...] = ()
    """The values of `in` that make a parameter a part of the body."""

    def __init__(self, root: Located, references: References, schemas: DocumentSchemas) -> None:
        self._root, self._references, self._schemas = root, references, schemas
        self._known: dict[Hashable, Json] = {}

    def parameter(self, written: Located, direction: Direction) -> Parameter:
        def read() -> Parameter:
            name, location = written.value["name"], written.value["in"]
            if location not in get_args(ParameterLocation):
                raise MalformedError(written.place.child("in"), f"{location!r} is no location")
            key = f"{location} {name.lower() if location == 'header' else name}"
            key = location if location == "querystring" else key
            return self._parameter(written, location, name, key, direction, key)

        return self._once((written.place, direction), read)

    def body(
        self, operation: Located, parameters: list[Located], direction: Direction
    ) -> RequestBody | None:
        """`parameters` are those of `body_locations`."""
        if operation.value.get("requestBody") is None:
            return None
        written = self._references.follow(operation.child("requestBody"), "a request body")
        content = self._contents(written, direction, "body")
        required = written.get("required", bool, False)
        return RequestBody(required, content, written.place, written.text("description"))

    def response(
        self, operation: Located, written: Located, status: str, direction: Direction
    ) -> Response:
        if written.value is None:  # `204:` and nothing more, in YAML
            return Response(status, {}, {}, written.place)
        written = self._references.follow(written, "a response")
        content = self._response_contents(operation, written, status, direction)
        headers = {}
        for name, header in written.members("headers"):
            if (lower := name.lower()) != "content-type":
                header, key = self._references.follow(header, "a header"), f"header {lower}"
                part = f"{status} {key}"
                headers[lower] = self._parameter(header, "header", name, key, direction, part)
        return Response(status, content, headers, written.place, written.text("description"))

    def _response_contents(
        self, operation: Located, response: Located, status: str, direction: Direction
    ) -> dict[str, Content]:
        key = (response.place, status, direction)
        return self._once(key, lambda: self._contents(response, direction, status))

    def _once(self, key: Hashable, read: Callable[[], _T]) -> _T:
        if key not in self._known:
            self._known[key] = read()
        known: _T = self._known[key]
        return known

    def _parameter(
        self,
        written: Located,
        location: ParameterLocation,
        name: str,
        key: str,
        direction: Direction,
        part: str,
    ) -> Parameter:
        holder, fields = written, {}
        if listed := next(written.members("content"), None):
            holder = self._references.follow(listed[1], "a media type")
            encoding, fields = Encoding(media_type=media_type_of(listed[0])), _encodings(holder)
        else:
            encoding = self._encoding(written, location)
        return Parameter(
            location,
            name,
            key,
            written.get("required", bool, False) or location == "path",
            encoding,
            self._schemas.side(schema_of(holder), direction, part),
            written.place,
            written.value.get("deprecated") is True,
            written.value.get("allowEmptyValue") is True,
            written.text("description"),
            self._examples(holder),
            fields,
        )

    def _encoding(self, parameter: Located, location: str) -> Encoding:
        return _styled(parameter, "simple" if location in ("path", "header") else "form")

    def _contents(self, holder: Located, direction: Direction, prefix: str) -> dict[str, Content]:
        holder.refuse("schema", "put it under content and a media type")
        contents: dict[str, Content] = {}
        for spelling, media in holder.members("content"):
            media_type = media_type_of(spelling)
            if media_type in contents:  # they differ in a charset, say
                media_type = f"{media_type};{len(contents) + 1}"
            media = Located({}, media.place) if media.value is None else media
            media = self._references.follow(media, "a media type")
            schema, syntax = schema_of(media), syntax_of(media_type)
            if media.value.get("itemSchema") is not None:
                whole = {"allOf": [schema.value]} if schema.value else {}
                items = {"type": "array", "items": media.value["itemSchema"], **whole}
                schema, syntax = Located(items, media.child("itemSchema").place), "sequence"
            side = self._body_side(schema, syntax, direction, f"{prefix} {media_type}")
            encodings, examples = _encodings(media), self._examples(media)
            contents[media_type] = Content(
                media_type, syntax, side, media.place, encodings, examples
            )
        return contents

    def _body_side(self, schema: Located, syntax: Syntax, direction: Direction, part: str) -> Side:
        side = self._schemas.side(schema, direction, part)
        if syntax not in ("text", "opaque") or not side.schema or not side.declared:
            return side
        root = side.schema.root
        if not isinstance(root, dict) or "contentEncoding" in root or "format" in root:
            return side
        says = {key: root[key] for key in root.keys() & KEYWORDS}
        is_range = "*" in part and "contentMediaType" not in root  # which may well be JSON
        if says not in ({}, _ANY_TEXT) or is_range:
            return side
        # Any text or bytes at all, which each version spells in its own way.
        root = {key: x for key, x in root.items() if key not in ("type", "contentMediaType")}
        root |= _ANY_TEXT if syntax == "text" else {}
        directed, declared = (replace(one, root=root) for one in (side.schema, side.declared))
        return replace(side, schema=directed, declared=declared)

    def _examples(self, holder: Located) -> tuple[Json, ...]:
        found = [holder.value[key] for key in ("example", "x-example") if key in holder.value]
        if isinstance(holder.value.get("examples"), dict):
            found += self._named_examples(holder)
        return tuple(found)

    def _named_examples(self, holder: Located) -> Iterator[Json]:
        for _, example in holder.members("examples"):
            with suppress(MalformedError):
                fields = self._references.follow(example, "an example").value
                yield from [fields[key] for key in ("dataValue", "value") if key in fields][:1]


def schema_of(holder: Located) -> Located:
    """Swagger writes a parameter's keywords in the parameter itself, and some do so later too."""
    if (schema := holder.child("schema")).value is not None:
        return schema
    if "type" not in holder.value:
        return Located({}, schema.place)
    return Located({key: x for key, x in holder.value.items() if key in _OF_SCHEMA}, holder.place)


def _styled(written: Located, usual: str) -> Encoding:
    style = written.get("style", str, usual)
    if style not in _STYLES:
        raise MalformedError(written.place.child("style"), f"{style!r} is no style")
    explode = written.get("explode", bool, style in ("form", "cookie")) or style == "deepObject"
    return Encoding(style, explode, written.get("allowReserved", bool, False))


def _encodings(media: Located) -> dict[str, Encoding]:
    encodings = {}
    for name, written in media.members("encoding"):
        if not isinstance(written.value, dict):
            raise MalformedError(written.place, "an encoding must be an object")
        if not written.value.keys().isdisjoint(("style", "explode", "allowReserved")):
            encodings[name] = _styled(written, "form")
        elif listed := written.get("contentType", str, ""):
            encodings[name] = Encoding(media_type=",".join(map(media_type_of, listed.split(","))))
    return encodings
