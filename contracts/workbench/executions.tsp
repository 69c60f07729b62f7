namespace Workbench;

/** What a tool may do, judged by its annotations. */
enum ExecutionEffect {
  read_only,
  consequential,
  `unknown`,
}

/** The states of a call. */
enum ExecutionStatus {
  queued,
  running,
  cancelling,
  succeeded,
  failed,
  cancelled,
  timed_out,
}

/** The caller's consent to a call that may change something. */
model ExecutionConfirmationRequest {
  /** Consent is explicit: no other value is accepted. */
  acknowledged: true;

  /** What was agreed to, in words. */
  acknowledgement: string;
}

/** Consent, as it was recorded. */
model ExecutionConfirmationEvidence {
  ...ExecutionConfirmationRequest;

  /** When it was given. */
  confirmedAt: utcDateTime;
}

/** Asks for one call of a tool. */
model ExecutionRequest {
  /** The tool to call. */
  @minLength(1)
  toolName: string;

  /** Its arguments. */
  arguments?: unknown;

  /** How long to wait for the result, in milliseconds. */
  @minValue(1)
  @maxValue(3600000)
  timeoutMs: int32 = 30000;

  /** Needed unless the tool is annotated read-only. */
  confirmation?: ExecutionConfirmationRequest;

  /** Members to add to the request's `_meta`. */
  meta?: Record<unknown>;

  /** Asks for a task, also if the tool does not require one. From revision 2026-07-28, only a server decides that. */
  asTask?: boolean;

  ...Idempotent;
}

/** Asks for a call to be stopped. */
model ExecutionCancelRequest {
  /** Why, for the record. */
  @maxLength(1000)
  reason?: string;

  ...Idempotent;
}

/** The language-model tokens that some work used. */
model ExecutionTokenUsage {
  /** Tokens read. */
  inputTokens?: TokenCount;

  /** Tokens written. */
  outputTokens?: TokenCount;

  /** Both together. */
  totalTokens?: TokenCount;

  /** True when the counts were worked out and not reported. */
  estimated: boolean;
}

/** What some work cost. */
model ExecutionCost {
  /** The amount. */
  amountUsd: CostUsd;

  /** True when the amount was worked out and not reported. */
  estimated: boolean;

  /** Where the figure comes from. */
  source?: string;
}

alias Spending = {
  /** Tokens used, where known. */
  tokenUsage?: ExecutionTokenUsage;

  /** Money spent, where known. */
  cost?: ExecutionCost;
};

/** One call of a tool, from request to outcome. */
model ExecutionRecord {
  /** Identifies the call. */
  id: ExecutionId;

  ...InWorkspace;

  /** The server that was called. */
  serverId: ServerId;

  /** What was asked. */
  request: ExecutionRequest;

  /** What the tool may do. */
  effect: ExecutionEffect;

  /** The consent under which it ran. */
  confirmation?: ExecutionConfirmationEvidence;

  /** How far it has got. */
  status: ExecutionStatus;

  /** When the request was taken. */
  createdAt: utcDateTime;

  ...Interval;

  /** The time from sending the call to its outcome. */
  durationMs?: DurationMs;

  /** How often the call was sent. */
  @minValue(0)
  attemptCount: int32;

  /** How many of those were repeats. */
  @minValue(0)
  retryCount: int32;

  /** When a stop was asked for. */
  cancelRequestedAt?: utcDateTime;

  /** When it stopped. */
  cancelledAt?: utcDateTime;

  /** The tool's whole result, without secrets. */
  result?: unknown;

  /** Why it did not succeed. */
  error?: Error;

  ...Spending;

  /** Leads to its traces. */
  telemetry?: TelemetryCorrelation;
}

/** Confirms a request for a call. */
model ExecutionAccepted {
  /** The call, as it was when the request was taken. */
  execution: ExecutionRecord;
}

/** One page of calls. */
model ExecutionPage {
  /** The calls on this page. */
  executions: ExecutionRecord[];

  ...Paged;
}

/** Which way a message went; `local` is an event of the workbench itself. */
enum ProtocolDirection {
  client_to_server,
  server_to_client,
  local,
}

/** The sorts of JSON-RPC message, and `transport` for a change in the connection. */
enum ProtocolEventKind {
  request,
  response,
  notification,
  error,
  transport,
}

/** One message or event on a connection. */
model ProtocolEvent {
  /** Identifies the event. */
  id: string;

  /** The server at the other end. */
  serverId: ServerId;

  /** Which way it went. */
  direction: ProtocolDirection;

  /** What sort it is. */
  kind: ProtocolEventKind;

  /** The JSON-RPC method that it calls or answers. */
  method?: string;

  /** The JSON-RPC id that pairs a reply with its request. */
  requestId?: unknown;

  /** When it was seen. */
  timestamp: utcDateTime;

  /** For a reply, the time since its request. */
  durationMs?: DurationMs;

  /** The message, without secrets. */
  payload?: unknown;

  /** No event is kept before its secrets are removed. */
  redactionApplied: true;

  /** The call that it belongs to. */
  executionId?: ExecutionId;

  /** The trace that it belongs to. */
  traceId?: TraceId;
}

/** One page of protocol events. */
model ProtocolEventPage {
  /** The events on this page, oldest first. */
  events: ProtocolEvent[];

  ...Paged;
}

/** Asks whether arguments fit a tool's input schema. */
model ArgumentCheckRequest {
  /** The tool. */
  @minLength(1)
  toolName: string;

  /** The arguments to check. */
  arguments: unknown;
}

/** One way in which arguments break an input schema. */
model ArgumentViolation {
  /** A JSON Pointer into the arguments. */
  pointer: string;

  /** What is wrong there. */
  message: string;
}

/** Whether arguments fit a tool's input schema. */
model ArgumentCheck {
  /** The first 50 faults; none if they fit, or could not be checked. */
  violations: ArgumentViolation[];

  /** Why they could not be checked. */
  uncheckedReason?: string;
}

/** A call without its arguments and result. */
model CallOutline {
  /** Identifies the call. */
  id: ExecutionId;

  /** The tool that was called. */
  toolName: string;

  /** How far it has got. */
  status: ExecutionStatus;

  /** When the request was taken. */
  createdAt: utcDateTime;
}

/** One page of outlines of calls. */
model CallOutlinePage {
  /** The calls on this page. */
  calls: CallOutline[];

  ...Paged;
}
