// Deletes the old calls of a workspace, or of one of its servers.
import { post, workspacePath } from "../core/api.js";
import { html } from "../core/preact.js";
import { counted } from "../core/wording.js";
import { Dialog, ask } from "../widgets/dialog.js";
import { Checkbox, Field, useDraft } from "../widgets/fields.js";

/** Gives a sentence on what was deleted, or nothing if the user cancels. */
export const askToPurge = (workspaceId, server) => ask(PurgeDialog, { workspaceId, server });

function PurgeDialog({ workspaceId, server, close }) {
  const [draft, bind] = useDraft({ days: 30, includeRuns: false });
  async function submit() {
    const { calls, runs } = await post(`${workspacePath(workspaceId)}/purge`, {
      olderThanDays: Number(draft.days),
      includeRuns: draft.includeRuns,
      serverId: server?.id,
    });
    if (!draft.includeRuns) return `Deleted ${counted(calls, "call")}.`;
    return `Deleted ${counted(calls, "call")} and ${counted(runs, "run")}.`;
  }
  const purpose = { title: "Purge old calls", verb: "Purge", isDangerous: true };
  const whose = server?.name ?? "every server in the workspace";
  return html`<${Dialog} ...${purpose} submit=${submit} close=${close}>
    <p>
      This deletes the calls, messages and logs of ${whose}. Servers, test cases and suites stay.
    </p>
    <${Field}
      label="Older than, in days"
      type="number"
      required
      min="0"
      max="36500"
      hint="0 deletes all that has ended."
      ...${bind("days")}
    />
    ${!server && html`<${Checkbox} ...${bind("includeRuns")}>Also delete the runs of that age<//>`}
  <//>`;
}
