"""Sends requests to one origin, with the user's credentials or without them."""

import asyncio
import re
from collections.abc import Callable, Collection
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from http import HTTPStatus
from urllib.parse import urlsplit

from stipula.connections.errors import TransportError
from stipula.connections.http_client import parse_retry_after
from stipula.connections.http_connection import HttpConnection, connect_http
from stipula.connections.server import Server
from stipula.probing.steps import SAFE_METHODS, query_separator
from stipula.secrets.names import is_secret_parameter, spell_out
from stipula.wire.messages import HttpRequest, HttpResponse

OnExchange = Callable[[HttpRequest, HttpResponse], None]

_LONGEST_WAIT = 120.0
_MOST_WAITS = 5
_USER_IN_URL = re.compile(r"(?<=//)[^/?#]*@")


class RateLimitError(TransportError):
    """The service asks for a longer pause than a test run can wait out."""


@dataclass
class _Link:
    """A connection, which is closed once it is spent and its last request has ended."""

    connection: HttpConnection
    closing: AsyncExitStack
    users: int = 0
    is_spent: bool = False


class Sender:
    """Keeps the connections to one service. It waits whenever the service asks it to."""

    def __init__(
        self,
        server: Server,
        *,
        plain_headers: Collection[str] = (),
        on_exchange: OnExchange | None = None,
    ) -> None:
        """`plain_headers` names, in lower case, the server's headers that are no credentials."""
        self.server = server
        self.count = 0
        self.has_been_answered = False
        kept = {
            name: text for name, text in server.headers.items() if name.lower() in plain_headers
        }
        self._anonymous = replace(server, url=_USER_IN_URL.sub("", server.url or ""), headers=kept)
        self._on_exchange = on_exchange
        self._links: dict[bool, _Link] = {}
        self._opening = asyncio.Lock()
        self._refusal: RateLimitError | None = None

    def headers(self, *, is_anonymous: bool) -> dict[str, str]:
        """Give the headers that each request gets, with their variables not yet replaced."""
        headers = dict(self._server_for(is_anonymous).headers)
        if self._has_user and not is_anonymous:
            # The URL's password is never shown, so the reader has to supply it.
            headers.setdefault("Authorization", "Basic ${BASIC_CREDENTIALS}")
        return headers

    @property
    def _has_user(self) -> bool:
        return "@" in urlsplit(self.server.expanded_url()).netloc

    @property
    def secret_query(self) -> str:
        """The credentials in the query of the server's URL, with variables not yet replaced."""
        fields = (self.server.url or "").partition("#")[0].partition("?")[2].split("&")
        secret = [one for one in fields if "${" in one or is_secret_parameter(one.split("=")[0])]
        return "&".join(secret)

    @property
    def shown_query(self) -> str:
        """The same, with a variable in the place of each credential that was written out."""
        fields = []
        for field in filter(None, self.secret_query.split("&")):
            name, _, value = field.partition("=")
            if "${" not in value:
                value = "${" + spell_out(name).upper() + "}"
            fields.append(f"{name}={value}")
        return "&".join(fields)

    @property
    def has_credentials(self) -> bool:
        has_secret_header = self.server.headers != self._anonymous.headers
        return self._has_user or bool(self.secret_query) or has_secret_header

    async def send(
        self, request: HttpRequest, *, is_anonymous: bool = False, timeout: float | None = None
    ) -> HttpResponse:
        """Give the response, whatever its status, or raise `ServerError`."""
        for attempt in range(_MOST_WAITS):
            response = await self._send_once(request, is_anonymous, timeout)
            seconds = _seconds_to_wait(response, attempt)
            if seconds is None:
                return response
            if seconds > _LONGEST_WAIT:
                break
            await asyncio.sleep(seconds)
            # Unlike a 429, a 503 does not promise that nothing was done.
            may_retry = attempt == 0 and request.method in SAFE_METHODS
            if response.status != HTTPStatus.TOO_MANY_REQUESTS and not may_retry:
                return response
        reason = f"asks for a pause (HTTP {response.status}, Retry-After {seconds:g} s)"
        self._refusal = RateLimitError(f"the service ({self.server}) {reason}; try again later")
        raise self._refusal

    async def _send_once(
        self, request: HttpRequest, is_anonymous: bool, timeout: float | None
    ) -> HttpResponse:
        if self._refusal:
            raise self._refusal
        if self.secret_query and not is_anonymous:
            separator = query_separator(request.target)
            query = self.server.context.expand(self.secret_query)
            request = request._replace(target=request.target + separator + query)
        link = await self._link(is_anonymous)
        self.count += 1
        link.users += 1
        try:
            response = await link.connection.send(request, timeout)
            self.has_been_answered = True
            if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                # A server may close its end after an error, just as the next request sets out.
                link.is_spent = True
        finally:
            link.users -= 1
            if link.is_spent and not link.users:
                await link.closing.aclose()
        if self._on_exchange:
            self._on_exchange(request, response)
        return response

    def _server_for(self, is_anonymous: bool) -> Server:
        if is_anonymous:
            return self._anonymous
        return self.server

    async def _link(self, is_anonymous: bool) -> _Link:
        async with self._opening:
            link = self._links.get(is_anonymous)
            if link is None or link.is_spent:
                closing = AsyncExitStack()
                opening = connect_http(self._server_for(is_anonymous))
                link = _Link(await closing.enter_async_context(opening), closing)
                self._links[is_anonymous] = link
            return link

    async def close(self) -> None:
        for link in self._links.values():
            await link.closing.aclose()


def _seconds_to_wait(response: HttpResponse, attempt: int) -> float | None:
    if response.status not in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        return None
    seconds = parse_retry_after(response.header("retry-after") or "")
    if seconds is None and response.status == HTTPStatus.TOO_MANY_REQUESTS:
        return float(2**attempt)
    return seconds
