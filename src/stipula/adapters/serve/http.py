"""Streamable HTTP, always behind a bearer token."""

import hmac
import os
import secrets
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
import uvicorn
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from stipula.errors import StipulaError
from stipula.runtime.addresses import is_loopback, listen, parse_address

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
    with listen(host, port) as listener:
        port = listener.getsockname()[1]
        guarded = _RequireBearer(app, token) if token else _with_new_token(app, f"{host}-{port}")
        print(f"Serving on http://{url_host}:{port}/mcp", file=sys.stderr)
        if guarded.token_file:
            print(f"Clients must send the bearer token in {guarded.token_file}", file=sys.stderr)
        config = uvicorn.Config(
            guarded, log_level="warning", ws="none", timeout_graceful_shutdown=SHUTDOWN_SECONDS
        )
        uvicorn.Server(config).run([listener])


def _with_new_token(app: ASGIApp, name: str) -> "_RequireBearer":
    """Loopback is open to every local user. The token is not printed, since logs get shared."""
    file = platformdirs.user_state_path("stipula") / "tokens" / name.replace(":", "_")
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    token = secrets.token_urlsafe(32)
    with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as opened:
        opened.write(token)
    return _RequireBearer(app, token, file)


def _security(url_host: str, has_token: bool) -> TransportSecuritySettings:
    """Keeps web pages out. Given a token, we may be known by any name, such as a proxy's."""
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
    token_file: Path | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            if self.token_file:  # uvicorn ends the process by its signal, so nothing later runs.
                self.token_file.unlink(missing_ok=True)
        elif self._admits(Headers(scope=scope)):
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
