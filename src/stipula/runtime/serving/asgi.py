"""Reads a request from an ASGI server, and sends a whole response to it."""

from collections.abc import Iterable
from urllib.parse import quote

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from ...serialising.requests import one_line
from .refusals import Refusal

Headers = Iterable[tuple[str, str]]

_BODILESS_STATUSES = (204, 304)
_FRAMING_HEADERS = ("content-length", "transfer-encoding")


def read_path(scope: Scope) -> str:
    """Return the path below the application's mount point, still percent-encoded."""
    raw_path: bytes | None = scope.get("raw_path")
    if raw_path is None:
        path = quote(scope["path"], safe="/;=,:@!$&'()*+")
    else:
        # Some test clients leave the query in it.
        path = raw_path.partition(b"?")[0].decode(errors="surrogateescape")
    root: str = scope.get("root_path", "").rstrip("/")
    if root and f"{scope['path']}/".startswith(f"{root}/"):
        # The root is decoded, so it is cut off by its number of segments, not by its length.
        path = "/" + "/".join(path.split("/")[root.count("/") + 1 :])
    return path


def read_query(scope: Scope) -> str:
    query: bytes = scope["query_string"]
    return query.decode(errors="surrogateescape")


def read_headers(scope: Scope) -> list[tuple[str, str]]:
    return [
        (name.decode("latin-1"), value.decode(errors="surrogateescape"))
        for name, value in scope["headers"]
    ]


async def read_body(receive: Receive, declared_length: str | None, limit: int) -> bytes:
    """Read a body of at most `limit` bytes. A longer one is refused as soon as that is known."""
    # No real length has twenty digits, and `int` would refuse some thousands of them.
    if declared_length and declared_length.isdecimal() and int(declared_length[:20]) > limit:
        raise _refuse_as_too_large(limit)
    chunks: list[bytes] = []
    size = 0
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk: bytes = message.get("body", b"")
        size += len(chunk)
        if size > limit:
            raise _refuse_as_too_large(limit)
        chunks.append(chunk)
        if not message.get("more_body"):
            return b"".join(chunks)


def _refuse_as_too_large(limit: int) -> Refusal:
    return Refusal(413, f"The body is larger than {limit} bytes.")


def encode_headers(headers: Headers) -> list[tuple[bytes, bytes]]:
    """Encode headers for ASGI, without those that frame the body, which the sender sets."""
    encoded: list[tuple[bytes, bytes]] = []
    for name, text in headers:
        name = name.lower()
        if name not in _FRAMING_HEADERS:
            if not text.isprintable():
                text = one_line(text)
            encoded.append((name.encode(), text.strip().encode(errors="surrogateescape")))
    return encoded


async def send_whole(scope: Scope, send: Send, status: int, headers: Headers, body: bytes) -> None:
    encoded = encode_headers(headers)
    if status not in _BODILESS_STATUSES:
        encoded.append((b"content-length", b"%d" % len(body)))
    if status in _BODILESS_STATUSES or scope["method"] == "HEAD":
        body = b""
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": body})
