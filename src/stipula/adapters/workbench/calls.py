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
from stipula.documents.pointers import Json
from stipula.render.wording import clip
from stipula.secrets.known import Secrets
from stipula_models.workbench import (
    Error,
    ErrorCategory,
    EvaluationTestCaseSnapshot,
    ExecutionRequest,
    ExecutionStatus,
)

_CODES = {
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
    result: Json = None
    error: Error | None = None
    can_be_judged: bool = True
    """False after a crash and the like, which no assertion may take for an orderly refusal."""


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
    meta: Mapping[str, Json] = {},
) -> SentCall:
    """Send the call once. Cancelling it gives an outcome too, so that it stays on record."""
    arguments = {} if case.arguments is MISSING else case.arguments
    params = {"name": case.tool_name, "arguments": arguments, **({"_meta": meta} if meta else {})}
    token = current_execution.set(execution_id)
    started_at, start = now(), time.perf_counter()
    try:
        result = await client.call(params, case.timeout_ms / 1000)
        outcome = _answered(result, milliseconds_since(start), secrets)
    except ServerError as error:
        outcome = CallOutcome(
            "timed_out" if isinstance(error, ServerTimeoutError) else "failed",
            milliseconds_since(start),
            error=server_error(error, secrets),
            can_be_judged=isinstance(error, RpcError | ServerTimeoutError),
        )
    except asyncio.CancelledError:
        stopped = new_error("cancelled", "run_cancelled", "the run was cancelled during this call")
        outcome = CallOutcome("cancelled", milliseconds_since(start), None, stopped, False)
    finally:
        current_execution.reset(token)
    return SentCall(execution_id, started_at, outcome)


def server_error(error: ServerError, secrets: Secrets) -> Error:
    category: ErrorCategory = error.category
    code, details = _CODES[category], {"stderr": list(error.stderr)} if error.stderr else {}
    if isinstance(error, RpcError):
        code, details = "rpc_error", {"code": error.code, "data": error.data}
    kept = keepable(secrets.hide_in(details)) if details else MISSING
    return new_error(category, code, secrets.hide(error.reason), kept)


def _answered(result: Json, duration: float, secrets: Secrets) -> CallOutcome:
    if flaw := _flaw(result):
        details = {"result": keepable(secrets.hide_in(result))}
        error = new_error("protocol", "malformed_result", f"the result {flaw}", details)
        return CallOutcome("failed", duration, error=error, can_be_judged=False)
    if not result.get("isError"):
        return CallOutcome("succeeded", duration, result)
    texts = (block["text"] for block in result["content"] if block["type"] == "text")
    message = clip(secrets.hide(" ".join(texts)), LONGEST_KEPT) or "the tool reported an error"
    return CallOutcome("failed", duration, result, new_error("tool_error", "tool_error", message))


def _flaw(result: dict[str, Json]) -> str | None:
    """Why MCP clients could not use this result."""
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
