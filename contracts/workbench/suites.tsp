namespace Workbench;

/** A saved call of a tool, with what must be true of it. */
model TestCase {
  /** Identifies the test case. */
  id: TestCaseId;

  ...InWorkspace;

  /** The server to call. */
  serverId: ServerId;

  ...Labelled;

  /** The tool to call. */
  toolName: string;

  /** Its arguments. */
  arguments?: unknown;

  /** How long to wait for the result, in milliseconds. */
  @minValue(1)
  @maxValue(3600000)
  timeoutMs: int32;

  /** What must be true of the call. */
  assertions: TestAssertion[];

  /** Labels to select it by. */
  tags: string[];

  ...Timestamps;
}

alias TestLabels = {
  /** A name for people. */
  @minLength(1)
  @maxLength(160)
  name: string;

  /** What it is for. */
  @maxLength(4000)
  description?: string;

  /** Labels to select it by. */
  tags?: string[];
};

alias TestCaseSettings = {
  /** The server to call. */
  serverId: ServerId;

  ...TestLabels;

  /** The tool to call. */
  @minLength(1)
  toolName: string;

  /** Its arguments. */
  arguments?: unknown;

  /** What must be true of the call. */
  @minItems(1)
  assertions: TestAssertion[];
};

/** Saves a test case. */
model TestCaseCreateRequest {
  ...TestCaseSettings;

  /** How long to wait for the result, in milliseconds. */
  @minValue(1)
  @maxValue(3600000)
  timeoutMs: int32 = 30000;

  /** A suite to add it to, at the end. */
  suiteId?: SuiteId;

  /** The name of a suite to make of it. */
  @minLength(1)
  @maxLength(160)
  newSuiteName?: string;

  ...Repeatable;
}

/** Edits a test case. Absent fields keep their values. */
model TestCaseUpdateRequest {
  ...OptionalProperties<TestCaseSettings>;

  /** How long to wait for the result, in milliseconds. */
  @minValue(1)
  @maxValue(3600000)
  timeoutMs?: int32;
}

/** One page of test cases. */
model TestCasePage {
  /** The test cases on this page. */
  testCases: TestCase[];

  ...Paged;
}

/** A saved group of test cases. */
model TestSuite {
  /** Identifies the suite. */
  id: SuiteId;

  ...InWorkspace;
  ...Labelled;

  /** Its test cases, in the order in which they start. */
  @minItems(1)
  testCaseIds: TestCaseId[];

  /** Labels to select it by. */
  tags: string[];

  ...Timestamps;
}

alias SuiteSettings = {
  ...TestLabels;

  /** Its test cases, in the order in which they start. */
  @minItems(1)
  testCaseIds: TestCaseId[];
};

/** For each server's id, the tools that may be called although they are not read-only, or true for all. */
model AllowedEffects is Record<string[] | boolean>;

/** Saves a suite. */
model TestSuiteCreateRequest {
  ...SuiteSettings;
  ...Repeatable;
}

/** Edits a suite. Absent fields keep their values. */
model TestSuiteUpdateRequest {
  ...OptionalProperties<SuiteSettings>;

  /** What the suite's file says under `allowEffects`. */
  allowEffects?: AllowedEffects;
}

/** One page of suites. */
model TestSuitePage {
  /** The suites on this page. */
  suites: TestSuite[];

  ...Paged;
}

/** A suite with its test cases and servers, as `stipula test` reads it. */
model SuiteFile {
  /** The file's name. Its ending tells JSON from YAML. */
  @minLength(1)
  @maxLength(255)
  fileName: string;

  /** The file's content. */
  text: string;
}

/** What an import of a suite file would do. */
model SuiteFilePreview {
  /** The suite's name. */
  name: string;

  /** How many test cases it has. */
  testCaseCount: int32;

  /** The folder of an equal file below the workbench's own folder, if there is one. */
  folder?: string;

  /** Whether it starts a server whose paths depend on the file's folder. */
  needsFolder: boolean;

  /** The name of the suite that has this id already. */
  replaces?: string;

  /** The names of the other suites that share a test case or a server with that one. */
  sharedWith: string[];

  /** The names of that suite's test cases which the file lacks. They would leave the suite. */
  leaving: string[];
}

/** Deletes test cases, and takes them out of their suites. A suite that is left empty is deleted. */
model TestCaseDeletionRequest {
  /** The test cases. */
  @minItems(1)
  testCaseIds: TestCaseId[];
}
