"""Makes an OpenTelemetry span for each call, after the semantic conventions for MCP clients."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime

from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from pydantic import MISSING

from stipula.adapters.workbench.records import now
from stipula.documents.json_types import JsonArray, JsonObject
from stipula_models.workbench import (
    ExecutionRecord,
    ExecutionTelemetryResponse,
    ProtocolEvent,
    TelemetryCorrelation,
)

_SERVICE = "stipula-workbench"
_CLIENT_ON_THE_WIRE = 3  # The protocol counts span kinds from 1, and the Python API from 0.
_PROPAGATOR = TraceContextTextMapPropagator()


class Tracing:
    """Has a provider of its own, so that no host's sampling decides which calls have a span."""

    def __init__(self) -> None:
        resource = Resource({"service.name": _SERVICE})
        provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False)
        self._tracer = provider.get_tracer(__name__)
        self._open: dict[str, Span] = {}

    def begin(
        self, execution_id: str, tool: str, facts: Mapping[str, str], caller: Mapping[str, str]
    ) -> dict[str, str]:
        """Start a span, under the caller's `traceparent` if it has one, and give its own."""
        attributes = {
            "mcp.method.name": "tools/call",
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": tool,
            **facts,
        }
        parent = _PROPAGATOR.extract(dict(caller), Context())
        span = self._tracer.start_span(f"tools/call {tool}", parent, SpanKind.CLIENT, attributes)
        context: dict[str, str] = {}
        if span.is_recording():  # It is not under OTEL_SDK_DISABLED.
            self._open[execution_id] = span
            _PROPAGATOR.inject(context, set_span_in_context(span, Context()))
        return context

    def correlate(self, execution_id: str, **links: str) -> TelemetryCorrelation:
        """Give the ids that lead from a call to its span."""
        trace_ids = []
        span_ids = []
        if execution_id in self._open:
            context = self._open[execution_id].get_span_context()
            trace_ids.append(f"{context.trace_id:032x}")
            span_ids.append(f"{context.span_id:016x}")
        return TelemetryCorrelation(
            execution_id=execution_id, trace_ids=trace_ids, span_ids=span_ids, **links
        )

    def observe(self, event: ProtocolEvent) -> None:
        """A call's message becomes an event of its span."""
        span = self._open.get(str(event.execution_id))
        if span is None or event.direction == "local":
            return
        if event.kind == "request":
            span.set_attribute("jsonrpc.request.id", str(event.request_id))
        span.add_event(f"mcp.{event.kind}", {"mcp.method.name": str(event.method)})

    def abandon(self, execution_id: str) -> None:
        self._open.pop(execution_id, None)

    def end(self, execution: ExecutionRecord) -> str | None:
        """End the call's span, and give it as JSON."""
        span = self._open.pop(execution.id, None)
        if span is None:
            return None
        for name in ("input_tokens", "output_tokens"):
            count = getattr(execution.token_usage, name, MISSING)
            if count is not MISSING:
                span.set_attribute(f"gen_ai.usage.{name}", count)
        error = execution.error
        if error is not MISSING:
            span.set_attribute("error.type", error.code)
            span.set_status(StatusCode.ERROR, error.message)
            if error.category not in ("tool_error", "cancelled"):
                facts = {"exception.type": error.code, "exception.message": error.message}
                span.add_event("exception", facts)
        span.end()
        assert isinstance(span, ReadableSpan)
        return json.dumps(_write_span(span))


def describe_telemetry(
    execution: ExecutionRecord, span_text: str | None
) -> ExecutionTelemetryResponse:
    """Say which signals a call has, and give its span if that has been stored."""
    assert execution.telemetry is not MISSING
    traces = []
    if span_text:
        span = json.loads(span_text)
        traces.append(_write_trace(span))
        exceptions = sum(event["name"] == "exception" for event in span["events"])
        signals = {
            "traces": _mark_available(1),
            "exceptions": _mark_available(exceptions),
            "toolCallEvents": _mark_available(len(span["events"]) - exceptions),
        }
    else:
        reason = "The span is stored when the call ends, and it has not."
        if not execution.telemetry.span_ids:
            reason = "Tracing was turned off by OTEL_SDK_DISABLED."
        names = ("traces", "exceptions", "toolCallEvents")
        signals = dict.fromkeys(names, _mark_unavailable(reason))
    signals["logs"] = _mark_unavailable("Log messages are among the protocol events.")
    signals["metrics"] = _mark_unavailable("The workbench keeps no metrics.")
    response = {
        "signals": signals,
        "correlation": execution.telemetry.model_dump(mode="json"),
        "traces": traces,
        "logs": [],
        "metrics": [],
        "queriedAt": now(),
        "selfExportSuppressed": True,
    }
    return ExecutionTelemetryResponse.model_validate(response)


def _mark_available(count: int) -> JsonObject:
    return {"status": "available", "itemCount": count}


def _mark_unavailable(reason: str) -> JsonObject:
    return {"status": "unavailable", "unavailableReason": reason, "itemCount": 0}


def _write_span(span: ReadableSpan) -> JsonObject:
    """Write OpenTelemetry's data model in the JSON form that qyl gives it."""
    assert span.context is not None
    events = []
    for event in span.events:
        attributes = _write_attributes(event.attributes)
        events.append(
            {"name": event.name, "time_unix_nano": event.timestamp, "attributes": attributes}
        )
    status: JsonObject = {"code": span.status.status_code.value}
    if span.status.description:
        status["message"] = span.status.description
    written = {
        "trace_id": f"{span.context.trace_id:032x}",
        "span_id": f"{span.context.span_id:016x}",
        "name": span.name,
        "kind": _CLIENT_ON_THE_WIRE,
        "start_time_unix_nano": span.start_time,
        "end_time_unix_nano": span.end_time,
        "attributes": _write_attributes(span.attributes),
        "events": events,
        "dropped_events_count": span.dropped_events,
        "status": status,
        "resource": {"service.name": _SERVICE, "telemetry.sdk.language": "python"},
    }
    if span.parent:
        written["parent_span_id"] = f"{span.parent.span_id:016x}"
    return written


def _write_attributes(attributes: Mapping[str, object] | None) -> JsonArray:
    return [{"key": key, "value": value} for key, value in (attributes or {}).items()]


def _write_trace(span: JsonObject) -> JsonObject:
    start = span["start_time_unix_nano"]
    end = span["end_time_unix_nano"]
    trace = {
        "trace_id": span["trace_id"],
        "spans": [span],
        "span_count": 1,
        "duration_ns": max(end - start, 0),
        "start_time": datetime.fromtimestamp(start / 1e9, UTC).isoformat(),
        "end_time": datetime.fromtimestamp(end / 1e9, UTC).isoformat(),
        "services": [_SERVICE],
        "has_error": span["status"]["code"] == StatusCode.ERROR.value,
    }
    if "parent_span_id" not in span:
        trace["root_span"] = span
    return trace
