// Adds a server, or edits one.
import { post, send, serverPath } from "../core/api.js";
import { html } from "../core/preact.js";
import { Dialog } from "../widgets/dialog.js";
import { Field, Rows, useDraft } from "../widgets/fields.js";
import { configurationOf, draftOf } from "./configuration.js";

export const TRANSPORTS = {
  stdio: "Command (stdio)",
  streamable_http: "Streamable HTTP",
  sse: "HTTP with SSE",
  inproc: "Python object",
  builtin: "Stipula's own tools",
};
const SCHEMES = { "": "As it is", bearer: "Bearer", basic: "Basic" };
const VARIABLE = {
  required: true,
  pattern: "\\s*[A-Za-z_]\\w*\\s*",
  title: "The name of an environment variable",
};

export function ServerDialog({ workspace, server, close }) {
  const [draft, bind] = useDraft({
    name: server?.name ?? "",
    ...draftOf(server?.configuration ?? { transport: "stdio" }),
  });
  function submit() {
    const settings = { name: draft.name, configuration: configurationOf(draft) };
    return server
      ? send("PATCH", serverPath(server), settings)
      : post(`${workspace}/servers`, { ...settings, autoConnect: true });
  }
  const [title, verb] = server ? ["Edit the server", "Save"] : ["Add a server", "Add and connect"];
  return html`<${Dialog} ...${{ title, verb, submit, close }}>
    <${Field} label="Name" required maxlength="120" ...${bind("name")} />
    <${Field} label="Transport" options=${Object.entries(TRANSPORTS)} ...${bind("transport")} />
    <${FIELDS[draft.transport]} bind=${bind} />
  <//>`;
}

const SecretsHint = () => html`<p class="hint">
  A secret is a variable of the workbench's own environment, which was allowed with${" "}
  <code>--allow-secret NAME</code>. Never enter its value here.
</p>`;

const CommandFields = ({ bind }) => html`
  <${Field}
    label="Command"
    class="code"
    required
    placeholder="python server.py"
    hint="It runs on the workbench's machine, without a shell. Quote a word that has spaces."
    ...${bind("commandLine")}
  />
  <${Field}
    label="Working directory"
    placeholder="Where the workbench was started"
    ...${bind("workingDirectory")}
  />
  <${Rows} noun="secret variable" blank=${{ name: "", variable: "" }} ...${bind("environment")}>
    ${(row, bindRow) => html`
      <${Field} label="Server's variable" ...${VARIABLE} ...${bindRow("name")} />
      <${Field} label="Secret" ...${VARIABLE} ...${bindRow("variable")} />
    `}
  <//>
  <${SecretsHint} />
`;

const HttpFields = ({ bind }) => html`
  <${Field}
    label="URL"
    class="code"
    required
    inputmode="url"
    placeholder="http://127.0.0.1:8000/mcp"
    ...${bind("endpoint")}
  />
  <${Rows}
    noun="secret header"
    blank=${{ name: "Authorization", scheme: "bearer", variable: "" }}
    ...${bind("headers")}
  >
    ${(row, bindRow) => html`
      <${Field} label="Header" required ...${bindRow("name")} />
      <${Field} label="Scheme" options=${Object.entries(SCHEMES)} ...${bindRow("scheme")} />
      <${Field} label="Secret" ...${VARIABLE} ...${bindRow("variable")} />
    `}
  <//>
  <${SecretsHint} />
`;

const ObjectFields = ({ bind }) => html`<${Field}
  label="Object"
  class="code"
  required
  placeholder="acme.server:app"
  hint="A server of the MCP SDK, as module:attribute."
  ...${bind("implementation")}
/>`;

const FIELDS = {
  stdio: CommandFields,
  streamable_http: HttpFields,
  sse: HttpFields,
  inproc: ObjectFields,
  builtin: () => html`<p class="hint">The tools of <code>stipula serve</code>.</p>`,
};
