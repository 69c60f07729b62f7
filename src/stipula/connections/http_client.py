"""Provides the HTTP client that every connection to a server uses."""

import asyncio
import os
import ssl
import time
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import Any

import httpx2

from stipula.connections.errors import TransportError
from stipula.connections.server import Server

_MOST_RETRIES = 5


class ServerClient(httpx2.AsyncClient):
    """Sends the server's headers with each request, and waits when the server asks it to.

    It has no timeout of its own, because its users limit a whole exchange, and not each read.
    """

    def __init__(self, server: Server, **options: Any) -> None:
        super().__init__(
            headers=_expand_headers(server), timeout=None, verify=trusted_certificates(), **options
        )
        self._longest_wait = server.timeout

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # A 429 says that nothing was done, so even a call with effects may be sent again.
        for _ in range(_MOST_RETRIES):
            response = await super().send(request, **options)
            seconds = read_seconds_to_wait(response)
            if seconds is None or seconds >= self._longest_wait:
                return response
            await response.aclose()
            await asyncio.sleep(seconds)
        return await super().send(request, **options)


def read_seconds_to_wait(response: httpx2.Response) -> float | None:
    """Read the `Retry-After` of a 429."""
    if response.status_code != httpx2.codes.TOO_MANY_REQUESTS:
        return None
    return parse_retry_after(response.headers.get("retry-after", ""))


def parse_retry_after(text: str) -> float | None:
    """Give the seconds that a `Retry-After` asks for. It holds a number of them, or a date."""
    text = text.strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    date = parsedate_tz(text)
    if date is None:
        return None
    return max(0.0, mktime_tz(date) - time.time())


def trusted_certificates() -> ssl.SSLContext:
    """Return a shared context, since loading certificates costs more than a whole snapshot."""
    return _load_certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _load_certificates(file: str | None, folder: str | None) -> ssl.SSLContext:
    # httpx2 reads the two variables itself. They are arguments to key the cache.
    return httpx2.create_ssl_context()


def _expand_headers(server: Server) -> dict[str, str]:
    headers = {}
    for name, template in server.headers.items():
        value = server.context.expand(template).strip()
        if not (value.isascii() and value.isprintable()):
            reason = f"cannot be sent {name}: it is not printable ASCII"
            raise TransportError(f"the server ({server}) {reason}")
        headers[name] = value
    return headers
