"""Turns HTTP traffic into exchanges. It may be MCP, over either transport, or a plain API."""

import re
from collections.abc import Callable, Hashable
from urllib.parse import urlsplit

from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.http_calls import MAX_BODY_BYTES, UNKNOWN_BODY, make_http_exchange
from stipula.calls.recorded.mcp_calls import McpCalls, messages_in, parse_or_none
from stipula.documents.json_types import JsonObject
from stipula.serialising.sequences import EVENT_STREAM, EventReader
from stipula.wire.messages import HttpRequest, HttpResponse

_MCP_METHOD = re.compile(
    r"initialize$|ping$|(?:completion|logging|notifications|prompts|resources|server|subscriptions"
    r"|tasks|tools)/"
)
_FIRST_ERROR_STATUS = 400


class RoundTrip:
    """Follows one request and its response, which may be a stream that does not end."""

    def __init__(
        self, request: HttpRequest, mcp: McpCalls, on_call: Callable[[Exchange], None]
    ) -> None:
        self._request = request
        self._mcp = mcp
        self._on_call = on_call
        self._response: HttpResponse | None = None
        self._events: EventReader | None = None
        self._body = bytearray()
        """The body so far. Of an MCP stream, only what has come since its last event."""
        self._is_body_lost = False
        self._sent = None
        if b'"jsonrpc"' in request.body:
            self._sent = parse_or_none(request.body)
        self.is_mcp = self._is_mcp_request()
        # A stateless client has no session, so its ids hold for one request only.
        self._session: Hashable = request.header("mcp-session-id") or object()
        if self.is_mcp:
            if mcp.sse_sessions and _name_session(request.target) in mcp.sse_sessions:
                self._session = _name_session(request.target)
            mcp.note_sent(self._sent, self._session)

    def begin(self, response: HttpResponse) -> None:
        """Take the head of the response."""
        self._response = response
        if is_event_stream(response):
            self._events = EventReader()

    def add(self, data: bytes) -> None:
        """Take more of the response's body, already decompressed."""
        if self._is_body_lost:
            return
        self._body += data
        if self._events is not None:
            for event in self._events.feed(data):
                self._read_event(event)
        if len(self._body) > MAX_BODY_BYTES:
            self.lose_body()

    def lose_body(self) -> None:
        self._body = bytearray(UNKNOWN_BODY)
        self._is_body_lost = True

    def end(self, is_whole: bool = True) -> None:
        """Pass on the calls. A stream counts as far as it got, and any other body only whole."""
        response = self._response
        is_stream = response is not None and is_event_stream(response)
        if not is_whole and not is_stream:
            self.lose_body()
        if not self.is_mcp:
            if response is not None:
                response = response._replace(body=bytes(self._body))
            self._on_call(make_http_exchange(self._request, response))
            return
        if not is_stream:
            self._mcp.note_received(parse_or_none(bytes(self._body)), self._session)
        # In a session, the reply may yet come on another stream.
        is_refused = response is None or response.status >= _FIRST_ERROR_STATUS
        if is_refused or not isinstance(self._session, str):
            self._mcp.give_up(self._sent, self._session)

    def _is_mcp_request(self) -> bool:
        if self._request.header("mcp-session-id") or self._request.header("mcp-protocol-version"):
            return True
        for message in messages_in(self._sent):
            # A message without a method answers the server's own request.
            if "method" not in message or _MCP_METHOD.match(str(message["method"])):
                return True
        return False

    def _read_event(self, event: JsonObject) -> None:
        if self._events is None:
            return
        if event.get("event", "").strip() == "endpoint":
            self.is_mcp = True
            self._session = _name_session(event["data"])
            self._mcp.sse_sessions.add(self._session)
        elif self.is_mcp:
            self._mcp.note_received(parse_or_none(event["data"].encode()), self._session)
        else:
            # MCP's older transport starts with an endpoint, so this is an API's own stream.
            self._events = None
            return
        self._body.clear()


def is_event_stream(response: HttpResponse) -> bool:
    return (response.header("content-type") or "").lower().startswith(EVENT_STREAM)


def _name_session(url: str) -> str:
    """Name a session of the older transport by the URL that its client posts to."""
    parts = urlsplit(url)
    return parts.query or parts.path.rpartition("/")[2]
