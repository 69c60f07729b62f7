using OpenAPI;

namespace Workbench;

alias AssertionIdentity = {
  /** Identifies the assertion within its test case. */
  id: string;
};

alias AssertionTarget = {
  /** A JSON Pointer into the tool's whole result; absent means all of it. */
  path?: string;
};

/** The call ends in one of some states. */
model StatusAssertion {
  ...AssertionIdentity;

  /** Selects this kind of assertion. */
  kind: "status";

  /** The states that pass. */
  @minItems(1)
  expected: ExecutionStatus[];
}

/** A value equals the expected one. */
model ExactAssertion {
  ...AssertionIdentity;

  /** Selects this kind of assertion. */
  kind: "exact";

  ...AssertionTarget;

  /** The only value that passes. */
  expected: unknown;
}

/** A value holds the expected one, and perhaps more. */
model PartialAssertion {
  ...AssertionIdentity;

  /** Selects this kind of assertion. */
  kind: "partial";

  ...AssertionTarget;

  /** The part that must be there. */
  expected: unknown;
}

/** A value fits a JSON Schema. */
model SchemaAssertion {
  ...AssertionIdentity;

  /** Selects this kind of assertion. */
  kind: "schema";

  ...AssertionTarget;

  /** The schema to fit. */
  schema: unknown;
}

/** A text holds a match of a regular expression. */
model PatternAssertion {
  ...AssertionIdentity;

  /** Selects this kind of assertion. */
  kind: "pattern";

  ...AssertionTarget;

  /** The expression, in ECMAScript syntax. */
  pattern: string;

  /** Its flags, such as `i` to ignore letter case. */
  flags?: string;
}

/** The call is quick enough. */
model LatencyAssertion {
  ...AssertionIdentity;

  /** Selects this kind of assertion. */
  kind: "latency";

  /** The longest time that passes, in milliseconds. */
  @minValue(0)
  maxDurationMs: float64;
}

/** One thing that must be true of a call. */
@oneOf
union TestAssertion {
  StatusAssertion,
  ExactAssertion,
  PartialAssertion,
  SchemaAssertion,
  PatternAssertion,
  LatencyAssertion,
}

/** The outcomes of an assertion; `error` means that it could not be judged. */
enum AssertionStatus {
  passed,
  failed,
  error,
  skipped,
}

/** How one assertion fared. */
model AssertionResult {
  /** The assertion that was judged. */
  assertionId: string;

  /** Its kind. */
  kind: string;

  /** The outcome. */
  status: AssertionStatus;

  /** Why it did not pass. */
  message?: string;

  /** The value that was judged. */
  actual?: unknown;
}
