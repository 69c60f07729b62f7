namespace Workbench;

/** Identifies a session. */
@minLength(1)
@maxLength(128)
scalar SessionId extends string;

/** Identifies a workspace. */
@minLength(1)
@maxLength(128)
scalar WorkspaceId extends string;

/** Identifies a server within its workspace. */
@minLength(1)
@maxLength(128)
scalar ServerId extends string;

/** Identifies one call of a tool. */
@minLength(1)
@maxLength(128)
scalar ExecutionId extends string;

/** Identifies a test case. */
@minLength(1)
@maxLength(128)
scalar TestCaseId extends string;

/** Identifies a suite. */
@minLength(1)
@maxLength(128)
scalar SuiteId extends string;

/** Identifies an evaluation run. */
@minLength(1)
@maxLength(128)
scalar EvaluationRunId extends string;

/** Identifies an export of a run. */
@minLength(1)
@maxLength(128)
scalar EvaluationExportId extends string;

/** A size in bytes. */
@minValue(0)
scalar ByteSize extends int64;

/** An amount in US dollars. */
@minValue(0)
scalar CostUsd extends float64;

/** A length of time in milliseconds. */
@minValue(0)
scalar DurationMs extends float64;

/** A share of a whole, from 0 to 1. */
@minValue(0)
@maxValue(1)
scalar Ratio extends float64;

/** A number of language-model tokens. */
@minValue(0)
scalar TokenCount extends int64;

/** A SHA-256 digest in lower-case hexadecimal. */
@minLength(64)
@maxLength(64)
@pattern("^[a-f0-9]{64}$")
scalar Sha256Hash extends string;

/** An OpenTelemetry span id: 8 bytes in lower-case hexadecimal. */
@minLength(16)
@maxLength(16)
@pattern("^[a-f0-9]{16}$")
scalar SpanId extends string;

/** An OpenTelemetry trace id: 16 bytes in lower-case hexadecimal. */
@minLength(32)
@maxLength(32)
@pattern("^[a-f0-9]{32}$")
scalar TraceId extends string;

/** The stage at which something went wrong. */
enum ErrorCategory {
  authentication,
  transport,
  protocol,
  serialization,
  schema_validation,
  tool_error,
  timeout,
  cancelled,
  internal,
}

/** A failure, with every secret removed. */
model Error {
  /** The stage at which it happened. */
  category: ErrorCategory;

  /** A stable name for the cause, for programs. */
  code: string;

  /** The cause, for people. */
  message: string;

  /** When it happened. */
  occurredAt: utcDateTime;

  /** Whether the same request could succeed later. */
  retryable: boolean;

  /** Further facts; their shape depends on the code. */
  details?: unknown;
}

// Fields that several models spread.
alias Timestamps = {
  /** When it was made. */
  createdAt: utcDateTime;

  /** When it was last edited. */
  updatedAt: utcDateTime;
};

alias Interval = {
  /** When the work began; absent if it has not. */
  startedAt?: utcDateTime;

  /** When the work ended; absent if it has not. */
  completedAt?: utcDateTime;
};

alias Paged = {
  /** Asks for the next page; absent on the last one. */
  nextCursor?: string;
};

alias Idempotent = {
  /** Chosen by the caller. A request that repeats a key is not carried out again. */
  @minLength(8)
  @maxLength(256)
  idempotencyKey: string;
};

alias Repeatable = {
  /** Chosen by the caller. A request that repeats a key gives what the first one made. */
  @minLength(8)
  @maxLength(256)
  idempotencyKey?: string;
};

alias InWorkspace = {
  /** The workspace that holds it. */
  workspaceId: WorkspaceId;
};

alias Labelled = {
  /** A name for people. */
  name: string;

  /** What it is for. */
  description?: string;
};
