// Shows what a tool, a resource or a prompt has given. Only images and sounds that it holds itself
// are played, and nothing is fetched from elsewhere.
import { download } from "../core/download.js";
import { asArray, asObject, asText } from "../core/json.js";
import { useAction } from "../core/loading.js";
import { html } from "../core/preact.js";
import { href } from "../core/route.js";
import { Problem } from "../widgets/states.js";
import { Disclosure, Json, Text } from "../widgets/text.js";

export function ToolResult({ server, result }) {
  const blocks = asArray(result.content);
  const structured = result.structuredContent;
  const isStructured = structured !== undefined;
  return html`
    ${blocks.map((block) => html`<${ContentBlock} server=${server} block=${block} />`)}
    ${isStructured && html`<h3>Structured content</h3><${Json} value=${structured} />`}
    ${!blocks.length && !isStructured && html`<p class="hint">The result is empty.</p>`}
    <${Disclosure} summary="Whole result"><${Json} value=${result} /><//>
  `;
}

export function ContentBlock({ server, block }) {
  const { type, mimeType, data, text, resource, uri, name, description } = asObject(block);
  switch (type) {
    case "text":
      return html`<${Text} text=${asText(text)} />`;
    case "image":
    case "audio":
      return html`<${Binary} name=${type} mimeType=${asText(mimeType)} base64=${asText(data)} />`;
    case "resource":
      return html`<${ResourceContents} contents=${resource} />`;
    case "resource_link": {
      const route = { view: "resources", server: server.id, uri: asText(uri) };
      return html`<p>
        <a href=${href(route)}>Read ${asText(name ?? uri)}</a>${" "}
        <span class="hint">${asText(description ?? uri)}</span>
      </p>`;
    }
    default:
      return html`<${Json} value=${block} />`;
  }
}

export function ResourceContents({ contents }) {
  const { uri, mimeType, text, blob } = asObject(contents);
  const heading = html`<h3>
    <code>${asText(uri)}</code> <span class="hint">${asText(mimeType)}</span>
  </h3>`;
  if (typeof text === "string") return html`${heading}<${Text} text=${text} />`;
  if (typeof blob !== "string") return html`<${Json} value=${contents} />`;
  const name = asText(uri).split("/").at(-1) || "resource";
  return html`${heading}<${Binary} name=${name} mimeType=${asText(mimeType)} base64=${blob} />`;
}

function Binary({ name, mimeType, base64 }) {
  const action = useAction();
  const [, essence, medium] = /^((image|audio)\/[\w.+-]+)(?:;|$)/i.exec(mimeType) ?? [];
  const source = `data:${essence};base64,${base64}`;
  if (medium === "image") return html`<img src=${source} alt="Sent by the server: ${name}" />`;
  if (medium === "audio") return html`<audio src=${source} controls />`;
  function save() {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    download(name, bytes);
  }
  return html`
    <p><button onClick=${() => action.run(save)}>Download ${name}</button></p>
    <${Problem} error=${action.error} />
  `;
}
