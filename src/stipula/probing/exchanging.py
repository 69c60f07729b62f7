"""Sends the calls of a probe, and notes what they do to the service's records."""

import asyncio
import time
from contextlib import suppress

from stipula.connections.errors import ServerError, ServerTimeoutError, TransportError
from stipula.probing.records import Call, RecordBook
from stipula.probing.resources import ResourceMap
from stipula.probing.sending import RateLimitError, Sender
from stipula.probing.verbs import method_of

_MOST_FAILURES_IN_A_ROW = 3


class Courier:
    """A call that gets no reply keeps its error. A service that stays silent ends the probe."""

    def __init__(self, sender: Sender, resources: ResourceMap, book: RecordBook) -> None:
        self.successful_target: str | None = None
        """The path of some safe call that has succeeded."""
        self._sender = sender
        self._resources = resources
        self._book = book
        self._failures_in_a_row = 0

    async def send(self, call: Call) -> None:
        if call.plan.is_safe:
            await self._exchange(call)
            return
        exchange = asyncio.create_task(self._exchange(call))
        try:
            await asyncio.shield(exchange)
        except asyncio.CancelledError:
            # The call may be making a record, which we must hear of in order to delete it.
            with suppress(ServerError):
                await exchange
            raise

    async def _exchange(self, call: Call) -> None:
        request = call.alter(call.request)
        call.number = self._sender.count
        start = time.perf_counter()
        try:
            call.response = await self._sender.send(request, is_anonymous=call.is_anonymous)
            self._failures_in_a_row = 0
        except ServerError as error:
            call.error = error
            if isinstance(error, TransportError | ServerTimeoutError):
                self._failures_in_a_row += 1
            if self._is_fatal(error):
                raise
        call.milliseconds = round((time.perf_counter() - start) * 1000, 3)
        if call.has_succeeded:
            self._note_records(call)

    def _is_fatal(self, error: ServerError) -> bool:
        if isinstance(error, RateLimitError):
            return True
        if isinstance(error, TransportError) and not self._sender.has_been_answered:
            return True
        return self._failures_in_a_row > _MOST_FAILURES_IN_A_ROW

    def _note_records(self, call: Call) -> None:
        operation = call.operation
        for collection in self._resources.all_listed_by(operation):
            self._book.note_listed(collection, call)
        if call.plan.is_safe:
            self.successful_target = self.successful_target or call.request.target
            return
        made = self._resources.made_by(operation)
        if made is not None:
            call.made = self._book.note_created(made, call)
        own = self._resources.beside(operation)
        for record in call.records:
            if record.is_own:
                record.changes.append(call)
            if method_of(operation) == "DELETE" and record.collection is own:
                record.is_deleted = True
