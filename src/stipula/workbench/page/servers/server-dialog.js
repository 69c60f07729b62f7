// Adds a server, or edits one. It starts nothing.
import { patch, post, send, serverPath } from "../core/api.js";
import { useLoad, useSettled } from "../core/loading.js";
import { html } from "../core/preact.js";
import { Dialog, useKey } from "../widgets/dialog.js";
import { Field, Rows, useDraft } from "../widgets/fields.js";
import { Disclosure } from "../widgets/text.js";
import { configurationOf, draftOf, splitCommand } from "./configuration.js";

export const TRANSPORTS = {
  stdio: { words: "Command (stdio)", Fields: CommandFields, mainField: "commandLine" },
  streamable_http: { words: "Streamable HTTP", Fields: HttpFields, mainField: "endpoint" },
  sse: { words: "HTTP with SSE", Fields: HttpFields, mainField: "endpoint" },
  inproc: { words: "Python object", Fields: ObjectFields, mainField: "implementation" },
  builtin: { words: "Stipula's own tools", Fields: BuiltinFields },
};
const SCHEMES = [
  ["", "As it is"],
  ["bearer", "Bearer"],
  ["basic", "Basic"],
];
const REVISIONS = [
  ["newest", "The newest that the server has"],
  ["2026-07-28", "2026-07-28 (stateless)"],
  ["2025-11-25", "2025-11-25"],
  ["2025-06-18", "2025-06-18"],
  ["2025-03-26", "2025-03-26"],
  ["2024-11-05", "2024-11-05"],
];
const VARIABLE = {
  pattern: "\\s*[A-Za-z_]\\w*\\s*",
  title: "The name of an environment variable",
};

export function ServerDialog({ workspace, server, close }) {
  const [draft, bind] = useDraft({
    name: server?.name ?? "",
    roots: server?.roots?.join("\n") ?? "",
    revision: server?.protocolRevision ?? "newest",
    ...draftOf(server?.configuration ?? { transport: "stdio" }),
  });
  const idempotencyKey = useKey();
  const { Fields, mainField } = TRANSPORTS[draft.transport];
  async function submit() {
    const settings = { name: draft.name, configuration: await configurationOf(draft) };
    const roots = draft.roots.split(/\s*\n\s*/).filter(Boolean);
    if (roots.length || server?.roots) settings.roots = roots;
    if (draft.revision !== "newest" || server?.protocolRevision) {
      settings.protocolRevision = draft.revision;
    }
    if (server) return patch(serverPath(server), server, settings);
    return post(`${workspace}/servers`, { ...settings, idempotencyKey });
  }
  function nameField(field) {
    if (field.startsWith("configuration")) return mainField;
    return field;
  }
  let purpose = { title: "Edit the server", verb: "Save" };
  if (!server) {
    const undo = (added) => send("DELETE", serverPath(added));
    purpose = { title: "Add a server", verb: "Add and connect", undo };
  }
  const options = Object.entries(TRANSPORTS).map(([name, { words }]) => [name, words]);
  return html`<${Dialog} ...${purpose} submit=${submit} close=${close} nameField=${nameField}>
    <${Field} label="Name" required maxlength="120" ...${bind("name")} />
    <${Field} label="Transport" options=${options} ...${bind("transport")} />
    <${Fields} bind=${bind} />
    <${Disclosure} summary="Roots and revision" open=${draft.roots || draft.revision !== "newest"}>
      <${ClientFields} bind=${bind} />
    <//>
  <//>`;
}

/** Sets what kind of client the workbench is to this server. */
function ClientFields({ bind }) {
  return html`<div class="stack">
    <${Field}
      label="Roots, one on each line"
      class="code"
      rows="1"
      placeholder="file:///home/me/project"
      hint="The server is given these when it asks which folders it may work in."
      ...${bind("roots")}
    />
    <${Field} label="Protocol revision" options=${REVISIONS} ...${bind("revision")} />
  </div>`;
}

function SecretFields({ bind }) {
  return html`
    <${Field}
      label="Secret's value"
      type="password"
      hint="It is kept in memory until the workbench stops."
      ...${bind("value")}
    />
    <${Field}
      label="Secret's name"
      hint="With no value, this names a variable that was allowed with --allow-secret."
      ...${VARIABLE}
      ...${bind("secretName")}
    />
  `;
}

function FolderField({ bind }) {
  return html`<${Field}
    label="Working directory"
    placeholder="Where the workbench was started"
    ...${bind("workingDirectory")}
  />`;
}

/** Shows the words that a command is split into, so that nothing is misread unseen. */
function CommandWords({ line }) {
  const text = useSettled(line);
  const { value, error } = useLoad(async () => text.trim() && splitCommand(text), {
    after: [text],
  });
  if (error) return error.message;
  if (!value) return "It is split as a shell would, and runs on the workbench's machine.";
  const assignments = Object.entries(value.variables).map(([name, set]) => `${name}=${set}`);
  const show = (word) => html` <code class="word">${word}</code>`;
  return html`It runs as:${[...assignments, ...value.words].map(show)}`;
}

function CommandFields({ bind }) {
  const command = bind("commandLine");
  // Only a textarea keeps the line breaks of a pasted command. Enter still submits it.
  function onKeyDown(event) {
    if (event.key !== "Enter" || event.target.value.endsWith("\\")) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  }
  const blankSecret = { name: "", secretName: "", value: "" };
  return html`
    <${Field}
      label="Command"
      class="code"
      rows="1"
      required
      placeholder="python server.py"
      hint=${html`<${CommandWords} line=${command.value} />`}
      onKeyDown=${onKeyDown}
      ...${command}
    />
    <${FolderField} bind=${bind} />
    <${Rows} noun="variable" blank=${{ name: "", value: "" }} ...${bind("variables")}>
      ${(row, bindRow) => html`
        <${Field} label="Variable" required ...${VARIABLE} ...${bindRow("name")} />
        <${Field} label="Value" ...${bindRow("value")} />
      `}
    <//>
    <${Rows} noun="secret variable" blank=${blankSecret} ...${bind("environment")}>
      ${(row, bindRow) => html`
        <${Field} label="Server's variable" required ...${VARIABLE} ...${bindRow("name")} />
        <${SecretFields} bind=${bindRow} />
      `}
    <//>
  `;
}

function HttpFields({ bind }) {
  const blankSecret = { name: "Authorization", scheme: "bearer", secretName: "", value: "" };
  return html`
    <${Field}
      label="URL"
      class="code"
      required
      inputmode="url"
      placeholder="http://127.0.0.1:8000/mcp"
      ...${bind("endpoint")}
    />
    <${Rows} noun="header" blank=${{ name: "", value: "" }} ...${bind("plainHeaders")}>
      ${(row, bindRow) => html`
        <${Field} label="Header" required ...${bindRow("name")} />
        <${Field} label="Value" ...${bindRow("value")} />
      `}
    <//>
    <${Rows} noun="secret header" blank=${blankSecret} ...${bind("headers")}>
      ${(row, bindRow) => html`
        <${Field} label="Header" required ...${bindRow("name")} />
        <${Field} label="Scheme" options=${SCHEMES} ...${bindRow("scheme")} />
        <${SecretFields} bind=${bindRow} />
      `}
    <//>
  `;
}

function ObjectFields({ bind }) {
  return html`
    <${Field}
      label="Object"
      class="code"
      required
      placeholder="acme.server:app"
      hint="A server of the MCP SDK, as module:attribute."
      ...${bind("implementation")}
    />
    <${FolderField} bind=${bind} />
  `;
}

function BuiltinFields() {
  return html`<p class="hint">The tools of <code>stipula serve</code>.</p>`;
}
