import { usePages } from "../core/loading.js";
import { html, useState } from "../core/preact.js";
import { go, href } from "../core/route.js";
import { moment } from "../core/wording.js";
import { Checkbox } from "../widgets/fields.js";
import { Empty, Loaded } from "../widgets/states.js";
import { Table } from "../widgets/table.js";
import { Badge, Title } from "../widgets/text.js";
import { POLL_MS, RunLink, isUnderWay, nameOf, tally, verdictOf } from "./outcomes.js";

export function RunList({ workspace }) {
  const pollMs = ({ items }) => items.some(isUnderWay) && 3 * POLL_MS;
  const pages = usePages(`${workspace}/evaluation-runs`, "runs", { pollMs });
  const [chosen, setChosen] = useState([]);
  function compare() {
    const [candidate, baseline] = pages.value.items.filter(({ id }) => chosen.includes(id));
    go({ view: "comparison", baseline: baseline.id, candidate: candidate.id });
  }
  const choose = (id, isIn) => setChosen(isIn ? [...chosen, id] : chosen.filter((x) => x !== id));
  const columns = {
    Compare: (run) => html`<${Checkbox}
      aria-label="Compare ${nameOf(run)} of ${moment(run.createdAt)}"
      disabled=${isUnderWay(run)}
      value=${chosen.includes(run.id)}
      onChange=${(isIn) => choose(run.id, isIn)}
    />`,
    Run: (run) => html`<${RunLink} run=${run} />`,
    Verdict: (run) => html`<${Badge} state=${verdictOf(run)} />`,
    Results: tally,
    Started: ({ createdAt }) => moment(createdAt),
  };
  const show = ({ items, more }) =>
    items.length
      ? html`<${Table} label="Runs" rows=${items} columns=${columns} />
          ${more && html`<button onClick=${more}>Show older runs</button>`}
          <div class="sticky-bar">
            <button class="primary" disabled=${chosen.length !== 2} onClick=${compare}>Compare</button>
            <span class="hint">Tick two runs. The older one is the baseline.</span>
          </div>`
      : html`<${Empty} title="No runs yet">
          <p>Run a suite or a test case from the <a href=${href({ view: "tests" })}>tests</a>.</p>
        <//>`;
  return html`<${Title} text="Runs" /><${Loaded} from=${pages}>${show}<//>`;
}
