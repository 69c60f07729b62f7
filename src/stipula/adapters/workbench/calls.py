"""One call of a tool, and what became of it. Its error is free of secrets; its result is not."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import MISSING

from stipula.adapters.workbench.events import current_execution
from stipula.adapters.workbench.reconnecting import ReconnectingClient
from stipula.adapters.workbench.records import (
    LONGEST_KEPT,
    keepable,
    milliseconds_since,
    new_error,
    now,
)
from stipula.connections.errors import RpcError, ServerError, ServerTimeoutError
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.render.wording import clip
from stipula.secrets.known import Secrets
from stipula_models.workbench import (
    Error,
    EvaluationTestCaseSnapshot,
    ExecutionRequest,
    ExecutionStatus,
)

_CODES_BY_CATEGORY = {
    "authentication": "credentials_refused",
    "transport": "connection_failed",
    "protocol": "protocol_violation",
    "serialization": "unreadable_reply",
    "timeout": "timed_out",
}


@dataclass(frozen=True)
class CallOutcome:
    status: ExecutionStatus
    duration_ms: float
    result: JsonObject | None = None
    error: Error | None = None
    can_be_judged: bool = True
    """False if the server died or the like, which no assertion may take for an orderly refusal."""
    outcome_member: str = "isError"
    """The member of the result that says whether the call failed."""
    is_crash: bool = False
    """True of an HTTP 5xx. Only an assertion on the very status code can expect that."""


@dataclass(frozen=True)
class SentCall:
    id: str
    started_at: str
    outcome: CallOutcome


async def make_call(
    client: ReconnectingClient,
    case: EvaluationTestCaseSnapshot | ExecutionRequest,
    execution_id: str,
    secrets: Secrets,
    meta: Mapping[str, JsonValue] | None = None,
) -> SentCall:
    """Send the call once. Cancelling it gives an outcome too, so that it stays on record."""
    params: JsonObject = {"name": case.tool_name, "arguments": {}}
    if case.arguments is not MISSING:
        params["arguments"] = case.arguments
    if meta:
        params["_meta"] = meta
    as_task = isinstance(case, ExecutionRequest) and case.as_task is True
    token = current_execution.set(execution_id)
    started_at = now()
    start = time.perf_counter()
    try:
        result = await client.call(params, case.timeout_ms / 1000, as_task=as_task)
        outcome = _outcome_of_result(result, milliseconds_since(start), secrets)
    except (ServerError, asyncio.CancelledError) as error:
        outcome = outcome_of_error(error, milliseconds_since(start), secrets)
    finally:
        current_execution.reset(token)
    return SentCall(execution_id, started_at, outcome)


def outcome_of_error(
    error: ServerError | asyncio.CancelledError, duration: float, secrets: Secrets
) -> CallOutcome:
    if isinstance(error, asyncio.CancelledError):
        stopped = new_error("cancelled", "run_cancelled", "the run was cancelled during this call")
        return CallOutcome("cancelled", duration, error=stopped, can_be_judged=False)
    recorded = server_error(error, secrets)
    if isinstance(error, ServerTimeoutError):
        return CallOutcome("timed_out", duration, error=recorded)
    is_orderly = isinstance(error, RpcError)
    return CallOutcome("failed", duration, error=recorded, can_be_judged=is_orderly)


def server_error(error: ServerError, secrets: Secrets) -> Error:
    """Restate an exception as the error of a record."""
    code = _CODES_BY_CATEGORY[error.category]
    details: JsonObject = {}
    if isinstance(error, RpcError):
        code = "rpc_error"
        details = {"code": error.code, "data": error.data}
    elif error.stderr:
        details = {"stderr": list(error.stderr)}
    reason = secrets.hide(error.reason)
    if not details:
        return new_error(error.category, code, reason)
    return new_error(error.category, code, reason, keepable(secrets.hide_in(details)))


def _outcome_of_result(result: JsonObject, duration: float, secrets: Secrets) -> CallOutcome:
    flaw = _find_flaw(result)
    if flaw:
        details = {"result": keepable(secrets.hide_in(result))}
        error = new_error("protocol", "malformed_result", f"the result {flaw}", details)
        return CallOutcome("failed", duration, error=error, can_be_judged=False)
    if not result.get("isError"):
        return CallOutcome("succeeded", duration, result)
    texts = [block["text"] for block in result["content"] if block["type"] == "text"]
    message = clip(secrets.hide(" ".join(texts)), LONGEST_KEPT) or "the tool reported an error"
    return CallOutcome("failed", duration, result, new_error("tool_error", "tool_error", message))


def _find_flaw(result: JsonObject) -> str | None:
    """Say why MCP clients could not use this result, if they could not."""
    if result.get("resultType") == "input_required":
        return "asks for input, which a test case cannot give"
    if not isinstance(result.get("content"), list):
        return "has no content array"
    if not isinstance(result.get("isError"), bool | None):
        return "has an isError that is not a boolean"
    for block in result["content"]:
        if not (isinstance(block, dict) and isinstance(block.get("type"), str)):
            return "has a content block without a type"
        if block["type"] == "text" and not isinstance(block.get("text"), str):
            return "has a text block without text"
    return None
