// Adds servers from the configuration file of an MCP client. It starts none of them.
import { get, invalid, post } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { html, useState } from "../core/preact.js";
import { Dialog, ask } from "../widgets/dialog.js";
import { Checkbox, Field, useSelection } from "../widgets/fields.js";
import { addressOf } from "./configuration.js";

const TITLE = "Import from a client";

export async function askToImportServers(workspace) {
  const file = await ask(PathDialog, { workspace });
  return file && ask(ChoiceDialog, { workspace, ...file });
}

function PathDialog({ workspace, close }) {
  const [path, setPath] = useState("");
  const found = useLoad(() => get("/runner/client-files")).value?.paths ?? [];
  function showFound(each) {
    return html`<li>
      <button type="button" class="link" onClick=${() => setPath(each)}>${each}</button>
    </li>`;
  }
  const foundList = html`<h3>Found on that machine</h3>
    <ul class="choices found">${found.map(showFound)}</ul>`;
  async function submit() {
    const { entries } = await post(`${workspace}/client-files`, { path });
    return { path, entries };
  }
  return html`<${Dialog} title=${TITLE} verb="Read the file" submit=${submit} close=${close}>
    <${Field}
      label="Configuration file"
      name="path"
      class="code"
      required
      placeholder=".mcp.json"
      hint="Its path on the workbench's machine, such as ~/.claude.json, ~/.cursor/mcp.json,
        .vscode/mcp.json or ~/.codex/config.toml."
      value=${path}
      onChange=${setPath}
    />
    ${found.length > 0 && foundList}
  <//>`;
}

function ChoiceDialog({ workspace, path, entries, close }) {
  const harmless = entries.filter((each) => each.configuration && !each.isReplacement);
  const [chosen, choose] = useSelection(harmless.map(({ name }) => name));
  function submit() {
    if (!chosen.size) throw invalid("add", "Choose at least one server.");
    return post(`${workspace}/client-files`, { path, add: [...chosen] });
  }
  function showEntry({ name, configuration, obstacle, isReplacement }) {
    return html`<li>
      <${Checkbox}
        disabled=${!configuration}
        value=${chosen.has(name)}
        onChange=${(isChosen) => choose([name], isChosen)}
      >
        ${name}
      <//>
      <p class="hint">${obstacle ?? html`<code>${addressOf(configuration)}</code>`}</p>
      ${isReplacement && html`<p class="hint warn">This changes the server of the same name.</p>`}
    </li>`;
  }
  return html`<${Dialog} title=${TITLE} verb="Add" submit=${submit} close=${close}>
    <ul class="choices">${entries.map(showEntry)}</ul>
    <p class="hint">
      The file's credentials are not stored. The workbench reads them from it whenever it starts.
    </p>
  <//>`;
}
