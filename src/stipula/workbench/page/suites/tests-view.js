// A workspace's suites and test cases, and the files of `stipula test`.
import { get, getAll, join, post, send } from "../core/api.js";
import { download } from "../core/download.js";
import { useAction, useLoad } from "../core/loading.js";
import { html, useRef, useState } from "../core/preact.js";
import { href } from "../core/route.js";
import { counted } from "../core/wording.js";
import { askToRun } from "../runs/run-dialog.js";
import { ask, askToDelete } from "../widgets/dialog.js";
import { Empty, Loaded, Problem } from "../widgets/states.js";
import { RowActions, Table } from "../widgets/table.js";
import { Title } from "../widgets/text.js";
import { CaseDialog } from "./case-dialog.js";
import { SuiteDialog } from "./suite-dialog.js";

async function loadTests(workspace) {
  const [suites, cases, { servers }] = await Promise.all([
    getAll(`${workspace}/suites`, "suites"),
    getAll(`${workspace}/test-cases`, "testCases"),
    get(`${workspace}/servers`),
  ]);
  return { suites, cases, servers };
}

export function TestsView({ workspace }) {
  const loaded = useLoad(() => loadTests(workspace));
  const [action, picker] = [useAction(), useRef()];
  const [imported, setImported] = useState();
  const changing = async (answer) => (await answer) && loaded.reload();
  const cases = loaded.value?.cases ?? [];

  function importFile({ target }) {
    const [file] = target.files;
    setImported(undefined);
    action.run(async () => {
      const text = await file.text().finally(() => (target.value = ""));
      setImported(await post(`${workspace}/suite-files`, { fileName: file.name, text }));
      loaded.reload();
    });
  }
  const exportFile = (suite) =>
    action.run(async () => {
      const { fileName, text } = await get(join(workspace, "suites", suite.id, "file"));
      download(fileName, text);
    });
  const newSuite = () => changing(ask(SuiteDialog, { workspace, cases }));

  const show = (tests) =>
    cases.length
      ? html`<div class="sections">
          <${Suites} ...${{ workspace, changing, exportFile, ...tests }} />
          <${Cases} ...${{ workspace, changing, ...tests }} />
        </div>`
      : html`<${Empty} title="No test cases yet">
          <p>
            <a href=${href({ view: "servers" })}>Call a tool</a> and save the call, or import a
            ${" "}<code>stipula test</code> file.
          </p>
        <//>`;
  return html`
    <${Title} text="Tests">
      ${cases.length > 0 && html`<button onClick=${newSuite}>New suite</button>`}
      <button aria-busy=${action.isBusy} onClick=${() => picker.current.click()}>
        Import a suite file
      </button>
      <input type="file" hidden ref=${picker} accept=".yaml,.yml,.json" onChange=${importFile} />
    <//>
    <${Problem} error=${action.error} />
    ${imported &&
    html`<p class="notice good" role="status">
      Imported ${imported.name}, with ${counted(imported.testCaseIds.length, "test case")}. Running
      it starts the commands that the file names, so trust it as you trust code.
    </p>`}
    <${Loaded} from=${loaded}>${show}<//>
  `;
}

function Suites({ workspace, suites, cases, changing, exportFile }) {
  function actions(suite) {
    const path = join(workspace, "suites", suite.id);
    const remove = () => send("DELETE", path);
    return {
      Run: () => askToRun(workspace, { suiteId: suite.id }),
      Edit: () => changing(ask(SuiteDialog, { workspace, suite, cases })),
      Export: () => exportFile(suite),
      Delete: () => changing(askToDelete(suite.name, "Its test cases and runs are kept.", remove)),
    };
  }
  const columns = {
    Name: ({ name }) => html`<strong>${name}</strong>`,
    Size: ({ testCaseIds }) => counted(testCaseIds.length, "test case"),
    Actions: (suite) => html`<${RowActions} subject=${suite.name} actions=${actions(suite)} />`,
  };
  return html`
    <h2>Suites</h2>
    ${suites.length
      ? html`<${Table} label="Suites" rows=${suites} columns=${columns} />`
      : html`<p class="hint">None yet. A suite runs test cases together, and can be exported.</p>`}
  `;
}

function Cases({ workspace, cases, servers, changing }) {
  function actions(testCase) {
    const remove = () => send("DELETE", join(workspace, "test-cases", testCase.id));
    return {
      Run: () => askToRun(workspace, { caseId: testCase.id }),
      Edit: () => changing(ask(CaseDialog, { testCase })),
      Delete: () => changing(askToDelete(testCase.name, "Its runs are kept.", remove)),
    };
  }
  const columns = {
    Name: ({ name }) => html`<strong>${name}</strong>`,
    Server: ({ serverId }) => servers.find(({ id }) => id === serverId)?.name,
    Tool: ({ serverId: server, toolName: tool }) =>
      html`<a href=${href({ view: "tools", server, tool })}><code>${tool}</code></a>`,
    Assertions: ({ assertions }) => assertions.map(({ kind }) => kind).join(", "),
    Actions: (each) => html`<${RowActions} subject=${each.name} actions=${actions(each)} />`,
  };
  return html`<h2>Test cases</h2><${Table} label="Test cases" rows=${cases} columns=${columns} />`;
}
