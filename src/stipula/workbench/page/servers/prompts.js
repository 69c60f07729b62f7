// Lists a server's prompts, and gets the one that is open.
import { ContentBlock } from "../calls/content.js";
import { asArray, asText } from "../core/json.js";
import { useAction } from "../core/loading.js";
import { html, useState } from "../core/preact.js";
import { Picker } from "../widgets/picker.js";
import { Empty, Problem } from "../widgets/states.js";
import { Disclosure, Json, Prose, Subject } from "../widgets/text.js";
import { CompletedField, askServer } from "./requests.js";

const hasName = (entry) => typeof entry?.name === "string";

export function Prompts({ server, route, lists, refresh }) {
  const here = { view: "prompts", server: server.id };
  const prompts = lists.prompts.items.filter(hasName);
  const entries = prompts.map(({ name, description }) => ({
    name,
    description,
    route: { ...here, prompt: name },
    isOpen: name === route.prompt,
  }));
  function showOpen() {
    const prompt = prompts.find(({ name }) => name === route.prompt);
    if (prompt) return html`<${Prompt} key=${prompt.name} server=${server} prompt=${prompt} />`;
    if (route.prompt) return html`<${Empty} title="This server lists no prompt ${route.prompt}" />`;
    if (!prompts.length) return html`<${Empty} title="This server lists no prompts" />`;
    return html`<${Empty} title="Choose a prompt"><p>Its messages appear here.</p><//>`;
  }
  const isOpen = Boolean(route.prompt);
  return html`<${Picker} noun="prompt" back=${here} ...${{ entries, isOpen, refresh }}>
    ${showOpen()}
  <//>`;
}

function Prompt({ server, prompt }) {
  const [values, setValues] = useState(new Map());
  const [result, setResult] = useState();
  const action = useAction();
  async function getPrompt() {
    setResult(undefined);
    const given = Object.fromEntries([...values].filter(([, text]) => text !== ""));
    const outcome = await askServer(server, "prompts/get", { name: prompt.name, arguments: given });
    setResult(outcome.result);
  }
  function onSubmit(event) {
    event.preventDefault();
    action.run(getPrompt);
  }
  function showField({ name, description, required }) {
    return html`<${CompletedField}
      ...${{ server, name, values }}
      reference=${{ type: "ref/prompt", name: prompt.name }}
      hint=${asText(description ?? "")}
      required=${required === true}
      onChange=${setValues}
    />`;
  }
  function showMessage(message) {
    return html`<h3>${asText(message?.role)}</h3>
      <${ContentBlock} server=${server} block=${message?.content} />`;
  }
  return html`
    <${Subject} name=${prompt.name} />
    <${Prose} text=${prompt.description} />
    <form class="stack" aria-label="Prompt" onSubmit=${onSubmit}>
      ${asArray(prompt.arguments).filter(hasName).map(showField)}
      <p><button class="primary" aria-busy=${action.isBusy}>Get the prompt</button></p>
    </form>
    <${Problem} error=${action.error} />
    ${
      result &&
      html`<section class="call" aria-label="Result">
      <h2>Result</h2>
      ${asArray(result.messages).map(showMessage)}
      <${Disclosure} summary="Whole result"><${Json} value=${result} /><//>
    </section>`
    }
  `;
}
