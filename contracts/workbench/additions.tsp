// The operations that qyl's runner does not have.
using Http;

namespace Workbench;

@route("/runner")
interface Configurations {
  /** Splits a command as a shell would. What only a shell can do is refused. */
  @route("/command-lines")
  @post
  splitCommand(@body request: CommandLine): SplitCommand | Invalid | Refused;

  /** Keeps a secret in this replica's memory, where configurations can name it. */
  @route("/secrets")
  @post
  holdSecret(@body request: HeldSecret): void | Invalid | Refused;

  /** Finds the configuration files of the usual MCP clients on the workbench's machine. */
  @route("/client-files")
  @get
  findClientFiles(): ClientFilePaths | Refused;

  /** Lists the servers in a client's configuration file, and adds those that are asked for. */
  @route("/workspaces/{workspaceId}/client-files")
  @post
  readClientFile(...WorkspacePath, @body request: ClientFileRequest):
    | ClientFileListing
    | Invalid
    | Absent
    | Conflicting
    | Refused;
}

@route("/runner/workspaces/{workspaceId}/servers/{serverId}")
interface Inspection {
  /** The server with its open questions. It starts nothing. */
  @route("/state")
  @get
  readState(...ServerPath): ServerState | Absent | Refused;

  /** Reads a resource, gets a prompt or the like, and waits for the answer. */
  @route("/requests")
  @post
  request(...ServerPath, @body request: ReadingRequest):
    | ReadingOutcome
    | Invalid
    | Absent
    | Conflicting
    | Refused;

  /** Answers one of the server's questions. */
  @route("/questions/{questionId}/answer")
  @post
  answer(...ServerPath, @path questionId: string, @body request: QuestionAnswer):
    | void
    | Invalid
    | Absent
    | Conflicting
    | Refused;

  /** The server's lint problems, and its changes since the last connection. It starts nothing. */
  @route("/review")
  @get
  readReview(...ServerPath): ServerReview | Absent | Refused;

  /** Begins an OAuth sign-in to the server's URL. The server is connected again once that ends. */
  @route("/sign-in")
  @post
  signIn(...ServerPath, @body request: SignInRequest):
    | SignInStarted
    | Invalid
    | Absent
    | Unreachable
    | Refused;

  /** Forgets the sign-in to the server's URL, and disconnects. */
  @route("/sign-in")
  @delete
  signOut(...ServerPath): void | Absent | Refused;
}

@route("/runner/workspaces/{workspaceId}")
interface History {
  /** The server's calls without their arguments and results, newest first. */
  @route("/servers/{serverId}/call-outlines")
  @get
  listCalls(...ServerPath, ...Paging<100>):
    | CallOutlinePage
    | Invalid
    | Absent
    | Refused;

  /** A call with the credentials that the store does not keep, while this replica remembers them. */
  @route("/servers/{serverId}/executions/{executionId}/unmasked")
  @get
  readUnmasked(
    ...ServerPath,
    @path executionId: ExecutionId,
  ): ExecutionRecord | Absent | Refused;

  /** Searches the server's messages, newest first. A message's id serves as a cursor. */
  @route("/servers/{serverId}/messages")
  @get
  searchMessages(
    ...ServerPath,

    /** Only the messages that hold this text, whatever its letter case. */
    @query text?: string,

    /** Only the server's log messages, and what it wrote to stderr. */
    @query onlyLogs?: boolean = false,

    /** Only the messages of this call. */
    @query executionId?: ExecutionId,

    ...Paging<200>,
  ): ProtocolEventPage | Invalid | Absent | Refused;

  /** The workspace's runs without their results, newest first. */
  @route("/run-outlines")
  @get
  listRuns(
    ...WorkspacePath,

    /** Only the completed runs before this one, of the same suite, test case or probe. */
    @query before?: EvaluationRunId,

    ...Paging<100>,
  ): RunOutlinePage | Invalid | Absent | Refused;

  /** Deletes old calls and messages. */
  @route("/purge")
  @post
  purge(...WorkspacePath, @body request: PurgeRequest):
    | PurgeOutcome
    | Invalid
    | Absent
    | Refused;
}

@route("/runner/workspaces/{workspaceId}")
interface Runs {
  /** What a run of a suite would start and call. It starts nothing. */
  @route("/suites/{suiteId}/plan")
  @get
  planSuite(...WorkspacePath, @path suiteId: SuiteId): RunPlan | Absent | Refused;

  /** What a run of one test case would start and call. It starts nothing. */
  @route("/test-cases/{testCaseId}/plan")
  @get
  planTestCase(
    ...WorkspacePath,
    @path testCaseId: TestCaseId,
  ): RunPlan | Absent | Refused;

  /** Starts a run of the calls that `stipula test --probe` derives for the server. */
  @route("/servers/{serverId}/probe")
  @post
  probe(...ServerPath, ...Unchanged, @body request: ProbeRequest):
    | Accepted<EvaluationRunAccepted>
    | Invalid
    | Absent
    | Conflicting
    | Refused;

  /** Stops a run's calls in flight, and starts no other. A run that has ended stays as it is. */
  @route("/evaluation-runs/{evaluationRunId}/cancel")
  @post
  cancel(
    ...WorkspacePath,
    @path evaluationRunId: EvaluationRunId,
  ): Accepted<EvaluationRunAccepted> | Absent | Refused;
}

@route("/runner/workspaces/{workspaceId}")
interface Tests {
  /** Says what an import of a suite file would do. It changes nothing. */
  @route("/suite-file-previews")
  @post
  previewFile(...WorkspacePath, @body request: SuiteFile):
    | SuiteFilePreview
    | Invalid
    | Absent
    | Refused;

  /** Deletes several test cases at once, also those that suites hold. */
  @route("/test-case-deletions")
  @post
  deleteCases(...WorkspacePath, @body request: TestCaseDeletionRequest):
    | void
    | Invalid
    | Absent
    | Refused;
}
