using OpenAPI;

namespace Workbench;

/** Says where a secret is kept. The value itself is never stored or sent back. */
model SecretReference {
  /** Secrets come from the workbench's own environment. */
  source: "environment";

  /** The variable that holds the value. */
  @pattern("^[A-Za-z_][A-Za-z0-9_]*$")
  environmentVariable: string;
}

/** A secret that a child process is given as an environment variable. */
model EnvironmentSecretReference {
  /** The variable's name in the child. */
  @pattern("^[A-Za-z_][A-Za-z0-9_]*$")
  name: string;

  /** Where its value comes from. */
  secret: SecretReference;
}

/** The HTTP authentication scheme that wraps a secret. */
enum HeaderSecretScheme {
  bearer,
  basic,
}

/** A secret that is sent as an HTTP header. */
model HeaderSecretReference {
  /** The header's name. */
  @minLength(1)
  name: string;

  /** Where its value comes from. */
  secret: SecretReference;

  /** How the value is wrapped; absent sends it as it is. */
  scheme?: HeaderSecretScheme;
}

/** The ways to reach a server. */
enum TransportKind {
  stdio,
  streamable_http,
  sse,
  inproc,
  builtin,
}

/** A server that runs as a child process and speaks over its standard streams. */
model StdioServerConfiguration {
  /** Selects this transport. */
  transport: "stdio";

  /** The program to start. No shell is involved. */
  @minLength(1)
  command: string;

  /** The program's arguments. */
  arguments?: string[];

  /** The folder to start it in. */
  workingDirectory?: string;

  /** Secrets to add to its environment. */
  environment?: EnvironmentSecretReference[];

  /** Plain variables to add to its environment. In a value, `${NAME}` stands for a secret. */
  variables?: Record<string>;
}

alias HttpEndpoint = {
  /** The server's URL. */
  endpoint: url;

  /** Secrets to send as headers with every request. */
  headers?: HeaderSecretReference[];

  /** Plain headers to send with every request. In a value, `${NAME}` stands for a secret. */
  plainHeaders?: Record<string>;
};

/** A server that is reached over Streamable HTTP. */
model StreamableHttpServerConfiguration {
  /** Selects this transport. */
  transport: "streamable_http";

  ...HttpEndpoint;
}

/** A server that is reached over the older HTTP transport with server-sent events. */
model SseServerConfiguration {
  /** Selects this transport. */
  transport: "sse";

  ...HttpEndpoint;
}

/** A server object that runs inside the workbench's process. */
model InProcessServerConfiguration {
  /** Selects this transport. */
  transport: "inproc";

  /** Where the object is, as `module:attribute`. */
  @minLength(1)
  implementation: string;

  /** The folder in which the module is looked for first. */
  workingDirectory?: string;
}

/** A server that ships with the workbench. */
model BuiltinServerConfiguration {
  /** Selects this transport. */
  transport: "builtin";

  /** Which of the shipped servers. */
  @minLength(1)
  name: string;
}

/** How to reach a server. */
@oneOf
union ServerConfiguration {
  StdioServerConfiguration,
  StreamableHttpServerConfiguration,
  SseServerConfiguration,
  InProcessServerConfiguration,
  BuiltinServerConfiguration,
}

/** The states of a connection. */
enum ConnectionStatus {
  disconnected,
  connecting,
  connected,
  disconnecting,
  reconnecting,
  failed,
}

/** What a server said of itself when the connection opened. */
model InitializationSnapshot {
  /** When the handshake ended. */
  initializedAt: utcDateTime;

  /** The MCP revision that was agreed. */
  protocolVersion: string;

  /** The server's name and version, as it gave them. */
  serverIdentity: unknown;

  /** The capabilities that it declared. */
  capabilities: unknown;

  /** Its advice to clients. */
  instructions?: string;

  /** What the transport knows of the session. */
  sessionInfo?: unknown;

  /** The whole reply to the handshake. */
  result: unknown;
}

/** A connection at one moment. */
model ConnectionSnapshot {
  /** Its state. */
  status: ConnectionStatus;

  /** When it entered that state. */
  changedAt: utcDateTime;

  /** When it last opened. */
  connectedAt?: utcDateTime;

  /** When it last closed. */
  disconnectedAt?: utcDateTime;

  /** The last handshake. */
  initialization?: InitializationSnapshot;

  /** The last failure. */
  recentError?: Error;
}

/** A server that a workspace knows. */
model Server {
  /** Identifies the server. */
  id: ServerId;

  ...InWorkspace;
  ...Labelled;

  /** How to reach it. */
  configuration: ServerConfiguration;

  /** The URIs that it is given when it asks for the client's roots. */
  roots?: string[];

  /** The revision of MCP to ask for. Without one, it is the newest that the server has. */
  protocolRevision?: ProtocolRevision;

  /** The present state of the connection. */
  connection: ConnectionSnapshot;

  ...Timestamps;
}

alias ServerSettings = {
  /** A name for people. */
  @minLength(1)
  @maxLength(120)
  name: string;

  /** What it is for. */
  @maxLength(2000)
  description?: string;

  /** How to reach the server. */
  configuration: ServerConfiguration;

  /** The URIs that it is given when it asks for the client's roots. */
  roots?: string[];

  /** The revision of MCP to ask for. Without one, it is the newest that the server has. */
  protocolRevision?: ProtocolRevision;
};

/** Adds a server to a workspace. */
model ServerCreateRequest {
  ...ServerSettings;

  /** Whether to connect at once. */
  autoConnect?: boolean = false;

  ...Repeatable;
}

/** Edits a server. Absent fields keep their values. */
model ServerUpdateRequest {
  ...OptionalProperties<ServerSettings>;
}

/** The servers of a workspace. */
model ServerListResponse {
  /** Every one of them. */
  servers: Server[];
}

/** Confirms a request to connect or disconnect. */
model ServerActionAccepted {
  /** The server, as it was when the request was taken. */
  server: Server;
}

/** One of a server's lists. */
model DiscoveryCollection {
  /** The entries, as the server sent them. */
  items: unknown[];

  /** How many entries there are. */
  @minValue(0)
  count: int32;

  /** Whether the list was read to its end. */
  complete: boolean;

  /** The cursor at which reading began. */
  cursor?: string;

  /** The cursor at which reading can go on. */
  nextCursor?: string;

  /** When the list was read. */
  discoveredAt: utcDateTime;
}

/** Everything that a server lists. */
model DiscoverySnapshot {
  /** The server that was asked. */
  serverId: ServerId;

  /** When the first list was requested. */
  startedAt: utcDateTime;

  /** When the last list arrived. */
  completedAt: utcDateTime;

  /** Its tools. */
  tools: DiscoveryCollection;

  /** Its resources. */
  resources: DiscoveryCollection;

  /** Its resource templates. */
  resourceTemplates: DiscoveryCollection;

  /** Its prompts. */
  prompts: DiscoveryCollection;
}

/** A revision of MCP, or the newest that a server has. */
union ProtocolRevision {
  "newest",
  "2026-07-28",
  "2025-11-25",
  "2025-06-18",
  "2025-03-26",
  "2024-11-05",
}
