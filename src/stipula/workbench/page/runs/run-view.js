// Shows one run, with each test case's outcome as it comes.
import { get, join, newKey, post } from "../core/api.js";
import { download } from "../core/download.js";
import { pretty } from "../core/json.js";
import { useAction, useLoad } from "../core/loading.js";
import { html, useState } from "../core/preact.js";
import { href } from "../core/route.js";
import { duration, matchesFilter, moment } from "../core/wording.js";
import { Checkbox, Filter } from "../widgets/fields.js";
import { Loaded, Problem } from "../widgets/states.js";
import { Badge, Disclosure, Facts, Title } from "../widgets/text.js";
import {
  FIGURES,
  isFailing,
  isUnderWay,
  nameOf,
  tally,
  verdictOf,
  writeFigure,
} from "./outcomes.js";
import { askToProbe, askToRun } from "./run-dialog.js";
import { TestResult } from "./test-result.js";

const POLL_MS = 300;
const POLL_MS_PER_CASE = 2; // Each reply holds all the results so far.
const MOST_OPENED = 10;
const FEWEST_TO_FILTER = 10;

export function RunView({ workspace, route }) {
  const path = join(workspace, "evaluation-runs", route.run);
  const pollMs = (run) => isUnderWay(run) && POLL_MS + POLL_MS_PER_CASE * run.testCases.length;
  const loaded = useLoad(() => get(path), { pollMs });
  const show = (run) => html`<${Run} workspace=${workspace} path=${path} run=${run} />`;
  return html`<${Loaded} from=${loaded}>${show}<//>`;
}

async function askToRunAgain(workspace, { suite, testCases: [first] }) {
  if (!suite) return askToRun(workspace, "test-cases", first.id);
  if (!suite.tags.includes("probe")) return askToRun(workspace, "suites", suite.id);
  return askToProbe(await get(join(workspace, "servers", first.serverId)));
}

async function exportRun(path, format) {
  const { export: made } = await post(`${path}/export`, { format, idempotencyKey: newKey() });
  const { payload } = await get(join(path, "exports", made.id, "content"));
  download(made.fileName, payload.markdown ?? pretty(payload));
}

function Run({ workspace, path, run }) {
  const action = useAction();
  const earlier = useLoad(() => get(`${workspace}/run-outlines`, { before: run.id, limit: 1 }));
  function showButton(words, work) {
    return html`<button onClick=${() => action.run(work)}>${words}</button>`;
  }
  function showActions() {
    if (isUnderWay(run)) return showButton("Cancel the run", () => post(`${path}/cancel`));
    const previous = earlier.value?.runs[0];
    const comparison = { view: "comparison", baseline: previous?.id, candidate: run.id };
    return html`
      ${showButton("Run again", () => askToRunAgain(workspace, run))}
      ${previous && html`<a class="button" href=${href(comparison)}>Compare with previous</a>`}
      ${showButton("Export report", () => exportRun(path, "report"))}
      ${showButton("Export JSON", () => exportRun(path, "json"))}
    `;
  }
  function showFigures() {
    if (!run.summary) {
      const total = run.testCases.length;
      return html`<progress aria-label="Progress" max=${total} value=${run.results.length} />`;
    }
    const facts = FIGURES.map((figure) => [figure.name, writeFigure(figure, run.summary)]);
    return html`<${Facts} class="figures" facts=${facts} />`;
  }
  return html`
    <${Title} text=${nameOf(run)} state=${verdictOf(run)}>${showActions()}<//>
    <p class="hint">${tally(run)} · ${moment(run.createdAt)}</p>
    <${Problem} error=${action.error ?? run.error} />
    ${showFigures()}
    <${Outcomes} workspace=${workspace} run=${run} />
  `;
}

function Outcomes({ workspace, run }) {
  const [filter, setFilter] = useState("");
  const [wantsOnlyFailures, setOnlyFailures] = useState();
  const known = new Map(run.results.map((result) => [result.testCase.id, result]));
  const results = run.testCases.map(
    (testCase) => known.get(testCase.id) ?? { testCase, status: "waiting" },
  );
  const failures = results.filter(({ status }) => isFailing(status));
  const isLong = results.length >= FEWEST_TO_FILTER;
  // The failures of a long run would lie far down the page.
  const onlyFailures = wantsOnlyFailures ?? (isLong && failures.length > 0 && !isUnderWay(run));
  const skipped = results.filter(({ status }) => status === "skipped");
  const opened = new Set([...failures, ...skipped].slice(0, MOST_OPENED));
  const matches = ({ testCase }) => matchesFilter(filter, [testCase.name, testCase.toolName]);
  const shown = (onlyFailures ? failures : results).filter(matches);

  function showResult(result) {
    const { testCase, status, durationMs } = result;
    const summary = html`
      <${Badge} state=${status} /> <strong>${testCase.name}</strong>
      <code class="hint">${testCase.toolName}</code>
      <span class="hint end">${duration(durationMs)}</span>
    `;
    const key = `${testCase.id} ${status}`; // A result that has just come may have to open.
    return html`<${Disclosure} key=${key} summary=${summary} open=${opened.has(result)}>
      <${TestResult} workspace=${workspace} ...${result} />
    <//>`;
  }
  const toolbar = html`<div class="toolbar">
    <${Filter} label="Filter test cases" value=${filter} onChange=${setFilter} />
    <${Checkbox} value=${onlyFailures} onChange=${setOnlyFailures}>Only failures<//>
    <span class="hint">${shown.length} of ${results.length} shown</span>
  </div>`;
  return html`${isLong && toolbar}<div class="outcomes">${shown.map(showResult)}</div>`;
}
