"""Turns HTTP messages into what a recording holds. That needs no contract."""

import base64
import email
import email.policy
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from pydantic_core import from_json

from stipula.calls.recorded.exchanges import Exchange, make_exchange
from stipula.documents.json_types import JsonObject
from stipula.secrets.masking import MASK
from stipula.serialising.media import media_type_of, syntax_of
from stipula.wire.messages import Headers, HttpRequest, HttpResponse
from stipula.wire.reading.parameters import join_headers

MAX_BODY_BYTES = 32 * 2**20
UNKNOWN_BODY = MASK.encode()
"""Stands for a body that was too large to keep, or that could not be decoded."""

# These belong to one connection or one client program, and no contract depends on them.
_UNRECORDED_HEADER = re.compile(
    r":.*|(?:access-control|proxy|sec|x-forwarded)-.*|accept-encoding|content-(?:encoding|length)"
    r"|connection|date|expect|host|keep-alive|referer|server|te|transfer-encoding|upgrade|user-agent"
)


def make_http_exchange(request: HttpRequest, response: HttpResponse | None) -> Exchange:
    target = request.target
    if "://" not in target[:8]:
        target = f"//host{target}"  # Otherwise a path that starts with // would lose a step.
    url = urlsplit(target)
    headers = _record_headers(request.headers)
    cookies = _split_cookies(headers.pop("cookie", ""))
    query = _group_fields(parse_qsl(url.query, keep_blank_values=True))
    parts = {"query": query, "cookies": cookies, "headers": headers}
    sent = {key: fields for key, fields in parts.items() if fields}
    sent |= _record_body(request.body, headers.get("content-type", ""))
    exchange = make_exchange(f"{request.method} {url.path or '/'}", sent)
    if response:
        exchange["output"] = _record_response(response)
    return exchange


def _record_response(response: HttpResponse) -> JsonObject:
    recorded: JsonObject = {"status": response.status}
    headers = _record_headers(response.headers)
    if headers:
        recorded["headers"] = headers
    return recorded | _record_body(response.body, headers.get("content-type", ""))


def _record_headers(headers: Headers) -> JsonObject:
    joined = join_headers(headers)
    return {name: text for name, text in joined.items() if not _UNRECORDED_HEADER.fullmatch(name)}


def _split_cookies(header: str) -> JsonObject:
    cookies = {}
    for cookie in header.split(";"):
        name, equals, value = cookie.strip().partition("=")
        if equals:
            cookies[name] = value
    return cookies


def _record_body(data: bytes, content_type: str) -> JsonObject:
    """Parse a body that has fields, so that they can be masked one by one."""
    if not data:
        return {}
    if data == UNKNOWN_BODY:
        return {"body": MASK}
    syntax = syntax_of(media_type_of(content_type))
    if syntax == "multipart":
        return {"body": _group_fields(_split_multipart(data, content_type))}
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return {"body": base64.b64encode(data).decode(), "base64": True}
    if syntax == "form":
        return {"body": _group_fields(parse_qsl(text, keep_blank_values=True))}
    if syntax == "json":
        with suppress(ValueError):
            return {"body": from_json(text, allow_inf_nan=False)}
    return {"body": text}


def _split_multipart(data: bytes, content_type: str) -> Iterator[tuple[str, str]]:
    """Yield each field's name and text. The content of a file is left out."""
    head = f"Content-Type: {content_type}\r\n\r\n".encode()
    message = email.message_from_bytes(head + data, policy=email.policy.HTTP)
    for part in message.iter_parts():
        name = str(part.get_param("name", "", "content-disposition"))
        payload = part.get_payload(decode=True)
        if part.get_filename() is None and isinstance(payload, bytes):
            yield name, payload.decode(errors="replace")
        else:
            yield name, MASK


def _group_fields(pairs: Iterable[tuple[str, str]]) -> JsonObject:
    """Index fields by name. A name that is repeated gets a list of its values."""
    fields: JsonObject = {}
    for name, value in pairs:
        if name not in fields:
            fields[name] = value
        elif isinstance(fields[name], list):
            fields[name].append(value)
        else:
            fields[name] = [fields[name], value]
    return fields
