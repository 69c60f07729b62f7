// Shows what a server is asking its user, and sends the answer.
import { ContentBlock } from "../calls/content.js";
import { join, post, serverPath } from "../core/api.js";
import { asArray, asObject, asText, pointerTo } from "../core/json.js";
import { useAction } from "../core/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { ArgumentsEditor, findObstacles } from "../form/arguments.js";
import { Field } from "../widgets/fields.js";
import { Problem } from "../widgets/states.js";
import { OutsideLink, Prose } from "../widgets/text.js";

function chooseForm(method, params) {
  if (method === "sampling/createMessage") return SamplingForm;
  if (params.mode === "url") return VisitForm;
  return ElicitationForm;
}

export function Question({ server, question, onAnswered }) {
  const params = asObject(question.params);
  const action = useAction();
  const section = useRef();
  useLayoutEffect(() => {
    section.current.scrollIntoView({ block: "nearest" });
  }, []);
  function answer(result) {
    const path = join(serverPath(server), "questions", question.id, "answer");
    action.run(() => post(path, { result }).then(onAnswered));
  }
  return html`<section class="question" aria-label="Question" ref=${section}>
    <h2><span role="alert">${server.name} is asking you</span></h2>
    <${chooseForm(question.method, params)} ...${{ server, params, answer }} />
    <${Problem} error=${action.error} />
  </section>`;
}

function Refusals({ answer }) {
  return html`
    <button type="button" onClick=${() => answer({ action: "decline" })}>Decline</button>
    <button type="button" onClick=${() => answer({ action: "cancel" })}>Dismiss</button>
  `;
}

function fillDefaults(schema) {
  const properties = Object.entries(asObject(schema?.properties));
  const withDefaults = properties.filter(([, property]) => property?.default !== undefined);
  return Object.fromEntries(withDefaults.map(([name, property]) => [name, property.default]));
}

function findGaps(schema, value) {
  const obstacles = findObstacles(value);
  if (obstacles.length) return obstacles;
  const missing = asArray(schema?.required).filter((name) => !Object.hasOwn(value, name));
  return missing.map((name) => ({ pointer: pointerTo("", name), message: "Enter a value" }));
}

function ElicitationForm({ params: { message, requestedSchema: schema }, answer }) {
  const [value, setValue] = useState(() => fillDefaults(schema));
  const [violations, setViolations] = useState([]);
  function onSubmit(event) {
    event.preventDefault();
    const gaps = findGaps(schema, value);
    setViolations(gaps);
    if (!gaps.length) answer({ action: "accept", content: value });
  }
  return html`<form onSubmit=${onSubmit}>
    <${Prose} text=${message} />
    <${ArgumentsEditor}
      name="Answer"
      ...${{ schema, value, violations }}
      onChange=${setValue}
      onObstacles=${setViolations}
    />
    <div class="call-bar">
      <button class="primary">Send the answer</button>
      <${Refusals} answer=${answer} />
    </div>
  </form>`;
}

function VisitForm({ params: { message, url }, answer }) {
  return html`
    <${Prose} text=${message} />
    <p>It wants you to open <${OutsideLink} url=${asText(url)} /></p>
    <div class="call-bar">
      <button class="primary" onClick=${() => answer({ action: "accept" })}>I opened it</button>
      <${Refusals} answer=${answer} />
    </div>
  `;
}

function SamplingForm({ server, params: { systemPrompt, messages }, answer }) {
  const [text, setText] = useState("");
  function onSubmit(event) {
    event.preventDefault();
    const content = { type: "text", text };
    answer({ role: "assistant", model: "a person", stopReason: "endTurn", content });
  }
  function showMessage(message) {
    const blocks = [message?.content].flat();
    return html`<h3>${asText(message?.role)}</h3>
      ${blocks.map((block) => html`<${ContentBlock} server=${server} block=${block} />`)}`;
  }
  return html`<form onSubmit=${onSubmit}>
    <p>It wants a model's reply to these messages. The workbench has no model, so write one.</p>
    <${Prose} text=${systemPrompt} />
    ${asArray(messages).map(showMessage)}
    <${Field} label="Reply" rows="2" value=${text} onChange=${setText} />
    <div class="call-bar">
      <button class="primary">Send the reply</button>
      <button type="button" onClick=${() => answer(undefined)}>Decline</button>
    </div>
  </form>`;
}
