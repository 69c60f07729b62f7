// The form that calls a tool. It checks the arguments, asks about effects, and starts the call.
import { newKey, post, serverPath } from "../core/api.js";
import { sameJson } from "../core/json.js";
import { useAction } from "../core/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { counted } from "../core/wording.js";
import { ArgumentsEditor, findObstacles, startArguments } from "../form/arguments.js";
import { focusField } from "../form/field.js";
import { Dialog, ask } from "../widgets/dialog.js";
import { TimeoutField, useDraft } from "../widgets/fields.js";
import { Problem } from "../widgets/states.js";
import { Json } from "../widgets/text.js";
import { CallOptions, readOptions } from "./call-options.js";
import { findHiddenParts } from "./masking.js";

const RECHECK_MS = 250;
const NOTHING_FOUND = { violations: [] };

async function checkArguments(server, tool, value) {
  const obstacles = findObstacles(value);
  if (obstacles.length) return { violations: obstacles, isUnsendable: true };
  const hidden = findHiddenParts(value, server);
  if (hidden.length) return { violations: hidden };
  return post(`${serverPath(server)}/argument-checks`, { toolName: tool.name, arguments: value });
}

export function CallForm({ server, tool, draft, onStarted }) {
  const [value, setValue] = useState(draft.value);
  const [options, bindOption] = useDraft(draft.options);
  const [edition, setEdition] = useState(0);
  const [found, setFound] = useState(NOTHING_FOUND);
  const form = useRef();
  const action = useAction();
  draft.value = value;
  draft.options = options;

  // Errors go as they are mended, and none appears before the first try.
  useLayoutEffect(() => {
    if (!found.violations.length) return undefined;
    let isCurrent = true;
    async function recheck() {
      const next = await checkArguments(server, tool, value);
      if (isCurrent) setFound(next);
    }
    const timer = setTimeout(() => recheck().catch(console.warn), RECHECK_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [value]);

  function pointAt(outcome) {
    setFound(outcome);
    focusField(form.current, outcome.violations[0].pointer);
  }
  async function call(isForced) {
    const outcome = await checkArguments(server, tool, value);
    if (outcome.isUnsendable || (outcome.violations.length && !isForced)) {
      pointAt(outcome);
      return;
    }
    setFound(outcome);
    const fields = { arguments: value, ...readOptions(options, server) };
    const execution = await startCall(server, tool, fields);
    if (!execution) return;
    draft.sent = value;
    onStarted(execution);
  }
  function reset() {
    setValue(startArguments(tool));
    setFound(NOTHING_FOUND);
    setEdition(edition + 1);
  }
  function onSubmit(event) {
    event.preventDefault();
    action.run(() => call(false));
  }
  function onKeyDown(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.current.requestSubmit();
  }

  const isEdited = draft.sent && !sameJson(draft.sent, value);
  return html`<form ref=${form} aria-label="Call" onSubmit=${onSubmit} onKeyDown=${onKeyDown}>
    <${ArgumentsEditor}
      key=${edition}
      schema=${tool.inputSchema}
      value=${value}
      onChange=${setValue}
      violations=${found.violations}
      onObstacles=${(violations) => pointAt({ violations, isUnsendable: true })}
    />
    <div class="call-bar">
      <button class="primary" title="Ctrl+Enter" aria-busy=${action.isBusy}>Call</button>
      <button type="button" onClick=${reset}>Reset</button>
      <${TimeoutField} ...${bindOption("seconds")} />
    </div>
    ${isEdited && html`<p class="hint">These are no longer the arguments of the call shown.</p>`}
    <${Findings}
      ...${found}
      onVisit=${(pointer) => focusField(form.current, pointer)}
      onForce=${() => action.run(() => call(true))}
    />
    <${Problem} error=${action.error} />
    <${CallOptions} tool=${tool} bind=${bindOption} />
  </form>`;
}

function Findings({ violations, isUnsendable, uncheckedReason, onVisit, onForce }) {
  if (uncheckedReason) {
    return html`<p class="notice warn">The arguments were not checked: ${uncheckedReason}</p>`;
  }
  if (!violations.length) return null;
  function showViolation({ pointer, message }) {
    const place = html`<button type="button" class="link" onClick=${() => onVisit(pointer)}>
      ${pointer || "Arguments"}
    </button>`;
    return html`<li>${place}: ${message}</li>`;
  }
  return html`<div class="notice bad" role="alert">
    <p>The arguments have ${counted(violations.length, "error")}.</p>
    <ul>${violations.map(showViolation)}</ul>
    ${!isUnsendable && html`<button type="button" onClick=${onForce}>Call anyway</button>`}
  </div>`;
}

/** Gives the execution, or nothing if the user does not agree to its effects. */
async function startCall(server, tool, fields) {
  const request = { toolName: tool.name, idempotencyKey: newKey(), ...fields };
  async function submit(confirmation) {
    const { execution } = await post(`${serverPath(server)}/executions`, {
      ...request,
      confirmation,
    });
    return execution;
  }
  if (tool.annotations?.readOnlyHint === true) {
    try {
      return await submit();
    } catch (error) {
      // The service knows the tool as it is now, so it has the last word on whether to ask.
      if (error.cause !== "confirmation-required") throw error;
    }
  }
  const isDestructive = tool.annotations?.destructiveHint === true;
  const risk = isDestructive ? "may delete or overwrite data" : "may change something";
  return ask(Dialog, {
    title: `Call ${tool.name}?`,
    verb: "Call it",
    isDangerous: isDestructive,
    submit: () => submit({ acknowledged: true, acknowledgement: `${tool.name} ${risk}` }),
    children: html`
      <p>${server.name} does not mark this tool read-only, so it ${risk}. It will be sent:</p>
      <${Json} value=${request.arguments} />
    `,
  });
}
