namespace Workbench;

/** An OpenTelemetry trace. Its fields are OpenTelemetry's to define. */
model Trace is Record<unknown>;

/** An OpenTelemetry log record. Its fields are OpenTelemetry's to define. */
model LogRecord is Record<unknown>;

/** An OpenTelemetry metric point. Its fields are OpenTelemetry's to define. */
model MetricPoint is Record<unknown>;

/** Ties a call or a run to its telemetry. */
model TelemetryCorrelation {
  /** The call. */
  executionId?: ExecutionId;

  /** The run. */
  evaluationRunId?: EvaluationRunId;

  /** The test case. */
  testCaseId?: TestCaseId;

  /** The traces that it left. */
  traceIds: TraceId[];

  /** The spans that it left. */
  spanIds: SpanId[];
}

/** How much of a signal could be fetched. */
enum TelemetryAvailability {
  available,
  partial,
  unavailable,
}

/** What could be fetched of one signal. */
model TelemetrySignalAvailability {
  /** How much of it. */
  status: TelemetryAvailability;

  /** Why some is missing. */
  unavailableReason?: string;

  /** How many items were found. */
  @minValue(0)
  itemCount: int32;
}

/** What could be fetched of each signal. */
model TelemetrySignalSummary {
  /** Of traces. */
  traces: TelemetrySignalAvailability;

  /** Of log records. */
  logs: TelemetrySignalAvailability;

  /** Of metric points. */
  metrics: TelemetrySignalAvailability;

  /** Of recorded exceptions. */
  exceptions: TelemetrySignalAvailability;

  /** Of events that tool calls raised. */
  toolCallEvents: TelemetrySignalAvailability;
}

/** The telemetry of one call. */
model ExecutionTelemetryResponse {
  /** What could be fetched. */
  signals: TelemetrySignalSummary;

  /** What was searched for. */
  correlation: TelemetryCorrelation;

  /** The traces found. */
  traces: Trace[];

  /** The log records found. */
  logs: LogRecord[];

  /** The metric points found. */
  metrics: MetricPoint[];

  /** When the search was made. */
  queriedAt: utcDateTime;

  /** The search itself leaves no telemetry. */
  selfExportSuppressed: true;
}
