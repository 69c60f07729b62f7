"""Sends a contract's operations through httpx, with or without asyncio."""

import copy
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import aclosing, closing
from typing import Any, ClassVar, Generic, Self, TypeVar
from urllib.parse import urljoin, urlsplit

import httpx2

from .requests import Credentials, MissingCredentialsError, authenticate, outgoing
from .responses import ApiError, Incoming
from .routes import OperationRoute
from .sides import SideTypes

_Http = TypeVar("_Http", httpx2.Client, httpx2.AsyncClient)

TIMEOUT_SECONDS = 60


class HttpCaller(Generic[_Http]):
    """What the two clients share: all but the waiting."""

    _sides: ClassVar[SideTypes]
    _routes: ClassVar[Mapping[str, OperationRoute]]
    _errors: ClassVar[Mapping[str, type[ApiError]]]

    def __init__(
        self,
        kind: Callable[..., _Http],
        base_url: str | None,
        credentials: Mapping[str, Any],
        http: _Http | None,
        options: Mapping[str, Any],
    ) -> None:
        if http is not None and options:
            raise TypeError(f"{', '.join(options)}: with http=, give these to that client")
        self.http: _Http = http or kind(**{"timeout": TIMEOUT_SECONDS, **options})
        self._owns_http = http is None
        self._base_url = (base_url or str(self.http.base_url)).rstrip("/")
        self._credentials: Credentials = {k: v for k, v in credentials.items() if v is not None}
        # Whoever brings their own client, headers or certificate may authenticate that way.
        ways = {"auth", "headers", "cookies", "verify", "transport"}
        self._authenticates_otherwise = http is not None or not ways.isdisjoint(options)
        self._headers: Mapping[str, str] = {}
        self._timeout: Any = self.http.timeout
        self._on_response: Callable[[httpx2.Response], object] | None = None

    def with_options(
        self,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: float | httpx2.Timeout | None = None,
        on_response: Callable[[httpx2.Response], object] | None = None,
    ) -> Self:
        """A view on the same connections. `on_response` sees each status and its headers."""
        view = copy.copy(self)
        view._owns_http = False
        view._headers = {**self._headers, **(headers or {})}
        view._timeout = self._timeout if timeout is None else timeout
        view._on_response = on_response or self._on_response
        return view

    def _request(self, name: str, values: Mapping[str, Any]) -> httpx2.Request:
        route = self._routes[name]
        request = outgoing(route, self._sides, values)
        is_met = authenticate(request, route, self._credentials)
        if not (is_met or self._authenticates_otherwise or self._headers):
            ways = (" and ".join(x["argument"] for x in needed) for needed in route["security"])
            raise MissingCredentialsError(f"{route['subject']} needs {', or '.join(ways)}")
        headers = httpx2.Headers(request.all_headers(), encoding="utf-8")
        headers.update(self._headers)
        url = self._server(route) + request.target(route["path"])
        return self.http.build_request(
            route["method"], url, headers=headers, content=request.content, timeout=self._timeout
        )

    def _server(self, route: OperationRoute) -> str:
        server = route["server"]
        if urlsplit(server).netloc:
            return self._base_url or urljoin("https:", server)
        if not self._base_url:
            raise ValueError("the contract names no server, so the client needs a base_url")
        path = urlsplit(server).path
        return self._base_url.removesuffix(path) + path

    def _incoming(self, name: str, response: httpx2.Response) -> Incoming:
        if self._on_response:
            self._on_response(response)
        return Incoming(self._routes[name], response, self._sides, self._errors)


class SyncCaller(HttpCaller[httpx2.Client]):
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owns_http:
            self.http.close()

    def _call(self, name: str, values: Mapping[str, Any]) -> Any:
        return self._incoming(name, self.http.send(self._request(name, values))).result()

    def _stream(self, name: str, values: Mapping[str, Any]) -> Iterator[Any]:
        return self._items(name, self._request(name, values))  # Checked now, not at the first item.

    def _items(self, name: str, request: httpx2.Request) -> Iterator[Any]:
        with closing(self.http.send(request, stream=True)) as response:
            if not (incoming := self._incoming(name, response)).is_result:
                response.read()
                incoming.result()
            stream = incoming.stream()
            for text in response.iter_bytes():
                yield from stream.feed(text)
            yield from stream.close()


class AsyncCaller(HttpCaller[httpx2.AsyncClient]):
    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *details: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        if self._owns_http:
            await self.http.aclose()

    async def _call(self, name: str, values: Mapping[str, Any]) -> Any:
        return self._incoming(name, await self.http.send(self._request(name, values))).result()

    def _stream(self, name: str, values: Mapping[str, Any]) -> AsyncIterator[Any]:
        return self._items(name, self._request(name, values))

    async def _items(self, name: str, request: httpx2.Request) -> AsyncIterator[Any]:
        async with aclosing(await self.http.send(request, stream=True)) as response:
            if not (incoming := self._incoming(name, response)).is_result:
                await response.aread()
                incoming.result()
            stream = incoming.stream()
            async for text in response.aiter_bytes():
                for item in stream.feed(text):
                    yield item
            for item in stream.close():
                yield item
