"""One server during a run: connected when first needed, and again after it dies or hangs."""

import asyncio
from contextlib import AsyncExitStack, suppress

from stipula.adapters.workbench.events import ProtocolRecorder
from stipula.adapters.workbench.targets import ServerTarget
from stipula.adapters.workbench.tools import ListedTools
from stipula.contract.model import Subject
from stipula.documents.pointers import Json
from stipula.endpoints.errors import ServerError, ServerTimeoutError, TransportError
from stipula.endpoints.mcp.connecting import connect
from stipula.endpoints.mcp.connection import Connection

# A server at a URL that went away may be restarting. Only connecting is ever repeated.
_PAUSES_BEFORE_RECONNECTING = (0.25, 0.75, 1, 2, 2, 4)
_SECONDS_TO_SHOW_LIFE = 2.0


class ReconnectingClient:
    def __init__(self, target: ServerTarget, recorder: ProtocolRecorder | None) -> None:
        self._target = target
        self._recorder = recorder
        self._lock = asyncio.Lock()
        self._stack = AsyncExitStack()
        self._connection: Connection | None = None
        self._tools = ListedTools([])
        self._unreachable: ServerError | None = None
        self._in_flight = 0
        self._idle = asyncio.Event()
        self._may_be_hung = False

    async def find_tool(self, name: str) -> Subject | None:
        """Get ready for a call. A server that cannot be reached is not tried for every case."""
        async with self._lock:
            connection = await self._ready()
            if name not in self._tools.entries:  # an earlier call may have added it
                self._tools = ListedTools(await connection.list_all("tools"))
            return self._tools[name] if name in self._tools.entries else None

    async def call(self, name: str, arguments: Json, seconds: float) -> Json:
        """Send one call, right after `find_tool`."""
        assert self._connection is not None
        self._in_flight += 1
        self._idle.clear()
        try:
            return await self._connection.call_tool(name, arguments, seconds)
        except ServerTimeoutError:
            self._may_be_hung = True
            raise
        finally:
            self._in_flight -= 1
            if not self._in_flight:
                self._idle.set()

    async def close(self) -> None:
        await self._stack.aclose()

    async def _ready(self) -> Connection:
        if self._unreachable:
            raise self._unreachable.with_traceback(None)
        if self._connection and not await self._is_lost(self._connection):
            return self._connection
        try:
            self._connection = await (self._reconnect() if self._connection else self._connect())
        except ServerError as error:
            self._note(f"could not connect: {error}")
            self._unreachable = error
            raise
        return self._connection

    async def _is_lost(self, connection: Connection) -> bool:
        if not self._may_be_hung:
            return not connection.alive
        was_busy = self._in_flight > 0
        is_silent = await _is_silent(connection)
        if is_silent and was_busy:  # It may just work on one call at a time, so let those end.
            await self._idle.wait()
            is_silent = await _is_silent(connection)
        self._may_be_hung = False
        return is_silent

    async def _reconnect(self) -> Connection:
        self._note("the server has gone or hangs; connecting again")
        for pause in _PAUSES_BEFORE_RECONNECTING:
            with suppress(TransportError):
                return await self._connect()
            await asyncio.sleep(pause)
        return await self._connect()

    async def _connect(self) -> Connection:
        await self.close()
        self._may_be_hung = False
        tap = self._recorder.tap if self._recorder else None
        opening = connect(self._target, tap=tap, warn=self._note)
        connection = await self._stack.enter_async_context(opening)
        self._note(f"connected with protocol revision {connection.protocol_version}")
        self._tools = ListedTools(await connection.list_all("tools"))
        return connection

    def _note(self, text: str) -> None:
        if self._recorder:
            self._recorder.note(text)


async def _is_silent(connection: Connection) -> bool:
    try:
        await connection.request("tools/list", {}, _SECONDS_TO_SHOW_LIFE)
    except ServerError:
        return True
    return False
