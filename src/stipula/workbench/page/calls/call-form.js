// The form that calls a tool: it checks the arguments, asks about effects, and starts the call.
import { newKey, post, serverPath } from "../core/api.js";
import { useAction } from "../core/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { counted } from "../core/wording.js";
import { ArgumentsEditor, obstaclesIn, startArguments } from "../form/arguments.js";
import { focusField } from "../form/field.js";
import { Dialog, ask } from "../widgets/dialog.js";
import { Field } from "../widgets/fields.js";
import { Problem } from "../widgets/states.js";
import { Json } from "../widgets/text.js";

const RECHECK_MS = 250;
const NOTHING_FOUND = { violations: [] };

/** What was last entered for each tool, so that looking at another loses nothing. */
const drafts = new Map();

export function CallForm({ server, tool, earlier, onStarted }) {
  const draftKey = `${serverPath(server)} ${tool.name}`;
  const start = () => (earlier ? earlier.arguments ?? {} : drafts.get(draftKey));
  const [value, setValue] = useState(() => start() ?? startArguments(tool));
  const [edition, setEdition] = useState(0);
  const [seconds, setSeconds] = useState((earlier?.timeoutMs ?? 30_000) / 1000);
  const [found, setFound] = useState(NOTHING_FOUND);
  const [form, action] = [useRef(), useAction()];

  async function check() {
    const obstacles = obstaclesIn(value);
    if (obstacles.length) return { violations: obstacles, isUnsendable: true };
    const request = { toolName: tool.name, arguments: value };
    return post(`${serverPath(server)}/argument-checks`, request);
  }

  // Errors go as they are mended, and none appears before the first try.
  useLayoutEffect(() => {
    if (!obstaclesIn(value).length) drafts.set(draftKey, value);
    if (!found.violations.length) return;
    let isCurrent = true;
    const recheck = () => check().then((next) => isCurrent && setFound(next), console.warn);
    const timer = setTimeout(recheck, RECHECK_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [value]);

  function show(outcome) {
    setFound(outcome);
    if (outcome.violations.length) focusField(form.current, outcome.violations[0].pointer);
  }

  const call = (isForced) =>
    action.run(async () => {
      const outcome = await check();
      const isStopped = outcome.isUnsendable || (outcome.violations.length && !isForced);
      if (isStopped) return show(outcome);
      setFound(outcome);
      const timeoutMs = Math.round(seconds * 1000);
      const execution = await startCall(server, tool, { arguments: value, timeoutMs });
      if (execution) onStarted(execution);
    });

  function reset() {
    setValue(startArguments(tool));
    setFound(NOTHING_FOUND);
    setEdition(edition + 1);
  }
  function onSubmit(event) {
    event.preventDefault();
    call(false);
  }
  function onKeyDown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.current.requestSubmit();
  }

  return html`<form ref=${form} aria-label="Call" onSubmit=${onSubmit} onKeyDown=${onKeyDown}>
    <${ArgumentsEditor}
      key=${edition}
      tool=${tool}
      value=${value}
      onChange=${setValue}
      violations=${found.violations}
      onObstacles=${(violations) => show({ violations, isUnsendable: true })}
    />
    <div class="call-bar">
      <button class="primary" aria-busy=${action.isBusy}>Call</button>
      <button type="button" onClick=${reset}>Reset</button>
      <${Field}
        label="Timeout in seconds"
        type="number"
        required
        min="0.001"
        max="3600"
        step="any"
        value=${seconds}
        onChange=${setSeconds}
      />
    </div>
    <${Findings}
      ...${found}
      onVisit=${(pointer) => focusField(form.current, pointer)}
      onForce=${() => call(true)}
    />
    <${Problem} error=${action.error} />
  </form>`;
}

function Findings({ violations, isUnsendable, uncheckedReason, onVisit, onForce }) {
  if (uncheckedReason) {
    return html`<p class="notice warn">The arguments were not checked: ${uncheckedReason}</p>`;
  }
  if (!violations.length) return null;
  const item = ({ pointer, message }) => html`<li>
    <button type="button" class="link" onClick=${() => onVisit(pointer)}>
      ${pointer || "Arguments"}</button
    >: ${message}
  </li>`;
  return html`<div class="notice bad" role="alert">
    <p>The arguments have ${counted(violations.length, "error")}.</p>
    <ul>${violations.map(item)}</ul>
    ${!isUnsendable && html`<button type="button" onClick=${onForce}>Call anyway</button>`}
  </div>`;
}

/** Gives the execution, or nothing if the user does not agree to its effects. */
async function startCall(server, tool, fields) {
  const request = { toolName: tool.name, idempotencyKey: newKey(), ...fields };
  const path = `${serverPath(server)}/executions`;
  // The service knows the tool as it is now, so it decides whether to ask.
  try {
    if (tool.annotations?.readOnlyHint === true) return (await post(path, request)).execution;
  } catch (error) {
    if (error.type !== "urn:stipula:confirmation-required") throw error;
  }
  const isDestructive = tool.annotations?.destructiveHint === true;
  const risk = isDestructive ? "may delete or overwrite data" : "may change something";
  const acknowledgement = `${tool.name} ${risk}`;
  const confirmed = { ...request, confirmation: { acknowledged: true, acknowledgement } };
  return ask(Dialog, {
    title: `Call ${tool.name}?`,
    verb: "Call it",
    isDangerous: isDestructive,
    submit: async () => (await post(path, confirmed)).execution,
    children: html`
      <p>${server.name} does not mark this tool read-only, so it ${risk}. It will be sent:</p>
      <${Json} value=${request.arguments} />
    `,
  });
}
