"""Writes and reads whole requests and responses.

A message's values are a mapping from the name of each side, such as `query limit`, to its value.
"""

from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import NamedTuple

from stipula.contract.http import Content, Operation
from stipula.contract.kinds import OPERATION
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.serialising.requests import RequestDraft, one_line
from stipula.wire.bodies import read_body, write_body
from stipula.wire.choosing import content_for, response_for
from stipula.wire.parameters import read_parameter, reader_of, write_parameter
from stipula.wire.reading.parameters import RequestHead, join_headers
from stipula.wire.reading.values import ABSENT, WireError

Headers = tuple[tuple[str, str], ...]

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class UnlistedMediaTypeError(WireError):
    """A body has a media type that the operation does not list."""


class HttpRequest(NamedTuple):
    """A request as it is on the wire, with nothing decoded."""

    method: str
    target: str
    """The path and the query, or a whole URL."""
    headers: Headers = ()
    body: bytes = b""

    def header(self, name: str) -> str | None:
        return join_headers(self.headers).get(name.lower())

    def split_head(self, path_values: Mapping[str, str]) -> RequestHead:
        """Split all but the body into its places. `path_values` are what the router found."""
        query = self.target.partition("#")[0].partition("?")[2]
        return RequestHead(path_values, query, join_headers(self.headers))

    def text(self) -> str:
        return _write_text(f"{self.method} {self.target} HTTP/1.1", self.headers, self.body)


class HttpResponse(NamedTuple):
    """A response as it is on the wire, with nothing decoded."""

    status: int
    headers: Headers = ()
    body: bytes = b""

    def header(self, name: str) -> str | None:
        return join_headers(self.headers).get(name.lower())

    def text(self) -> str:
        line = f"HTTP/1.1 {self.status} {_PHRASES.get(self.status, '')}".rstrip()
        return _write_text(line, self.headers, self.body)


def write_request(
    operation: Operation, values: Mapping[str, JsonValue], base: str | None = None
) -> HttpRequest:
    """Write the request that carries `values`.

    Its path starts with `base`, or else with the operation's first base path. A webhook has no path
    of its own, so it goes to `base` itself.
    """
    draft = RequestDraft()
    for parameter in operation.parameters.values():
        if parameter.side.name in values:
            text = write_parameter(parameter, values[parameter.side.name])
            draft.add(parameter.location, parameter.name, text)
    if base is None:
        base = operation.base_paths[0]
    template = operation.path if operation.kind is OPERATION else ""
    contents = operation.body.content if operation.body else {}
    headers, body = _add_body(draft.list_headers(), contents, values)
    return HttpRequest(operation.method, draft.write_target(base, template), headers, body)


def write_response(
    operation: Operation, status: int, values: Mapping[str, JsonValue]
) -> HttpResponse:
    """Write the response that carries `values`. A status that is not listed has no body."""
    response = response_for(operation, status)
    if response is None:
        return HttpResponse(status)
    written = []
    for header in response.headers.values():
        if header.side.name in values:
            written.append((header.name, write_parameter(header, values[header.side.name])))
    headers, body = _add_body(written, response.content, values)
    return HttpResponse(status, headers, body)


def read_request(
    operation: Operation, request: HttpRequest, path_values: Mapping[str, str]
) -> JsonObject:
    """Read the values that were sent. `path_values` are what the router found."""
    head = request.split_head(path_values)
    # Neither another parameter nor a credential is a member of an object spread over the query.
    others = {parameter.name for parameter in operation.parameters.values()}
    for needed in operation.security:
        others.update(scheme.parameter for scheme in needed)

    values = {}
    for parameter in operation.parameters.values():
        try:
            value = reader_of(parameter).read(head, others)
        except WireError as error:
            raise WireError(f"{parameter.side.name} cannot be read: {error}") from error
        if value is not ABSENT:
            values[parameter.side.name] = value
    if operation.body:
        values |= _read_body_side(operation.body.content, request)
    return values


def read_response(operation: Operation, response: HttpResponse) -> JsonObject:
    """Read the values that were sent. A status that the operation does not list has none."""
    listed = response_for(operation, response.status)
    if listed is None:
        return {}
    values = {}
    for header in listed.headers.values():
        text = response.header(header.name)
        if text is not None:
            values[header.side.name] = read_parameter(header, text)
    return values | _read_body_side(listed.content, response)


def _add_body(
    headers: Iterable[tuple[str, str]],
    contents: Mapping[str, Content],
    values: Mapping[str, JsonValue],
) -> tuple[Headers, bytes]:
    """Write the first content that has a value, and add its `Content-Type` to the headers."""
    for content in contents.values():
        if content.side.name in values:
            content_type, body = write_body(content, values[content.side.name])
            return (*headers, ("Content-Type", content_type)), body
    return tuple(headers), b""


def _read_body_side(
    contents: Mapping[str, Content], message: HttpRequest | HttpResponse
) -> JsonObject:
    """Return the body's value under the name of its side, or nothing if there is no body."""
    content_type = message.header("content-type")
    if not contents or not (message.body or content_type):
        return {}
    content = content_for(contents, content_type or "application/octet-stream")
    if not message.body and not _may_be_empty(content):
        return {}
    if content is None:
        listed = " or ".join(contents)
        raise UnlistedMediaTypeError(f"the body has the media type {content_type!r}, not {listed}")
    try:
        value = read_body(content, content_type or "", message.body)
    except WireError as error:
        raise WireError(f"the body cannot be read: {error}") from error
    if value is ABSENT:
        return {}
    return {content.side.name: value}


def _may_be_empty(content: Content | None) -> bool:
    """Tell whether an empty body is a value, as it is for a form or a text but not for JSON."""
    return content is not None and content.syntax != "json" and "*" not in content.media_type


def _write_text(first_line: str, headers: Headers, body: bytes) -> str:
    """Write a message for people to read, as reports show it."""
    lines = [first_line] + [f"{name}: {value}" for name, value in headers]
    head = "\n".join(one_line(line) for line in lines)
    if not body:
        return head
    shown = body.decode(errors="backslashreplace").replace("\r\n", "\n")
    return f"{head}\n\n{shown}"
