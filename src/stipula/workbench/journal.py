"""Writes each server's two logs, of messages and of the states of calls, and streams them."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from stipula.documents.json_types import JsonObject
from stipula.store.database import StoreError
from stipula.workbench.background import Background, outlast_outage
from stipula.workbench.refusals import RequestRefused
from stipula.workbench.storage import Paging, Storage, Stored
from stipula.workbench.tables import EXECUTION_UPDATES, PROTOCOL_EVENTS, RecordTable
from stipula_models.workbench import ExecutionRecord, ProtocolEvent, Server

_SECONDS_TO_GATHER = 0.02
_SECONDS_BETWEEN_LOOKS = 0.25  # Another replica cannot wake our streams.
_SECONDS_BETWEEN_CHECKS = 15
_BATCH = 100
_Result = TypeVar("_Result")


class Journal:
    """An entry's id is its row's number, so a stream can go on at any replica."""

    def __init__(self, storage: Storage, background: Background) -> None:
        self._storage = storage
        self._background = background
        self._unwritten: dict[int, list[ProtocolEvent]] = defaultdict(list)
        self._news: WeakValueDictionary[int, asyncio.Event] = WeakValueDictionary()
        self._is_closed = False

    def note(self, server: Stored[Server], event: ProtocolEvent) -> None:
        """The event is stored with the server's next `write`, or else in a moment."""
        if server.number not in self._unwritten:
            self._background.start(self._write_soon(server))
        self._unwritten[server.number].append(event)

    async def write(self, server: Stored[Server], work: Callable[[], _Result]) -> _Result:
        """Store the events noted so far, and the outcome of work that cannot be done again."""
        events = self._unwritten.pop(server.number, [])

        def write_with_events() -> _Result:
            self._storage.reread(server)
            self._storage.append(PROTOCOL_EVENTS, server.number, events)
            return work()

        write = partial(self._storage.write, server.row.parent, write_with_events)
        result = await outlast_outage(write)
        self.wake(server)
        return result

    def add_update(self, server: int, execution: ExecutionRecord) -> None:
        """Log a call's new state. This is for use inside a write, which `wake` should follow."""
        self._storage.append(EXECUTION_UPDATES, server, [execution])

    def wake(self, server: Stored[Server]) -> None:
        """Make the server's streams look for new entries now."""
        news = self._news.pop(server.number, None)
        if news:
            news.set()

    def close(self) -> None:
        """End the streams, which would otherwise hold up a shutdown."""
        self._is_closed = True

    async def follow(
        self,
        log: RecordTable[Any],
        server: Stored[Server],
        last_event_id: str,
        execution_id: str | None = None,
    ) -> AsyncIterator[JsonObject]:
        """Yield the entries after `last_event_id` as server-sent events. `-N` is the last N."""
        storage = self._storage
        select = partial(storage.select, log, parent=server.number, execution_id=execution_id)
        with suppress(RequestRefused, StoreError):  # The client comes back, and is told why.
            after = await self._find_start(log, server, last_event_id)
            last_checked = time.monotonic()
            while not self._is_closed:
                news = self._news.setdefault(server.number, asyncio.Event())
                batch = await storage.read(partial(select, Paging(_BATCH, after)))
                for entry in batch:
                    yield _as_event(entry)
                    after = entry.number
                if time.monotonic() - last_checked > _SECONDS_BETWEEN_CHECKS:
                    # This ends the stream of a server that has been deleted.
                    await storage.read(partial(storage.reread, server))
                    last_checked = time.monotonic()
                if len(batch) < _BATCH:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_SECONDS_BETWEEN_LOOKS):
                            await news.wait()

    async def _find_start(
        self, log: RecordTable[Any], server: Stored[Server], last_event_id: str
    ) -> int:
        if not re.fullmatch("-?[0-9]{1,18}", last_event_id):
            return 0
        number = int(last_event_id)
        if number >= 0:
            return number
        find = partial(self._storage.find_number_before, log, server.number, -number)
        return await self._storage.read(find)

    async def _write_soon(self, server: Stored[Server]) -> None:
        await asyncio.sleep(_SECONDS_TO_GATHER)
        if server.number in self._unwritten:
            await self.write(server, lambda: None)


def with_number_as_id(entry: Stored[ProtocolEvent]) -> ProtocolEvent:
    return entry.value.model_copy(update={"id": str(entry.number)})


def _as_event(entry: Stored[Any]) -> JsonObject:
    data = entry.row.body
    if entry.table is PROTOCOL_EVENTS:
        data = with_number_as_id(entry).model_dump_json()
    return {"id": str(entry.number), "event": "message", "data": data}
