"""Each server's two logs, of protocol events and of execution updates, and streams that follow."""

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
from stipula.workbench.background import Background, persistently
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

        def with_events() -> _Result:
            self._storage.reread(server)
            self._storage.append(PROTOCOL_EVENTS, server.number, events)
            return work()

        result = await persistently(partial(self._storage.write, server.row.parent, with_events))
        self.wake(server)
        return result

    def add_update(self, server: int, execution: ExecutionRecord) -> None:
        """For use inside a write, which `wake` should follow."""
        self._storage.append(EXECUTION_UPDATES, server, [execution])

    def wake(self, server: Stored[Server]) -> None:
        if news := self._news.pop(server.number, None):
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
        """The entries after `last_event_id`, as server-sent events. `-N` asks for the last N."""
        entries = partial(
            self._storage.select, log, parent=server.number, execution_id=execution_id
        )
        after = int(last_event_id) if re.fullmatch("-?[0-9]{1,18}", last_event_id) else 0
        with suppress(RequestRefused, StoreError):  # The client comes back, and is told why.
            if after < 0:
                after = await self._storage.read(
                    partial(self._storage.number_before, log, server.number, -after)
                )
            last_checked = time.monotonic()
            while not self._is_closed:
                news = self._news.setdefault(server.number, asyncio.Event())
                if batch := await self._storage.read(partial(entries, Paging(_BATCH, after))):
                    after, last_checked = batch[-1].number, time.monotonic()
                    for entry in batch:
                        yield _as_event(entry)
                elif time.monotonic() - last_checked > _SECONDS_BETWEEN_CHECKS:
                    # This ends the stream of a server that has been deleted.
                    await self._storage.read(partial(self._storage.reread, server))
                    last_checked = time.monotonic()
                if len(batch) < _BATCH:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_SECONDS_BETWEEN_LOOKS):
                            await news.wait()

    async def _write_soon(self, server: Stored[Server]) -> None:
        await asyncio.sleep(_SECONDS_TO_GATHER)
        if server.number in self._unwritten:
            await self.write(server, lambda: None)


def numbered(entry: Stored[ProtocolEvent]) -> ProtocolEvent:
    return entry.value.model_copy(update={"id": str(entry.number)})


def _as_event(entry: Stored[Any]) -> JsonObject:
    is_protocol = entry.table is PROTOCOL_EVENTS
    data = numbered(entry).model_dump_json() if is_protocol else entry.row.body
    return {"id": str(entry.number), "event": "message", "data": data}
