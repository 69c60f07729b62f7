"""The request that is being answered, as a method can reach it."""

from collections.abc import Mapping
from contextvars import ContextVar

from starlette.requests import Request
from starlette.types import Message, Receive, Scope

from ....runtime.serving.asgi import read_body, read_headers, read_query
from ....serialising.media import negotiate
from ....wire.reading.parameters import RequestHead, join_headers
from ...clients.runtime.routes import OperationRoute


class Exchange:
    """One request to one operation. Starlette's `Request` is made only if a method asks for it."""

    def __init__(
        self,
        scope: Scope,
        receive: Receive,
        route: OperationRoute,
        path_values: Mapping[str, str],
        body_limit: int,
    ) -> None:
        self.scope = scope
        self.receive = receive
        self.route = route
        self.head = RequestHead(path_values, read_query(scope), join_headers(read_headers(scope)))
        self._body: bytes | None = None
        self._request: Request | None = None
        self._body_limit = body_limit
        self._is_body_replayed = False

    async def read_body(self) -> bytes:
        if self._body is None:
            length = self.head.headers.get("content-length")
            self._body = await read_body(self.receive, length, self._body_limit)
        return self._body

    def make_request(self) -> Request:
        if self._request is None:
            self._request = Request(self.scope, self._replay_body)
        return self._request

    async def _replay_body(self) -> Message:
        """Give the body to `Request`. A method may need its bytes too, as to check a signature."""
        if self._is_body_replayed:
            return await self.receive()
        body = await self.read_body()
        self._is_body_replayed = True
        return {"type": "http.request", "body": body, "more_body": False}


CURRENT_EXCHANGE: ContextVar[Exchange] = ContextVar("exchange")


def current_request() -> Request:
    """Return the request that the calling method answers.

    Its `user` is what the security method returned, and its `auth` has that for each scheme.
    """
    return _find_exchange().make_request()


def accepted_media_type() -> str | None:
    """Return the media type, of those that the result may have, that the caller likes best."""
    exchange = _find_exchange()
    listed: list[str] = []
    for response in exchange.route["responses"].values():
        if response["is_result"]:
            listed += [content["media_type"] for content in response["contents"]]
    return negotiate(listed, exchange.head.headers.get("accept"))


def _find_exchange() -> Exchange:
    exchange = CURRENT_EXCHANGE.get(None)
    if exchange is None:
        raise LookupError("no request is being answered here")
    return exchange
