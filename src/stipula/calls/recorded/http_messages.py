"""Turns the HTTP calls of a recording back into messages."""

import base64
import json
from urllib.parse import quote, urlencode

from stipula.calls.recorded.exchanges import Exchange, is_http_response
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.serialising.forms import write_multipart
from stipula.serialising.media import media_type_of, syntax_of
from stipula.wire.messages import Headers, HttpRequest, HttpResponse

_KEYS_OF_REQUEST = {"path", "query", "headers", "cookies", "body", "base64"}


def split_request(exchange: Exchange) -> JsonObject:
    """Return the parts of a request by their keys. An `input` with other keys is the body."""
    sent = exchange["input"]
    if sent is None:
        return {}
    if isinstance(sent, dict) and sent.keys() <= _KEYS_OF_REQUEST:
        return sent
    return {"body": sent}


def request_in(exchange: Exchange) -> HttpRequest:
    """Write the request that a recorded call stands for."""
    method, _, target = exchange["subject"].partition(" ")
    parts = split_request(exchange)
    query = _write_form(parts.get("query"))
    if query and "?" in target:
        target += f"&{query}"
    elif query:
        target += f"?{query}"
    return HttpRequest(method, target, *_write_headers_and_body(parts))


def response_in(output: JsonValue) -> HttpResponse:
    """Write the response that a recorded `output` stands for. A bare body is that of a 200."""
    message: JsonObject = {"status": 200, "body": output}
    if isinstance(output, dict) and is_http_response(output):
        message = output
    return HttpResponse(message["status"], *_write_headers_and_body(message))


def list_field_texts(fields: JsonValue) -> list[tuple[str, str]]:
    """List each name with each of its values. A line written by hand may hold numbers too."""
    if not isinstance(fields, dict):
        return []
    pairs = []
    for name, values in fields.items():
        if not isinstance(values, list):
            values = [values]
        pairs += [(name, _as_text(value)) for value in values]
    return pairs


def _as_text(value: JsonValue) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value)


def _write_form(fields: JsonValue) -> str:
    return urlencode(list_field_texts(fields), safe=",|[]", quote_via=quote)


def _write_headers_and_body(message: JsonObject) -> tuple[Headers, bytes]:
    headers = {name.lower(): value for name, value in list_field_texts(message.get("headers"))}
    cookies = list_field_texts(message.get("cookies"))
    if cookies:
        headers["cookie"] = "; ".join(f"{name}={value}" for name, value in cookies)
    if "body" not in message:
        return tuple(headers.items()), b""
    body = message["body"]
    media_type = headers.setdefault("content-type", "application/json")
    syntax = syntax_of(media_type_of(media_type))
    if message.get("base64"):
        data = base64.b64decode(body)
    elif syntax == "multipart":
        fields = body if isinstance(body, dict) else {}
        boundary, data = write_multipart(fields, {})
        headers["content-type"] = f"{media_type.partition(';')[0]}; boundary={boundary}"
    elif syntax == "form" and isinstance(body, dict):
        data = _write_form(body).encode()
    elif syntax == "json":
        data = json.dumps(body).encode()
    else:
        data = _as_text(body).encode()
    return tuple(headers.items()), data
