"""Records the messages of one server's connections as protocol events, without secrets."""

import time
import uuid
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

from stipula.adapters.workbench.masking import CallMasker
from stipula.adapters.workbench.records import keepable, milliseconds_since, now
from stipula.contract.model import Subject
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.probing.steps import step_of, view_of_response
from stipula.secrets.known import Secrets
from stipula.secrets.masking import Masker
from stipula.wire.messages import HttpRequest, HttpResponse
from stipula_models.workbench import ProtocolEvent

current_execution: ContextVar[str | None] = ContextVar("current_execution", default=None)
"""The call that this task is making. A request is tapped in the task that sends it."""

_SENT = "client_to_server"
_RECEIVED = "server_to_client"
_METHODS_WITH_DATA = ("tools/call", "tasks/", "prompts/get", "resources/read")


@dataclass(frozen=True)
class _Request:
    """A request that awaits its answer."""

    start: float
    facts: JsonObject
    """The fields that its event shares with that of its answer."""
    masker: CallMasker | None = None
    """A call of a tool has one. A list has none, since a schema only names secrets."""


class ProtocolRecorder:
    def __init__(
        self, server_id: str, secrets: Secrets, on_event: Callable[[ProtocolEvent], None]
    ) -> None:
        self._server_id = server_id
        self._secrets = secrets
        self._on_event = on_event
        # Each side numbers its own requests.
        self._unanswered: dict[str, dict[str, _Request]] = {_SENT: {}, _RECEIVED: {}}

    def tap(
        self,
        direction: Literal["sent", "received"],
        message: JsonObject,
        tool: Subject | None = None,
    ) -> None:
        """Record one JSON-RPC message. `tool` is the one that it calls, if it calls any."""
        way = _SENT if direction == "sent" else _RECEIVED
        facts: JsonObject = {}
        if "id" in message:
            facts["requestId"] = keepable(self._secrets.hide_in(message["id"]))
        if "method" in message:
            self._record_request(way, message, facts, tool)
        else:
            self._record_answer(way, message, facts)

    def record_exchange(self, request: HttpRequest, response: HttpResponse) -> None:
        """Record an HTTP request and its response."""
        masker = Masker()
        facts = {"requestId": uuid.uuid4().hex, "method": request.method}
        self._record(_SENT, "request", masker.mask(step_of(request)), facts)
        self._record(_RECEIVED, "response", masker.mask(view_of_response(response)), facts)

    def note(self, text: str) -> None:
        """Record something that happened to the connection itself."""
        self._record("local", "transport", {"message": text}, {})

    def record_stderr(self, text: str, execution_id: str | None) -> None:
        """Record whole lines that the server has written, perhaps during a call."""
        facts = {"method": "stderr"}
        if execution_id:
            facts["executionId"] = execution_id
        masked = Masker().mask_text(self._secrets.hide_wrapped(text))
        self._record("local", "transport", {"message": masked}, facts)

    def _record_request(
        self, way: str, message: JsonObject, facts: JsonObject, tool: Subject | None
    ) -> None:
        facts["method"] = self._secrets.hide(str(message["method"]))
        execution = current_execution.get()
        if way == _SENT and execution:
            facts["executionId"] = execution
        facts |= self._find_links(way, message)
        masker = None
        if way == _SENT and facts["method"].startswith(_METHODS_WITH_DATA):
            masker = CallMasker(tool)
            message = _mask_request(message, masker)
        elif facts["method"] == "notifications/message":
            message = Masker().mask(message)
        if "id" in message:
            self._unanswered[way][str(message["id"])] = _Request(time.perf_counter(), facts, masker)
            self._record(way, "request", message, facts)
        else:
            self._record(way, "notification", message, facts)

    def _record_answer(self, way: str, message: JsonObject, facts: JsonObject) -> None:
        asked = self._unanswered[_RECEIVED if way == _SENT else _SENT]
        request = asked.pop(str(message.get("id")), None)
        if request is not None:
            facts = {**request.facts, "durationMs": milliseconds_since(request.start)}
            if request.masker:
                message = dict(message)
                for key in message.keys() & {"result", "error"}:
                    # A known secret goes first, since its placeholder says more than a mask.
                    message[key] = request.masker.mask_result(self._secrets.hide_in(message[key]))
            if request.facts["method"] == "elicitation/create":
                message = Masker().mask(message)
        kind = "response" if message.get("error") is None else "error"
        self._record(way, kind, message, facts)

    def _find_links(self, way: str, message: JsonObject) -> JsonObject:
        """Find a request's trace, or the call that a progress token or a cancellation names."""
        ours = self._unanswered[_SENT]
        named: list[_Request] = []
        match message["method"], message.get("params"):
            case _, {"_meta": {"traceparent": str(parent)}} if way == _SENT:
                return {"traceId": parent.split("-")[1]}
            case "notifications/progress", {"progressToken": token} if way == _RECEIVED:
                named = [one for one in ours.values() if one.facts.get("executionId") == token]
            case "notifications/cancelled", {"requestId": number} if way == _SENT:
                named = [one for key, one in ours.items() if key == str(number)]
        if not named:
            return {}
        facts = named[0].facts
        return {key: facts[key] for key in ("executionId", "traceId") if key in facts}

    def _record(self, direction: str, kind: str, payload: JsonValue, facts: JsonObject) -> None:
        event = {
            "id": uuid.uuid4().hex,
            "serverId": self._server_id,
            "direction": direction,
            "kind": kind,
            "timestamp": now(),
            "payload": keepable(self._secrets.hide_in(payload)),
            "redactionApplied": True,
        }
        self._on_event(ProtocolEvent.model_validate(event | facts))


def _mask_request(message: JsonObject, masker: CallMasker) -> JsonObject:
    params = dict(message["params"])
    if "arguments" in params:
        params["arguments"] = masker.mask_arguments(params["arguments"])
    if "inputResponses" in params:
        params["inputResponses"] = masker.mask_result(params["inputResponses"])
    return {**message, "params": params}
