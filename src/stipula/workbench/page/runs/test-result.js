// Shows how one test case fared: what was sent, what was expected, and what was received.
import { CallLog } from "../calls/logs.js";
import { get, join } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { html } from "../core/preact.js";
import { href } from "../core/route.js";
import { findLiteralText, wordsFor } from "../suites/assertions.js";
import { Problem } from "../widgets/states.js";
import { Badge, Facts, Json, Prose } from "../widgets/text.js";
import { isFailing } from "./outcomes.js";

export function TestResult({ workspace, testCase, status, assertions = [], error, executionId }) {
  const call = { view: "calls", server: testCase.serverId, call: executionId };
  const sent = html`<${Json} value=${testCase.arguments ?? {}} />`;
  const hasLog = executionId && isFailing(status);
  function showJudgement(result) {
    const assertion = testCase.assertions.find(({ id }) => id === result.assertionId);
    return html`<${Judgement} assertion=${assertion} ...${result} />`;
  }
  return html`<div class="test-result">
    <${Prose} text=${testCase.description} />
    <${Problem} error=${error} role="note" />
    <${Facts} class="sent" facts=${[["Sent", sent]]} />
    <ul>${assertions.map(showJudgement)}</ul>
    ${hasLog && html`<${FailureLog} ...${{ workspace, testCase, executionId }} />`}
    ${executionId && html`<a href=${href(call)}>See the call and its messages</a>`}
  </div>`;
}

/** A tool that raises tells its client little, and writes the rest to stderr. */
function FailureLog({ workspace, testCase, executionId }) {
  const path = join(workspace, "servers", testCase.serverId, "messages");
  const { value } = useLoad(() => get(path, { executionId, onlyLogs: true }));
  return html`<${CallLog} events=${value?.events.toReversed() ?? []} />`;
}

function findExpected(assertion) {
  const { schema, pattern, maxDurationMs, expected } = assertion;
  return findLiteralText(assertion) ?? schema ?? pattern ?? maxDurationMs ?? expected;
}

/** A check that the engine adds by itself, as of the output schema, has no `assertion`. */
function Judgement({ assertion, assertionId, status, message, actual }) {
  let operand = assertion?.path;
  if (assertion?.kind === "status") operand = assertion.expected.join(" or ");
  const sides = [];
  if (status === "failed" && assertion) {
    sides.push(["Expected", html`<${Json} value=${findExpected(assertion)} />`]);
  }
  if (status === "failed" && actual !== undefined) {
    sides.push(["Received", html`<${Json} value=${actual} />`]);
  }
  return html`<li>
    <${Badge} state=${status} /> ${assertion ? wordsFor(assertion) : assertionId}${" "}
    <code>${operand}</code>
    <${Prose} text=${message} />
    ${sides.length > 0 && html`<${Facts} class="sides" facts=${sides} />`}
  </li>`;
}
