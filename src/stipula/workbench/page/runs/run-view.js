// One run, with each test case's outcome as it comes.
import { get, join, newKey, post } from "../core/api.js";
import { download } from "../core/download.js";
import { pretty } from "../core/json.js";
import { useAction, useLoad } from "../core/loading.js";
import { html } from "../core/preact.js";
import { href } from "../core/route.js";
import { duration, moment } from "../core/wording.js";
import { Loaded, Problem } from "../widgets/states.js";
import { Badge, Disclosure, Facts, Json, Title } from "../widgets/text.js";
import { FIGURES, POLL_MS, figure, isUnderWay, nameOf, tally, verdictOf } from "./outcomes.js";
import { askToRun } from "./run-dialog.js";

export function RunView({ workspace, route }) {
  const path = join(workspace, "evaluation-runs", route.run);
  const loaded = useLoad(() => get(path), { pollMs: (run) => isUnderWay(run) && POLL_MS });
  return html`<${Loaded} from=${loaded}>${(run) => html`<${Run} ...${{ workspace, path, run }} />`}<//>`;
}

const subjectOf = (run) => (run.suite ? { suiteId: run.suite.id } : { caseId: run.testCases[0].id });

/** The last run of the same suite or test case before this one, among the recent ones. */
async function previousRun(workspace, run) {
  const { runs } = await get(`${workspace}/evaluation-runs`, { limit: 20, status: "completed" });
  const isAlike = (other) => pretty(subjectOf(other)) === pretty(subjectOf(run));
  return runs.find((x) => isAlike(x) && Date.parse(x.createdAt) < Date.parse(run.createdAt));
}

function Run({ workspace, path, run }) {
  const exporting = useAction();
  const { value: previous } = useLoad(() => previousRun(workspace, run));
  const save = (format) =>
    exporting.run(async () => {
      const { export: made } = await post(`${path}/export`, { format, idempotencyKey: newKey() });
      const { payload } = await get(join(path, "exports", made.id, "content"));
      download(made.fileName, payload.markdown ?? pretty(payload));
    });
  const comparison = { view: "comparison", baseline: previous?.id, candidate: run.id };
  const results = new Map(run.results.map((result) => [result.testCase.id, result]));
  const outcome = (testCase) => {
    const result = results.get(testCase.id);
    const status = result?.status ?? (isUnderWay(run) ? "waiting" : "not run");
    return html`<${Outcome} key="${testCase.id} ${status}" ...${{ testCase, status, ...result }} />`;
  };
  return html`
    <${Title} text=${nameOf(run)} state=${verdictOf(run)}>
      ${!isUnderWay(run) &&
      html`
        <button onClick=${() => askToRun(workspace, subjectOf(run))}>Run again</button>
        ${previous && html`<a class="button" href=${href(comparison)}>Compare with previous</a>`}
        <button onClick=${() => save("report")}>Export report</button>
        <button onClick=${() => save("json")}>Export JSON</button>
      `}
    <//>
    <p class="hint">${tally(run)} · ${moment(run.createdAt)}</p>
    <${Problem} error=${exporting.error ?? run.error} />
    ${isUnderWay(run) &&
    html`<progress aria-label="Progress" max=${run.testCases.length} value=${results.size} />`}
    ${run.summary &&
    html`<${Facts} class="figures" facts=${FIGURES.map((x) => [x.name, figure(x, run.summary)])} />`}
    <div class="outcomes">${run.testCases.map(outcome)}</div>
  `;
}

function Outcome({ testCase, status, durationMs, assertions = [], error, executionId }) {
  const summary = html`
    <${Badge} state=${status} /> <strong>${testCase.name}</strong>
    <code class="hint">${testCase.toolName}</code>
    <span class="hint end">${duration(durationMs)}</span>
  `;
  const call = { view: "calls", server: testCase.serverId, call: executionId };
  const judged = (result) => {
    const assertion = testCase.assertions.find(({ id }) => id === result.assertionId);
    return html`<${Judgement} assertion=${assertion} ...${result} />`;
  };
  const isWorthReading = ["failed", "error", "skipped"].includes(status);
  return html`<${Disclosure} summary=${summary} open=${isWorthReading}>
    ${error && html`<p class="prose">${error.message}</p>`}
    <ul>${assertions.map(judged)}</ul>
    ${executionId && html`<a href=${href(call)}>See the call and its messages</a>`}
  <//>`;
}

function Judgement({ assertion = {}, kind, status, message, actual }) {
  const side = (name, value) => [name, value !== undefined && html`<${Json} value=${value} />`];
  const expected = assertion.schema ?? assertion.pattern ?? assertion.maxDurationMs;
  const sides = [side("Expected", expected ?? assertion.expected), side("Actual", actual)];
  return html`<li>
    <${Badge} state=${status} /> ${kind} <code>${assertion.path}</code>
    ${message && html`<p class="prose">${message}</p>`}
    ${status === "failed" && html`<${Facts} class="sides" facts=${sides} />`}
  </li>`;
}
