"""A client of one server: connected when first needed, and again after it dies or hangs."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import AsyncExitStack, suppress
from typing import Literal

from stipula.adapters.workbench.events import ProtocolRecorder
from stipula.adapters.workbench.targets import ServerTarget
from stipula.adapters.workbench.tools import ListedTools
from stipula.connections.errors import ServerError, ServerTimeoutError, TransportError
from stipula.connections.mcp.attending import Attendant
from stipula.connections.mcp.calling import complete_call
from stipula.connections.mcp.connecting import connect
from stipula.connections.mcp.connection import Connection
from stipula.connections.mcp.snapshots import describe
from stipula.contract.model import Subject
from stipula.documents.json_types import JsonObject
from stipula.secrets.known import Secrets
from stipula_models.workbench import ConnectionStatus

# A server at a URL that went away may be restarting. Only connecting is ever repeated.
_PAUSES_BEFORE_RECONNECTING = (0.25, 0.75, 1, 2, 2, 4)
_SECONDS_TO_SHOW_LIFE = 2.0


class ReconnectingClient:
    """A server that cannot be reached is not tried again: `failure` then says why."""

    def __init__(
        self,
        target: ServerTarget,
        recorder: ProtocolRecorder | None,
        on_status: Callable[[ConnectionStatus], None] = lambda status: None,
        *,
        secrets: Secrets | None = None,
        needed_tools: Collection[str] | None = None,
        attendant: Attendant | None = None,
    ) -> None:
        """`secrets` gains each token that is sent to the server.

        A tool may work otherwise for a client that can be asked for input. So with `needed_tools`,
        the client says that it can only if the server hides one of those from other clients.
        """
        self._secrets = secrets
        self._attendant = attendant
        self._needed_tools = needed_tools or ()
        self._offers_input = needed_tools is None
        self._on_status = on_status
        self._target = target
        self._recorder = recorder
        self._lock = asyncio.Lock()
        self._stack = AsyncExitStack()
        self.connection: Connection | None = None
        self._tools = ListedTools([])
        self._found: dict[str, Subject] = {}
        """The tools that are about to be called. They outlast a change of the server's list."""
        self.failure: ServerError | None = None
        self._in_flight = 0
        self._idle = asyncio.Event()
        self._may_be_hung = False
        self._is_stderr_mixed = False
        """Whether the server may be writing about another call than the latest."""

    async def open(self) -> Connection:
        async with self._lock:
            return await self._ready()

    async def describe(self) -> JsonObject:
        """Read the server's greeting and all its lists anew."""
        async with self._lock:
            described = await describe(await self._ready())
            self._tools = ListedTools(described["tools"])
            return described

    async def find_tool(self, name: str) -> Subject | None:
        """Get ready for a call of this tool."""
        async with self._lock:
            connection = await self._ready()
            if name not in self._tools.entries:  # An earlier call may have added it.
                self._tools = ListedTools(await connection.list_all("tools"))
            if name not in self._tools.entries:
                return None
            self._found[name] = self._tools[name]
            return self._found[name]

    async def call(
        self, params: JsonObject, seconds: float, *, as_task: bool = False
    ) -> JsonObject:
        """Send one call, right after `find_tool`."""
        assert self.connection is not None
        if self._in_flight:
            self._is_stderr_mixed = True
        else:
            # What the server wrote about earlier calls must not pass for this call's fault.
            self.connection.channel.forget_stderr()
        needs_task = as_task or self._tools.needs_task(params["name"])
        self._in_flight += 1
        self._idle.clear()
        has_succeeded = False
        try:
            result = await complete_call(self.connection, params, seconds, needs_task=needs_task)
            has_succeeded = not result.get("isError")
            return result
        except ServerTimeoutError as error:
            self._may_be_hung = True
            if self._is_stderr_mixed:
                raise ServerTimeoutError(error.reason) from None
            raise
        finally:
            if not has_succeeded:
                self._is_stderr_mixed = True  # Its traceback may come at any later time.
            self._in_flight -= 1
            if not self._in_flight:
                self._idle.set()

    async def close(self) -> None:
        """End the connection for good, and with it the calls in flight."""
        self.failure = self.failure or TransportError("the server was disconnected")
        await self._stack.aclose()
        async with self._lock:  # Someone may have been connecting.
            await self._stack.aclose()

    async def _ready(self) -> Connection:
        if self.failure:
            raise self.failure.with_traceback(None)
        if self.connection and not await self._is_lost(self.connection):
            return self.connection
        try:
            if self.connection is None:
                self._on_status("connecting")
                self.connection = await self._connect()
            else:
                self._on_status("reconnecting")
                self.connection = await self._reconnect()
        except ServerError as error:
            self._note(f"could not connect: {error}")
            self.failure = error
            self._on_status("failed")
            raise
        self._on_status("connected")
        return self.connection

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
        connection = await self._open()
        lacks_tools = any(name not in self._tools.entries for name in self._needed_tools)
        if lacks_tools and not self._offers_input:
            self._offers_input = True
            return await self._open()
        return connection

    async def _open(self) -> Connection:
        await self._stack.aclose()
        self._may_be_hung = False
        self._is_stderr_mixed = False
        opening = connect(
            self._target,
            tap=self._tap,
            warn=self._note,
            secrets=self._secrets,
            offers_input=self._offers_input,
            attendant=self._attendant,
        )
        connection = await self._stack.enter_async_context(opening)
        self._note(f"connected with protocol revision {connection.protocol_version}")
        self._tools = ListedTools(await connection.list_all("tools"))
        return connection

    def _tap(self, direction: Literal["sent", "received"], message: JsonObject) -> None:
        if message.get("method") == "notifications/tools/list_changed":
            self._tools = ListedTools([])  # A tool may no longer be read-only.
        tool = None
        if direction == "sent" and message.get("method") == "tools/call":
            tool = self._found.get(message["params"]["name"])
        if self._recorder:
            self._recorder.tap(direction, message, tool)

    def _note(self, text: str) -> None:
        if self._recorder:
            self._recorder.note(text)


async def _is_silent(connection: Connection) -> bool:
    try:
        await connection.request("tools/list", {}, _SECONDS_TO_SHOW_LIFE)
    except ServerError:
        return True
    return False
