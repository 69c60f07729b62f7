// What a server says of itself, and what it lists besides tools.
import { asText } from "../core/json.js";
import { html } from "../core/preact.js";
import { moment } from "../core/wording.js";
import { Disclosure, Facts, Json, Text } from "../widgets/text.js";

const LISTS = { prompts: "Prompts", resources: "Resources", resourceTemplates: "Resource templates" };

export function About({ server, lists }) {
  const greeting = server.connection.initialization ?? {};
  const facts = [
    ["Name", asText(greeting.serverIdentity?.name)],
    ["Version", asText(greeting.serverIdentity?.version)],
    ["Protocol", greeting.protocolVersion],
    ["Listed", moment(lists.completedAt)],
  ];
  const entry = (item) => {
    const summary = html`<code>${asText(item?.name)}</code>${" "}
      <span class="hint">${asText(item?.description)}</span>`;
    return html`<${Disclosure} summary=${summary}><${Json} value=${item} /><//>`;
  };
  const list = ([key, words]) => html`
    <h2>${words}</h2>
    ${lists[key].items.map(entry)} ${!lists[key].count && html`<p class="hint">None.</p>`}
  `;
  return html`<div class="sections">
    <${Facts} facts=${facts} />
    <${Disclosure} summary="Capabilities"><${Json} value=${greeting.capabilities} /><//>
    ${greeting.instructions && html`<h2>Instructions</h2><${Text} text=${greeting.instructions} />`}
    ${Object.entries(LISTS).map(list)}
  </div>`;
}
