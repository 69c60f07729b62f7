// Makes, renames, opens, purges and deletes workspaces.
import { askToPurge } from "../calls/purge-dialog.js";
import { get, patch, post, send, workspacePath } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { html, useState } from "../core/preact.js";
import { go, href } from "../core/route.js";
import { moment } from "../core/wording.js";
import { Dialog, ask, askToDelete, useKey } from "../widgets/dialog.js";
import { Field, useDraft } from "../widgets/fields.js";
import { Done } from "../widgets/states.js";
import { RowActions, Table } from "../widgets/table.js";
import { Title } from "../widgets/text.js";

const DELETED_WITH_IT = "Its servers, calls, test cases, suites and runs are deleted with it.";

function WorkspaceDialog({ workspace, close }) {
  const [draft, bind] = useDraft({ name: workspace?.name ?? "" });
  const idempotencyKey = useKey();
  function submit() {
    if (workspace) return patch(workspacePath(workspace.id), workspace, draft);
    return post("/runner/workspaces", { ...draft, idempotencyKey });
  }
  const title = workspace ? "Rename the workspace" : "New workspace";
  return html`<${Dialog} title=${title} verb="Save" submit=${submit} close=${close}>
    <${Field} label="Name" required maxlength="120" ...${bind("name")} />
  <//>`;
}

/** Names a workspace's servers, by which it is most easily known again. */
function ServerNames({ workspace }) {
  const loaded = useLoad(() => get(`${workspacePath(workspace.id)}/servers`));
  const names = loaded.value?.servers.map(({ name }) => name);
  if (!names) return null;
  return names.join(", ") || html`<span class="hint">No servers</span>`;
}

export function Workspaces({ workspaces, isLost, reload }) {
  const [purged, setPurged] = useState();
  const edit = (workspace) => ask(WorkspaceDialog, { workspace }).then(reload);
  async function remove(workspace) {
    const submit = () => send("DELETE", workspacePath(workspace.id));
    if (!(await askToDelete(workspace.name, DELETED_WITH_IT, submit))) return;
    const other = workspaces.find((each) => each !== workspace);
    reload();
    go({ view: "workspaces", workspace: other?.id ?? "" });
  }
  function showActions(workspace) {
    const actions = {
      Rename: () => edit(workspace),
      Purge: () => askToPurge(workspace.id).then(setPurged),
      Delete: () => remove(workspace),
    };
    return html`<${RowActions} subject=${workspace.name} actions=${actions} />`;
  }
  const columns = {
    Name: ({ id, name }) => html`<a href=${href({ view: "servers", workspace: id })}>${name}</a>`,
    Servers: (workspace) => html`<${ServerNames} workspace=${workspace} />`,
    Made: ({ createdAt }) => moment(createdAt),
    Actions: showActions,
  };
  return html`
    <${Title} text="Workspaces">
      <button class="primary" onClick=${() => edit()}>New workspace</button>
    <//>
    ${
      isLost &&
      html`<p class="notice warn" role="alert">That link is to a workspace that is not here.</p>`
    }
    <p class="hint">
      Each workspace has its own servers, tests and runs. Whoever has the token sees them all.
    </p>
    <${Done} text=${purged} />
    <${Table} label="Workspaces" rows=${workspaces} columns=${columns} />
  `;
}
