// Imports a file of `stipula test`, once the user has seen what that would do.
import { post, withQuery } from "../core/api.js";
import { html } from "../core/preact.js";
import { counted } from "../core/wording.js";
import { Dialog, ask } from "../widgets/dialog.js";
import { Field, useDraft } from "../widgets/fields.js";

/** Gives the suite, or nothing if the user cancels. It throws if the file is no suite. */
export async function askToImport(workspace, file) {
  const preview = await post(`${workspace}/suite-file-previews`, file);
  return ask(ImportDialog, { workspace, file, preview });
}

function describeFolder({ folder }) {
  if (folder) return "The file was found here. Its commands and paths start from this folder.";
  return "A browser does not say where a file lies. Enter its folder, where its commands start.";
}

function ImportDialog({ workspace, file, preview, close }) {
  const { name, testCaseCount, needsFolder, replaces, sharedWith } = preview;
  const [draft, bind] = useDraft({ folder: preview.folder ?? "", mode: "replace" });
  const isReplacing = Boolean(replaces) && draft.mode === "replace";
  function submit() {
    const query = { folder: draft.folder.trim(), replace: isReplacing };
    return post(withQuery(`${workspace}/suite-files`, query), file);
  }
  const modes = [
    ["replace", "Update it from the file"],
    ["copy", "Keep it, and import a copy"],
  ];
  let consequence =
    "Its test cases and servers are updated, and later runs compare with earlier ones.";
  if (sharedWith.length) consequence += ` They are shared with ${sharedWith.join(", ")}.`;
  return html`<${Dialog} title="Import ${name}" verb="Import" submit=${submit} close=${close}>
    <p>
      The file has ${counted(testCaseCount, "test case")}. Importing it starts nothing, but a run
      starts the commands that it names, so trust it as you trust code.
    </p>
    ${
      replaces &&
      html`<${Field}
      label="${replaces} is here already"
      options=${modes}
      hint=${isReplacing && consequence}
      ...${bind("mode")}
    />`
    }
    ${
      needsFolder &&
      html`<${Field}
      label="The file's folder"
      class="code"
      placeholder="Where the workbench was started"
      hint=${describeFolder(preview)}
      ...${bind("folder")}
    />`
    }
  <//>`;
}
