"""Runs a mock: on stdio, on a port, or on a port for the length of a block."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.types import ASGIApp, Receive, Scope, Send

from stipula.calls.mock.http import HttpMock, write_problem
from stipula.calls.mock.replay import Replay
from stipula.calls.recorded.http_calls import MAX_BODY_BYTES
from stipula.contract.kinds import LISTINGS
from stipula.contract.model import Contract
from stipula.runtime.addresses import DEFAULT_HOST, listen, origin_of
from stipula.runtime.hosting import HttpServer
from stipula.runtime.hosts import AllowedHosts, RequireHost
from stipula.runtime.serving.asgi import read_body, read_headers, read_path, read_query, send_whole
from stipula.runtime.serving.refusals import Refusal
from stipula.wire.messages import HttpRequest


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
            return
        target = f"{read_path(scope)}?{read_query(scope)}"
        try:
            body = await read_body(receive, None, MAX_BODY_BYTES)
        except Refusal as refusal:
            response = write_problem(refusal)
        else:
            request = HttpRequest(scope["method"], target, tuple(read_headers(scope)), body)
            response = mock.respond(request)
        await send_whole(scope, send, response.status, response.headers, response.body)

    return app
