"""The ASGI application that answers a contract's operations with the methods of a service."""

import json
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager
from typing import Any

from starlette.requests import ClientDisconnect
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from ....runtime.serving.asgi import read_path, send_whole
from ....runtime.serving.checking import InvalidCallError
from ....runtime.serving.refusals import Refusal, refuse_invalid
from ....serialising.media import best_status
from ....wire.reading.fields import split_fields
from ....wire.reading.paths import PathRouter
from .bindings import HttpContract, Sides
from .errors import ErrorWriter, OnRefusal, write_problem
from .exchanges import CURRENT_EXCHANGE, Exchange
from .methods import BoundMethod
from .replies import Outgoing, Reply, ReplyWriter
from .requests import ArgumentReader
from .security import Guard
from .streams import StreamSender

MAX_BODY_BYTES = 10 * 2**20

Lifespan = Callable[[Any], AbstractAsyncContextManager[Any]]


class Application:
    """Serves a contract. It runs alone, or mounted in another ASGI application."""

    def __init__(
        self,
        contract: HttpContract,
        service: object,
        *,
        max_body_bytes: int,
        openapi_url: str | None,
        on_refusal: OnRefusal | None,
        lifespan: Lifespan | None,
    ) -> None:
        self._contract = contract
        self._max_body_bytes = max_body_bytes
        self._openapi_url = openapi_url
        self._on_refusal = on_refusal
        # Starlette's router, with no routes, runs the lifespan and turns WebSockets away.
        self._other_protocols = Router(lifespan=lifespan)
        self._guard = Guard(service, contract.bindings["schemes"])
        self._router = PathRouter[str]()
        self._methods: dict[str, BoundMethod] = {}
        self._handlers: dict[str, _Handler] = {}
        for name, binding in contract.bindings["operations"].items():
            route = contract.routes[name]
            self._router.add(route["method"], route["path"], binding["base_paths"], name)
            keywords = [*binding["keywords"].values(), *binding["field_keywords"].values()]
            takes_others = binding["takes_others"]
            self._methods[name] = BoundMethod(service, name, keywords, takes_others=takes_others)

    def openapi(self) -> dict[str, Any]:
        """Return the contract, as it is written."""
        document: dict[str, Any] = json.loads(self._contract.document)
        return document

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._other_protocols(scope, receive, send)
            return
        path = read_path(scope)
        method = scope["method"]
        found = self._router.find(method, path)
        if not found and method == "HEAD":
            found = self._router.find("GET", path)
        # The document's own URL wins over a template such as `/{name}`.
        if not found or (path == self._openapi_url and found[0][1]):
            await _send_outgoing(scope, send, self._answer_unrouted(method, path))
            return

        exchanges: dict[str, Exchange] = {}
        for name, path_values in found:
            route = self._contract.routes[name]
            exchanges[name] = Exchange(scope, receive, route, path_values, self._max_body_bytes)
        name = found[0][0]
        if len(exchanges) > 1:
            name = max(exchanges, key=lambda twin: self._find_handler(twin).rate(exchanges[twin]))
        exchange = exchanges[name]
        token = CURRENT_EXCHANGE.set(exchange)
        try:
            await self._find_handler(name).answer(exchange, send)
        finally:
            CURRENT_EXCHANGE.reset(token)

    def _find_handler(self, name: str) -> "_Handler":
        """An operation is prepared at its first request, so that thousands start at once."""
        if name not in self._handlers:
            self._handlers[name] = _Handler(
                self._contract, name, self._methods[name], self._guard, self._on_refusal
            )
        return self._handlers[name]

    def _answer_unrouted(self, method: str, path: str) -> Outgoing:
        if path == self._openapi_url and method in ("GET", "HEAD"):
            headers = [("content-type", "application/json")]
            return Outgoing(200, headers, self._contract.document.encode())
        methods = self._router.list_methods(path)
        if not methods:
            return write_problem(Refusal(404, "There is nothing at this path."))
        allow = {"Allow": ", ".join(methods)}
        return write_problem(Refusal(405, f"This path has no {method}.", headers=allow))


class _Handler:
    """Answers one operation: it admits a request, reads it, calls the method, and replies."""

    def __init__(
        self,
        contract: HttpContract,
        name: str,
        method: BoundMethod,
        guard: Guard,
        on_refusal: OnRefusal | None,
    ) -> None:
        route = contract.routes[name]
        binding = contract.bindings["operations"][name]
        sides = Sides(contract.package, route["subject"])
        self._method = method
        self._guard = guard
        self._security = binding["security"]
        self._arguments = ArgumentReader(route, binding, sides)
        self._replies = ReplyWriter(route, sides)
        self._errors = ErrorWriter(contract, name, self._replies, on_refusal)

    def rate(self, exchange: Exchange) -> tuple[bool, bool, int]:
        """Tell how well a request fits, where several operations share its path and method.

        Such twins differ in their parameters' schemas, or in a query that their template fixes.
        """
        fixed = split_fields(exchange.route["path"].partition("#")[0].partition("?")[2])
        sent = exchange.head.query_fields
        has_fixed_query = all(sent.get(name) == texts for name, texts in fixed.items())
        return has_fixed_query, self._arguments.accepts_parameters(exchange.head), len(fixed)

    async def answer(self, exchange: Exchange, send: Send) -> None:
        accept = exchange.head.headers.get("accept")
        try:
            result = await self._method.call(await self._read_arguments(exchange))
            reply: Reply[Any] = result if isinstance(result, Reply) else Reply(result)
            outgoing = self._replies.write(reply, accept)
            if not isinstance(outgoing.body, bytes) and exchange.scope["method"] != "HEAD":
                sender = StreamSender(outgoing, outgoing.body, exchange.receive, send)
                await sender.run(may_refuse=self._method.is_generator)
                return
        except ClientDisconnect:
            return
        except Exception as error:
            outgoing = self._errors.write(error, accept)
        await _send_outgoing(exchange.scope, send, outgoing)

    async def _read_arguments(self, exchange: Exchange) -> dict[str, Any]:
        # A stranger learns nothing about the schema, and cannot make us read a body.
        if any(self._security):
            await self._guard.admit(exchange, self._security)
        body = b""
        if exchange.route["body"]:
            body = await exchange.read_body()
        try:
            return self._arguments.read(exchange.head, body)
        except InvalidCallError as error:
            raise _refuse(error, exchange.route["responses"]) from None


def _refuse(error: InvalidCallError, listed: Collection[str]) -> Refusal:
    refusal = refuse_invalid(error, listed)
    is_bad_path = all(each.part.startswith("path ") for each in error.violations)
    if is_bad_path and "404" in listed and best_status(listed, refusal.status) is None:
        # Nothing can exist under a name that is not valid, and the contract has a word for that.
        return Refusal(404, refusal.message, refusal.violations)
    return refusal


async def _send_outgoing(scope: Scope, send: Send, outgoing: Outgoing) -> None:
    # A stream comes here only as the answer to HEAD, which has no body.
    body = outgoing.body if isinstance(outgoing.body, bytes) else b""
    await send_whole(scope, send, outgoing.status, outgoing.headers, body)
