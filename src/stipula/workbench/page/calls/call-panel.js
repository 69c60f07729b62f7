// One call: its state, its result and its messages, all live.
import { get, join, newKey, post, serverPath } from "../core/api.js";
import { asText } from "../core/json.js";
import { useAction, useLoad } from "../core/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { href } from "../core/route.js";
import { useStream } from "../core/streams.js";
import { dollars, duration, moment } from "../core/wording.js";
import { CaseDialog, caseFromCall } from "../suites/case-dialog.js";
import { ask } from "../widgets/dialog.js";
import { Loaded, Problem, Waiting } from "../widgets/states.js";
import { Badge, Disclosure, Facts, Json } from "../widgets/text.js";
import { ToolResult } from "./content.js";
import { MessageLog, useMessages } from "./messages.js";

export function CallPanel({ server, id }) {
  const path = join(serverPath(server), "executions", id);
  const loaded = useLoad(() => get(path));
  return html`<section class="call" aria-label="Result">
    <${Loaded} from=${loaded}>
      ${(first) => html`<${LiveCall} server=${server} path=${path} first=${first} />`}
    <//>
  </section>`;
}

function useExecution(server, first) {
  const [hasEnded, setEnded] = useState(Boolean(first.completedAt));
  const path = hasEnded ? null : `${serverPath(server)}/executions/stream`;
  const execution = useStream(path, { most: 1, executionId: first.id }).events[0] ?? first;
  useLayoutEffect(() => setEnded(Boolean(execution.completedAt)), [execution.completedAt]);
  return execution;
}

function LiveCall({ server, path, first }) {
  const execution = useExecution(server, first);
  const { request, status, result, error, completedAt } = execution;
  const messages = useMessages(server, execution.id);
  const [saved, setSaved] = useState();
  const [cancelling, head] = [useAction(), useRef()];
  useLayoutEffect(() => {
    head.current.scrollIntoView({ block: "nearest" });
  }, []);
  const cancel = () => cancelling.run(() => post(`${path}/cancel`, { idempotencyKey: newKey() }));
  const save = async () => setSaved(await ask(CaseDialog, { testCase: caseFromCall(execution) }));
  return html`
    <div class="title" ref=${head}>
      <h2>Result</h2>
      <span role="status"><${Badge} state=${status} /></span>
      <span class="hint">${duration(execution.durationMs)}</span>
      <div class="actions">
        <button onClick=${completedAt ? save : cancel}>
          ${completedAt ? "Save as test case" : "Cancel the call"}
        </button>
      </div>
    </div>
    ${!completedAt && html`<${Problem} error=${cancelling.error} />`}
    ${saved &&
    html`<p class="notice good" role="status">
      Saved as ${saved.name}. <a href=${href({ view: "tests" })}>Go to the tests</a>
    </p>`}
    ${!completedAt && html`<${Progress} events=${messages.events} />`}
    ${error?.category !== "tool_error" && html`<${Problem} error=${error} />`}
    ${result && html`<${ToolResult} result=${result} />`}
    <${Disclosure} summary="Arguments sent"><${Json} value=${request.arguments ?? {}} /><//>
    ${completedAt &&
    html`<${Disclosure} summary="Trace and usage">
      <${Telemetry} path=${path} execution=${execution} />
    <//>`}
    <h3>Messages</h3>
    <${MessageLog} ...${messages} />
  `;
}

function Progress({ events }) {
  const report = events.findLast((event) => event.method === "notifications/progress");
  const { progress, total, message } = report?.payload?.params ?? {};
  const share = Number.isFinite(progress) && Number.isFinite(total) && progress / total;
  return html`
    <${Waiting}>${asText(message) || "Waiting for the server…"}<//>
    ${Number.isFinite(share) && html`<progress aria-label="Progress" value=${share} />`}
  `;
}

function Telemetry({ path, execution: { createdAt, telemetry, tokenUsage, cost, confirmation } }) {
  const loaded = useLoad(() => get(`${path}/telemetry`));
  const facts = [
    ["Started", moment(createdAt)],
    ["Agreed to", confirmation?.acknowledgement],
    ["Trace", telemetry?.traceIds.join(", ")],
    ["Tokens read", asText(tokenUsage?.inputTokens)],
    ["Tokens written", asText(tokenUsage?.outputTokens)],
    ["Tokens in all", asText(tokenUsage?.totalTokens)],
    ["Cost", cost && dollars(cost.amountUsd)],
  ];
  const spans = ({ traces, signals }) =>
    traces.length
      ? html`<${Json} value=${traces.flatMap((trace) => trace.spans)} />`
      : html`<p class="hint">${signals.traces.unavailableReason}</p>`;
  return html`<${Facts} facts=${facts} /><${Loaded} from=${loaded}>${spans}<//>`;
}
