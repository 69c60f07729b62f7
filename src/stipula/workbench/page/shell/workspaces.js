// Makes, renames, opens and deletes workspaces.
import { post, send, workspacePath } from "../core/api.js";
import { html } from "../core/preact.js";
import { go, href } from "../core/route.js";
import { moment } from "../core/wording.js";
import { Dialog, ask, askToDelete } from "../widgets/dialog.js";
import { Field, useDraft } from "../widgets/fields.js";
import { RowActions, Table } from "../widgets/table.js";
import { Title } from "../widgets/text.js";

function WorkspaceDialog({ workspace, close }) {
  const [draft, bind] = useDraft({ name: workspace?.name ?? "" });
  const submit = () =>
    workspace ? send("PATCH", workspacePath(workspace.id), draft) : post("/runner/workspaces", draft);
  const title = workspace ? "Rename the workspace" : "New workspace";
  return html`<${Dialog} verb="Save" ...${{ title, submit, close }}>
    <${Field} label="Name" required maxlength="120" ...${bind("name")} />
  <//>`;
}

export function Workspaces({ workspaces, isLost, reload }) {
  const changing = async (answer) => (await answer) && reload();
  function actions(workspace) {
    const consequence = "Its servers, calls, test cases, suites and runs are deleted with it.";
    async function remove() {
      await send("DELETE", workspacePath(workspace.id));
      const other = workspaces.find((each) => each !== workspace);
      reload();
      go({ view: "workspaces", workspace: other?.id ?? "" });
    }
    return {
      Rename: () => changing(ask(WorkspaceDialog, { workspace })),
      Delete: () => askToDelete(workspace.name, consequence, remove),
    };
  }
  const columns = {
    Name: ({ id, name }) => html`<a href=${href({ view: "servers", workspace: id })}>${name}</a>`,
    Made: ({ createdAt }) => moment(createdAt),
    Actions: (each) => html`<${RowActions} subject=${each.name} actions=${actions(each)} />`,
  };
  return html`
    <${Title} text="Workspaces">
      <button class="primary" onClick=${() => changing(ask(WorkspaceDialog))}>New workspace</button>
    <//>
    ${isLost &&
    html`<p class="notice warn" role="alert">
      That link is to a workspace that was deleted, or that belongs to another browser's session.
    </p>`}
    <p class="hint">Each workspace has its own servers, tests and runs.</p>
    ${workspaces.length > 0 &&
    html`<${Table} label="Workspaces" rows=${workspaces} columns=${columns} />`}
  `;
}
