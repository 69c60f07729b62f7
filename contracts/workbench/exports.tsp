using OpenAPI;

namespace Workbench;

/** The forms of an export: data, or a report in Markdown. */
enum EvaluationExportFormat {
  json,
  report,
}

/** The states of an export. */
enum EvaluationExportStatus {
  pending,
  ready,
  failed,
}

/** Asks for a run as a file. */
model EvaluationExportRequest {
  /** The form to write. */
  format: EvaluationExportFormat;

  /** Whether to add the run's messages. */
  includeProtocolEvents?: boolean = true;

  /** Whether to add the run's traces, logs and metrics. */
  includeTelemetry?: boolean = true;

  ...Idempotent;
}

/** A file that is made from a run. */
model EvaluationExport {
  /** Identifies the export. */
  id: EvaluationExportId;

  /** The run that it holds. */
  runId: EvaluationRunId;

  /** Its form. */
  format: EvaluationExportFormat;

  /** How far it has got. */
  status: EvaluationExportStatus;

  /** When it was asked for. */
  requestedAt: utcDateTime;

  /** When it was finished. */
  completedAt?: utcDateTime;

  /** The file's media type. */
  mediaType?: string;

  /** A name to save it under. */
  fileName?: string;

  /** The file's size. */
  byteSize?: ByteSize;

  /** The file's digest. */
  sha256?: Sha256Hash;

  /** Why it could not be made. */
  error?: Error;
}

/** Confirms a request for an export. */
model EvaluationExportAccepted {
  /** The export, as it was when the request was taken. */
  export: EvaluationExport;
}

/** A run as data. */
model EvaluationJsonExportPayload {
  /** Selects this form. */
  format: "json";

  /** The run. */
  run: EvaluationRun;

  /** Its messages, oldest first. */
  protocolEvents: ProtocolEvent[];

  /** The telemetry of its calls. */
  telemetry: ExecutionTelemetryResponse[];

  /** When this was written. */
  exportedAt: utcDateTime;
}

/** A run as a report for people. */
model EvaluationReportExportPayload {
  /** Selects this form. */
  format: "report";

  /** The report. */
  markdown: string;

  /** When this was written. */
  exportedAt: utcDateTime;
}

/** What an export holds. */
@oneOf
union EvaluationExportPayload {
  EvaluationJsonExportPayload,
  EvaluationReportExportPayload,
}

/** A finished export with its content. */
model EvaluationExportArtifact {
  /** The facts about the file. */
  export: EvaluationExport;

  /** Its content. */
  payload: EvaluationExportPayload;
}
