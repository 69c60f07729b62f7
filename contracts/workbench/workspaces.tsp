namespace Workbench;

/** The person or program behind a session. */
model PrincipalIdentity {
  /** Identifies the principal. */
  id: string;

  /** A name for people. */
  displayName?: string;

  /** Principals are always those of the machine that runs the workbench. */
  local: true;
}

/** A principal's access to some workspaces. */
model WorkbenchSession {
  /** Identifies the session. */
  id: SessionId;

  /** Whose session it is. */
  principal: PrincipalIdentity;

  /** The workspaces that it may use. */
  workspaceIds: WorkspaceId[];

  /** The workspace that is open. */
  activeWorkspaceId?: WorkspaceId;

  /** When the session began. */
  createdAt: utcDateTime;

  /** When it lapses; absent if it never does. */
  expiresAt?: utcDateTime;
}

/** The session that a client is given when it first connects. */
model SessionBootstrapResponse extends WorkbenchSession {}

/** A separate collection of servers, test cases and runs. */
model Workspace {
  /** Identifies the workspace. */
  id: WorkspaceId;

  /** The principal that owns it. */
  ownerId: string;

  ...Labelled;
  ...Timestamps;
}

alias WorkspaceSettings = {
  /** A name for people. */
  @minLength(1)
  @maxLength(120)
  name: string;

  /** What it is for. */
  @maxLength(2000)
  description?: string;
};

/** Makes a workspace. */
model WorkspaceCreateRequest {
  ...WorkspaceSettings;
  ...Repeatable;
}

/** Edits a workspace. Absent fields keep their values. */
model WorkspaceUpdateRequest {
  ...OptionalProperties<WorkspaceSettings>;
}

/** The workspaces that a session may use. */
model WorkspaceListResponse {
  /** Every such workspace. */
  workspaces: Workspace[];
}

/** How a user interface asks for a tool's arguments. */
enum ToolInputMode {
  form,
  json,
}

alias Preferences = {
  /** The server that is selected. */
  selectedServerId?: ServerId;

  /** The tool that is selected. */
  @maxLength(1024)
  selectedToolName?: string;

  /** How arguments are entered. */
  inputMode: ToolInputMode;

  /** The panel that is in front. */
  @maxLength(128)
  activePanel?: string;

  /** Whether the dense layout is on. */
  compactMode: boolean;
};

/** What a user interface remembers about a workspace. */
model WorkspacePreferences {
  ...InWorkspace;
  ...Preferences;

  /** When the preferences were last edited. */
  updatedAt: utcDateTime;
}

/** Edits the preferences. Absent fields keep their values. */
model WorkspacePreferencesUpdateRequest {
  ...OptionalProperties<Preferences>;
}
