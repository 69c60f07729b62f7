// Shows two runs side by side, with what got worse first.
import { get, join, post } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { html } from "../core/preact.js";
import { href } from "../core/route.js";
import { duration, moment, signed } from "../core/wording.js";
import { Loaded } from "../widgets/states.js";
import { Table } from "../widgets/table.js";
import { Badge, Disclosure, Facts, Title } from "../widgets/text.js";
import { FIGURES, RunLink, isFailing, tally, writeFigure } from "./outcomes.js";
import { TestResult } from "./test-result.js";

/** The ways in which a test case can move, the worst first, each with the tone that it deserves. */
const TONES = {
  regressed: "bad",
  "added and failing": "bad",
  "newly tried and failing": "bad",
  "still failing": "warn",
  "not compared": "warn",
  removed: "warn",
  improved: "good",
  added: "good",
  unchanged: "good",
};
const CODES_OF_EARLY_END = ["interrupted", "run_cancelled", "cancelled"];
const MOST_OPENED = 10;

async function loadComparison(workspace, route) {
  const runs = `${workspace}/evaluation-runs`;
  const [comparison, baseline, candidate] = await Promise.all([
    post(`${runs}/compare`, { baselineRunId: route.baseline, candidateRunId: route.candidate }),
    get(join(runs, route.baseline)),
    get(join(runs, route.candidate)),
  ]);
  return { comparison, baseline, candidate };
}

export function Comparison({ workspace, route }) {
  const loaded = useLoad(() => loadComparison(workspace, route));
  const show = (runs) => html`<${Differences} workspace=${workspace} ...${runs} />`;
  const swapped = { ...route, baseline: route.candidate, candidate: route.baseline };
  return html`
    <${Title} text="Comparison"><a class="button" href=${href(swapped)}>Swap</a><//>
    <${Loaded} from=${loaded}>${show}<//>
  `;
}

/** A test case that was skipped, or cut short with its run, says nothing about the server. */
function isUntried(result) {
  return result?.status === "skipped" || CODES_OF_EARLY_END.includes(result?.error?.code);
}

function nameMovement(test, before, after) {
  if (!after) return "removed";
  if (isUntried(after)) return "not compared";
  if (isUntried(before) && isFailing(after.status)) return "newly tried and failing";
  if (isUntried(before)) return "not compared";
  if (test.status === "added" && isFailing(after.status)) return "added and failing";
  if (test.status === "unchanged" && isFailing(after.status)) return "still failing";
  return test.status;
}

/** Lists each test case with its two results and its movement, the worst first. */
function listPairs(comparison, baseline, candidate) {
  const byId = (run) => new Map(run.results.map((result) => [result.testCase.id, result]));
  const earlier = byId(baseline);
  const later = byId(candidate);
  const pairs = comparison.tests.map((test) => {
    const before = earlier.get(test.testCaseId);
    const after = later.get(test.testCaseId);
    return { test, before, after, movement: nameMovement(test, before, after) };
  });
  const order = Object.keys(TONES);
  return pairs.sort((a, b) => order.indexOf(a.movement) - order.indexOf(b.movement));
}

function Differences({ workspace, comparison, baseline, candidate }) {
  const pairs = listPairs(comparison, baseline, candidate);
  const groups = Map.groupBy(pairs, ({ movement }) => movement);
  const counts = [...groups].map(([movement, group]) => `${group.length} ${movement}`);
  function describe(run) {
    const facts = `${tally(run)} · ${moment(run.createdAt)}`;
    return html`<${RunLink} run=${run} /> <span class="hint">${facts}</span>`;
  }
  const runs = [
    ["Baseline", describe(baseline)],
    ["Candidate", describe(candidate)],
  ];
  const columns = {
    Figure: ({ name }) => html`<strong>${name}</strong>`,
    Baseline: (figure) => writeFigure(figure, comparison.baseline),
    Candidate: (figure) => writeFigure(figure, comparison.candidate),
    Change: ({ delta, unit }) => signed(comparison[delta], unit),
  };
  const figures = FIGURES.filter((figure) => columns.Baseline(figure) || columns.Candidate(figure));
  function showPair(pair, index) {
    const open = TONES[pair.movement] === "bad" && index < MOST_OPENED;
    return html`<${Pair} key=${pair.test.testCaseId} ...${{ ...pair, workspace, open }} />`;
  }
  return html`<div class="sections">
    <p class="notice ${TONES[pairs[0].movement]}" role="status">${counts.join(", ")}</p>
    <${Facts} facts=${runs} />
    <h2>Test cases</h2>
    <div class="outcomes">${pairs.map(showPair)}</div>
    <h2>Figures</h2>
    <${Table} label="Figures" rows=${figures} columns=${columns} />
  </div>`;
}

function Pair({ workspace, test, before, after, movement, open }) {
  const { name, toolName } = (after ?? before).testCase;
  const summary = html`
    <span class=${TONES[movement]}><${Badge} state=${movement} /></span>
    <strong>${name}</strong>
    <code class="hint">${toolName}</code>
    <span class="hint end">${signed(test.durationDeltaMs, duration)}</span>
  `;
  function showSide(heading, result) {
    if (!result) return html`<div><h3>${heading}</h3><p>It was not in this run.</p></div>`;
    return html`<div>
      <h3>${heading} <${Badge} state=${result.status} /></h3>
      <${TestResult} workspace=${workspace} ...${result} />
    </div>`;
  }
  return html`<${Disclosure} summary=${summary} open=${open}>
    <div class="pair">${showSide("Baseline", before)} ${showSide("Candidate", after)}</div>
  <//>`;
}
