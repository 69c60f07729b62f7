"""Calls of tools."""

import asyncio
import json
from functools import partial

from pydantic import MISSING
from starlette.requests import Request
from starlette.responses import Response

from stipula.adapters.workbench.records import now
from stipula.adapters.workbench.tools import validator_of
from stipula.connections.errors import ServerError
from stipula.contract.model import Subject
from stipula.errors import InputError
from stipula.schema.budget import OutOfBudget
from stipula.workbench.api.servers import SERVER
from stipula.workbench.connections import LiveServer
from stipula.workbench.executions import PlannedCall
from stipula.workbench.refusals import RequestRefused, conflict, invalid
from stipula.workbench.replica import Replica
from stipula.workbench.routing import (
    OperationTable,
    event_stream,
    page,
    query,
)
from stipula.workbench.storage import Stored, new_id
from stipula.workbench.tables import EXECUTION_UPDATES, EXECUTIONS
from stipula.workbench.telemetry import telemetry_of
from stipula_models.workbench import (
    ArgumentCheck,
    ArgumentCheckRequest,
    ArgumentViolation,
    ExecutionAccepted,
    ExecutionCancelRequest,
    ExecutionPage,
    ExecutionRecord,
    ExecutionRequest,
    ExecutionTelemetryResponse,
    Server,
)

_EXECUTION = f"{SERVER}/executions/{{executionId}}"
_MOST_VIOLATIONS = 50

operation = OperationTable()


@operation("GET", f"{SERVER}/executions")
def list_executions(replica: Replica, http: Request, server: Stored[Server]) -> ExecutionPage:
    which = {"parent": server.number, "status": query(http, "status", "ExecutionStatus")}
    executions, cursor = page(replica, http, EXECUTIONS, newest_first=True, **which)
    return ExecutionPage(executions=[each.value for each in executions], next_cursor=cursor)


@operation("POST", f"{SERVER}/executions", 202)
async def start_execution(
    replica: Replica, http: Request, server: Stored[Server], request: ExecutionRequest
) -> ExecutionAccepted:
    storage, key = replica.storage, (server.row.parent, server, request)

    def earlier() -> ExecutionRecord | None:
        its_id = storage.claimed(*key)
        return storage.get(EXECUTIONS, server.number, its_id).value if its_id else None

    # A repeat is answered whatever has become of the server since, and does not start it.
    record = None if replica.connections.is_open(server) else await storage.read(earlier)
    try:
        if record is None:
            call = await _planned(replica.connections.of(server), request, http)
            record, _ = await replica.executions.start(call, partial(storage.claim, *key, call.id))
    except RequestRefused:
        if (record := await storage.read(earlier)) is None:
            raise
    return ExecutionAccepted(execution=record)


async def _planned(live: LiveServer, request: ExecutionRequest, http: Request) -> PlannedCall:
    if request.arguments is not MISSING and not isinstance(request.arguments, dict):
        raise invalid("arguments", "must be an object, since MCP carries no other arguments")
    tool = await _listed_tool(live, request.tool_name)
    if not tool.is_read_only and request.confirmation is MISSING:
        detail = f"{tool.name} is not annotated read-only, so a call needs a confirmation."
        raise conflict("confirmation-required", detail, live.stored.row.id)
    return PlannedCall(new_id(), live, tool, request, http.headers)


async def _listed_tool(live: LiveServer, name: str) -> Subject:
    try:
        tool = await live.client.find_tool(name)
    except ServerError as error:
        raise live.unreachable(error) from None
    except InputError as error:
        raise invalid("toolName", f"the tool's definition {error.reason}") from None
    if tool is None:
        raise invalid("toolName", "the server lists no such tool", "unknown_tool")
    return tool


@operation("POST", f"{SERVER}/argument-checks")
async def check_arguments(
    replica: Replica, server: Stored[Server], request: ArgumentCheckRequest
) -> ArgumentCheck:
    live = replica.connections.of(server)
    tool, hide = await _listed_tool(live, request.tool_name), live.secrets.distinctive().hide
    try:
        validator = validator_of(tool, "input")
        found = await asyncio.to_thread(validator.errors, request.arguments) if validator else []
    except InputError as defect:
        reason = f"The tool's input schema is defective: {defect.reason}"
        return ArgumentCheck(violations=[], unchecked_reason=hide(reason))
    except OutOfBudget as limit:
        return ArgumentCheck(violations=[], unchecked_reason=hide(str(limit)))
    shown = found[:_MOST_VIOLATIONS]
    return ArgumentCheck(
        violations=[ArgumentViolation(pointer=x.pointer, message=hide(x.message)) for x in shown]
    )


@operation("GET", f"{SERVER}/executions/stream")
def stream_executions(replica: Replica, http: Request, server: Stored[Server]) -> Response:
    return event_stream(replica, http, server, EXECUTION_UPDATES)


@operation("GET", _EXECUTION)
def read_execution(execution: Stored[ExecutionRecord]) -> ExecutionRecord:
    return execution.value


@operation("POST", f"{_EXECUTION}/cancel", 202)
async def cancel_execution(
    replica: Replica,
    server: Stored[Server],
    execution: Stored[ExecutionRecord],
    request: ExecutionCancelRequest,
) -> ExecutionAccepted:
    storage, workspace = replica.storage, server.row.parent

    def ask() -> ExecutionRecord:
        current = storage.reread(execution)
        is_repeat = storage.claim(workspace, execution, request, execution.row.id)
        if is_repeat or current.row.status in ("cancelling", "cancelled"):
            return current.value
        if current.row.status != "running":
            raise conflict("ended", "The call has already ended.", execution.row.id)
        update = {"status": "cancelling", "cancel_requested_at": now()}
        record = current.value.model_copy(update=update)
        replica.journal.add_update(server.number, record)
        reason = json.dumps("" if request.reason is MISSING else request.reason)
        return storage.update(current, record, cancel_reason=reason)

    record = await storage.write(workspace, ask)
    replica.journal.wake(server)
    replica.executions.stop(execution.number)
    return ExecutionAccepted(execution=record)


@operation("GET", f"{_EXECUTION}/telemetry")
def read_telemetry(
    replica: Replica, execution: Stored[ExecutionRecord]
) -> ExecutionTelemetryResponse:
    return telemetry_of(execution.value, replica.storage.large_column(execution, "span"))
