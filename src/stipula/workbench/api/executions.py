"""Starts, follows and cancels calls of tools, and checks their arguments."""

import asyncio
import json
from collections.abc import AsyncIterator
from functools import partial

from pydantic import MISSING

from stipula.adapters.workbench.records import now
from stipula.adapters.workbench.tools import validator_of
from stipula.connections.errors import ServerError
from stipula.contract.model import Subject
from stipula.documents.json_types import JsonObject
from stipula.errors import InputError
from stipula.schema.budget import OutOfBudget
from stipula.workbench.api.base import ApiMethods, reads
from stipula.workbench.editing import new_id
from stipula.workbench.executions import PlannedCall
from stipula.workbench.live import LiveServer
from stipula.workbench.refusals import RequestRefused, conflict, invalid, require_storable
from stipula.workbench.storage import Stored
from stipula.workbench.tables import EXECUTION_UPDATES, EXECUTIONS, SERVERS
from stipula.workbench.telemetry import describe_telemetry
from stipula_models.workbench import (
    ArgumentCheck,
    ArgumentCheckRequest,
    ArgumentViolation,
    ExecutionAccepted,
    ExecutionCancelRequest,
    ExecutionPage,
    ExecutionRecord,
    ExecutionRequest,
    ExecutionStatus,
    ExecutionTelemetryResponse,
    Server,
)
from stipula_models.workbench.service import current_request

_MOST_VIOLATIONS = 50


class ExecutionMethods(ApiMethods):
    @reads
    def executions_list(
        self,
        *,
        workspace_id: str,
        server_id: str,
        status: ExecutionStatus | MISSING,
        cursor: str | MISSING,
        limit: int,
    ) -> ExecutionPage:
        server = self.find(SERVERS, workspace_id, server_id)
        page = self.select_page(
            EXECUTIONS, cursor, limit, newest_first=True, parent=server.number, status=status
        )
        executions = [each.value for each in page.rows]
        return ExecutionPage(executions=executions, next_cursor=page.next_cursor)

    async def executions_start(
        self, *, workspace_id: str, server_id: str, body: ExecutionRequest
    ) -> ExecutionAccepted:
        server = await self.read_server(workspace_id, server_id)
        require_storable(body.model_dump(mode="json"))
        # A repeat is answered whatever has become of the server since, and does not start it.
        record = None
        if not self.replica.connections.is_open(server):
            record = await self.read(self._find_earlier, server, body)
        try:
            if record is None:
                call = await _plan_call(self.replica.connections.use(server), body)
                claim = partial(self.storage.claim, server.row.parent, server, body, call.id)
                started = await self.replica.executions.start(call, claim)
                record = started.record
        except RequestRefused:
            record = await self.read(self._find_earlier, server, body)
            if record is None:
                raise
        return ExecutionAccepted(execution=record)

    def _find_earlier(
        self, server: Stored[Server], request: ExecutionRequest
    ) -> ExecutionRecord | None:
        """Find the call that an earlier request with the same idempotency key has started."""
        its_id = self.storage.find_claimed(server.row.parent, server, request)
        if not its_id:
            return None
        return self.storage.get(EXECUTIONS, server.number, its_id).value

    async def servers_check_arguments(
        self, *, workspace_id: str, server_id: str, body: ArgumentCheckRequest
    ) -> ArgumentCheck:
        live = self.replica.connections.use(await self.read_server(workspace_id, server_id))
        require_storable(body.model_dump(mode="json"))
        tool = await _find_tool(live, body.tool_name)
        hide = live.secrets.distinctive().hide
        try:
            validator = validator_of(tool, "input")
            if validator is None:
                return ArgumentCheck(violations=[])
            found = await asyncio.to_thread(validator.errors, body.arguments)
        except InputError as defect:
            reason = f"The tool's input schema is defective: {defect.reason}"
            return ArgumentCheck(violations=[], unchecked_reason=hide(reason))
        except OutOfBudget as limit:
            return ArgumentCheck(violations=[], unchecked_reason=hide(str(limit)))
        violations = [
            ArgumentViolation(pointer=each.pointer, message=hide(each.message))
            for each in found[:_MOST_VIOLATIONS]
        ]
        return ArgumentCheck(violations=violations)

    @reads
    def executions_stream(
        self,
        *,
        workspace_id: str,
        server_id: str,
        execution_id: str | MISSING,
        last_event_id: str | MISSING,
        last_event_id_query: str | MISSING,
    ) -> AsyncIterator[JsonObject]:
        server = self.find(SERVERS, workspace_id, server_id)
        return self.follow(
            EXECUTION_UPDATES, server, execution_id, last_event_id, last_event_id_query
        )

    @reads
    def executions_read(
        self, *, workspace_id: str, server_id: str, execution_id: str
    ) -> ExecutionRecord:
        server = self.find(SERVERS, workspace_id, server_id)
        return self.storage.get(EXECUTIONS, server.number, execution_id).value

    async def executions_cancel(
        self, *, workspace_id: str, server_id: str, execution_id: str, body: ExecutionCancelRequest
    ) -> ExecutionAccepted:
        server = await self.read_server(workspace_id, server_id)
        execution = await self.read(self.storage.get, EXECUTIONS, server.number, execution_id)
        ask = partial(self._ask_to_cancel, server, execution, body)
        record = await self.storage.write(server.row.parent, ask)
        self.replica.journal.wake(server)
        self.replica.executions.stop(execution_id)
        return ExecutionAccepted(execution=record)

    def _ask_to_cancel(
        self,
        server: Stored[Server],
        execution: Stored[ExecutionRecord],
        request: ExecutionCancelRequest,
    ) -> ExecutionRecord:
        current = self.storage.reread(execution)
        is_repeat = self.storage.claim(server.row.parent, execution, request, execution.row.id)
        if is_repeat or current.row.status in ("cancelling", "cancelled"):
            return current.value
        if current.row.status != "running":
            raise conflict("ended", "The call has already ended.", execution.row.id)
        update = {"status": "cancelling", "cancel_requested_at": now()}
        record = current.value.model_copy(update=update)
        self.replica.journal.add_update(server.number, record)
        reason = request.model_dump().get("reason", "")
        return self.storage.update(current, record, cancel_reason=json.dumps(reason))

    @reads
    def executions_read_telemetry(
        self, *, workspace_id: str, server_id: str, execution_id: str
    ) -> ExecutionTelemetryResponse:
        server = self.find(SERVERS, workspace_id, server_id)
        execution = self.storage.get(EXECUTIONS, server.number, execution_id)
        return describe_telemetry(
            execution.value, self.storage.read_large_column(execution, "span")
        )


async def _plan_call(live: LiveServer, request: ExecutionRequest) -> PlannedCall:
    if request.arguments is not MISSING and not isinstance(request.arguments, dict):
        raise invalid("arguments", "must be an object, since MCP carries no other arguments")
    tool = await _find_tool(live, request.tool_name)
    if not tool.is_read_only and request.confirmation is MISSING:
        detail = f"{tool.name} is not annotated read-only, so a call needs a confirmation."
        raise conflict("confirmation-required", detail, live.stored.row.id)
    return PlannedCall(new_id(), live, tool, request, current_request().headers)


async def _find_tool(live: LiveServer, name: str) -> Subject:
    try:
        tool = await live.client.find_tool(name)
    except ServerError as error:
        raise live.refuse_as_unreachable(error) from None
    except InputError as error:
        raise invalid("toolName", f"the tool's definition {error.reason}") from None
    if tool is None:
        raise invalid("toolName", "the server lists no such tool", "unknown_tool")
    return tool
