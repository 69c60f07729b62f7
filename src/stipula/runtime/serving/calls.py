"""Runs the code that answers one MCP request, with its progress and its cancellation."""

import asyncio
import inspect
import math
import threading
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import anyio
import anyio.to_thread
from anyio.lowlevel import RunVar

if TYPE_CHECKING:
    from mcp.server import ServerRequestContext

OnProgress = Callable[[float, float | None, str | None], Awaitable[None]]

_UNLIMITED = RunVar[anyio.CapacityLimiter]("unlimited threads")


class Call:
    """One call that is being answered. Any thread may use it, and `Call()` makes one for a test."""

    def __init__(
        self,
        context: "ServerRequestContext[Any] | None" = None,
        on_progress: OnProgress | None = None,
    ) -> None:
        self._context = context
        self._is_cancelled = False
        self._waiting: set[threading.Event] = set()
        self._reports = None if on_progress is None else _ProgressReports(on_progress)

    @property
    def context(self) -> "ServerRequestContext[Any]":
        """The SDK's context of the request, with its session, its `meta` and its HTTP request."""
        if self._context is None:
            raise LookupError("this call did not come over MCP, so it has no context")
        return self._context

    @property
    def cancelled(self) -> bool:
        return self._is_cancelled

    def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        """Tell the caller how far the work is. A report whose `done` has not grown is dropped."""
        if self._reports is not None:
            self._reports.add(done, total, message)

    def wait(self, seconds: float) -> bool:
        """Block for `seconds`, or until the call is cancelled. Return whether it was."""
        # Few calls ever wait, so an event is made only for one that does.
        cancellation = threading.Event()
        self._waiting.add(cancellation)
        try:
            return self._is_cancelled or cancellation.wait(seconds)
        finally:
            self._waiting.remove(cancellation)

    def cancel(self) -> None:
        """Tell the handler that its caller has gone."""
        self._is_cancelled = True
        for cancellation in self._waiting.copy():
            cancellation.set()

    async def run(self, function: Callable[[], Any]) -> Any:
        """Return what `function` gives, once all the progress that it reported has been sent.

        An `async` function runs on the loop, and any other on a thread of its own.
        """
        try:
            if inspect.iscoroutinefunction(function):
                result = function()
            else:
                result = await self._run_in_thread(function)
            if inspect.isawaitable(result):
                result = await result
            return result
        except asyncio.CancelledError:
            self.cancel()
            raise
        finally:
            if self._reports is not None:
                await self._reports.close(drop_unsent=self._is_cancelled)

    async def _run_in_thread(self, function: Callable[[], Any]) -> Any:
        running = threading.Lock()

        def work() -> Any:
            with running:
                return None if self.cancelled else function()

        limiter = _find_limiter()
        try:
            return await anyio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=limiter)
        except asyncio.CancelledError:
            # A thread cannot be stopped. It is told, and given the time to tidy up.
            self.cancel()
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(running.acquire, limiter=limiter)
            raise


def _find_limiter() -> anyio.CapacityLimiter:
    """Return this event loop's limiter for handlers, which has no limit.

    Under anyio's own, slow handlers would use up the threads that the transport needs.
    """
    limiter = _UNLIMITED.get(None)
    if limiter is None:
        limiter = anyio.CapacityLimiter(math.inf)
        _UNLIMITED.set(limiter)
    return limiter


class _ProgressReports:
    """Takes reports from any thread, and sends them in order from the event loop."""

    def __init__(self, send: OnProgress) -> None:
        self._send = send
        self._loop = asyncio.get_running_loop()
        self._unsent: list[tuple[float, float | None, str | None]] = []
        self._furthest = -math.inf
        self._sender: asyncio.Task[None] | None = None
        self._is_closed = False

    def add(self, done: float, total: float | None, message: str | None) -> None:
        if not self._is_closed:
            self._unsent.append((done, total, message))
            self._loop.call_soon_threadsafe(self._start_sender)

    async def close(self, *, drop_unsent: bool) -> None:
        self._is_closed = True
        if drop_unsent:
            self._unsent.clear()
            return
        self._start_sender()
        if self._sender is not None:
            await self._sender

    def _start_sender(self) -> None:
        is_idle = self._sender is None or self._sender.done()
        if self._unsent and is_idle:
            self._sender = self._loop.create_task(self._send_all())

    async def _send_all(self) -> None:
        while self._unsent:
            done, total, message = self._unsent.pop(0)
            if done > self._furthest:
                self._furthest = done
                await self._send(done, total, message)
