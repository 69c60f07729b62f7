"""The check of a request's `Host` header.

A web page can point its own domain at a loopback address, and so reach a local server as if it
were its own. Its requests still name that domain in `Host`, which is how they are turned away.
"""

import socket
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from stipula.runtime.addresses import is_loopback


class AllowedHosts:
    """The names that a server answers to: every loopback name, and the given `names`."""

    def __init__(self, names: Iterable[str] = (), *, any_name: bool = False) -> None:
        self._names = {_name_in(name) or name for name in names}
        self._any_name = any_name

    @classmethod
    def for_listener(cls, listener: socket.socket) -> Self:
        """Allow only loopback names on a loopback socket, and any name on another.

        A server that is open to the network cannot know the names that lead to it.
        """
        is_local = is_loopback(listener.getsockname()[0])
        return cls(any_name=not is_local)

    def allows(self, authority: str) -> bool:
        """Whether `authority`, which is `NAME` or `NAME:PORT`, names this server."""
        if self._any_name:
            return True
        name = _name_in(authority)
        if name is None:
            return False
        return is_loopback(name) or name in self._names


@dataclass(frozen=True)
class RequireHost:
    """ASGI middleware that answers 421 to a request that names another host."""

    app: ASGIApp
    hosts: AllowedHosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            # Only a client of HTTP/1.0 leaves the header out, and no browser is one.
            authority = Headers(scope=scope).get("host", "localhost")
            if not self.hosts.allows(authority):
                refusal = PlainTextResponse("This server answers only to a loopback address.", 421)
                await refusal(scope, receive, send)
                return
        await self.app(scope, receive, send)


def _name_in(authority: str) -> str | None:
    """Return the name in lower case, or None if `authority` is more than a name and a port."""
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return None
    if parts.netloc != authority or "@" in authority:
        return None
    return parts.hostname
