// Imports a file of `stipula test`, once the user has seen what that would do.
import { post, withQuery } from "../core/api.js";
import { html } from "../core/preact.js";
import { counted } from "../core/wording.js";
import { Dialog, ask } from "../widgets/dialog.js";
import { Field, useDraft } from "../widgets/fields.js";

const MODES = [
  ["replace", "Update it from the file"],
  ["copy", "Keep it, and import the file beside it"],
];

/** Gives the suite, or nothing if the user cancels. It throws if the file is no suite. */
export async function askToImport(workspace, file) {
  const preview = await post(`${workspace}/suite-file-previews`, file);
  return ask(ImportDialog, { workspace, file, preview });
}

function describeFolder({ folder }) {
  if (folder) return "The file was found here. Its commands and paths start from this folder.";
  return "A browser does not say where a file lies. Enter its folder, where its commands start.";
}

function describeUpdate({ sharedWith, leaving }) {
  const sentences = ["Its test cases and servers are updated, and runs compare with earlier ones."];
  if (sharedWith.length) sentences.push(`They are shared with ${sharedWith.join(", ")}.`);
  if (leaving.length) {
    sentences.push(`These are not in the file, and leave the suite: ${leaving.join(", ")}.`);
  }
  return sentences.join(" ");
}

function ImportDialog({ workspace, file, preview, close }) {
  const { name, testCaseCount, needsFolder, replaces } = preview;
  // Two files named suite.yaml have one id. Under another name, this is likely another suite.
  const usualMode = replaces === name ? "replace" : "copy";
  const [draft, bind] = useDraft({ folder: preview.folder ?? "", mode: usualMode });
  const isReplacing = draft.mode === "replace";
  function submit() {
    const query = { folder: draft.folder.trim(), replace: isReplacing };
    return post(withQuery(`${workspace}/suite-files`, query), file);
  }
  const modeField = html`<${Field}
    label="${replaces} is here already, with the same id"
    options=${MODES}
    hint=${isReplacing && describeUpdate(preview)}
    ...${bind("mode")}
  />`;
  const folderField = html`<${Field}
    label="The file's folder"
    class="code"
    placeholder="Where the workbench was started"
    hint=${describeFolder(preview)}
    ...${bind("folder")}
  />`;
  return html`<${Dialog} title="Import ${name}" verb="Import" submit=${submit} close=${close}>
    <p>
      The file has ${counted(testCaseCount, "test case")}. Importing it starts nothing, but a run
      starts the commands that it names, so trust it as you trust code.
    </p>
    ${replaces && modeField} ${needsFolder && folderField}
  <//>`;
}
