// Two runs side by side, with what got worse first.
import { get, join, post } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { html } from "../core/preact.js";
import { href } from "../core/route.js";
import { duration, moment, signed } from "../core/wording.js";
import { Loaded } from "../widgets/states.js";
import { Table } from "../widgets/table.js";
import { Badge, Facts, Title } from "../widgets/text.js";
import { FIGURES, RunLink, figure, tally } from "./outcomes.js";

const ORDER = ["regressed", "improved", "added", "removed", "unchanged"];

export function Comparison({ workspace, route }) {
  const { baseline, candidate } = route;
  const runs = `${workspace}/evaluation-runs`;
  const loaded = useLoad(() =>
    Promise.all([
      post(`${runs}/compare`, { baselineRunId: baseline, candidateRunId: candidate }),
      get(join(runs, baseline)),
      get(join(runs, candidate)),
    ]),
  );
  return html`
    <${Title} text="Comparison">
      <a class="button" href=${href({ ...route, baseline: candidate, candidate: baseline })}>Swap</a>
    <//>
    <${Loaded} from=${loaded}>${(parts) => differences(...parts)}<//>
  `;
}

function differences(comparison, baseline, candidate) {
  const names = new Map([...baseline.testCases, ...candidate.testCases].map((x) => [x.id, x.name]));
  const groups = ORDER.map((status) => comparison.tests.filter((test) => test.status === status));
  const counts = groups.filter((x) => x.length).map((x) => `${x.length} ${x[0].status}`);
  const about = (run) =>
    html`<${RunLink} run=${run} /> <span class="hint">${tally(run)} · ${moment(run.createdAt)}</span>`;
  const badge = (state) => state && html`<${Badge} state=${state} />`;
  const testColumns = {
    "Test case": ({ testCaseId }) => html`<strong>${names.get(testCaseId)}</strong>`,
    Change: ({ status }) => badge(status),
    Baseline: ({ baselineStatus }) => badge(baselineStatus),
    Candidate: ({ candidateStatus }) => badge(candidateStatus),
    Time: ({ durationDeltaMs }) => signed(durationDeltaMs, duration),
  };
  const figureColumns = {
    Figure: ({ name }) => html`<strong>${name}</strong>`,
    Baseline: (row) => figure(row, comparison.baseline),
    Candidate: (row) => figure(row, comparison.candidate),
    Change: ({ delta, unit }) => signed(comparison[delta], unit),
  };
  const isKnown = (row) => figure(row, comparison.baseline) || figure(row, comparison.candidate);
  return html`<div class="sections">
    <p class="notice ${groups[0].length ? "bad" : "good"}" role="status">${counts.join(", ")}</p>
    <${Facts} facts=${[["Baseline", about(baseline)], ["Candidate", about(candidate)]]} />
    <h2>Test cases</h2>
    <${Table} label="Test cases" rows=${groups.flat()} columns=${testColumns} />
    <h2>Figures</h2>
    <${Table} label="Figures" rows=${FIGURES.filter(isKnown)} columns=${figureColumns} />
  </div>`;
}
