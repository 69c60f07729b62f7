"""The messages of one server's connections, as protocol events without secrets."""

import time
import uuid
from collections.abc import Callable
from contextvars import ContextVar
from typing import Literal

from stipula.adapters.workbench.records import keepable, milliseconds_since, now
from stipula.documents.pointers import Json
from stipula.secrets.known import Secrets
from stipula_models.workbench import ProtocolEvent

current_execution: ContextVar[str | None] = ContextVar("current_execution", default=None)
"""The call that this task is making. A request is tapped in the task that sends it."""


class ProtocolRecorder:
    def __init__(
        self, server_id: str, secrets: Secrets, on_event: Callable[[ProtocolEvent], None]
    ) -> None:
        self._server_id = server_id
        self._secrets = secrets
        self._on_event = on_event
        self._unanswered: dict[tuple[bool, str], tuple[float, dict[str, Json]]] = {}

    def tap(self, direction: Literal["sent", "received"], message: dict[str, Json]) -> None:
        is_ours = direction == "sent"
        facts: dict[str, Json] = {}
        if "id" in message:
            facts["requestId"] = keepable(self._secrets.hide_in(message["id"]))
        if "method" in message:
            kind = "request" if "id" in message else "notification"
            facts["method"] = self._secrets.hide(str(message["method"]))
            if is_ours and (execution := current_execution.get()):
                facts["executionId"] = execution
            facts |= self._links(message, is_ours)
            if kind == "request":
                self._unanswered[is_ours, str(message["id"])] = time.perf_counter(), facts
        else:
            kind = "response" if message.get("error") is None else "error"
            if request := self._unanswered.pop((not is_ours, str(message.get("id"))), None):
                facts = {**request[1], "durationMs": milliseconds_since(request[0])}
        self._record("client_to_server" if is_ours else "server_to_client", kind, message, facts)

    def _links(self, message: dict[str, Json], is_ours: bool) -> dict[str, Json]:
        """The trace of a request, and the call that a progress token or a cancellation names."""
        match message["method"], message.get("params"):
            case _, {"_meta": {"traceparent": str(parent)}} if is_ours:
                return {"traceId": parent.split("-")[1]}
            case "notifications/progress", {"progressToken": token} if not is_ours:
                asked = (x for _, x in self._unanswered.values() if x.get("executionId") == token)
                request = next(asked, {})
            case "notifications/cancelled", {"requestId": number} if is_ours:
                _, request = self._unanswered.get((True, str(number)), (0, {}))
            case _:
                return {}
        return {key: request[key] for key in ("executionId", "traceId") if key in request}

    def note(self, text: str) -> None:
        """Something that happened to the connection itself."""
        self._record("local", "transport", {"message": text}, {})

    def _record(self, direction: str, kind: str, payload: Json, facts: dict[str, Json]) -> None:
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
