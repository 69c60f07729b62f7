"""An OpenTelemetry span for each call, after the semantic conventions for MCP clients."""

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
from stipula.documents.pointers import Json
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

    def correlation(self, execution_id: str, **links: str) -> TelemetryCorrelation:
        ids = [span.get_span_context() for span in [self._open.get(execution_id)] if span]
        return TelemetryCorrelation(
            execution_id=execution_id,
            trace_ids=[f"{each.trace_id:032x}" for each in ids],
            span_ids=[f"{each.span_id:016x}" for each in ids],
            **links,
        )

    def observe(self, event: ProtocolEvent) -> None:
        """A call's message becomes an event of its span."""
        if (span := self._open.get(str(event.execution_id))) is None:
            return
        if event.kind == "request":
            span.set_attribute("jsonrpc.request.id", str(event.request_id))
        span.add_event(f"mcp.{event.kind}", {"mcp.method.name": str(event.method)})

    def abandon(self, execution_id: str) -> None:
        self._open.pop(execution_id, None)

    def end(self, execution: ExecutionRecord) -> str | None:
        """The finished span, as JSON."""
        if (span := self._open.pop(execution.id, None)) is None:
            return None
        if (usage := execution.token_usage) is not MISSING:
            for name in ("input_tokens", "output_tokens"):
                if (count := getattr(usage, name)) is not MISSING:
                    span.set_attribute(f"gen_ai.usage.{name}", count)
        if (error := execution.error) is not MISSING:
            span.set_attribute("error.type", error.code)
            span.set_status(StatusCode.ERROR, error.message)
            if error.category not in ("tool_error", "cancelled"):
                facts = {"exception.type": error.code, "exception.message": error.message}
                span.add_event("exception", facts)
        span.end()
        assert isinstance(span, ReadableSpan)
        return json.dumps(_on_the_wire(span))


def telemetry_of(execution: ExecutionRecord, span_text: str | None) -> ExecutionTelemetryResponse:
    assert execution.telemetry is not MISSING
    span = json.loads(span_text) if span_text else None
    if span:
        exceptions = sum(event["name"] == "exception" for event in span["events"])
        counts = (1, exceptions, len(span["events"]) - exceptions)
        signals = [{"status": "available", "itemCount": count} for count in counts]
    elif not execution.telemetry.span_ids:
        signals = [_unavailable("Tracing was turned off by OTEL_SDK_DISABLED.")] * 3
    else:
        signals = [_unavailable("The span is stored when the call ends, and it has not.")] * 3
    response = {
        "signals": {
            **dict(zip(("traces", "exceptions", "toolCallEvents"), signals, strict=True)),
            "logs": _unavailable("MCP ties no log message to a call. See the protocol events."),
            "metrics": _unavailable("The workbench keeps no metrics."),
        },
        "correlation": execution.telemetry.model_dump(mode="json"),
        "traces": [_trace(span)] if span else [],
        "logs": [],
        "metrics": [],
        "queriedAt": now(),
        "selfExportSuppressed": True,
    }
    return ExecutionTelemetryResponse.model_validate(response)


def _unavailable(reason: str) -> Json:
    return {"status": "unavailable", "unavailableReason": reason, "itemCount": 0}


def _on_the_wire(span: ReadableSpan) -> Json:
    """OpenTelemetry's data model, in the JSON form that qyl gives it."""
    assert span.context is not None
    message = {"message": span.status.description} if span.status.description else {}
    return {
        "trace_id": f"{span.context.trace_id:032x}",
        "span_id": f"{span.context.span_id:016x}",
        **({"parent_span_id": f"{span.parent.span_id:016x}"} if span.parent else {}),
        "name": span.name,
        "kind": _CLIENT_ON_THE_WIRE,
        "start_time_unix_nano": span.start_time,
        "end_time_unix_nano": span.end_time,
        "attributes": _pairs(span.attributes),
        "events": [
            {"name": x.name, "time_unix_nano": x.timestamp, "attributes": _pairs(x.attributes)}
            for x in span.events
        ],
        "dropped_events_count": span.dropped_events,
        "status": {"code": span.status.status_code.value, **message},
        "resource": {"service.name": _SERVICE, "telemetry.sdk.language": "python"},
    }


def _pairs(attributes: Mapping[str, object] | None) -> Json:
    return [{"key": key, "value": value} for key, value in (attributes or {}).items()]


def _trace(span: Json) -> Json:
    start, end = span["start_time_unix_nano"], span["end_time_unix_nano"]
    return {
        "trace_id": span["trace_id"],
        **({} if "parent_span_id" in span else {"root_span": span}),
        "spans": [span],
        "span_count": 1,
        "duration_ns": max(end - start, 0),
        "start_time": datetime.fromtimestamp(start / 1e9, UTC).isoformat(),
        "end_time": datetime.fromtimestamp(end / 1e9, UTC).isoformat(),
        "services": [_SERVICE],
        "has_error": span["status"]["code"] == StatusCode.ERROR.value,
    }
