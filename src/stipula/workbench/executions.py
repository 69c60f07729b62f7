"""Calls of tools: on record before they are sent, sent once, and recorded however they end."""

import asyncio
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from pydantic import MISSING

from stipula.adapters.workbench.calls import SentCall, make_call
from stipula.adapters.workbench.judging import mismatch_error, output_mismatch
from stipula.adapters.workbench.masking import CallMasker
from stipula.adapters.workbench.records import evidence_of, keepable, new_error, now
from stipula.contract.model import Subject
from stipula.documents.pointers import Json
from stipula.workbench.background import Background
from stipula.workbench.connections import LiveServer
from stipula.workbench.journal import Journal
from stipula.workbench.spending import reported_spending
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import EXECUTIONS
from stipula.workbench.telemetry import Tracing
from stipula_models.workbench import ExecutionEffect, ExecutionRecord, ExecutionRequest


@dataclass(frozen=True)
class PlannedCall:
    id: str
    live: LiveServer
    tool: Subject
    request: ExecutionRequest
    caller: Mapping[str, str] = field(default_factory=dict)
    """The headers that may hold a trace context."""
    links: Mapping[str, str] = field(default_factory=dict)
    """The run and the test case that it is made for."""


Sending = asyncio.Task[tuple[SentCall, ExecutionRecord]]
_FREE_TEXT = ("arguments", "confirmation")
_CANCELLED = "the call was cancelled"


class Executions:
    def __init__(
        self, storage: Storage, journal: Journal, background: Background, tracing: Tracing
    ) -> None:
        self._storage = storage
        self._journal = journal
        self._background = background
        self._tracing = tracing
        self._in_flight: dict[int, asyncio.Task[Json]] = {}

    async def start(
        self, call: PlannedCall, claim: Callable[[], str | None] = lambda: None
    ) -> tuple[ExecutionRecord, Sending | None]:
        """Record the call and send it, unless `claim` names the one that was sent in its place."""
        server = call.live.stored
        context = self._tracing.begin(call.id, call.request.tool_name, _facts(call), call.caller)
        masker = CallMasker(call.tool)
        record = self._started(call, masker)

        def write() -> Stored[ExecutionRecord]:
            self._storage.reread(server)
            if earlier := claim():
                return self._storage.get(EXECUTIONS, server.number, earlier)
            self._journal.add_update(server.number, record)
            owner = self._storage.database.owner
            return self._storage.insert(EXECUTIONS, record, parent=server.number, owner=owner)

        sending = None
        try:
            stored = await self._storage.write(server.row.parent, write)
            if stored.row.id != call.id:
                return stored.value, None
            sending = self._background.work_on(stored, self._send(call, stored, context, masker))
            self._journal.wake(server)
            return record, sending
        finally:
            if sending is None:
                self._tracing.abandon(call.id)

    def stop(self, number: int) -> None:
        """Stop waiting for a call, if it is in flight on this replica."""
        if task := self._in_flight.pop(number, None):
            task.cancel()

    async def review(self) -> None:
        """Stop the calls that were cancelled at another replica."""
        if self._in_flight:
            owner = self._storage.database.owner
            cancelled = partial(self._storage.select, EXECUTIONS, owner=owner, status="cancelling")
            for each in await self._storage.read(cancelled):
                self.stop(each.number)

    def _started(self, call: PlannedCall, masker: CallMasker) -> ExecutionRecord:
        server, secrets, moment = call.live.stored, call.live.secrets, now()
        sent = call.request.model_dump(mode="json")
        if "arguments" in sent:
            sent["arguments"] = masker.mask_arguments(secrets.hide_in(sent["arguments"]))
            secrets.include(masker.lasting_secrets())  # The server may also log them.
        free_text = {key: secrets.hide_in(sent[key]) for key in _FREE_TEXT if key in sent}
        return ExecutionRecord(
            id=call.id,
            workspace_id=server.value.workspace_id,
            server_id=server.row.id,
            request=ExecutionRequest.model_validate(sent | free_text),
            effect=_effect(call.tool),
            confirmation=evidence_of(call.request.confirmation, secrets),
            status="running",
            created_at=moment,
            started_at=moment,
            attempt_count=1,
            retry_count=0,
            telemetry=self._tracing.correlation(call.id, **call.links),
        )

    async def _send(
        self,
        call: PlannedCall,
        stored: Stored[ExecutionRecord],
        context: dict[str, str],
        masker: CallMasker,
    ) -> tuple[SentCall, ExecutionRecord]:
        live, task = call.live, asyncio.current_task()
        assert task is not None
        self._in_flight[stored.number] = task
        meta = {**context, "progressToken": call.id}
        sent = await make_call(live.client, call.request, call.id, live.secrets, meta)
        self._in_flight.pop(stored.number, None)
        outcome = sent.outcome
        if self._background.is_stopping:
            raise asyncio.CancelledError  # Nobody asked for that, so it counts as interrupted.
        ending: dict[str, Json] = {
            "status": outcome.status,
            "completed_at": now(),
            "duration_ms": outcome.duration_ms,
            "error": outcome.error or MISSING,
            **reported_spending(outcome.result),
        }
        if outcome.result is not None:
            result = masker.mask_result(live.secrets.hide_in(outcome.result))
            ending["result"] = keepable(result, math.inf)
        if mismatch := output_mismatch(call.tool, outcome, live.secrets):
            ending |= {"status": "failed", "error": mismatch_error(mismatch)}
        if ending["error"] is not MISSING:
            ending["error"] = masker.mask_error(ending["error"])
        if outcome.status == "cancelled":
            ending |= {
                "cancelled_at": now(),
                "error": new_error("cancelled", "cancelled", _CANCELLED),
            }
        ended = stored.value.model_copy(update=ending)
        span = self._tracing.end(ended)

        def write() -> ExecutionRecord:
            current, record = self._storage.reread(stored), ended
            if current.row.cancel_reason is not None:
                record = _after_cancel_request(record, current)
            self._journal.add_update(live.stored.number, record)
            return self._storage.update(current, record, owner=None, span=span)

        return sent, await self._journal.write(live.stored, write)


def _after_cancel_request(
    ended: ExecutionRecord, current: Stored[ExecutionRecord]
) -> ExecutionRecord:
    """The result may have come first all the same."""
    update: dict[str, Json] = {"cancel_requested_at": current.value.cancel_requested_at}
    if ended.status == "cancelled" and (reason := json.loads(current.row.cancel_reason)):
        update["error"] = new_error("cancelled", "cancelled", f"{_CANCELLED}: {reason}")
    return ended.model_copy(update=update)


def _effect(tool: Subject) -> ExecutionEffect:
    if tool.is_read_only:
        return "read_only"
    match tool.metadata.get("annotations"):
        case {"readOnlyHint": False} | {"destructiveHint": bool()}:
            return "consequential"
    return "unknown"


def _facts(call: PlannedCall) -> dict[str, str]:
    connection, server = call.live.client.connection, call.live.stored.value
    assert connection is not None
    return {
        "mcp.protocol.version": connection.protocol_version,
        "network.transport": "tcp" if hasattr(server.configuration, "endpoint") else "pipe",
        "stipula.server.id": server.id,
        "stipula.execution.id": call.id,
    }
