// Saves a call as a test case, or edits one.
import { findHiddenParts } from "../calls/masking.js";
import { getAll, invalid, join, patch, post, workspacePath } from "../core/api.js";
import { pretty } from "../core/json.js";
import { useLoad } from "../core/loading.js";
import { html } from "../core/preact.js";
import { Dialog, useKey } from "../widgets/dialog.js";
import { Field, TimeoutField, useDraft } from "../widgets/fields.js";
import {
  AssertionRows,
  assertionsLike,
  assertionsOf,
  nameAssertionField,
  requireJson,
  rowsOf,
} from "./assertions.js";

const NEW_SUITE = "/new"; // No id has a slash.
const LONGEST_NAME = 160;

export function caseFromCall(server, execution) {
  const { workspaceId, serverId, request } = execution;
  // A test sees the real answer, which would never equal one with a placeholder in it.
  const isWhole = ({ expected }) => !findHiddenParts(expected, server).length;
  const assertions = assertionsLike(execution).filter(isWhole);
  const name = request.toolName.slice(0, LONGEST_NAME);
  return { ...request, workspaceId, serverId, name, assertions };
}

/** A test case that has no id yet comes with its `server`. */
export function CaseDialog({ server, testCase, close }) {
  const workspace = workspacePath(testCase.workspaceId);
  const idempotencyKey = useKey();
  const [draft, bind] = useDraft({
    name: testCase.name,
    arguments: pretty(testCase.arguments ?? {}),
    seconds: testCase.timeoutMs / 1000,
    assertions: rowsOf(testCase.assertions),
    suiteId: "",
    newSuiteName: "",
  });

  function submit() {
    const settings = {
      name: draft.name,
      arguments: requireJson("arguments", draft.arguments),
      timeoutMs: Math.round(draft.seconds * 1000),
      assertions: assertionsOf(draft.assertions),
    };
    if (testCase.id) return patch(join(workspace, "test-cases", testCase.id), testCase, settings);

    const [hidden] = findHiddenParts(settings.arguments, server);
    if (hidden)
      throw invalid("arguments", `${hidden.message}. A test case is stored as you type it.`);
    if (draft.suiteId === NEW_SUITE) settings.newSuiteName = draft.newSuiteName;
    else if (draft.suiteId) settings.suiteId = draft.suiteId;
    const { serverId, toolName } = testCase;
    return post(`${workspace}/test-cases`, { ...settings, serverId, toolName, idempotencyKey });
  }

  return html`<${Dialog}
    title=${testCase.id ? "Edit the test case" : "Save as test case"}
    verb="Save"
    submit=${submit}
    close=${close}
    nameField=${(field) => nameAssertionField(draft.assertions, field)}
  >
    <${Field} label="Name" required maxlength=${LONGEST_NAME} ...${bind("name")} />
    ${!testCase.id && html`<${SuiteChoice} workspace=${workspace} bind=${bind} />`}
    <${Field} label="Arguments" class="code" rows="1" required ...${bind("arguments")} />
    <${TimeoutField} ...${bind("seconds")} />
    <h3>Assertions</h3>
    <p class="hint">A path is a JSON Pointer into the result, such as /content/0/text.</p>
    <${AssertionRows} ...${bind("assertions")} />
  <//>`;
}

function SuiteChoice({ workspace, bind }) {
  const suites = useLoad(() => getAll(`${workspace}/suites`, "suites")).value ?? [];
  const existing = suites.map(({ id, name }) => [id, name]);
  const options = [["", "None"], ...existing, [NEW_SUITE, "A new suite…"]];
  const choice = bind("suiteId");
  const limits = { required: true, maxlength: LONGEST_NAME };
  const nameField = html`<${Field} label="Suite name" ...${limits} ...${bind("newSuiteName")} />`;
  return html`<div class="row">
    <${Field} label="Add to suite" options=${options} ...${choice} />
    ${choice.value === NEW_SUITE && nameField}
  </div>`;
}
