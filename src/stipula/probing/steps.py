"""HTTP requests and replies as a suite writes them, so that a fault can be kept and sent again."""

import base64
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote, unquote, urlsplit

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.pointers import value_at
from stipula.schema.values.paths import leaves_of, with_part
from stipula.serialising.media import charset_of, media_type_of, syntax_of
from stipula.serialising.styles import json_text, plain_text
from stipula.wire.messages import HttpRequest, HttpResponse
from stipula.wire.reading.parameters import join_headers
from stipula.wire.reading.values import WireError, parse_json_text

PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")
"""Stands for a value that an earlier step has captured."""
UNIQUE = "unique"
"""This placeholder is a number that is new in each run of a test case."""
LOCATION_POINTER = "/headers/location"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS", "QUERY")

_JSON = "application/json"
_KEPT_IN_TARGET = "/:@!$&'()*+,;=%?[]"


def view_of_response(response: HttpResponse) -> JsonObject:
    """Give a response as `status`, `headers` and `body`, which is what pointers lead into."""
    view: JsonObject = {"status": response.status, "headers": dict(join_headers(response.headers))}
    if response.body:
        view["body"] = _read_body(response.body, response.header("content-type") or "")
    return view


def _read_body(data: bytes, content_type: str) -> JsonValue:
    try:
        text = data.decode(charset_of(content_type))
    except (UnicodeDecodeError, LookupError):
        return base64.b64encode(data).decode()
    if syntax_of(media_type_of(content_type)) == "json":
        with suppress(WireError):
            value: JsonValue = parse_json_text(text.removeprefix("\ufeff"))
            return value
    return text


def step_of(request: HttpRequest, *, is_anonymous: bool = False) -> JsonObject:
    """Write a request as a step of a test case."""
    step: JsonObject = {"method": request.method, "path": request.target}
    headers = dict(request.headers)
    content: JsonObject = {}
    if request.body or "Content-Type" in headers:
        content = {"text": request.body.decode(errors="replace")}
    if headers.get("Content-Type") == _JSON:
        with suppress(ValueError):
            content = {"body": json.loads(request.body)}
            del headers["Content-Type"]
    if headers:
        step["headers"] = headers
    if is_anonymous:
        step["anonymous"] = True
    return step | content


def request_of(step: Mapping[str, JsonValue], captured: Mapping[str, JsonValue]) -> HttpRequest:
    """Make the request of a step, with each placeholder filled in."""
    written: JsonObject = dict(step)
    target = _fill_text(written["path"], captured, escape=True)
    headers = {
        name: _fill_text(text, captured) for name, text in written.get("headers", {}).items()
    }
    body = b""
    if "body" in written:
        body = json_text(fill_placeholders(written["body"], captured)).encode()
        if "content-type" not in map(str.lower, headers):
            headers["Content-Type"] = _JSON
    elif "text" in written:
        body = _fill_text(written["text"], captured).encode()
    target = quote(target, safe=_KEPT_IN_TARGET)
    return HttpRequest(written["method"], target, tuple(headers.items()), body)


def query_separator(target: str) -> str:
    """Give what stands before one more field of the query."""
    if "?" in target:
        return "&"
    return "?"


def capture(reply: JsonObject, pointer: str) -> JsonValue:
    """Take a value from a reply. Of a `Location`, that is the last step of its path."""
    value: JsonValue = value_at(reply, pointer)
    if pointer == LOCATION_POINTER:
        return unquote(urlsplit(str(value)).path.rstrip("/").rpartition("/")[2])
    return value


def _fill_text(text: str, captured: Mapping[str, JsonValue], *, escape: bool = False) -> str:
    def replace(placeholder: re.Match[str]) -> str:
        if placeholder[1] not in captured:
            return placeholder[0]
        value = plain_text(captured[placeholder[1]])
        if escape:
            return quote(value, safe="")
        return value

    return PLACEHOLDER.sub(replace, text)


def fill_placeholders(body: JsonValue, captured: Mapping[str, JsonValue]) -> JsonValue:
    """Fill in a JSON value. A text that is only a placeholder takes the captured value's type."""
    for leaf in leaves_of(body):
        if isinstance(leaf.value, str) and "{{" in leaf.value:
            whole = PLACEHOLDER.fullmatch(leaf.value)
            if whole and whole[1] in captured:
                body = with_part(body, leaf.path, captured[whole[1]])
            else:
                body = with_part(body, leaf.path, _fill_text(leaf.value, captured))
    return body
