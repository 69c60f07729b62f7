namespace Workbench;

/** How to carry out a run. */
model EvaluationRunRequest {
  ...Idempotent;

  /** Lets tools run that are not annotated read-only. */
  confirmation?: ExecutionConfirmationRequest;

  /** How many test cases may be in flight at once. */
  @minValue(1)
  @maxValue(50)
  concurrency?: int32 = 1;

  /** Whether to start nothing more once a test case has not passed. */
  failFast?: boolean = false;

  /** The only tools with effects that may be called. It overrules `confirmation` and the suite. */
  onlyEffects?: AllowedEffects;

  /** The `digest` of the plan that the user has seen. The run is refused if that has changed. */
  planDigest?: string;
}

/** Runs one test case. */
model TestCaseRunRequest extends EvaluationRunRequest {}

/** Runs a suite. */
model SuiteRunRequest extends EvaluationRunRequest {
  /** The test cases to run; absent means all. */
  @minItems(1)
  selectedTestCaseIds?: TestCaseId[];
}

/** A suite as it was when a run began. */
model EvaluationSuiteSnapshot {
  /** Identifies the suite. */
  id: SuiteId;

  ...Labelled;

  /** Its test cases. */
  testCaseIds: TestCaseId[];

  /** Its labels. */
  tags: string[];
}

/** A test case as it was when a run began. */
model EvaluationTestCaseSnapshot {
  /** Identifies the test case. */
  id: TestCaseId;

  /** The server to call. */
  serverId: ServerId;

  ...Labelled;

  /** The tool to call. */
  toolName: string;

  /** Its arguments. */
  arguments?: unknown;

  /** How long to wait for the result, in milliseconds. */
  timeoutMs: int32;

  /** What must be true of the call. */
  assertions: TestAssertion[];

  /** Its labels. */
  tags: string[];
}

/** The outcomes of a test case; `error` means that there was no answer to judge. */
enum EvaluationResultStatus {
  passed,
  failed,
  error,
  skipped,
}

/** How one test case fared. */
model EvaluationTestResult {
  /** The test case. */
  testCase: EvaluationTestCaseSnapshot;

  /** Its call; absent if none was made. */
  executionId?: ExecutionId;

  /** The outcome. */
  status: EvaluationResultStatus;

  ...Interval;

  /** How long the call took. */
  durationMs?: DurationMs;

  /** The outcome of each assertion. */
  assertions: AssertionResult[];

  /** What went wrong with the call, or why none was made. */
  error?: Error;
}

/** A run in figures. */
model EvaluationSummary {
  /** All test cases. */
  @minValue(0)
  total: int32;

  /** Those whose assertions all held. */
  @minValue(0)
  passed: int32;

  /** Those with an assertion that did not hold. */
  @minValue(0)
  failed: int32;

  /** Those that could not be judged. */
  @minValue(0)
  errors: int32;

  /** Those that were not run. */
  @minValue(0)
  skipped: int32;

  /** Of the test cases that ran, the share that passed. */
  successRate: Ratio;

  /** Of the test cases that ran, the share that could be judged. */
  reliability: Ratio;

  /** The mean time of a call. */
  meanDurationMs?: DurationMs;

  /** The median time of a call. */
  p50DurationMs?: DurationMs;

  /** The time within which 95% of calls ended. */
  p95DurationMs?: DurationMs;

  /** The time within which 99% of calls ended. */
  p99DurationMs?: DurationMs;

  ...Spending;
}

/** The states of a run. A `completed` run may hold test cases that failed. */
enum EvaluationRunStatus {
  queued,
  running,
  completed,
  failed,
  cancelled,
}

/** Some test cases, run together, and their outcomes. */
model EvaluationRun {
  /** Identifies the run. */
  id: EvaluationRunId;

  ...InWorkspace;

  /** The suite that the test cases come from. */
  suite?: EvaluationSuiteSnapshot;

  /** The test cases that were selected. */
  testCases: EvaluationTestCaseSnapshot[];

  /** How far it has got. */
  status: EvaluationRunStatus;

  /** When the request was taken. */
  createdAt: utcDateTime;

  ...Interval;

  /** The outcomes so far. */
  results: EvaluationTestResult[];

  /** The outcomes in figures. */
  summary?: EvaluationSummary;

  /** The consent under which it ran. */
  confirmation?: ExecutionConfirmationEvidence;

  /** Leads to its traces. */
  telemetry?: TelemetryCorrelation;

  /** Why the run as a whole did not complete. */
  error?: Error;
}

/** Confirms a request for a run. */
model EvaluationRunAccepted {
  /** The run, as it was when the request was taken. */
  run: EvaluationRun;
}

/** One page of runs. */
model EvaluationRunPage {
  /** The runs on this page. */
  runs: EvaluationRun[];

  ...Paged;
}

/** Asks how two runs differ. */
model EvaluationComparisonRequest {
  /** The run to measure against. */
  baselineRunId: EvaluationRunId;

  /** The run to judge. */
  candidateRunId: EvaluationRunId;
}

/** How a test case moved between two runs. */
enum RegressionStatus {
  improved,
  regressed,
  unchanged,
  added,
  removed,
}

/** One test case in two runs. */
model EvaluationTestComparison {
  /** The test case. */
  testCaseId: TestCaseId;

  /** How it moved. */
  status: RegressionStatus;

  /** Its outcome in the baseline; absent if it is new. */
  baselineStatus?: EvaluationResultStatus;

  /** Its outcome in the candidate; absent if it is gone. */
  candidateStatus?: EvaluationResultStatus;

  /** How much longer its call took in the candidate. */
  durationDeltaMs?: float64;
}

/** How two runs differ. Each delta is the candidate's figure less the baseline's. */
model EvaluationRunComparison {
  ...EvaluationComparisonRequest;

  /** The baseline in figures. */
  baseline: EvaluationSummary;

  /** The candidate in figures. */
  candidate: EvaluationSummary;

  /** The change in the success rate. */
  successRateDelta: float64;

  /** The change in reliability. */
  reliabilityDelta: float64;

  /** The change in the 95th percentile, in milliseconds. */
  p95DurationDeltaMs?: float64;

  /** The change in tokens used. */
  tokenDelta?: int64;

  /** The change in cost, in US dollars. */
  costDeltaUsd?: float64;

  /** Every test case of either run. */
  tests: EvaluationTestComparison[];

  /** When the comparison was made. */
  comparedAt: utcDateTime;
}

/** A tool that a run would call. */
model PlannedTool {
  /** Its server. */
  serverId: ServerId;

  /** Its name. */
  toolName: string;

  /** How many test cases call it. */
  calls: int32;

  /** Whether the server marked it read-only when it last listed it; absent if it never has. */
  isReadOnly?: boolean;
}

/** What a run of a suite or a test case would start and call. */
model RunPlan {
  /** The name of the suite or test case. */
  name: string;

  /** Changes whenever a test case or the configuration of a server does. */
  digest: string;

  /** The servers that it would start or reach. */
  servers: Server[];

  /** The tools that it would call. */
  tools: PlannedTool[];

  /** What the suite's file says under `allowEffects`. */
  allowEffects: AllowedEffects;
}

/** Probes a server's read-only tools. */
model ProbeRequest {
  ...Idempotent;
}

/** A run without its test cases and results. */
model RunOutline {
  /** Identifies the run. */
  id: EvaluationRunId;

  /** The name of its suite or test case. */
  name: string;

  /** How far it has got. */
  status: EvaluationRunStatus;

  /** When the request was taken. */
  createdAt: utcDateTime;

  /** The outcomes in figures, once it has ended. */
  summary?: EvaluationSummary;
}

/** One page of outlines of runs. */
model RunOutlinePage {
  /** The runs on this page. */
  runs: RunOutline[];

  ...Paged;
}
