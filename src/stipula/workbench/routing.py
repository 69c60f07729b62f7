"""From an HTTP request to a handler, and back, through the generated models.

A handler names what it needs: `replica`, `http`, `session`, the body as `request`, and each thing
that its path leads to, such as `workspace`. Such a thing is sought only under the one before it,
starting from the session, so no handler can reach another session's.

A plain function runs on the store's thread, and unless it is for GET, as one write.
"""

import inspect
import logging
import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import MISSING, BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from stipula.adapters.workbench.records import as_text, is_too_deep
from stipula.documents.json_parser import parse_json
from stipula.errors import InputError
from stipula.store.database import StoreBusyError, StoreError
from stipula.workbench import tables
from stipula.workbench.refusals import RequestRefused, invalid
from stipula.workbench.replica import Replica
from stipula.workbench.storage import Paging, Stored
from stipula_models.workbench import Server, adapter

MAX_BODY_BYTES = 8 * 2**20
MAX_BODY_NESTING = 64
WORKSPACE = "/runner/workspaces/{workspaceId}"

_MOST_ERRORS = 20
_PATH_PARAMETERS: dict[str, tuple[str, tables.RecordTable[Any]]] = {
    "workspaceId": ("workspace", tables.WORKSPACES),
    "serverId": ("server", tables.SERVERS),
    "executionId": ("execution", tables.EXECUTIONS),
    "testCaseId": ("case", tables.TEST_CASES),
    "suiteId": ("suite", tables.SUITES),
    "evaluationRunId": ("run", tables.RUNS),
    "exportId": ("export", tables.EXPORTS),
}
_Handler = TypeVar("_Handler", bound=Callable[..., Any])
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class HandledOperation:
    method: str
    path: str
    status: int
    handler: Callable[..., Any]
    needs_session: bool

    @property
    def takes(self) -> dict[str, Any]:
        """The type of each of the handler's parameters."""
        return {name: x for name, x in self.handler.__annotations__.items() if name != "return"}


@dataclass
class OperationTable:
    entries: list[HandledOperation] = field(default_factory=list)

    def __call__(
        self, method: str, path: str, status: int = 200, *, needs_session: bool = True
    ) -> Callable[[_Handler], _Handler]:
        def register(handler: _Handler) -> _Handler:
            self.entries.append(HandledOperation(method, path, status, handler, needs_session))
            return handler

        return register


class PathEndpoint:
    """The ASGI application for the operations of one path."""

    def __init__(self, replica: Replica, operations: Sequence[HandledOperation]) -> None:
        self._replica = replica
        self._operations = {operation.method: operation for operation in operations}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._answer(Request(scope, receive))
        except ClientDisconnect:
            return
        except Exception as error:
            response = _as_refusal(error).response()
        await response(scope, receive, send)

    async def _answer(self, http: Request) -> Response:
        if (operation := self._operations.get(http.method)) is None:
            response = RequestRefused(405, f"This path has no {http.method}.").response()
            response.headers["Allow"] = ", ".join(self._operations)
            return response
        storage, handler = self._replica.storage, operation.handler
        body = await _bounded_body(http) if "request" in operation.takes else b""

        def gathered() -> dict[str, Any]:
            return self._arguments(operation, http, body)

        def run_on_store_thread() -> Any:
            if operation.method == "GET":
                return handler(**gathered())
            # The workspace is held first, so that the rest is still as it was read.
            workspace = self._found(operation, http, 1).get("workspace")
            number = workspace.number if workspace else None
            return storage.locked(number, lambda: handler(**gathered()))

        if inspect.iscoroutinefunction(handler):
            reply = await handler(**await storage.read(gathered))
        else:
            reply = await storage.read(run_on_store_thread)
        return reply if isinstance(reply, Response) else json_response(reply, operation.status)

    def _found(
        self, operation: HandledOperation, http: Request, depth: int | None = None
    ) -> dict[str, Stored[Any]]:
        if not operation.needs_session:
            return {}
        above: Stored[Any] = self._replica.sessions.of(http)
        found = {"session": above}
        for parameter, its_id in list(http.path_params.items())[:depth]:
            name, table = _PATH_PARAMETERS[parameter]
            found[name] = above = self._replica.storage.get(table, above.number, its_id)
        return found

    def _arguments(self, operation: HandledOperation, http: Request, body: bytes) -> dict[str, Any]:
        known: dict[str, Any] = {"replica": self._replica, "http": http}
        known |= self._found(operation, http)
        if model := operation.takes.get("request"):
            known["request"] = _parsed(model, http, body)
        return {name: known[name] for name in operation.takes}


def json_response(reply: BaseModel | None, status: int = 200) -> Response:
    if reply is None:
        return Response(status_code=status)
    return Response(reply.model_dump_json(), status, media_type="application/json")


def event_stream(
    replica: Replica, http: Request, server: Stored[Server], log: tables.RecordTable[Any]
) -> Response:
    if (only := http.query_params.get("executionId")) is not None:
        replica.storage.get(tables.EXECUTIONS, server.number, only)
    # A browser's EventSource can name a start only in the URL.
    last = http.headers.get("last-event-id") or http.query_params.get("lastEventId", "")
    unbuffered = {"X-Accel-Buffering": "no"}  # or nginx holds events back
    events = replica.journal.follow(log, server, last, only)
    return StreamingResponse(events, headers=unbuffered, media_type="text/event-stream")


def query(http: Request, name: str, wire_type: str | None = None) -> Any:
    """A query parameter, held to a type of the contract. None if it is absent."""
    match http.query_params.getlist(name):
        case []:
            return None
        case [value]:
            try:
                return adapter(wire_type).validate_python(value) if wire_type else value
            except ValidationError as error:
                raise invalid(name, error.errors()[0]["msg"]) from None
    raise invalid(name, "is given more than once")


def page(
    replica: Replica,
    http: Request,
    table: tables.RecordTable[tables.Value],
    *,
    usual: int = 100,
    newest_first: bool = False,
    **columns: object,
) -> tuple[list[Stored[tables.Value]], str | MISSING]:
    """The rows that `cursor` and `limit` ask for, and the next cursor. Its cost is the page's."""
    cursor, limit = query(http, "cursor"), query(http, "limit")
    if limit is not None and not (re.fullmatch("[0-9]{1,4}", limit) and 1 <= int(limit) <= 1000):
        raise invalid("limit", "must be a whole number from 1 to 1000")
    if cursor and not re.fullmatch("[0-9]{1,18}", cursor):
        raise invalid("cursor", "must be the nextCursor of an earlier page")
    most = int(limit or usual)
    paging = Paging(most + 1, int(cursor) if cursor else None, newest_first)
    rows = replica.storage.select(table, paging, **columns)
    return rows[:most], str(rows[most - 1].number) if len(rows) > most else MISSING


async def _bounded_body(http: Request) -> bytes:
    body = bytearray()
    async for chunk in http.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise invalid("body", f"is larger than {MAX_BODY_BYTES // 2**20} MiB", "too_large")
    return bytes(body)


def _parsed(model: type[BaseModel], http: Request, body: bytes) -> BaseModel:
    # A form on another site cannot send this type.
    if http.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise invalid("Content-Type", "must be application/json")
    try:
        data = parse_json(body.decode("utf-8-sig"), "body").data
        require_storable(data)
        return model.model_validate(data)
    except UnicodeDecodeError:
        raise invalid("body", "is not UTF-8 text") from None
    except InputError as error:
        raise invalid("body", error.reason) from None
    except ValidationError as error:
        errors = [
            {
                "field": ".".join(map(str, x["loc"])) or "body",
                "message": x["msg"],
                "code": x["type"],
            }
            for x in error.errors()[:_MOST_ERRORS]
        ]
        detail = "; ".join(f"{each['field']}: {each['message']}" for each in errors)
        raise RequestRefused(400, detail, errors=errors) from None


def require_storable(data: Any) -> None:
    if is_too_deep(data, MAX_BODY_NESTING):
        raise invalid("body", f"is nested more than {MAX_BODY_NESTING} levels deep", "too_deep")
    try:
        as_text(data).encode()
    except UnicodeEncodeError:
        raise invalid("body", "holds half of a surrogate pair") from None


def _as_refusal(error: Exception) -> RequestRefused:
    if isinstance(error, RequestRefused):
        return error
    if isinstance(error, StoreError):
        _logger.warning("%s", error)
        reason = "overloaded" if isinstance(error, StoreBusyError) else "dependency_failure"
        return RequestRefused(503, "The store cannot be used. The log says why.", reason=reason)
    code = secrets.token_hex(4)
    _logger.error("Request %s failed", code, exc_info=error)
    return RequestRefused(500, "A fault in Stipula itself. The log has it.", error_code=code)
