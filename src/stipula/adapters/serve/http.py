"""Serves MCP over Streamable HTTP, always behind a bearer token."""

import hmac
import os
import secrets
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from stipula.errors import StipulaError
from stipula.runtime.addresses import authority_of, is_loopback, listen, parse_address
from stipula.runtime.hosting import HttpServer
from stipula.runtime.hosts import AllowedHosts, RequireHost


def serve_http(server: Server[Any], address: str, token: str | None) -> None:
    """Serve until a signal. Without a `token`, one is made, and only loopback may be served."""
    host, port = parse_address(address)
    token = (token or "").strip()
    if not token and not is_loopback(host):
        raise StipulaError(
            f"{host} is not a loopback address, so serving there needs a bearer token "
            "(STIPULA_TOKEN, for stipula serve)"
        )
    own_names = AllowedHosts([host])
    checked_below = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    app: ASGIApp = server.streamable_http_app(transport_security=checked_below)
    with listen(host, port) as listener:
        port = listener.getsockname()[1]
        token_file = None
        if not token:
            # Whoever sets a token may put us behind a proxy, whose name we cannot know.
            app = RequireHost(app, own_names)
            token = secrets.token_urlsafe(32)
            token_file = _save_token(token, f"{host}-{port}")
        print(f"Serving on http://{authority_of(host, port)}/mcp", file=sys.stderr)
        if token_file:
            print(f"Clients must send the bearer token in {token_file}", file=sys.stderr)
        HttpServer(_RequireBearer(app, token, token_file, own_names), listener).run()


def _save_token(token: str, name: str) -> Path:
    """Write the token to a file that only this user can read. Printed, it would end up in logs."""
    file = platformdirs.user_state_path("stipula") / "tokens" / name.replace(":", "_")
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with os.fdopen(descriptor, "w") as opened:
        opened.write(token)
    return file


@dataclass(frozen=True)
class _RequireBearer:
    """ASGI middleware that lets in only those who have the token, and no page of another site."""

    app: ASGIApp
    token: str
    token_file: Path | None
    origins: AllowedHosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            # uvicorn ends the process by its signal, so this is the last chance to tidy up.
            if self.token_file:
                self.token_file.unlink(missing_ok=True)
            return
        answer = self._refuse(Headers(scope=scope)) or self.app
        await answer(scope, receive, send)

    def _refuse(self, headers: Headers) -> Response | None:
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        is_token = hmac.compare_digest(offered.strip().encode("latin-1"), self.token.encode())
        if scheme.lower() != "bearer" or not is_token:
            challenge = {"WWW-Authenticate": "Bearer"}
            return PlainTextResponse("A valid bearer token is required.", 401, challenge)
        origin = headers.get("origin")
        if origin and not self.origins.allows(origin.removeprefix("http://")):
            return PlainTextResponse("Pages of other origins cannot use this server.", 403)
        return None
