"""Runs a mock: on stdio, on a port, or on a port for the length of a block."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from stipula.calls.mock.http import HttpMock
from stipula.calls.mock.problems import REASON_HEADER, write_problem
from stipula.calls.mock.replay import Replay
from stipula.calls.recorded.http_calls import MAX_BODY_BYTES
from stipula.contract.http import operations_of
from stipula.contract.kinds import LISTINGS
from stipula.contract.model import Contract
from stipula.errors import StipulaError
from stipula.runtime.addresses import DEFAULT_HOST, listen, origin_of
from stipula.runtime.hosting import HttpServer
from stipula.runtime.hosts import AllowedHosts, RequireHost
from stipula.runtime.serving.asgi import read_body, read_headers, read_path, read_query, send_whole
from stipula.runtime.serving.refusals import Refusal
from stipula.wire.messages import HttpRequest

_LOOPBACK_ORIGINS = r"https?://(([\w-]+\.)*localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?"
_USUAL_METHODS = ("DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT")
_USUAL_HEADERS = ("Allow", "Link", "Location", "Mcp-Session-Id", REASON_HEADER)


@dataclass(frozen=True)
class MockOptions:
    """Holds what the user has chosen about a mock, besides its contract."""

    stateful: bool = False
    """Whether what clients create is kept."""
    origins: Sequence[str] = ()
    """The web pages that may call the mock beside those on loopback. `*` stands for any."""


def is_mcp(contract: Contract) -> bool:
    kinds = {listing.kind for listing in LISTINGS.values()}
    return any(subject.kind in kinds for subject in contract.subjects.values())


def url_of(replay: Replay, listener: socket.socket) -> str:
    if is_mcp(replay.contract):
        return f"{origin_of(listener)}/mcp"
    return origin_of(listener)


def check_options(contract: Contract, options: MockOptions) -> None:
    if options.stateful and not operations_of(contract):
        raise StipulaError("only a mock of an OpenAPI document can be stateful")


def serve_stdio(replay: Replay) -> None:
    from stipula.calls.mock.mcp import make_mcp_server  # The SDK is slow to import.

    make_mcp_server(replay).run_stdio()


def make_http_server(replay: Replay, listener: socket.socket, options: MockOptions) -> HttpServer:
    check_options(replay.contract, options)
    if is_mcp(replay.contract):
        app = _make_mcp_app(replay)
    else:
        app = _make_api_app(HttpMock(replay, stateful=options.stateful))
    app = _allow_pages(app, replay.contract, options.origins)
    return HttpServer(RequireHost(app, AllowedHosts.for_listener(listener)), listener)


@contextmanager
def running_mock(replay: Replay, options: MockOptions | None = None) -> Iterator[str]:
    """Run a mock on a free port for the length of a block, and give its URL.

    Clients may connect at once, since the port already listens.
    """
    with listen(DEFAULT_HOST, 0) as listener:
        server = make_http_server(replay, listener, options or MockOptions())
        with server.in_background():
            yield url_of(replay, listener)


def _allow_pages(app: ASGIApp, contract: Contract, origins: Sequence[str]) -> ASGIApp:
    """Let a front end call the mock with its cookies, and read every header that is listed."""
    methods = set(_USUAL_METHODS)
    headers = set(_USUAL_HEADERS)
    for operation in operations_of(contract):
        methods.add(operation.method)
        for response in operation.responses.values():
            # A name that is no token would spoil the header that lists it.
            headers.update(
                name for name in response.headers if name.replace("-", "_").isidentifier()
            )

    # As a pattern, `*` makes the middleware repeat the origin, which cookies need.
    pattern = _LOOPBACK_ORIGINS
    if "*" in origins:
        pattern = ".*"
    return CORSMiddleware(
        app,
        allow_origins=[_read_origin(origin) for origin in origins if origin != "*"],
        allow_origin_regex=pattern,
        allow_methods=sorted(methods - {"*"}),
        allow_headers=["*"],
        allow_credentials=True,
        allow_private_network=True,
        expose_headers=sorted(name for name in headers if name.isascii()),
    )


def _read_origin(text: str) -> str:
    """Spell an origin as a browser sends it, without a path or its scheme's usual port."""
    parts = urlsplit(text.lower())
    if not parts.scheme or not parts.netloc:
        raise StipulaError(f"{text!r} is no origin, such as https://app.example.com")
    usual_port = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"


def _make_mcp_app(replay: Replay) -> ASGIApp:
    from mcp.server.transport_security import TransportSecuritySettings

    from stipula.calls.mock.mcp import make_mcp_server  # The SDK is slow to import.

    # We check the host for both protocols.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return make_mcp_server(replay).streamable_http_app(transport_security=unchecked)


def _make_api_app(mock: HttpMock) -> ASGIApp:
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
