// Lists a workspace's suites and test cases, and moves suites to and from files.
import { get, getAll, join, post, send } from "../core/api.js";
import { download } from "../core/download.js";
import { useAction, useLoad } from "../core/loading.js";
import { html, useRef, useState } from "../core/preact.js";
import { href } from "../core/route.js";
import { counted, matchesFilter } from "../core/wording.js";
import { askToRun } from "../runs/run-dialog.js";
import { ask, askToDelete } from "../widgets/dialog.js";
import { Checkbox, Filter, useSelection } from "../widgets/fields.js";
import { Done, Empty, Loaded, Problem } from "../widgets/states.js";
import { RowActions, Table } from "../widgets/table.js";
import { Title } from "../widgets/text.js";
import { CaseDialog } from "./case-dialog.js";
import { askToImport } from "./import-dialog.js";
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
  const { reload } = loaded;
  const action = useAction();
  const picker = useRef();
  const [imported, setImported] = useState();

  async function importFile() {
    const [file] = picker.current.files;
    setImported(undefined);
    const text = await file.text();
    picker.current.value = ""; // Otherwise the same file could not be chosen again.
    const suite = await askToImport(workspace, { fileName: file.name, text });
    if (!suite) return;
    setImported(`Imported ${suite.name}, with ${counted(suite.testCaseIds.length, "test case")}.`);
    reload();
  }
  async function exportFile(suite) {
    const { fileName, text } = await get(join(workspace, "suites", suite.id, "file"));
    download(fileName, text);
  }
  function show(tests) {
    if (!tests.cases.length) {
      const link = html`<a href=${href({ view: "servers" })}>Call a tool</a>`;
      return html`<${Empty} title="No test cases yet">
        <p>${link} and save the call, or import a <code>stipula test</code> file.</p>
      <//>`;
    }
    const onExport = (suite) => action.run(() => exportFile(suite));
    return html`<div class="sections">
      <${Suites} ...${{ workspace, reload, onExport }} ...${tests} />
      <${Cases} ...${{ workspace, reload }} ...${tests} />
    </div>`;
  }
  return html`
    <${Title} text="Tests">
      <button aria-busy=${action.isBusy} onClick=${() => picker.current.click()}>
        Import a suite file
      </button>
      <input
        type="file"
        hidden
        ref=${picker}
        accept=".yaml,.yml,.json"
        onChange=${() => action.run(importFile)}
      />
    <//>
    <${Problem} error=${action.error} />
    <${Done} text=${imported} />
    <${Loaded} from=${loaded}>${show}<//>
  `;
}

function Suites({ workspace, suites, cases, reload, onExport }) {
  function showActions(suite) {
    const remove = () => send("DELETE", join(workspace, "suites", suite.id));
    const actions = {
      Run: () => askToRun(workspace, "suites", suite.id),
      Edit: () => ask(SuiteDialog, { workspace, suite, cases }).then(reload),
      Export: () => onExport(suite),
      Delete: () =>
        askToDelete(suite.name, "Its test cases and runs are kept.", remove).then(reload),
    };
    return html`<${RowActions} subject=${suite.name} actions=${actions} />`;
  }
  const columns = {
    Name: ({ name }) => html`<strong>${name}</strong>`,
    Size: ({ testCaseIds }) => counted(testCaseIds.length, "test case"),
    Actions: showActions,
  };
  return html`
    <h2>Suites</h2>
    <${Table} label="Suites" rows=${suites} columns=${columns} />
    ${
      !suites.length &&
      html`<p class="hint">None yet. A suite runs test cases together, and can be exported.</p>`
    }
  `;
}

function describeDeletion(ids, suites) {
  const sentences = ["Earlier runs are kept."];
  for (const { name, testCaseIds } of suites) {
    const lost = testCaseIds.filter((id) => ids.includes(id)).length;
    if (lost === testCaseIds.length)
      sentences.push(`The suite ${name} is left empty, and deleted.`);
    else if (lost) sentences.push(`The suite ${name} loses ${counted(lost, "test case")}.`);
  }
  return sentences.join(" ");
}

function Cases({ workspace, suites, cases, servers, reload }) {
  const [filter, setFilter] = useState("");
  const [chosen, choose] = useSelection();
  const nameServer = ({ serverId }) => servers.find(({ id }) => id === serverId)?.name;
  const shown = cases.filter((each) =>
    matchesFilter(filter, [each.name, each.toolName, nameServer(each), ...each.tags]),
  );
  const shownIds = shown.map(({ id }) => id);
  // What the filter hides is never acted on.
  const selectedIds = shownIds.filter((id) => chosen.has(id));

  async function remove(name, testCaseIds) {
    const submit = () => post(`${workspace}/test-case-deletions`, { testCaseIds });
    await askToDelete(name, describeDeletion(testCaseIds, suites), submit);
    reload();
  }
  function makeSuite() {
    const initialIds = selectedIds.length ? selectedIds : shownIds;
    ask(SuiteDialog, { workspace, cases, initialIds }).then(reload);
  }
  function showActions(testCase) {
    const actions = {
      Run: () => askToRun(workspace, "test-cases", testCase.id),
      Edit: () => ask(CaseDialog, { testCase }).then(reload),
      Delete: () => remove(testCase.name, [testCase.id]),
    };
    return html`<${RowActions} subject=${testCase.name} actions=${actions} />`;
  }
  const columns = {
    Name: ({ id, name }) =>
      html`<${Checkbox} value=${chosen.has(id)} onChange=${(isChosen) => choose([id], isChosen)}>
        <strong>${name}</strong>
      <//>`,
    Server: nameServer,
    Tool: ({ serverId: server, toolName: tool }) =>
      html`<a href=${href({ view: "tools", server, tool })}><code>${tool}</code></a>`,
    Assertions: ({ assertions }) => assertions.map(({ kind }) => kind).join(", "),
    Actions: showActions,
  };
  const selection = counted(selectedIds.length, "test case");
  return html`
    <h2>Test cases</h2>
    <div class="toolbar">
      <${Filter} label="Filter test cases" value=${filter} onChange=${setFilter} />
      <button onClick=${() => choose(shownIds, true)}>Select all</button>
      <button onClick=${() => choose([...chosen], false)}>Select none</button>
      <button onClick=${makeSuite}>New suite</button>
      <button disabled=${!selectedIds.length} onClick=${() => remove(selection, selectedIds)}>
        Delete selected
      </button>
    </div>
    <p class="hint" role="status">
      ${shown.length} of ${cases.length} shown, ${selectedIds.length} selected
    </p>
    <${Table} label="Test cases" rows=${shown} columns=${columns} />
  `;
}
