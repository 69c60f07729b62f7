// Shows one call as it happens: its state, its result, its log and its messages.
import { get, join, newKey, post, serverPath, workspacePath } from "../core/api.js";
import { asText, numberOf, sameJson } from "../core/json.js";
import { useAction, useLoad } from "../core/loading.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../core/preact.js";
import { href } from "../core/route.js";
import { useStream } from "../core/streams.js";
import { dollars, duration, moment } from "../core/wording.js";
import { CaseDialog, caseFromCall } from "../suites/case-dialog.js";
import { ask } from "../widgets/dialog.js";
import { Done, Loaded, Problem, Waiting } from "../widgets/states.js";
import { Badge, Disclosure, Facts, Json } from "../widgets/text.js";
import { ToolResult } from "./content.js";
import { CallLog } from "./logs.js";
import { MASK } from "./masking.js";
import { MessageLog, isLogged, useMessages } from "./messages.js";

const executionPath = (server, id) => join(serverPath(server), "executions", id);

export function CallPanel({ server, id }) {
  const loaded = useLoad(() => get(executionPath(server, id)));
  const show = (first) => html`<${LiveCall} server=${server} first=${first} />`;
  return html`<section class="call" aria-label="Result">
    <${Loaded} from=${loaded}>${show}<//>
  </section>`;
}

function LiveCall({ server, first }) {
  const [execution, setExecution] = useState(first);
  const { id, request, status, result, error, completedAt } = execution;
  const updates = !completedAt && `${serverPath(server)}/executions/stream`;
  useStream(updates, { executionId: id }, setExecution);
  const messages = useMessages(server, { executionId: id });
  const [saved, setSaved] = useState();
  const head = useRef();
  useLayoutEffect(() => {
    head.current.scrollIntoView({ block: "nearest" });
  }, []);

  // A call of a run is stopped with its run, lest the calls after it go on unseen.
  const runId = execution.telemetry?.evaluationRunId;
  const runLink = href({ view: "run", run: runId });
  const cancelling = useAction();
  function cancel() {
    if (runId) {
      return post(join(workspacePath(server.workspaceId), "evaluation-runs", runId, "cancel"));
    }
    return post(`${executionPath(server, id)}/cancel`, { idempotencyKey: newKey() });
  }
  async function save() {
    setSaved(await ask(CaseDialog, { server, testCase: caseFromCall(server, execution) }));
  }
  function showButton() {
    if (completedAt) return html`<button onClick=${save}>Save as test case</button>`;
    const words = runId ? "Cancel the run" : "Cancel the call";
    return html`<button onClick=${() => cancelling.run(cancel)}>${words}</button>`;
  }

  return html`
    <div class="title" ref=${head}>
      <h2>Result</h2>
      <span role="status"><${Badge} state=${status} /></span>
      <span class="hint">${duration(execution.durationMs)}</span>
      <div class="actions">${showButton()}</div>
    </div>
    ${runId && html`<p>This call belongs to <a href=${runLink}>a run</a>.</p>`}
    ${!completedAt && html`<${Problem} error=${cancelling.error} />`}
    <${Done} text=${saved && `Saved as ${saved.name}.`}>
      <a href=${href({ view: "tests" })}>Go to the tests</a>
    <//>
    ${!completedAt && html`<${Progress} events=${messages.events} />`}
    ${error?.category !== "tool_error" && html`<${Problem} error=${error} />`}
    ${result && html`<${Result} server=${server} execution=${execution} />`}
    <${CallLog} events=${messages.events.filter(isLogged)} />
    <${Disclosure} summary="Arguments sent"><${Json} value=${request.arguments ?? {}} /><//>
    ${
      completedAt &&
      html`<${Disclosure} summary="Trace and usage">
      <${Telemetry} server=${server} execution=${execution} />
    <//>`
    }
    <h3>Messages</h3>
    <${MessageLog} messages=${messages} />
  `;
}

/** The store has no credential that a tool has issued, but the service may still remember it. */
function Result({ server, execution }) {
  const [unmasked, setUnmasked] = useState();
  const action = useAction();
  const isMasked = useMemo(() => asText(execution.result).includes(MASK), [execution.result]);
  async function unmask() {
    const { result } = await get(`${executionPath(server, execution.id)}/unmasked`);
    if (sameJson(result, execution.result)) {
      throw new Error("The masked values were not kept. Call the tool again to see them.");
    }
    setUnmasked(result);
  }
  return html`
    <${ToolResult} server=${server} result=${unmasked ?? execution.result} />
    ${
      isMasked &&
      !unmasked &&
      html`<button class="quiet" onClick=${() => action.run(unmask)}>Show masked values</button>`
    }
    <${Problem} error=${action.error} />
  `;
}

/** Gives what the server has last said of the task that the call has become, if it has. */
function describeTask(events) {
  for (const { payload } of events.toReversed()) {
    const task = payload?.result?.task ?? payload?.result ?? payload?.params;
    if (task?.taskId && task.status) return `Task: ${asText(task.statusMessage ?? task.status)}`;
  }
  return "";
}

function Progress({ events }) {
  const report = events.findLast((event) => event.method === "notifications/progress");
  const { progress, total, message } = report?.payload?.params ?? {};
  const share = numberOf(progress) / numberOf(total);
  const words = asText(message) || describeTask(events) || "Waiting for the server…";
  return html`
    <${Waiting}>${words}<//>
    ${Number.isFinite(share) && html`<progress aria-label="Progress" value=${share} />`}
  `;
}

function Telemetry({ server, execution }) {
  const { id, createdAt, telemetry, tokenUsage, cost, confirmation } = execution;
  const loaded = useLoad(() => get(`${executionPath(server, id)}/telemetry`));
  const facts = [
    ["Started", moment(createdAt)],
    ["Agreed to", confirmation?.acknowledgement],
    ["Trace", telemetry?.traceIds.join(", ")],
    ["Tokens read", asText(tokenUsage?.inputTokens)],
    ["Tokens written", asText(tokenUsage?.outputTokens)],
    ["Tokens in all", asText(tokenUsage?.totalTokens)],
    ["Cost", cost && dollars(cost.amountUsd)],
  ];
  function showSpans({ traces, signals }) {
    if (!traces.length) return html`<p class="hint">${signals.traces.unavailableReason}</p>`;
    return html`<${Json} value=${traces.flatMap((trace) => trace.spans)} />`;
  }
  return html`<${Facts} facts=${facts} /><${Loaded} from=${loaded}>${showSpans}<//>`;
}
