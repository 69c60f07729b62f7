// Lists a workspace's runs, newest first, and lets the user pick two to compare.
import { usePages } from "../core/loading.js";
import { html } from "../core/preact.js";
import { go, href } from "../core/route.js";
import { moment } from "../core/wording.js";
import { Checkbox, useSelection } from "../widgets/fields.js";
import { Empty, Loaded } from "../widgets/states.js";
import { Table } from "../widgets/table.js";
import { Badge, Title } from "../widgets/text.js";
import { RunLink, isUnderWay, tally, verdictOf } from "./outcomes.js";

const POLL_MS = 1000;

export function RunList({ workspace }) {
  const pollMs = ({ items }) => items.some(isUnderWay) && POLL_MS;
  const pages = usePages(`${workspace}/run-outlines`, "runs", { pollMs });
  const [chosen, choose] = useSelection();
  function compare() {
    const [candidate, baseline] = pages.value.items.filter(({ id }) => chosen.has(id));
    go({ view: "comparison", baseline: baseline.id, candidate: candidate.id });
  }
  function showChoice(run) {
    return html`<${Checkbox}
      aria-label="Compare ${run.name} of ${moment(run.createdAt)}"
      disabled=${isUnderWay(run)}
      value=${chosen.has(run.id)}
      onChange=${(isChosen) => choose([run.id], isChosen)}
    />`;
  }
  const columns = {
    Compare: showChoice,
    Run: (run) => html`<${RunLink} run=${run} />`,
    Verdict: (run) => html`<${Badge} state=${verdictOf(run)} />`,
    Results: tally,
    Started: ({ createdAt }) => moment(createdAt),
  };
  function show({ items, more }) {
    if (!items.length) {
      return html`<${Empty} title="No runs yet">
        <p>Run a suite or a test case from the <a href=${href({ view: "tests" })}>tests</a>.</p>
      <//>`;
    }
    return html`
      <${Table} label="Runs" rows=${items} columns=${columns} />
      ${more && html`<button onClick=${more}>Show older runs</button>`}
      <div class="sticky-bar">
        <button class="primary" disabled=${chosen.size !== 2} onClick=${compare}>Compare</button>
        <span class="hint">Tick two runs. The older one is the baseline.</span>
      </div>
    `;
  }
  return html`<${Title} text="Runs" /><${Loaded} from=${pages}>${show}<//>`;
}
