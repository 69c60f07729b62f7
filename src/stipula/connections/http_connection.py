"""Sends requests to a running HTTP service."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2

from stipula.connections.errors import (
    MAX_REPLY_BYTES,
    TOO_LARGE,
    BadReplyError,
    ServerTimeoutError,
    TransportError,
)
from stipula.connections.http_client import ServerClient
from stipula.connections.server import Server
from stipula.wire.messages import HttpRequest, HttpResponse

_SECONDS_OF_EVENTS = 0.5
"""A stream of events need never end, so only its start is read."""


class HttpConnection:
    """Sends requests to the origin of a server's URL, and to no other.

    It follows no redirect and keeps no cookie. A failure is a `ServerError` that holds no secret.
    """

    def __init__(self, server: Server, client: ServerClient) -> None:
        self._server = server
        self._client = client
        self._secrets = server.secrets()

    async def send(self, request: HttpRequest, timeout: float | None = None) -> HttpResponse:
        """Send a request whose target is a path, and return the response, whatever its status.

        The server's own headers replace those of the request that have the same name.
        """
        seconds = timeout or self._server.timeout
        try:
            async with asyncio.timeout(seconds):
                return await self._exchange(request)
        except TimeoutError:
            late = self._write_sentence(f"did not answer within {seconds:g} s")
            raise ServerTimeoutError(late) from None
        except httpx2.RemoteProtocolError as error:
            raise TransportError(self._write_sentence(f"gave no valid reply: {error}")) from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            reason = str(error) or repr(error)
            raise TransportError(self._write_sentence(f"could not be reached: {reason}")) from None

    async def _exchange(self, request: HttpRequest) -> HttpResponse:
        address = httpx2.URL(self._server.expanded_url())
        url = address.copy_with(raw_path=request.target.encode(), fragment=None)
        configured = {name.lower() for name in self._server.headers}
        headers = [
            (name.encode(), value.encode())
            for name, value in request.headers
            if name.lower() not in configured
        ]
        sent = self._client.build_request(
            request.method, url, headers=headers, content=request.body
        )
        body = bytearray()
        async with aclosing(await self._client.send(sent, stream=True)) as response:
            is_endless = response.headers.get("content-type", "").startswith("text/event-stream")
            try:
                async with asyncio.timeout(_SECONDS_OF_EVENTS if is_endless else None):
                    async for chunk in response.aiter_bytes():
                        body += chunk
                        if len(body) > MAX_REPLY_BYTES:
                            raise BadReplyError(self._write_sentence(TOO_LARGE))
            except TimeoutError:
                # Only whole events are kept. Each ends in an empty line.
                events, ending, _ = body.replace(b"\r\n", b"\n").rpartition(b"\n\n")
                body = events + ending
        received = tuple(response.headers.multi_items())
        return HttpResponse(response.status_code, received, bytes(body))

    def _write_sentence(self, predicate: str) -> str:
        return self._secrets.hide(f"the server ({self._server}) {predicate}")


@asynccontextmanager
async def connect_http(server: Server) -> AsyncIterator[HttpConnection]:
    """Open a connection to the HTTP service at a server's URL."""
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    async with ServerClient(server, cookies=no_cookies) as client:
        yield HttpConnection(server, client)
