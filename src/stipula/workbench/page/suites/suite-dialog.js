// Makes a suite of test cases, or edits one.
import { invalid, join, post, send } from "../core/api.js";
import { html } from "../core/preact.js";
import { Dialog } from "../widgets/dialog.js";
import { Checkbox, Field, useDraft } from "../widgets/fields.js";

export function SuiteDialog({ workspace, suite, cases, close }) {
  const [draft, bind, change] = useDraft({
    name: suite?.name ?? "",
    testCaseIds: suite?.testCaseIds ?? cases.map(({ id }) => id),
  });
  function submit() {
    if (!draft.testCaseIds.length) throw invalid("testCaseIds", "Choose at least one test case.");
    return suite
      ? send("PATCH", join(workspace, "suites", suite.id), draft)
      : post(`${workspace}/suites`, draft);
  }
  const choice = ({ id, name, toolName }) => {
    const others = draft.testCaseIds.filter((each) => each !== id);
    const choose = (isIn) => change({ testCaseIds: isIn ? [...others, id] : others });
    return html`<${Checkbox} value=${draft.testCaseIds.includes(id)} onChange=${choose}>
      ${name} <code class="hint">${toolName}</code>
    <//>`;
  };
  const title = suite ? "Edit the suite" : "New suite";
  return html`<${Dialog} verb="Save" ...${{ title, submit, close }}>
    <${Field} label="Name" required maxlength="160" ...${bind("name")} />
    <fieldset><legend>Test cases</legend>${cases.map(choice)}</fieldset>
  <//>`;
}
