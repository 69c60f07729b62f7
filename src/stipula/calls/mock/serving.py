"""Runs a mock: on stdio, on a port, or on a port for the length of a block."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from stipula.calls.mock.http import HttpMock
from stipula.calls.mock.replay import Replay
from stipula.calls.recorded.http_calls import MAX_BODY_BYTES
from stipula.contract.kinds import LISTINGS
from stipula.contract.model import Contract
from stipula.runtime.addresses import DEFAULT_HOST, is_loopback, listen, origin_of
from stipula.wire.messages import HttpRequest

_SECONDS_TO_SHUT_DOWN = 1
_FRAMING = ("content-length", "transfer-encoding")
_BODILESS = (204, 304)


def is_mcp(contract: Contract) -> bool:
    kinds = {listing.kind for listing in LISTINGS.values()}
    return any(subject.kind in kinds for subject in contract.subjects.values())


def url_of(replay: Replay, listener: socket.socket) -> str:
    return origin_of(listener) + ("/mcp" if is_mcp(replay.contract) else "")


def serve_stdio(replay: Replay) -> None:
    from mcp.server.stdio import stdio_server

    from stipula.calls.mock.mcp import mcp_server

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    server = mcp_server(replay)
    anyio.run(serve)


def http_server(replay: Replay, listener: socket.socket) -> uvicorn.Server:
    app = _mcp_app(replay) if is_mcp(replay.contract) else _api_app(HttpMock(replay))
    config = uvicorn.Config(
        _only_by_loopback_names(app) if is_loopback(listener.getsockname()[0]) else app,
        log_config=None,  # or it would rearrange the logging of a test run
        access_log=False,
        ws="none",
        lifespan="on" if is_mcp(replay.contract) else "off",
        timeout_graceful_shutdown=_SECONDS_TO_SHUT_DOWN,
    )
    return uvicorn.Server(config)


@contextmanager
def running_mock(replay: Replay) -> Iterator[str]:
    """Gives its URL. Clients may connect at once, since the port already listens."""
    with listen(DEFAULT_HOST, 0) as listener:
        server, url = http_server(replay, listener), url_of(replay, listener)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def _mcp_app(replay: Replay) -> ASGIApp:
    from mcp.server.transport_security import TransportSecuritySettings

    from stipula.calls.mock.mcp import mcp_server  # the SDK is slow to import

    # We check the host for both protocols.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return mcp_server(replay).streamable_http_app(transport_security=unchecked)


def _api_app(mock: HttpMock) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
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


def _only_by_loopback_names(app: ASGIApp) -> ASGIApp:
    """A web page whose domain is rebound to loopback must not read recorded answers."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not is_loopback(Request(scope).url.hostname or ""):
            refusal = PlainTextResponse("This mock answers only to a loopback address.", 421)
            return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded
