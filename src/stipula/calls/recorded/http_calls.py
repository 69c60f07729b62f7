"""HTTP messages as recordings hold them, and back. Recording one needs no contract."""

import base64
import email
import email.policy
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from pydantic_core import from_json

from stipula.calls.recorded.exchanges import MASK, Exchange, new_exchange
from stipula.contract.http import TEMPLATE_VARIABLE, Operation
from stipula.contract.model import Contract
from stipula.documents.pointers import Json
from stipula.serialising.forms import write_multipart
from stipula.serialising.media import media_type_of, syntax_of
from stipula.wire.choosing import content_for
from stipula.wire.messages import HttpRequest, HttpResponse, read_request
from stipula.wire.routing import Router

MAX_BODY_BYTES = 32 * 2**20
UNKNOWN_BODY = MASK.encode()
"""In place of a body that was too large to keep, or that could not be decoded."""

_HTTP_SUBJECT = re.compile(r"[A-Z-]+ (?:/|https?://)")
# These belong to one connection or one client program, and no contract depends on them.
_NOISE = re.compile(
    r":.*|(?:access-control|proxy|sec|x-forwarded)-.*|accept-encoding|content-(?:encoding|length)"
    r"|connection|date|expect|host|keep-alive|referer|server|te|transfer-encoding|upgrade|user-agent"
)


def is_http_call(exchange: Exchange) -> bool:
    return bool(_HTTP_SUBJECT.match(exchange["subject"]))


def http_exchange(request: HttpRequest, response: HttpResponse | None) -> Exchange:
    url = urlsplit(request.target if "://" in request.target[:8] else f"//host{request.target}")
    sent = _message(request)
    cookies = sent.get("headers", {}).pop("cookie", "")
    pairs = (cookie.strip().partition("=")[::2] for cookie in cookies.split(";") if "=" in cookie)
    fields = {
        "query": _fields(parse_qsl(url.query, keep_blank_values=True)),
        "cookies": dict(pairs),
    }
    sent = {key: value for key, value in (fields | sent).items() if value or key == "body"}
    exchange = new_exchange(f"{request.method} {url.path or '/'}", sent)
    if response:
        exchange["output"] = {"status": response.status, **_message(response)}
    return exchange


def _message(message: HttpRequest | HttpResponse) -> dict[str, Json]:
    headers: dict[str, str] = {}
    for name, value in message.headers:
        if not _NOISE.fullmatch(name := name.lower()):
            separator = "; " if name == "cookie" else ", "
            headers[name] = headers[name] + separator + value if name in headers else value
    fields: dict[str, Json] = {"headers": headers} if headers else {}
    return fields | (_body(message.body, headers.get("content-type", "")) if message.body else {})


def _body(data: bytes, content_type: str) -> dict[str, Json]:
    """Parsed where it has fields, so that they can be masked one by one."""
    syntax = syntax_of(media_type_of(content_type))
    if data == UNKNOWN_BODY:
        return {"body": MASK}
    if syntax == "multipart":
        return {"body": _fields(_parts(data, content_type))}
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return {"body": base64.b64encode(data).decode(), "base64": True}
    if syntax == "form":
        return {"body": _fields(parse_qsl(text, keep_blank_values=True))}
    with suppress(ValueError):
        if syntax == "json":
            return {"body": from_json(text, allow_inf_nan=False)}
    return {"body": text}


def _parts(data: bytes, content_type: str) -> Iterable[tuple[str, str]]:
    """A file's content is left out."""
    head = f"Content-Type: {content_type}\r\n\r\n".encode()
    for part in email.message_from_bytes(head + data, policy=email.policy.HTTP).iter_parts():
        name, payload = (
            part.get_param("name", "", "content-disposition"),
            part.get_payload(decode=True),
        )
        is_text = part.get_filename() is None and isinstance(payload, bytes)
        yield str(name), payload.decode(errors="replace") if is_text else MASK  # type: ignore[union-attr]


def _fields(pairs: Iterable[tuple[str, str]]) -> dict[str, Json]:
    lists: dict[str, list[str]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: values if values[1:] else values[0] for name, values in lists.items()}


def _pairs(fields: Json) -> list[tuple[str, str]]:
    """A line that was written by hand may hold numbers and booleans."""
    return [
        (name, one if isinstance(one, str) else json.dumps(one))
        for name, value in (fields.items() if isinstance(fields, dict) else ())
        for one in (value if isinstance(value, list) else [value])
    ]


def _encoded(fields: Json) -> str:
    return urlencode(_pairs(fields), safe=",|[]", quote_via=quote)


def _headers_and_body(message: dict[str, Json]) -> tuple[tuple[tuple[str, str], ...], bytes]:
    headers = {name.lower(): value for name, value in _pairs(message.get("headers"))}
    if cookies := _pairs(message.get("cookies")):
        headers["cookie"] = "; ".join(map("=".join, cookies))
    if "body" not in message:
        return tuple(headers.items()), b""
    body, media_type = message["body"], headers.setdefault("content-type", "application/json")
    syntax = syntax_of(media_type_of(media_type))
    if message.get("base64"):
        data = base64.b64decode(body)
    elif syntax == "multipart":
        boundary, data = write_multipart(body if isinstance(body, dict) else {}, {})
        headers["content-type"] = f"{media_type.partition(';')[0]}; boundary={boundary}"
    elif syntax == "form" and isinstance(body, dict):
        data = _encoded(body).encode()
    else:
        data = (body if isinstance(body, str) and syntax != "json" else json.dumps(body)).encode()
    return tuple(headers.items()), data


def response_in(output: Json) -> HttpResponse:
    """An `output` with no status is the body of a 200."""
    has_status = isinstance(output, dict) and type(output.get("status")) is int
    is_message = has_status and output.keys() <= {"status", "headers", "body", "base64"}
    message = output if is_message else {"status": 200, "body": output}
    return HttpResponse(message["status"], *_headers_and_body(message))


class HttpCalls:
    """Reads recorded HTTP calls as one contract understands them."""

    def __init__(self, contract: Contract) -> None:
        self._subjects = contract.subjects
        self._router = Router(contract)

    def find(self, exchange: Exchange) -> tuple[Operation, dict[str, str]] | None:
        """The operation, and the text of each of its path parameters."""
        method, _, path = exchange["subject"].partition(" ")
        if not isinstance(named := self._subjects.get(exchange["subject"]), Operation):
            return self._router.find(method, path)
        sent = exchange["input"]
        given = sent.get("path") if isinstance(sent, dict) else None
        texts: dict[str, list[str]] = {name: [] for name in TEMPLATE_VARIABLE.findall(path)}
        for name, text in _pairs(given):
            texts.setdefault(name, []).append(quote(text, safe=",;="))
        return named, {name: ",".join(items) or quote(MASK) for name, items in texts.items()}

    @staticmethod
    def request(exchange: Exchange) -> HttpRequest:
        """An `input` with none of the keys of a request is its body."""
        method, _, path = exchange["subject"].partition(" ")
        sent = {} if exchange["input"] is None else exchange["input"]
        keys = {"path", "query", "headers", "cookies", "body", "base64"}
        sent = sent if isinstance(sent, dict) and sent.keys() <= keys else {"body": sent}
        query = _encoded(sent.get("query"))
        target = f"{path}{'&' if '?' in path else '?'}{query}" if query else path
        return HttpRequest(method, target, *_headers_and_body(sent))

    def values(
        self, exchange: Exchange, operation: Operation, path_values: dict[str, str]
    ) -> dict[str, Json]:
        """By the names of the operation's sides. May raise `WireError`."""
        request = self.request(exchange)
        if not (operation.body and isinstance(sent := exchange["input"], dict)):
            return read_request(operation, request, path_values)
        content = content_for(operation.body.content, request.header("content-type") or "")
        if not (content and sent.get("body") == MASK):
            return read_request(operation, request, path_values)
        bare = request._replace(body=b"")
        return {**read_request(operation, bare, path_values), content.side.name: MASK}
