namespace Workbench;

/** A request of a server that waits for a person: an elicitation, or a request for sampling. */
model Question {
  /** Identifies the question. */
  id: string;

  /** The MCP method. */
  method: string;

  /** Its parameters, as the server sent them. */
  params: unknown;
}

/** Answers a question. */
model QuestionAnswer {
  /** The MCP result to send. Without one, the request is declined. */
  result?: Record<unknown>;
}

/** What a page that shows a server needs to stay up to date. */
model ServerState {
  /** The server. */
  server: Server;

  /** What it is asking, oldest first. */
  questions: Question[];

  /** Changes whenever its lists are read again; absent while they are out of date. */
  listingId?: string;

  /** Whether this machine's user has signed in to its URL. */
  isSignedIn: boolean;
}

/** The MCP methods that can be sent without a record of a call. None of them has effects. */
enum ReadingMethod {
  readResource: "resources/read",
  subscribe: "resources/subscribe",
  unsubscribe: "resources/unsubscribe",
  getPrompt: "prompts/get",
  complete: "completion/complete",
  ping: "ping",
}

/** Asks a server for something other than a call of a tool. */
model ReadingRequest {
  /** The MCP method. */
  method: ReadingMethod;

  /** Its parameters. */
  params: Record<unknown>;
}

/** What became of such a request. */
model ReadingOutcome {
  /** The server's result, without secrets. */
  result?: unknown;

  /** Why there is no result. */
  error?: Error;

  /** How long it took. */
  durationMs: DurationMs;
}

/** A problem that `stipula lint` finds. */
model LintProblem {
  /** The rule that it breaks. */
  rule: string;

  /** How grave it is. */
  severity: string;

  /** The tool, prompt or resource that has it. */
  subject: string;

  /** What is wrong. */
  message: string;

  /** How to mend it. */
  fix: string;
}

/** One consequence of a change, as `stipula diff` finds it. */
model ChangeFinding {
  /** What it means for existing clients. */
  verdict: string;

  /** The tool, prompt or resource that has changed. */
  subject: string;

  /** What has changed. */
  message: string;

  /** A value that shows it. */
  witness?: unknown;
}

/** How a server's lists differ from those of an earlier connection. */
model ServerChanges {
  /** When the earlier lists were read. */
  since: utcDateTime;

  /** False if the last two connections agree, and this is the change before them. */
  isSinceLastConnection: boolean;

  /** The worst verdict of the findings. */
  verdict: string;

  /** The findings, the worst first. */
  findings: ChangeFinding[];

  /** Everything whose definition was edited, be it only in its prose. */
  editedSubjects: string[];
}

/** What Stipula makes of the lists that a server last gave. */
model ServerReview {
  /** When they were read; absent if they never were. */
  listedAt?: utcDateTime;

  /** When those of the connection before were read; absent if there was none. */
  previouslyListedAt?: utcDateTime;

  /** The lint problems, errors first. */
  problems: LintProblem[];

  /** The latest change; absent if there has been none. */
  changes?: ServerChanges;

  /** Why the lists could not be reviewed. */
  unreviewedReason?: string;
}

/** Begins an OAuth sign-in. With no field, the workbench registers itself as a client. */
model SignInRequest {
  /** The scopes to ask for, in place of those that the server suggests. */
  scopes?: string[];

  /** A client that was registered by hand. */
  clientId?: string;

  /** That client's secret. Without a `redirectUri`, the client signs in as itself. */
  clientSecret?: string;

  /** The loopback address that was registered for that client. */
  redirectUri?: string;
}

/** A sign-in that has begun. */
model SignInStarted {
  /** Where the user's browser must go; absent if the sign-in is complete without one. */
  url?: string;
}

/** A command, as it would be typed into a shell. */
model CommandLine {
  /** What was typed. */
  @maxLength(100000)
  text: string;
}

/** The parts of such a command. */
model SplitCommand {
  /** The variables that are set in front of it. */
  variables: Record<string>;

  /** The program and its arguments. */
  words: string[];
}

/** The value of a secret, which the workbench keeps in memory until it stops. */
model HeldSecret {
  /** The name by which configurations refer to it. */
  @pattern("^[A-Za-z_][A-Za-z0-9_]*$")
  name: string;

  /** Its value. */
  @minLength(1)
  value: string;
}

/** The files in which MCP clients list their servers. */
model ClientFilePaths {
  /** Those that exist, the project's before the user's. */
  paths: string[];
}

/** Reads the file in which an MCP client lists its servers. */
model ClientFileRequest {
  /** The file, on the workbench's machine. */
  @minLength(1)
  path: string;

  /** The names of the servers to add. Without any, the file is only read. */
  add?: string[];
}

/** One server of such a file. */
model ClientFileEntry {
  /** Its name. */
  name: string;

  /** How the workbench would reach it. Its credentials are replaced by the names of secrets. */
  configuration?: ServerConfiguration;

  /** Why it cannot be added. */
  obstacle?: string;

  /** True if adding it would change the configuration of the workspace's server of this name. */
  isReplacement?: boolean;
}

/** The servers of such a file. */
model ClientFileListing {
  /** Every one of them. */
  entries: ClientFileEntry[];
}
