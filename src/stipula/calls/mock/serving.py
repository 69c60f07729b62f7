"""Runs a mock: on stdio, on a port, or on a port for the length of a block."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from stipula.calls.mock.http import HttpMock
from stipula.calls.mock.replay import Replay
from stipula.calls.recorded.http_calls import MAX_BODY_BYTES
from stipula.contract.kinds import LISTINGS
from stipula.contract.model import Contract
from stipula.runtime.addresses import DEFAULT_HOST, listen, origin_of
from stipula.runtime.hosting import HttpServer
from stipula.runtime.hosts import AllowedHosts, RequireHost
from stipula.wire.messages import HttpRequest

_FRAMING = ("content-length", "transfer-encoding")
_BODILESS = (204, 304)


def is_mcp(contract: Contract) -> bool:
    kinds = {listing.kind for listing in LISTINGS.values()}
    return any(subject.kind in kinds for subject in contract.subjects.values())


def url_of(replay: Replay, listener: socket.socket) -> str:
    return origin_of(listener) + ("/mcp" if is_mcp(replay.contract) else "")


def serve_stdio(replay: Replay) -> None:
    from stipula.calls.mock.mcp import mcp_server  # the SDK is slow to import

    mcp_server(replay).run_stdio()


def http_server(replay: Replay, listener: socket.socket) -> HttpServer:
    app = _mcp_app(replay) if is_mcp(replay.contract) else _api_app(HttpMock(replay))
    return HttpServer(RequireHost(app, AllowedHosts.for_listener(listener)), listener)


@contextmanager
def running_mock(replay: Replay) -> Iterator[str]:
    """Gives its URL. Clients may connect at once, since the port already listens."""
    with listen(DEFAULT_HOST, 0) as listener, http_server(replay, listener).in_background():
        yield url_of(replay, listener)


def _mcp_app(replay: Replay) -> ASGIApp:
    from mcp.server.transport_security import TransportSecuritySettings

    from stipula.calls.mock.mcp import mcp_server  # the SDK is slow to import

    # We check the host for both protocols.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return mcp_server(replay).streamable_http_app(transport_security=unchecked)


def _api_app(mock: HttpMock) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return None
        request, body = Request(scope, receive), bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                return await PlainTextResponse("The body is too large.", 413)(scope, receive, send)
        target = b"?".join(filter(None, (scope["raw_path"], scope["query_string"])))
        headers = tuple(request.headers.items())
        response = mock.respond(
            HttpRequest(request.method, target.decode(errors="replace"), headers, bytes(body))
        )
        data = b"" if response.status in _BODILESS else response.body
        fields = [(name, text) for name, text in response.headers if name.lower() not in _FRAMING]
        fields += [] if response.status in _BODILESS else [("content-length", str(len(data)))]
        encoded = [
            (name.lower().encode(), " ".join(text.split()).encode()) for name, text in fields
        ]
        await send({"type": "http.response.start", "status": response.status, "headers": encoded})
        return await send({"type": "http.response.body", "body": data})

    return app
