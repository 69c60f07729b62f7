"""HTTP traffic as exchanges. It may be MCP, over either of its transports, or a plain API."""

import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from urllib.parse import urlsplit

from pydantic_core import from_json

from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.http_calls import MAX_BODY_BYTES, UNKNOWN_BODY, http_exchange
from stipula.calls.recorded.mcp_calls import McpCalls, messages_in
from stipula.documents.pointers import Json
from stipula.wire.messages import HttpRequest, HttpResponse

_MCP_METHOD = re.compile(
    r"initialize$|ping$|(?:completion|logging|notifications|prompts|resources|server|subscriptions"
    r"|tasks|tools)/"
)
_EVENT_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")
_FIRST_ERROR_STATUS = 400


def parsed(data: bytes) -> Json:
    """None for what is not JSON."""
    with suppress(ValueError):
        return from_json(data.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    return None


class RoundTrip:
    """Follows one request and its response, which may be a stream that does not end."""

    def __init__(
        self, request: HttpRequest, mcp: McpCalls, on_call: Callable[[Exchange], None]
    ) -> None:
        self._request, self._mcp, self._on_call = request, mcp, on_call
        self._response: HttpResponse | None = None
        self._body = bytearray()
        self._is_stream = self._is_too_large = False
        self._sent = parsed(request.body) if b'"jsonrpc"' in request.body else None
        methods = [str(message.get("method", "ping")) for message in messages_in(self._sent)]
        session = request.header("mcp-session-id")
        self.is_mcp = bool(
            any(map(_MCP_METHOD.match, methods))
            or session
            or request.header("mcp-protocol-version")
        )
        # A stateless client has no session, so its ids hold for one request only.
        self._session: Hashable = session or object()
        if self.is_mcp and (legacy := _endpoint(request.target)) in mcp.endpoints:
            self._session = legacy
        if self.is_mcp:
            mcp.sent(self._sent, self._session)

    def begin(self, response: HttpResponse) -> None:
        self._response = response
        self._is_stream = (response.header("content-type") or "").startswith("text/event-stream")

    def add(self, data: bytes) -> None:
        """More of the response's body, decoded."""
        if self._is_too_large:
            return
        scanned = max(0, len(self._body) - 3)
        self._body += data
        # Only its first event tells MCP's older transport from an API's own stream.
        may_be_mcp = self.is_mcp or b"endpoint" in self._body[:200]
        while self._is_stream and may_be_mcp and (end := _EVENT_END.search(self._body, scanned)):
            event = bytes(self._body[: end.start()])
            self._read_event(event.splitlines())
            if not self.is_mcp:
                break
            del self._body[: end.end()]
            scanned = 0
        if len(self._body) > MAX_BODY_BYTES:
            self.lose_body()

    def lose_body(self) -> None:
        self._body, self._is_too_large = bytearray(UNKNOWN_BODY), True

    def end(self, is_whole: bool = True) -> None:
        response = self._response
        if not (is_whole or self._is_stream):
            self.lose_body()
        if not self.is_mcp:
            whole = response and HttpResponse(response.status, response.headers, bytes(self._body))
            self._on_call(http_exchange(self._request, whole))
            return
        if not self._is_stream:
            self._mcp.received(parsed(bytes(self._body)), self._session)
        # In a session, the reply may yet come on another stream.
        is_refused = response is None or response.status >= _FIRST_ERROR_STATUS
        if is_refused or not isinstance(self._session, str):
            self._mcp.give_up(self._sent, self._session)

    def _read_event(self, lines: list[bytes]) -> None:
        fields = [line.partition(b":")[::2] for line in lines]
        data = b"\n".join(value.removeprefix(b" ") for name, value in fields if name == b"data")
        if any(name == b"event" and value.strip() == b"endpoint" for name, value in fields):
            self.is_mcp, self._session = True, _endpoint(data.decode(errors="replace"))
            self._mcp.endpoints.add(self._session)
        elif self.is_mcp:
            self._mcp.received(parsed(data), self._session)


def _endpoint(url: str) -> str:
    """Where a client of the older transport posts. It names the session, mostly in its query."""
    parts = urlsplit(url)
    return parts.query or parts.path.rpartition("/")[2]
