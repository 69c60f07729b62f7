"""Sends the items of a response as they come, until they end or the client leaves."""

import time
from collections.abc import AsyncGenerator, AsyncIterable, Generator
from contextlib import aclosing
from typing import Any

import anyio
import anyio.lowlevel
import anyio.to_thread
from starlette.types import Receive, Send

from ....runtime.serving.asgi import encode_headers
from .methods import logger
from .replies import ItemSource, Outgoing, Stream

SECONDS_TO_REFUSE = 1
SECONDS_BETWEEN_SIGNS_OF_LIFE = 15

_END = object()
# Without these, nginx and caches would hold events back.
_UNBUFFERED = {"cache-control": "no-cache", "x-accel-buffering": "no"}


class StreamSender:
    """Sends one streamed response."""

    def __init__(self, outgoing: Outgoing, source: ItemSource, receive: Receive, send: Send):
        self._outgoing = outgoing
        self._source = source
        self._receive = receive
        self._send = send
        self._sending = anyio.Lock(fast_acquire=True)
        self._has_started = False
        self._last_sent = time.monotonic()

    async def run(self, *, may_refuse: bool) -> None:
        """Send it all. An exception that comes before the status was sent is raised again.

        A generator has run none of its code yet. With `may_refuse`, the status therefore waits a
        moment for the first item, so that the generator can still raise one of its errors.
        """
        failure: Exception | None = None
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._cancel_on_disconnect, tasks.cancel_scope)
            tasks.start_soon(self._show_life, SECONDS_TO_REFUSE if may_refuse else 0)
            try:
                if not may_refuse:
                    await self._send_chunk(b"")
                await self._send_items()
            except Exception as error:
                failure = error  # It is raised below, where the task group does not wrap it.
            tasks.cancel_scope.cancel()
        if failure is None:
            return
        if not self._has_started:
            raise failure
        # The response is left unfinished, so the client sees a broken connection and not an end.
        logger.error("A stream failed after its start", exc_info=failure)

    async def _send_items(self) -> None:
        async with aclosing(_iterate(self._source.items)) as items:
            async for item in items:
                await self._send_chunk(self._source.write_item(item))
                # A generator that never waits must still let others run, and be cancelled.
                await anyio.lowlevel.checkpoint()
        await self._send_chunk(b"", is_last=True)

    async def _send_chunk(self, data: bytes, *, is_last: bool = False) -> None:
        async with self._sending:
            if not self._has_started:
                self._has_started = True
                await self._send(self._make_start())
            self._last_sent = time.monotonic()
            await self._send({"type": "http.response.body", "body": data, "more_body": not is_last})

    def _make_start(self) -> dict[str, Any]:
        headers = self._outgoing.headers
        if self._source.is_events:
            given = {name for name, _ in headers}
            headers = headers + [pair for pair in _UNBUFFERED.items() if pair[0] not in given]
        status = self._outgoing.status
        return {"type": "http.response.start", "status": status, "headers": encode_headers(headers)}

    async def _show_life(self, seconds_to_start: float) -> None:
        """Send the status in time, and then comments, lest a proxy drop an idle event stream."""
        await anyio.sleep(seconds_to_start)
        if not self._has_started:
            await self._send_chunk(b"")
        while self._source.is_events:
            await anyio.sleep(SECONDS_BETWEEN_SIGNS_OF_LIFE)
            if time.monotonic() - self._last_sent >= SECONDS_BETWEEN_SIGNS_OF_LIFE:
                await self._send_chunk(b":\n\n")

    async def _cancel_on_disconnect(self, scope: anyio.CancelScope) -> None:
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                scope.cancel()
                return


async def _iterate(items: Stream[Any]) -> AsyncGenerator[Any]:
    """Yield the items of either kind of iterable, and close a generator however this ends."""
    try:
        if isinstance(items, AsyncIterable):
            async for item in items:
                yield item
            return
        iterator = iter(items)
        # A stream may block for long, and must not use up the threads of the other requests.
        limiter = anyio.CapacityLimiter(1)
        while True:
            item = await anyio.to_thread.run_sync(next, iterator, _END, limiter=limiter)
            if item is _END:
                return
            yield item
    finally:
        with anyio.CancelScope(shield=True):
            if isinstance(items, AsyncGenerator):
                await items.aclose()
            elif isinstance(items, Generator):
                await anyio.to_thread.run_sync(items.close)
