"""Streamable HTTP, on loopback or behind a bearer token."""

import hmac
import socket
import sys
from dataclasses import dataclass
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from stipula.adapters.serve.addresses import is_loopback, parse_address
from stipula.errors import StipulaError

SHUTDOWN_SECONDS = 2


def serve_http(server: Server[Any], address: str, token: str | None) -> None:
    host, port = parse_address(address)
    token = (token or "").strip()
    if not token and not is_loopback(host):
        raise StipulaError(
            f"{host} is not a loopback address, so serving there needs a bearer token "
            "(STIPULA_TOKEN, for stipula serve)"
        )
    url_host = f"[{host}]" if ":" in host else host
    app: ASGIApp = server.streamable_http_app(transport_security=_security(url_host, bool(token)))
    config = uvicorn.Config(
        _RequireBearer(app, token) if token else app,
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    with _listen(host, port) as listener:
        print(f"Serving on http://{url_host}:{listener.getsockname()[1]}/mcp", file=sys.stderr)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise StipulaError(f"cannot listen on {host}, port {port}: {error.strerror}") from error


def _security(url_host: str, has_token: bool) -> TransportSecuritySettings:
    """Keeps web pages out. With a token, clients may know us by any name, such as a proxy's."""
    names = (url_host, "127.0.0.1", "localhost", "[::1]")
    hosts = [f"{name}{port}" for name in names for port in ("", ":*")]
    return TransportSecuritySettings(
        allowed_hosts=hosts,
        allowed_origins=[f"http://{host}" for host in hosts],
        validate_host=not has_token,
    )


@dataclass(frozen=True)
class _RequireBearer:
    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._admits(Headers(scope=scope)):
            await self.app(scope, receive, send)
        else:
            challenge = {"WWW-Authenticate": "Bearer"}
            refusal = PlainTextResponse("A valid bearer token is required.", 401, challenge)
            await refusal(scope, receive, send)

    def _admits(self, headers: Headers) -> bool:
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(
            offered.strip().encode("latin-1"), self.token.encode()
        )
