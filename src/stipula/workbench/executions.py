"""Makes calls of tools. Each is stored before it is sent, sent once, and stored as it ends."""

import asyncio
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from pydantic import MISSING

from stipula.adapters.workbench.calls import CallOutcome, SentCall, make_call, outcome_of_error
from stipula.adapters.workbench.judging import mismatch_error, output_mismatch
from stipula.adapters.workbench.masking import CallMasker
from stipula.adapters.workbench.records import evidence_of, keepable, new_error, now
from stipula.contract.model import Subject
from stipula.documents.json_types import JsonObject
from stipula.secrets.known import Secrets
from stipula.workbench.background import Background
from stipula.workbench.journal import Journal
from stipula.workbench.live import LiveServer
from stipula.workbench.spending import read_spending
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import EXECUTIONS
from stipula.workbench.telemetry import Tracing
from stipula_models.workbench import ExecutionEffect, ExecutionRecord, ExecutionRequest

_FREE_TEXT = ("arguments", "confirmation", "meta")
_CANCELLED = "the call was cancelled"
_MOST_UNMASKED = 50


@dataclass(frozen=True)
class PlannedCall:
    """A call that has been checked and agreed to, but is not on record yet."""

    id: str
    live: LiveServer
    tool: Subject
    request: ExecutionRequest
    caller: Mapping[str, str] = field(default_factory=dict)
    """The headers that may hold a trace context."""
    links: Mapping[str, str] = field(default_factory=dict)
    """The run and the test case that it is made for."""
    is_withdrawn: Callable[[], bool] = lambda: False
    """Tells whether its run has been cancelled while the call was being put on record."""


class EndedCall(NamedTuple):
    sent: SentCall
    record: ExecutionRecord


class StartedCall(NamedTuple):
    record: ExecutionRecord
    ending: asyncio.Task[EndedCall] | None
    """There is none if the record is that of an earlier request with the same key."""


class Executions:
    """Sends the calls of this replica, and stops them when they are cancelled at any."""

    def __init__(
        self, storage: Storage, journal: Journal, background: Background, tracing: Tracing
    ) -> None:
        self._storage = storage
        self._journal = journal
        self._background = background
        self._tracing = tracing
        self._in_flight: dict[str, asyncio.Task[object]] = {}
        self.unmasked: dict[str, ExecutionRecord] = {}
        """The last calls of which the store has only a masked copy, by their ids."""

    async def start(
        self, call: PlannedCall, claim: Callable[[], str | None] = lambda: None
    ) -> StartedCall:
        """Record the call and send it, unless `claim` names the one that was sent in its place."""
        server = call.live.stored
        context = self._tracing.begin(
            call.id, call.request.tool_name, _list_facts(call), call.caller
        )
        masker = CallMasker(call.tool)
        record = self._make_record(call, masker)

        def write() -> Stored[ExecutionRecord]:
            self._storage.reread(server)
            earlier = claim()
            if earlier:
                return self._storage.get(EXECUTIONS, server.number, earlier)
            self._journal.add_update(server.number, record)
            owner = self._storage.database.owner
            return self._storage.insert(EXECUTIONS, record, parent=server.number, owner=owner)

        ending = None
        try:
            stored = await self._storage.write(server.row.parent, write)
            if stored.row.id != call.id:
                return StartedCall(stored.value, None)
            ending = self._background.work_on(stored, self._finish(call, stored, context, masker))
            self._journal.wake(server)
            return StartedCall(record, ending)
        finally:
            if ending is None:
                self._tracing.abandon(call.id)

    def stop(self, execution_id: str) -> None:
        """Stop waiting for a call, if it is in flight on this replica."""
        task = self._in_flight.pop(execution_id, None)
        if task:
            task.cancel()

    async def review(self) -> None:
        """Stop the calls that were cancelled at another replica."""
        if not self._in_flight:
            return
        owner = self._storage.database.owner
        select = partial(self._storage.select, EXECUTIONS, owner=owner, status="cancelling")
        for cancelled in await self._storage.read(select):
            self.stop(cancelled.row.id)

    def _make_record(self, call: PlannedCall, masker: CallMasker) -> ExecutionRecord:
        server = call.live.stored
        secrets = call.live.secrets
        request = call.request.model_dump(mode="json")
        if "arguments" in request:
            request["arguments"] = masker.mask_arguments(request["arguments"])
        if "meta" in request:
            request["meta"] = masker.mask_result(request["meta"])
        secrets.include(masker.lasting_secrets())  # The server may also log them.
        for key in request.keys() & _FREE_TEXT:
            request[key] = secrets.hide_in(request[key])
        moment = now()
        return ExecutionRecord(
            id=call.id,
            workspace_id=server.value.workspace_id,
            server_id=server.row.id,
            request=ExecutionRequest.model_validate(request),
            effect=_judge_effect(call.tool),
            confirmation=evidence_of(call.request.confirmation, secrets),
            status="running",
            created_at=moment,
            started_at=moment,
            attempt_count=1,
            retry_count=0,
            telemetry=self._tracing.correlate(call.id, **call.links),
        )

    async def _finish(
        self,
        call: PlannedCall,
        stored: Stored[ExecutionRecord],
        context: dict[str, str],
        masker: CallMasker,
    ) -> EndedCall:
        sent = await self._send(call, context)
        if self._background.is_stopping:
            raise asyncio.CancelledError  # Nobody asked for that, so it counts as interrupted.
        ending = _describe_ending(call.tool, sent.outcome, call.live.secrets, masker)
        ended = stored.value.model_copy(update=ending)
        self._remember_unmasked(call, sent.outcome, ended)
        span = self._tracing.end(ended)

        def write() -> ExecutionRecord:
            current = self._storage.reread(stored)
            record = ended
            if current.row.cancel_reason is not None:
                record = _add_cancel_request(ended, current)
            self._journal.add_update(call.live.stored.number, record)
            return self._storage.update(current, record, owner=None, span=span)

        return EndedCall(sent, await self._journal.write(call.live.stored, write))

    async def _send(self, call: PlannedCall, context: dict[str, str]) -> SentCall:
        live = call.live
        if call.is_withdrawn():
            outcome = outcome_of_error(asyncio.CancelledError(), 0, live.secrets)
            return SentCall(call.id, now(), outcome)
        task = asyncio.current_task()
        assert task is not None
        self._in_flight[call.id] = task
        live.begin_call(call.id)
        meta: JsonObject = {}
        if call.request.meta is not MISSING:
            meta = dict(call.request.meta)
        meta |= {**context, "progressToken": call.id}
        try:
            return await make_call(live.client, call.request, call.id, live.secrets, meta)
        finally:
            live.end_call(call.id)
            self._in_flight.pop(call.id, None)

    def _remember_unmasked(
        self, call: PlannedCall, outcome: CallOutcome, ended: ExecutionRecord
    ) -> None:
        """The user may need what a tool has issued, such as a token for the next call."""
        if call.links:
            return  # Nobody watches the single calls of a run.
        result = MISSING
        if outcome.result is not None:
            result = keepable(call.live.configured_secrets.hide_in(outcome.result), math.inf)
        sent = {"arguments": call.request.arguments, "meta": call.request.meta}
        request = ended.request.model_copy(update=sent)
        if result == ended.result and request == ended.request:
            return
        self.unmasked[call.id] = ended.model_copy(update={"request": request, "result": result})
        if len(self.unmasked) > _MOST_UNMASKED:
            del self.unmasked[next(iter(self.unmasked))]


def _describe_ending(
    tool: Subject, outcome: CallOutcome, secrets: Secrets, masker: CallMasker
) -> dict[str, object]:
    """Give the fields that a record gains when its call ends."""
    ending: dict[str, object] = {
        "status": outcome.status,
        "completed_at": now(),
        "duration_ms": outcome.duration_ms,
        **read_spending(outcome.result),
    }
    if outcome.result is not None:
        result = masker.mask_result(secrets.hide_in(outcome.result))
        ending["result"] = keepable(result, math.inf)
    mismatch = output_mismatch(tool, outcome, secrets)
    if outcome.status == "cancelled":
        ending["cancelled_at"] = now()
        ending["error"] = new_error("cancelled", "cancelled", _CANCELLED)
    elif mismatch:
        ending["status"] = "failed"
        ending["error"] = masker.mask_error(mismatch_error(mismatch))
    elif outcome.error:
        ending["error"] = masker.mask_error(outcome.error)
    return ending


def _add_cancel_request(
    ended: ExecutionRecord, current: Stored[ExecutionRecord]
) -> ExecutionRecord:
    """The result may have come first all the same, and then it stands."""
    update: dict[str, object] = {"cancel_requested_at": current.value.cancel_requested_at}
    reason = json.loads(current.row.cancel_reason)
    if ended.status == "cancelled" and reason:
        update["error"] = new_error("cancelled", "cancelled", f"{_CANCELLED}: {reason}")
    return ended.model_copy(update=update)


def _judge_effect(tool: Subject) -> ExecutionEffect:
    if tool.is_read_only:
        return "read_only"
    match tool.metadata.get("annotations"):
        case {"readOnlyHint": False} | {"destructiveHint": bool()}:
            return "consequential"
    return "unknown"


def _list_facts(call: PlannedCall) -> dict[str, str]:
    """Give the attributes of the call's span."""
    connection = call.live.client.connection
    assert connection is not None
    server = call.live.stored.value
    transport = "pipe"
    if hasattr(server.configuration, "endpoint"):
        transport = "tcp"
    return {
        "mcp.protocol.version": connection.protocol_version,
        "network.transport": transport,
        "stipula.server.id": server.id,
        "stipula.execution.id": call.id,
    }
