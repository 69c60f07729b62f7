// Saves a call as a test case, or edits one.
import { getAll, join, post, send, workspacePath } from "../core/api.js";
import { pretty } from "../core/json.js";
import { useLoad } from "../core/loading.js";
import { html, useRef } from "../core/preact.js";
import { Dialog } from "../widgets/dialog.js";
import { Field, useDraft } from "../widgets/fields.js";
import { AssertionRows, assertionsLike, assertionsOf, jsonField, rowsOf } from "./assertions.js";

const NEW_SUITE = "/new"; // No id has a slash.

export function caseFromCall(execution) {
  const { workspaceId, serverId, request } = execution;
  const name = request.toolName.slice(0, 160);
  return { ...request, workspaceId, serverId, name, assertions: assertionsLike(execution) };
}

export function CaseDialog({ testCase, close }) {
  const workspace = workspacePath(testCase.workspaceId);
  const isNew = !testCase.id;
  const suites = useLoad(async () => (isNew ? getAll(`${workspace}/suites`, "suites") : []));
  // If only the suite is refused, the next try must not make a second test case.
  const savedId = useRef(testCase.id);
  const [draft, bind] = useDraft({
    name: testCase.name,
    arguments: pretty(testCase.arguments ?? {}),
    seconds: testCase.timeoutMs / 1000,
    assertions: rowsOf(testCase.assertions),
    suite: "",
    suiteName: "",
  });

  async function submit() {
    const settings = {
      serverId: testCase.serverId,
      toolName: testCase.toolName,
      name: draft.name,
      arguments: jsonField("arguments", draft.arguments),
      timeoutMs: Math.round(draft.seconds * 1000),
      assertions: assertionsOf(draft.assertions),
    };
    const saved = savedId.current
      ? await send("PATCH", join(workspace, "test-cases", savedId.current), settings)
      : await post(`${workspace}/test-cases`, settings);
    savedId.current = saved.id;
    if (draft.suite === NEW_SUITE) {
      await post(`${workspace}/suites`, { name: draft.suiteName, testCaseIds: [saved.id] });
    } else if (draft.suite) {
      const path = join(workspace, "suites", draft.suite);
      const { testCaseIds } = await send("GET", path);
      await send("PATCH", path, { testCaseIds: [...testCaseIds, saved.id] });
    }
    return saved;
  }

  const existing = (suites.value ?? []).map(({ id, name }) => [id, name]);
  const options = [["", "None"], ...existing, [NEW_SUITE, "A new suite…"]];
  const title = isNew ? "Save as test case" : "Edit the test case";
  return html`<${Dialog} verb="Save" ...${{ title, submit, close }}>
    <${Field} label="Name" required maxlength="160" ...${bind("name")} />
    ${isNew &&
    html`<div class="row">
      <${Field} label="Add to suite" options=${options} ...${bind("suite")} />
      ${draft.suite === NEW_SUITE &&
      html`<${Field} label="Suite name" required maxlength="160" ...${bind("suiteName")} />`}
    </div>`}
    <${Field} label="Arguments" class="code" rows="1" required ...${bind("arguments")} />
    <${Field}
      label="Timeout in seconds"
      type="number"
      required
      min="0.001"
      max="3600"
      step="any"
      ...${bind("seconds")}
    />
    <h3>Assertions</h3>
    <p class="hint">A path is a JSON Pointer into the result, such as /content/0/text.</p>
    <${AssertionRows} ...${bind("assertions")} />
  <//>`;
}
