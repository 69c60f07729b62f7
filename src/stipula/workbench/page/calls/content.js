// A tool's result. Only images and sounds that it holds are played; nothing is fetched or linked.
import { asText } from "../core/json.js";
import { html } from "../core/preact.js";
import { Disclosure, Json, Text } from "../widgets/text.js";

export function ToolResult({ result }) {
  const blocks = Array.isArray(result.content) ? result.content : [];
  const isStructured = result.structuredContent !== undefined;
  return html`
    ${blocks.map((block) => html`<${ContentBlock} block=${block} />`)}
    ${isStructured && html`<h3>Structured content</h3><${Json} value=${result.structuredContent} />`}
    ${!blocks.length && !isStructured && html`<p class="hint">The result is empty.</p>`}
    <${Disclosure} summary="Whole result"><${Json} value=${result} /><//>
  `;
}

function ContentBlock({ block }) {
  const { type, mimeType, data, text, resource } = block ?? {};
  const medium = /^(image|audio)\/[\w.+-]+$/.exec(asText(mimeType))?.[1];
  const source = `data:${asText(mimeType)};base64,${asText(data)}`;
  if (type === "text") return html`<${Text} text=${asText(text)} />`;
  if (type === "image" && medium === type) return html`<img src=${source} alt="The tool's image" />`;
  if (type === "audio" && medium === type) return html`<audio src=${source} controls />`;
  if (type === "resource" && typeof resource?.text === "string") {
    return html`<h3>Resource <code>${asText(resource.uri)}</code></h3>
      <${Text} text=${resource.text} />`;
  }
  return html`<${Json} value=${block} />`;
}
