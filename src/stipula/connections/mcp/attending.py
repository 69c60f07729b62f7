"""Lets a person attend a connection: they see what the server logs, and answer what it asks."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from stipula.documents.json_types import JsonObject

INPUT_METHODS = ("elicitation/create", "sampling/createMessage", "roots/list")


@dataclass(eq=False)
class Attendant:
    """Stands for the person who attends a connection, as in the workbench.

    A connection that has one asks its server for all log messages, and passes its questions on.
    """

    on_stderr: Callable[[bytes], None]
    on_request: Callable[[str, JsonObject], Awaitable[JsonObject]] | None = None
    """Gives the `result` or the `error` for one of the `INPUT_METHODS` and its parameters."""
    _time_limits: set[asyncio.Timeout] = field(default_factory=set)

    @asynccontextmanager
    async def limit_time(self, seconds: float) -> AsyncIterator[None]:
        """Do as `asyncio.timeout` does, but with the clock stopped while the person is asked."""
        async with asyncio.timeout(seconds) as limit:
            self._time_limits.add(limit)
            try:
                yield
            finally:
                self._time_limits.discard(limit)

    async def answer(self, method: str, params: JsonObject) -> JsonObject:
        """Ask the person, and stop the clock of every running call until they have answered."""
        assert self.on_request is not None
        clock = asyncio.get_running_loop().time
        seconds_left = {}
        for limit in self._time_limits:
            deadline = limit.when()
            if deadline is not None and not limit.expired():
                seconds_left[limit] = deadline - clock()
                limit.reschedule(None)
        try:
            return await self.on_request(method, params)
        finally:
            for limit in seconds_left.keys() & self._time_limits:
                limit.reschedule(clock() + seconds_left[limit])
