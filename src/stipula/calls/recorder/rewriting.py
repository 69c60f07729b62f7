"""Changes the few headers and events that would lead a client past the proxy."""

import re
from functools import cache
from urllib.parse import SplitResult, urlsplit

import h11

from stipula.calls.recorder.decoding import READABLE_CODINGS
from stipula.calls.recorder.peers import header_of
from stipula.runtime.addresses import is_loopback
from stipula.serialising.sequences import EVENT_STREAM, EventReader

_ORIGIN = re.compile(r"(?:https?:)?//[^/?#]*", re.IGNORECASE)
_END_OF_EVENT = re.compile(rb"\r\n\r\n|\n\n|\r\r")
_LONGEST_ENDPOINT_EVENT = 2**14


class Rewriter:
    """Translates between the server's name and the name by which one request knows the proxy."""

    def __init__(self, server: SplitResult, request: h11.Request) -> None:
        self._server = server
        self._request = request

    def request_for_server(self, token: str | None) -> h11.Request:
        request = self._request
        headers = [(b"Host", _encode_authority(self._server.netloc))]
        for name, value in request.headers.raw_items():
            if name.lower() == b"accept-encoding":
                headers.append((name, self._keep_readable_codings(value)))
            elif name.lower() != b"host":
                headers.append((name, value))
        if token is not None:
            headers.append((b"Authorization", f"Bearer {token}".encode()))
        return h11.Request(method=request.method, target=request.target, headers=headers)

    def response_for_client(self, response: h11.Response) -> h11.Response:
        may_name_endpoint = self.may_name_endpoint(response)
        is_old = response.http_version != b"1.1"
        if not (may_name_endpoint or is_old or header_of(response, b"location")):
            return response
        headers = []
        for name, value in response.headers.raw_items():
            if name.lower() == b"location":
                value = self.lead_through_proxy(value.decode("latin-1")).encode("latin-1")
            # A stream's length changes with its endpoint.
            if name.lower() != b"content-length" or not may_name_endpoint:
                headers.append((name, value))
        if is_old:  # h11 sends only HTTP/1.1, whatever it has received.
            headers.append((b"Connection", b"close"))
        return h11.Response(
            status_code=response.status_code, reason=response.reason, headers=headers
        )

    def may_name_endpoint(self, response: h11.Response) -> bool:
        """Tell whether a response may be the stream of MCP's older transport."""
        if self._request.method != b"GET":
            return False
        is_stream = header_of(response, b"content-type").lower().startswith(EVENT_STREAM)
        is_plain = header_of(response, b"content-encoding") in ("", "identity")
        return is_stream and is_plain

    def lead_through_proxy(self, url: str) -> str:
        """Put the proxy's origin in place of the server's. Other URLs stay as they are."""
        origin = _ORIGIN.match(url)
        if origin and self._is_server(origin[0]):
            own_name = header_of(self._request, b"host")
            return f"http://{own_name}{url[origin.end() :]}"
        return url

    def _is_server(self, origin: str) -> bool:
        try:
            named = urlsplit(origin)
            # Behind its own proxy, a server may not know that it is reached by HTTPS.
            is_same_port = _find_unusual_port(named) == _find_unusual_port(self._server)
        except ValueError:
            return False
        hosts = {named.hostname or "", self._server.hostname or ""}
        are_local = all(is_loopback(host) or host == "0.0.0.0" for host in hosts)
        return is_same_port and (len(hosts) == 1 or are_local)

    def _keep_readable_codings(self, offer: bytes) -> bytes:
        """Cut an `Accept-Encoding` down to the codings that we can decode.

        Any other reply could not be recorded, and a tool list could not say what is secret.
        """
        if self._request.method == b"GET" and EVENT_STREAM in header_of(self._request, b"accept"):
            return b"identity"  # Its endpoint may have to be rewritten.
        kept = []
        for coding in offer.decode("latin-1").split(","):
            if coding.partition(";")[0].strip().lower() in READABLE_CODINGS:
                kept.append(coding)
        return ",".join(kept).strip().encode("latin-1") or b"identity"


class EndpointRewriter:
    """Rewrites the first event of a stream, if that tells a client where to post its messages."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._events = EventReader()
        self._held = b""
        self._is_past_first_event = False
        self.endpoint: str | None = None
        """Where the client is told to post, once that is known."""

    def rewrite(self, data: bytes) -> bytes:
        """Take the next piece of the stream, and return what can be passed on so far."""
        self._held += data
        ready = b""
        while not self._is_past_first_event:
            end = _END_OF_EVENT.search(self._held)
            if end is None and len(self._held) <= _LONGEST_ENDPOINT_EVENT:
                return ready
            if end is None:
                self._is_past_first_event = True
                break
            ready += self._rewrite_block(self._held[: end.end()])
            self._held = self._held[end.end() :]
        return ready + self.release()

    def release(self) -> bytes:
        """Return what is held back, as the stream ends."""
        held = self._held
        self._held = b""
        return held

    def _rewrite_block(self, block: bytes) -> bytes:
        """Rewrite one block of the stream. It may be a comment that precedes the first event."""
        for event in self._events.feed(block):
            self._is_past_first_event = True
            if event.get("event", "").strip() == "endpoint":
                named = event["data"].strip()
                self.endpoint = self._rewriter.lead_through_proxy(named)
                return block.replace(named.encode(), self.endpoint.encode(), 1)
        return block


@cache
def _encode_authority(netloc: str) -> bytes:
    return netloc.rpartition("@")[2].encode("idna")


def _find_unusual_port(url: SplitResult) -> int | None:
    if url.port in (80, 443):
        return None
    return url.port
