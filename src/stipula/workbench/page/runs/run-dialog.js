// Starts a run, once the user has seen what it starts and has ticked each effect.
import { get, join, post, serverPath, withQuery } from "../core/api.js";
import { asArray, member } from "../core/json.js";
import { useLoad } from "../core/loading.js";
import { html } from "../core/preact.js";
import { go } from "../core/route.js";
import { counted } from "../core/wording.js";
import { addressOf } from "../servers/configuration.js";
import { Dialog, ask, useKey } from "../widgets/dialog.js";
import { Checkbox, Field, useDraft, useSelection } from "../widgets/fields.js";
import { Loaded } from "../widgets/states.js";

async function askAndFollow(component, props) {
  const accepted = await ask(component, props);
  if (accepted) go({ view: "run", run: accepted.run.id });
}

/** The `collection` is "suites" or "test-cases". */
export function askToRun(workspace, collection, id) {
  const path = join(workspace, collection, id);
  return askAndFollow(RunDialog, { path, isSuite: collection === "suites" });
}

export const askToProbe = (server) => askAndFollow(ProbeDialog, { server });

/**
 * Gives `show(server)`, which names what a run starts or reaches, and `makeRoom()`. A run starts a
 * process of its own, so a server that holds a lock or a port must first lose its other one.
 */
function useTargets() {
  const [ending, setEnding] = useSelection();
  function show(server) {
    const { name, configuration, connection } = server;
    const path = serverPath(server);
    const folder = configuration.workingDirectory;
    const hasProcess = !configuration.endpoint && connection.status === "connected";
    const choose = (isOn) => setEnding([path], isOn);
    const choice = html`<${Checkbox} value=${ending.has(path)} onChange=${choose}>
      Disconnect ${name} first <span class="hint">if it cannot run twice at once</span>
    <//>`;
    return html`<li>
      ${name}: <code>${addressOf(configuration)}</code>${folder && html` in <code>${folder}</code>`}
      ${hasProcess && choice}
    </li>`;
  }
  const makeRoom = () => Promise.all([...ending].map((path) => post(`${path}/disconnect`)));
  return { show, makeRoom };
}

function ProbeDialog({ server, close }) {
  const idempotencyKey = useKey();
  const path = withQuery(`${serverPath(server)}/probe`, { ifUpdatedAt: server.updatedAt });
  const targets = useTargets();
  async function submit() {
    await targets.makeRoom();
    return post(path, { idempotencyKey });
  }
  return html`<${Dialog} title="Probe ${server.name}" verb="Probe" submit=${submit} close=${close}>
    <p>
      This sends each tool that is marked read-only up to a few hundred valid and invalid calls,
      made from its schema. No other tool is called. It starts or reaches:
    </p>
    <ul>${targets.show(server)}</ul>
  <//>`;
}

function groupByServer(tools) {
  const names = new Map();
  for (const { serverId, toolName } of tools) {
    names.set(serverId, [...(names.get(serverId) ?? []), toolName]);
  }
  return Object.fromEntries(names);
}

function RunDialog({ path, isSuite, close }) {
  const plan = useLoad(() => get(`${path}/plan`));
  const [draft, bind] = useDraft({ failFast: false, concurrency: 1 });
  const [allowed, allow] = useSelection();
  const idempotencyKey = useKey();
  const targets = useTargets();
  async function submit() {
    if (!plan.value) throw new Error("The run cannot start before this dialog says what it does.");
    const request = {
      idempotencyKey,
      planDigest: plan.value.digest,
      onlyEffects: groupByServer(allowed),
      failFast: draft.failFast,
      concurrency: Number(draft.concurrency),
    };
    if (allowed.size) {
      const names = [...allowed].map(({ toolName }) => toolName);
      request.confirmation = { acknowledged: true, acknowledgement: `${names.join(", ")} may run` };
    }
    await targets.makeRoom();
    return post(`${path}/run`, request);
  }
  function show({ servers, tools }) {
    const calls = tools.reduce((sum, tool) => sum + tool.calls, 0);
    return html`
      <p>This runs ${counted(calls, "test case")} over new connections. It starts or reaches:</p>
      <ul>${servers.map(targets.show)}</ul>
      <${Effects} plan=${plan.value} allowed=${allowed} allow=${allow} />
    `;
  }
  const limits = { type: "number", required: true, min: 1, max: 50 };
  const title = `Run ${plan.value?.name ?? ""}`;
  return html`<${Dialog} title=${title} verb="Run" submit=${submit} close=${close}>
    <${Loaded} from=${plan}>${show}<//>
    ${
      isSuite &&
      html`
      <${Checkbox} ...${bind("failFast")}>Stop at the first failure<//>
      <${Field} label="Calls at once" ...${limits} ...${bind("concurrency")} />
    `
    }
  <//>`;
}

function describeTool(tool, plan) {
  const server = plan.servers.find(({ id }) => id === tool.serverId);
  const remarks = [`${counted(tool.calls, "call")} to ${server.name}`];
  if (tool.isReadOnly === undefined) remarks.push("not listed yet");
  const byFile = member(plan.allowEffects, tool.serverId);
  if (byFile === true || asArray(byFile).includes(tool.toolName)) remarks.push("in allowEffects");
  return remarks.join(", ");
}

function Effects({ plan, allowed, allow }) {
  const doubtful = plan.tools.filter(({ isReadOnly }) => !isReadOnly);
  if (!doubtful.length) return html`<p>It calls only tools that are marked read-only.</p>`;
  const allowAll = () => allow(doubtful, true);
  function showTool(tool) {
    return html`<${Checkbox} value=${allowed.has(tool)} onChange=${(isOn) => allow([tool], isOn)}>
      <code>${tool.toolName}</code> <span class="hint">${describeTool(tool, plan)}</span>
    <//>`;
  }
  return html`<fieldset>
    <legend>Tools that may have effects</legend>
    <p class="hint">Each is skipped unless you tick it, or its server marks it read-only.</p>
    ${doubtful.map(showTool)}
    ${
      doubtful.length > 1 &&
      html`<button type="button" class="quiet" onClick=${allowAll}>Tick all</button>`
    }
  </fieldset>`;
}
