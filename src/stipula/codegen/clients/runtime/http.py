"""The bases of the two generated clients, which send calls through httpx."""

import copy
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import aclosing, closing
from dataclasses import replace
from http import HTTPStatus
from typing import Any, ClassVar, Generic, Self, TypeVar

import anyio
import httpx2

from .calls import Call, Settings, TokenNeed, with_headers
from .errors import ApiError
from .pages import AsyncPages, Pages, PageWalk
from .responses import Reply
from .retries import Retries
from .routes import OperationRoute
from .sides import SideTypes
from .streams import ItemStream, find_stream, refuse_whole

_Http = TypeVar("_Http", httpx2.Client, httpx2.AsyncClient)

TIMEOUT_SECONDS = 60
RETRIES = 2

# Whoever gives httpx one of these options may authenticate by it.
_OTHER_WAYS_IN = {"auth", "cert", "cookies", "headers", "params", "transport", "verify"}


class HttpCaller(Generic[_Http]):
    """What the two clients share, which is everything but the waiting."""

    _sides: ClassVar[SideTypes]
    _routes: ClassVar[Mapping[str, OperationRoute]]
    _errors: ClassVar[Mapping[str, type[ApiError]]]

    def __init__(
        self,
        base_url: str | None,
        credentials: Mapping[str, Any],
        *,
        servers: Mapping[str, str] | None,
        retries: int,
        lenient: bool,
        http: _Http | None,
        options: Mapping[str, Any],
    ) -> None:
        if http is not None and options:
            raise TypeError(f"{', '.join(options)}: with http=, give these to that client")
        self.http: _Http = http or self._make_http({"timeout": TIMEOUT_SECONDS, **options})
        self._owns_http = http is None
        # One call at a time asks for a token, since a refresh token may work only once.
        self._token_lock = threading.Lock()
        self._async_token_lock = anyio.Lock()
        self._settings = Settings(
            http=self.http,
            sides=self._sides,
            base_url=httpx2.URL(base_url or self.http.base_url),
            servers={url.rstrip("/"): other.rstrip("/") for url, other in (servers or {}).items()},
            credentials={name: each for name, each in credentials.items() if each is not None},
            authenticates_otherwise=http is not None or not _OTHER_WAYS_IN.isdisjoint(options),
            retries=retries,
            lenient=lenient,
            timeout=self.http.timeout,
            headers={},
        )

    def with_options(
        self,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: float | httpx2.Timeout | None = None,
        retries: int | None = None,
        lenient: bool | None = None,
        on_response: Callable[[httpx2.Response], object] | None = None,
    ) -> Self:
        """Give a client with other options on the same connections.

        `on_response` sees the status and the headers of each response, even one that is retried.
        """
        settings = with_headers(self._settings, headers or {})
        if timeout is not None:
            settings = replace(settings, timeout=httpx2.Timeout(timeout))
        if retries is not None:
            settings = replace(settings, retries=retries)
        if lenient is not None:
            settings = replace(settings, lenient=lenient)
        if on_response is not None:
            settings = replace(settings, on_response=on_response)
        view = copy.copy(self)
        view._settings = settings
        view._owns_http = False
        return view

    def _make_http(self, options: dict[str, Any]) -> _Http:
        raise NotImplementedError

    def _prepare(self, name: str, values: Mapping[str, Any], *, streams: bool = False) -> Call:
        return Call(self._routes[name], self._settings, values, streams=streams)


class _Attempts:
    """Decides, after each attempt at a call, whether there is another and how long to wait."""

    def __init__(self, call: Call) -> None:
        self.token_needs = call.list_token_needs()
        self.tokens: dict[str, str] = {}
        self.retries = Retries(call.settings.retries)
        self._on_response = call.settings.on_response
        self._may_renew = bool(self.token_needs)

    def pause_after(self, request: httpx2.Request, response: httpx2.Response) -> float | None:
        if self._on_response:
            self._on_response(response)
        if response.status_code == HTTPStatus.UNAUTHORIZED and self._may_renew:
            # A token can be revoked before it expires. The request was refused, so it can go again.
            self._may_renew = False
            for need in self.token_needs:
                need.grant.drop_token(need.audience, self.tokens[need.argument])
            return 0
        return self.retries.pause_after_response(request, response)


class SyncCaller(HttpCaller[httpx2.Client]):
    """The base of the client that blocks."""

    def _make_http(self, options: dict[str, Any]) -> httpx2.Client:
        return httpx2.Client(**options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owns_http:
            self.http.close()

    def _call(self, name: str, values: Mapping[str, Any]) -> Any:
        return self._send(self._prepare(name, values)).read_result()

    def _stream(self, name: str, values: Mapping[str, Any]) -> Iterator[Any]:
        # The arguments are checked now, and not at the first item.
        return self._read_stream(self._prepare(name, values, streams=True))

    def _pages(self, name: str, values: Mapping[str, Any]) -> Pages[Any, Any]:
        call = self._prepare(name, values)
        paging = call.route["paging"]
        assert paging is not None
        return Pages(lambda: self._read_pages(PageWalk(call, paging)), paging["items"])

    def _read_stream(self, call: Call) -> Iterator[Any]:
        reply = self._send(call)
        with closing(reply.response) as response:
            content = find_stream(reply)
            if content is None:
                response.read()
                refuse_whole(reply)
                return
            stream = ItemStream(reply, content)
            for data in response.iter_bytes():
                yield from stream.feed(data)
            yield from stream.close()

    def _read_pages(self, walk: PageWalk) -> Iterator[Any]:
        while walk.call:
            reply = self._send(walk.call)
            page = reply.read_result()
            if walk.advance(reply.response):
                yield page

    def _send(self, call: Call) -> Reply:
        attempts = _Attempts(call)
        while True:
            for need in attempts.token_needs:
                attempts.tokens[need.argument] = self._get_token(need)
            request = call.write_request(attempts.tokens)
            try:
                response = self.http.send(request, stream=call.streams)
            except httpx2.TransportError as error:
                pause = attempts.retries.pause_after_error(request, error)
                if pause is None:
                    raise
            else:
                pause = attempts.pause_after(request, response)
                if pause is None:
                    return Reply(call, response, self._errors)
                response.close()
            time.sleep(pause)

    def _get_token(self, need: TokenNeed) -> str:
        with self._token_lock:
            token = need.grant.find_token(need.audience)
            if token is not None:
                return token
            request = need.grant.write_request(need.audience, self._settings.timeout)
            response = self.http.send(request, auth=None, follow_redirects=False)
            return need.grant.read_response(need.audience, response)


class AsyncCaller(HttpCaller[httpx2.AsyncClient]):
    """The base of the client that is awaited. It mirrors `SyncCaller` line by line."""

    def _make_http(self, options: dict[str, Any]) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(**options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *details: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        if self._owns_http:
            await self.http.aclose()

    async def _call(self, name: str, values: Mapping[str, Any]) -> Any:
        reply = await self._send(self._prepare(name, values))
        return reply.read_result()

    def _stream(self, name: str, values: Mapping[str, Any]) -> AsyncIterator[Any]:
        # The arguments are checked now, and not at the first item.
        return self._read_stream(self._prepare(name, values, streams=True))

    def _pages(self, name: str, values: Mapping[str, Any]) -> AsyncPages[Any, Any]:
        call = self._prepare(name, values)
        paging = call.route["paging"]
        assert paging is not None
        return AsyncPages(lambda: self._read_pages(PageWalk(call, paging)), paging["items"])

    async def _read_stream(self, call: Call) -> AsyncIterator[Any]:
        reply = await self._send(call)
        async with aclosing(reply.response) as response:
            content = find_stream(reply)
            if content is None:
                await response.aread()
                refuse_whole(reply)
                return
            stream = ItemStream(reply, content)
            async for data in response.aiter_bytes():
                for item in stream.feed(data):
                    yield item
            for item in stream.close():
                yield item

    async def _read_pages(self, walk: PageWalk) -> AsyncIterator[Any]:
        while walk.call:
            reply = await self._send(walk.call)
            page = reply.read_result()
            if walk.advance(reply.response):
                yield page

    async def _send(self, call: Call) -> Reply:
        attempts = _Attempts(call)
        while True:
            for need in attempts.token_needs:
                attempts.tokens[need.argument] = await self._get_token(need)
            request = call.write_request(attempts.tokens)
            try:
                response = await self.http.send(request, stream=call.streams)
            except httpx2.TransportError as error:
                pause = attempts.retries.pause_after_error(request, error)
                if pause is None:
                    raise
            else:
                pause = attempts.pause_after(request, response)
                if pause is None:
                    return Reply(call, response, self._errors)
                await response.aclose()
            await anyio.sleep(pause)

    async def _get_token(self, need: TokenNeed) -> str:
        async with self._async_token_lock:
            token = need.grant.find_token(need.audience)
            if token is not None:
                return token
            request = need.grant.write_request(need.audience, self._settings.timeout)
            response = await self.http.send(request, auth=None, follow_redirects=False)
            return need.grant.read_response(need.audience, response)
