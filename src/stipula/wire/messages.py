"""Whole requests and responses. Their values are a mapping from each side's name to its value."""

from collections.abc import Iterable, Iterator, Mapping
from http import HTTPStatus
from typing import NamedTuple

from stipula.contract.http import Content, Operation, Parameter
from stipula.contract.kinds import OPERATION
from stipula.documents.pointers import Json
from stipula.serialising.requests import RequestDraft, one_line
from stipula.wire.bodies import read_body, write_body
from stipula.wire.choosing import content_for, response_for
from stipula.wire.fields import ABSENT, split_fields
from stipula.wire.parameters import (
    read_among,
    read_parameter,
    split_cookies,
    write_parameter,
)
from stipula.wire.texts import WireError

Headers = tuple[tuple[str, str], ...]

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class UnlistedMediaTypeError(WireError):
    """A body has a media type that the operation does not list."""


class HttpRequest(NamedTuple):
    method: str
    target: str
    """The path and the query, or a whole URL."""
    headers: Headers = ()
    body: bytes = b""

    def header(self, name: str) -> str | None:
        return _header(self.headers, name)

    def text(self) -> str:
        return _text(f"{self.method} {self.target} HTTP/1.1", self.headers, self.body)


class HttpResponse(NamedTuple):
    status: int
    headers: Headers = ()
    body: bytes = b""

    def header(self, name: str) -> str | None:
        return _header(self.headers, name)

    def text(self) -> str:
        line = f"HTTP/1.1 {self.status} {_PHRASES.get(self.status, '')}".rstrip()
        return _text(line, self.headers, self.body)


def write_request(
    operation: Operation, values: Mapping[str, Json], base: str | None = None
) -> HttpRequest:
    """`base`, by default the first base path, goes before the path. A webhook has no other."""
    draft = RequestDraft()
    for parameter in operation.parameters.values():
        if parameter.side.name in values:
            text = write_parameter(parameter, values[parameter.side.name])
            draft.add(parameter.location, parameter.name, text)
    if base is None:
        base = operation.base_paths[0]
    template = operation.path if operation.kind is OPERATION else ""
    contents = operation.body.content if operation.body else {}
    headers, body = _with_body(draft.list_headers(), contents, values)
    return HttpRequest(operation.method, draft.write_target(base, template), headers, body)


def write_response(operation: Operation, status: int, values: Mapping[str, Json]) -> HttpResponse:
    if (response := response_for(operation, status)) is None:
        return HttpResponse(status)
    present = (header for header in response.headers.values() if header.side.name in values)
    headers = [(one.name, write_parameter(one, values[one.side.name])) for one in present]
    return HttpResponse(status, *_with_body(headers, response.content, values))


def read_request(
    operation: Operation, request: HttpRequest, path_values: Mapping[str, str]
) -> dict[str, Json]:
    """`path_values` are those that the router found. What is not sent is left out."""
    query = request.target.partition("#")[0].partition("?")[2]
    fields, parameters = split_fields(query), operation.parameters.values()
    # A credential in the query is no member of an object that is spread over it.
    others = {parameter.name for parameter in parameters}
    others.update(scheme.parameter for needed in operation.security for scheme in needed)

    def read(parameter: Parameter) -> Json:
        match parameter.location:
            case "query":
                return read_among(parameter, fields, others)
            case "cookie":
                return read_among(parameter, split_cookies(request.header("cookie") or ""), others)
            case "header":
                text = request.header(parameter.name)
            case _:
                text = path_values.get(parameter.name) if parameter.location == "path" else query
        return ABSENT if text is None else read_parameter(parameter, text)

    values = {}
    for parameter in parameters:
        try:
            if (value := read(parameter)) is not ABSENT:
                values[parameter.side.name] = value
        except WireError as error:
            raise WireError(f"{parameter.side.name} cannot be read: {error}") from error
    return values | dict(_body(operation.body.content if operation.body else {}, request))


def read_response(operation: Operation, response: HttpResponse) -> dict[str, Json]:
    """Nothing, for a status that the operation does not list."""
    if (listed := response_for(operation, response.status)) is None:
        return {}
    texts = ((header, response.header(header.name)) for header in listed.headers.values())
    values = {one.side.name: read_parameter(one, text) for one, text in texts if text is not None}
    return values | dict(_body(listed.content, response))


def _with_body(
    headers: Iterable[tuple[str, str]], contents: Mapping[str, Content], values: Mapping[str, Json]
) -> tuple[Headers, bytes]:
    for content in contents.values():
        if content.side.name in values:
            content_type, body = write_body(content, values[content.side.name])
            return (*headers, ("Content-Type", content_type)), body
    return tuple(headers), b""


def _body(
    contents: Mapping[str, Content], message: HttpRequest | HttpResponse
) -> Iterator[tuple[str, Json]]:
    content_type = message.header("content-type")
    if not contents or not (message.body or content_type):
        return
    content = content_for(contents, content_type or "application/octet-stream")
    # An empty form or text is a value. Empty JSON is none, whatever the header says.
    if not message.body and (
        content is None or content.syntax == "json" or "*" in content.media_type
    ):
        return
    if content is None:
        raise UnlistedMediaTypeError(
            f"the body has the media type {content_type!r}, not {' or '.join(contents)}"
        )
    try:
        value = read_body(content, content_type or "", message.body)
    except WireError as error:
        raise WireError(f"the body cannot be read: {error}") from error
    if value is not ABSENT:
        yield content.side.name, value


def _header(headers: Headers, name: str) -> str | None:
    """Repeated fields are joined, as HTTP allows."""
    name = name.lower()
    values = [value for key, value in headers if key.lower() == name]
    return ("; " if name == "cookie" else ", ").join(values) if values else None


def _text(first_line: str, headers: Headers, body: bytes) -> str:
    lines = map(one_line, [first_line, *(f"{name}: {value}" for name, value in headers)])
    shown = body.decode(errors="backslashreplace").replace("\r\n", "\n")
    return "\n".join(lines) + (f"\n\n{shown}" if body else "")
