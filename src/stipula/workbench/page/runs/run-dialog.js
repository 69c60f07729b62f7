// Starts a run, once the user has seen what it will start or reach.
import { get, getAll, join, newKey, post } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { html, useMemo } from "../core/preact.js";
import { go } from "../core/route.js";
import { counted } from "../core/wording.js";
import { addressOf } from "../servers/configuration.js";
import { Dialog, ask } from "../widgets/dialog.js";
import { Checkbox, Field, useDraft } from "../widgets/fields.js";
import { Loaded } from "../widgets/states.js";

const CONSENT = { acknowledged: true, acknowledgement: "Tools with effects may run" };

/** `subject` has a `suiteId` or a `caseId`. */
export async function askToRun(workspace, subject) {
  const accepted = await ask(RunDialog, { workspace, ...subject });
  if (accepted) go({ view: "run", run: accepted.run.id });
}

async function loadPlan(workspace, path) {
  const [subject, allCases, { servers }] = await Promise.all([
    get(path),
    getAll(`${workspace}/test-cases`, "testCases"),
    get(`${workspace}/servers`),
  ]);
  const ids = new Set(subject.testCaseIds ?? [subject.id]);
  const used = new Set(allCases.filter(({ id }) => ids.has(id)).map(({ serverId }) => serverId));
  return { name: subject.name, count: ids.size, servers: servers.filter(({ id }) => used.has(id)) };
}

function RunDialog({ workspace, suiteId, caseId, close }) {
  const path = suiteId ? join(workspace, "suites", suiteId) : join(workspace, "test-cases", caseId);
  const plan = useLoad(() => loadPlan(workspace, path));
  const [draft, bind] = useDraft({ allowsEffects: false, failFast: false, concurrency: 1 });
  // A second try after a lost reply must not run everything again.
  const idempotencyKey = useMemo(newKey, [draft]);
  const submit = () =>
    post(`${path}/run`, {
      idempotencyKey,
      confirmation: draft.allowsEffects ? CONSENT : undefined,
      failFast: draft.failFast,
      concurrency: Number(draft.concurrency),
    });
  const server = ({ name, configuration }) =>
    html`<li>${name}: <code>${addressOf(configuration)}</code></li>`;
  const describe = ({ count, servers }) => html`
    <p>This runs ${counted(count, "test case")}, and starts or reaches:</p>
    <ul>${servers.map(server)}</ul>
  `;
  return html`<${Dialog} title="Run ${plan.value?.name ?? ""}" verb="Run" ...${{ submit, close }}>
    <${Loaded} from=${plan}>${describe}<//>
    <${Checkbox} ...${bind("allowsEffects")}>Also call tools that may have effects<//>
    <p class="hint">Otherwise they are skipped, unless an imported suite's allowEffects names them.</p>
    ${suiteId &&
    html`
      <${Checkbox} ...${bind("failFast")}>Stop at the first failure<//>
      <${Field} label="Calls at once" type="number" required min="1" max="50" ...${bind("concurrency")} />
    `}
  <//>`;
}
