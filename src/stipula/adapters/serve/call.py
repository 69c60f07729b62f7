"""One call to a handler: its progress, its cancellation and the thread that it runs in."""

import asyncio
import inspect
import math
import threading
from collections.abc import Awaitable, Callable
from typing import Any

import anyio

from stipula.adapters.serve.failures import ToolError, as_tool_error

Handler = Callable[[Any, "Call"], object]
Report = tuple[float, float | None, str | None]
OnProgress = Callable[[float, float | None, str | None], Awaitable[None]]


class Call:
    """A handler's line to its caller. Any thread may use it; `Call()` makes one for a test."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._send: Callable[[Report], object] | None = None

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        """Tell the caller how far the work is. A report whose `done` has not grown is dropped."""
        if send := self._send:
            send((done, total, message))

    def sleep(self, seconds: float) -> None:
        """Wait, in a synchronous handler. Raises `ToolError` as soon as the call is cancelled."""
        if self._cancelled.wait(seconds):
            raise ToolError("PROCESS_CANCELLED", "The call was cancelled.")


async def invoke(handler: Handler, arguments: object, on_progress: OnProgress | None) -> object:
    """The handler's result. Whatever it raises leaves as a `ToolError`."""
    call, loop = Call(), asyncio.get_running_loop()
    reports: asyncio.Queue[Report | None] = asyncio.Queue()
    call._send = lambda report: loop.call_soon_threadsafe(reports.put_nowait, report)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_attend, call, reports, on_progress)
        try:
            return await _run(handler, arguments, call)
        except (Exception, SystemExit) as error:  # A wrapped command line may well exit.
            failure = error  # Raised below, where the task group does not wrap it.
        finally:
            call._send = None
            loop.call_soon(reports.put_nowait, None)
    raise as_tool_error(failure)


async def _run(handler: Handler, arguments: object, call: Call) -> object:
    # A limiter of its own: slow handlers must not use up the threads that the transport needs.
    result = await anyio.to_thread.run_sync(
        handler, arguments, call, limiter=anyio.CapacityLimiter(1)
    )
    return await result if inspect.isawaitable(result) else result


async def _attend(
    call: Call, reports: asyncio.Queue[Report | None], on_progress: OnProgress | None
) -> None:
    """Pass progress out to the caller, and a cancellation in to the handler's thread."""
    furthest = -math.inf
    try:
        while report := await reports.get():
            if on_progress and report[0] > furthest:
                furthest = report[0]
                await on_progress(*report)
    except BaseException:
        call._cancelled.set()
        raise
