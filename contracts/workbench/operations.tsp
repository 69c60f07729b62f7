using Http;

namespace Workbench;

alias WorkspacePath = {
  @path workspaceId: WorkspaceId;
};

alias ServerPath = {
  ...WorkspacePath;
  @path serverId: ServerId;
};

alias Paging<Usual extends valueof int32> = {
  /** The `nextCursor` of the page before. */
  @query cursor?: string;

  /** The most entries on a page. */
  @query
  @minValue(1)
  @maxValue(1000)
  limit?: int32 = Usual;
};

alias Following = {
  /** Only the events of this call. */
  @query executionId?: ExecutionId;

  /** The id of the last event that the caller has had. The stream goes on after it. */
  @header("Last-Event-ID") lastEventIdHeader?: string;

  /** The same, if there is no such header. `-N` asks for the last N events. */
  @query lastEventId?: string;
};

alias Unchanged = {
  /** The `updatedAt` that the caller has seen. The request is refused if there has been an edit since. */
  @query ifUpdatedAt?: string;
};

alias SignedIn = {
  /** The session's secret, which no script on a page can read. */
  @header("Set-Cookie") cookie: string;

  @body session: SessionBootstrapResponse;
};

model Accepted<Reply> {
  @statusCode status: 202;
  @body reply: Reply;
}

/** Server-sent events. Each has an `id`, and its `data` is one such value as JSON. */
model EventStream<Event> {
  @header contentType: "text/event-stream";
  @body event: Event;
}

@route("/runner/session")
interface Sessions {
  /** Trades the start-up token for a session. A cookie that comes with it keeps its session. */
  @useAuth(BearerAuth | TokenInQuery | SessionCookie)
  @post
  signIn(): SignedIn | Conflicting | Refused;

  /** The caller's session. */
  @get
  read(): WorkbenchSession | Refused;
}

@route("/runner/workspaces")
interface Workspaces {
  /** All workspaces, oldest first. */
  @get
  list(): WorkspaceListResponse | Refused;

  /** Makes an empty workspace. */
  @post
  create(@body request: WorkspaceCreateRequest):
    | Workspace
    | Invalid
    | Conflicting
    | Refused;

  /** One workspace. */
  @route("/{workspaceId}")
  @get
  read(...WorkspacePath): Workspace | Absent | Refused;

  /** Edits a workspace. */
  @route("/{workspaceId}")
  @patch
  update(...WorkspacePath, ...Unchanged, @body request: WorkspaceUpdateRequest):
    | Workspace
    | Invalid
    | Absent
    | Conflicting
    | Refused;

  /** Deletes a workspace with all that it holds, unless something in it is running. */
  @route("/{workspaceId}")
  @delete
  delete(...WorkspacePath): void | Absent | Conflicting | Refused;

  /** What the user interface remembers. */
  @route("/{workspaceId}/preferences")
  @get
  readPreferences(...WorkspacePath): WorkspacePreferences | Absent | Refused;

  /** Edits what the user interface remembers. */
  @route("/{workspaceId}/preferences")
  @put
  updatePreferences(
    ...WorkspacePath,
    @body request: WorkspacePreferencesUpdateRequest,
  ): WorkspacePreferences | Invalid | Absent | Refused;
}

@route("/runner/workspaces/{workspaceId}/servers")
interface Servers {
  /** The workspace's servers, oldest first. */
  @get
  list(...WorkspacePath): ServerListResponse | Absent | Refused;

  /** Adds a server. */
  @post
  create(...WorkspacePath, @body request: ServerCreateRequest):
    | Server
    | Invalid
    | Absent
    | Conflicting
    | Refused;

  /** One server, with the state of its connection. */
  @route("/{serverId}")
  @get
  read(...ServerPath): Server | Absent | Refused;

  /** Edits a server. A new configuration ends its connection. */
  @route("/{serverId}")
  @patch
  update(...ServerPath, ...Unchanged, @body request: ServerUpdateRequest):
    | Server
    | Invalid
    | Absent
    | Conflicting
    | Refused;

  /** Deletes a server with its calls and messages, unless a test case or a running call needs it. */
  @route("/{serverId}")
  @delete
  delete(...ServerPath): void | Absent | Conflicting | Refused;

  /** Opens the connection, if it is not open. */
  @route("/{serverId}/connect")
  @post
  connect(...ServerPath):
    | Accepted<ServerActionAccepted>
    | Absent
    | Conflicting
    | Unreachable
    | Refused;

  /** Ends the connection, and keeps it closed until it is opened again. */
  @route("/{serverId}/disconnect")
  @post
  disconnect(...ServerPath):
    | Accepted<ServerActionAccepted>
    | Absent
    | Conflicting
    | Refused;

  /** Ends the connection and opens a new one. */
  @route("/{serverId}/reconnect")
  @post
  reconnect(...ServerPath):
    | Accepted<ServerActionAccepted>
    | Absent
    | Conflicting
    | Unreachable
    | Refused;

  /** What the server last listed. It is asked if it has not been yet. */
  @route("/{serverId}/discovery")
  @get
  readDiscovery(...ServerPath):
    | DiscoverySnapshot
    | Absent
    | Conflicting
    | Unreachable
    | Refused;

  /** Asks the server for its lists again. */
  @route("/{serverId}/discovery/refresh")
  @post
  refreshDiscovery(...ServerPath):
    | DiscoverySnapshot
    | Absent
    | Conflicting
    | Unreachable
    | Refused;

  /** Checks arguments against a tool's input schema. It calls nothing, and records nothing. */
  @route("/{serverId}/argument-checks")
  @post
  checkArguments(...ServerPath, @body request: ArgumentCheckRequest):
    | ArgumentCheck
    | Invalid
    | Absent
    | Conflicting
    | Unreachable
    | Refused;

  /** The server's messages, oldest first. */
  @route("/{serverId}/protocol")
  @get
  listProtocolEvents(...ServerPath, ...Paging<200>):
    | ProtocolEventPage
    | Invalid
    | Absent
    | Refused;

  /** The server's messages, from the first, and then as they come. */
  @route("/{serverId}/protocol/stream")
  @get
  streamProtocolEvents(
    ...ServerPath,
    ...Following,
  ): EventStream<ProtocolEvent> | Absent | Refused;
}

@route("/runner/workspaces/{workspaceId}/servers/{serverId}/executions")
interface Executions {
  /** The server's calls, newest first. */
  @get
  list(...ServerPath, @query status?: ExecutionStatus, ...Paging<100>):
    | ExecutionPage
    | Invalid
    | Absent
    | Refused;

  /** Calls a tool, once. The reply does not wait for the result. */
  @post
  start(...ServerPath, @body request: ExecutionRequest):
    | Accepted<ExecutionAccepted>
    | Invalid
    | Absent
    | Conflicting
    | Unreachable
    | Refused;

  /** Each state that the calls have had, from the first, and then as they come. */
  @route("/stream")
  @get
  stream(
    ...ServerPath,
    ...Following,
  ): EventStream<ExecutionRecord> | Absent | Refused;

  /** One call, with its result once it has one. */
  @route("/{executionId}")
  @get
  read(
    ...ServerPath,
    @path executionId: ExecutionId,
  ): ExecutionRecord | Absent | Refused;

  /** Stops waiting for a call, and tells the server to stop. */
  @route("/{executionId}/cancel")
  @post
  cancel(
    ...ServerPath,
    @path executionId: ExecutionId,
    @body request: ExecutionCancelRequest,
  ): Accepted<ExecutionAccepted> | Invalid | Absent | Conflicting | Refused;

  /** The span of a call. */
  @route("/{executionId}/telemetry")
  @get
  readTelemetry(
    ...ServerPath,
    @path executionId: ExecutionId,
  ): ExecutionTelemetryResponse | Absent | Refused;
}

@route("/runner/workspaces/{workspaceId}/test-cases")
interface TestCases {
  /** The workspace's test cases, oldest first. */
  @get
  list(
    ...WorkspacePath,
    @query serverId?: ServerId,
    @query toolName?: string,
    ...Paging<100>,
  ): TestCasePage | Invalid | Absent | Refused;

  /** Saves a test case. */
  @post
  create(...WorkspacePath, @body request: TestCaseCreateRequest):
    | TestCase
    | Invalid
    | Absent
    | Conflicting
    | Refused;

  /** One test case. */
  @route("/{testCaseId}")
  @get
  read(
    ...WorkspacePath,
    @path testCaseId: TestCaseId,
  ): TestCase | Absent | Refused;

  /** Edits a test case. Earlier runs keep it as it was. */
  @route("/{testCaseId}")
  @patch
  update(
    ...WorkspacePath,
    @path testCaseId: TestCaseId,
    ...Unchanged,
    @body request: TestCaseUpdateRequest,
  ): TestCase | Invalid | Absent | Conflicting | Refused;

  /** Deletes a test case, unless a suite holds it. */
  @route("/{testCaseId}")
  @delete
  delete(...WorkspacePath, @path testCaseId: TestCaseId):
    | void
    | Absent
    | Conflicting
    | Refused;

  /** Starts a run of one test case. */
  @route("/{testCaseId}/run")
  @post
  run(
    ...WorkspacePath,
    @path testCaseId: TestCaseId,
    @body request: TestCaseRunRequest,
  ): Accepted<EvaluationRunAccepted> | Invalid | Absent | Conflicting | Refused;
}

@route("/runner/workspaces/{workspaceId}/suites")
interface Suites {
  /** The workspace's suites, oldest first. */
  @get
  list(...WorkspacePath, ...Paging<100>):
    | TestSuitePage
    | Invalid
    | Absent
    | Refused;

  /** Saves a suite. */
  @post
  create(...WorkspacePath, @body request: TestSuiteCreateRequest):
    | TestSuite
    | Invalid
    | Absent
    | Conflicting
    | Refused;

  /** One suite. */
  @route("/{suiteId}")
  @get
  read(...WorkspacePath, @path suiteId: SuiteId): TestSuite | Absent | Refused;

  /** Edits a suite. */
  @route("/{suiteId}")
  @patch
  update(
    ...WorkspacePath,
    @path suiteId: SuiteId,
    ...Unchanged,
    @body request: TestSuiteUpdateRequest,
  ): TestSuite | Invalid | Absent | Conflicting | Refused;

  /** Deletes a suite, and leaves its test cases and runs. */
  @route("/{suiteId}")
  @delete
  delete(...WorkspacePath, @path suiteId: SuiteId):
    | void
    | Absent
    | Conflicting
    | Refused;

  /** Starts a run of a suite. */
  @route("/{suiteId}/run")
  @post
  run(
    ...WorkspacePath,
    @path suiteId: SuiteId,
    @body request: SuiteRunRequest,
  ): Accepted<EvaluationRunAccepted> | Invalid | Absent | Conflicting | Refused;
}

@route("/runner/workspaces/{workspaceId}")
interface SuiteFiles {
  /** Adds a file's suite, test cases and servers. */
  @route("/suite-files")
  @post
  create(
    ...WorkspacePath,

    /** The folder that the file's paths start from. The default is the workbench's own. */
    @query folder?: string,

    /** Whether to update the suite that has this id. Otherwise nothing that is there is changed. */
    @query replace?: boolean = false,

    @body request: SuiteFile,
  ): TestSuite | Invalid | Absent | Conflicting | Refused;

  /** A suite as a file for `stipula test`. */
  @route("/suites/{suiteId}/file")
  @get
  read(...WorkspacePath, @path suiteId: SuiteId):
    | SuiteFile
    | Absent
    | Conflicting
    | Refused;
}

@route("/runner/workspaces/{workspaceId}/evaluation-runs")
interface EvaluationRuns {
  /** The workspace's runs, newest first. */
  @get
  list(...WorkspacePath, @query status?: EvaluationRunStatus, ...Paging<100>):
    | EvaluationRunPage
    | Invalid
    | Absent
    | Refused;

  /** How two runs that have ended differ. */
  @route("/compare")
  @post
  compare(...WorkspacePath, @body request: EvaluationComparisonRequest):
    | EvaluationRunComparison
    | Invalid
    | Absent
    | Conflicting
    | Refused;

  /** One run, with its results so far. */
  @route("/{evaluationRunId}")
  @get
  read(
    ...WorkspacePath,
    @path evaluationRunId: EvaluationRunId,
  ): EvaluationRun | Absent | Refused;

  /** Makes a file of a run that has ended. */
  @route("/{evaluationRunId}/export")
  @post
  export(
    ...WorkspacePath,
    @path evaluationRunId: EvaluationRunId,
    @body request: EvaluationExportRequest,
  ):
    | Accepted<EvaluationExportAccepted>
    | Invalid
    | Absent
    | Conflicting
    | Refused;

  /** The facts about such a file. */
  @route("/{evaluationRunId}/exports/{exportId}")
  @get
  readExport(
    ...WorkspacePath,
    @path evaluationRunId: EvaluationRunId,
    @path exportId: EvaluationExportId,
  ): EvaluationExport | Absent | Refused;

  /** Such a file, with its content. */
  @route("/{evaluationRunId}/exports/{exportId}/content")
  @get
  readExportContent(
    ...WorkspacePath,
    @path evaluationRunId: EvaluationRunId,
    @path exportId: EvaluationExportId,
  ): EvaluationExportArtifact | Absent | Conflicting | Refused;
}
