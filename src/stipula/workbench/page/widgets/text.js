// Shows texts, JSON values, states and headings.
import { asText, pretty } from "../core/json.js";
import { html, useLayoutEffect, useMemo, useState } from "../core/preact.js";
import { useArrival } from "../core/route.js";

const LONGEST_SHOWN = 20_000;

export function Text({ text }) {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || text.length <= LONGEST_SHOWN) return html`<pre tabindex="0">${text}</pre>`;
  return html`
    <pre tabindex="0">${text.slice(0, LONGEST_SHOWN)}…</pre>
    <button type="button" class="quiet" onClick=${() => setWhole(true)}>
      Show all ${text.length.toLocaleString()} characters
    </button>
  `;
}

export function Json({ value }) {
  const text = useMemo(() => pretty(value), [value]);
  return html`<${Text} text=${text} />`;
}

/** Shows a server's own words, such as a description. */
export const Prose = ({ text }) => html`<p class="prose">${asText(text ?? undefined)}</p>`;

/** Its content is made only once it is open. */
export function Disclosure({ summary, open = false, children, ...attributes }) {
  const [isOpen, setOpen] = useState(Boolean(open));
  const toggle = (event) => setOpen(event.currentTarget.open);
  return html`<details open=${isOpen} onToggle=${toggle} ...${attributes}>
    <summary>${summary}</summary>
    ${isOpen && children}
  </details>`;
}

/** The `state` gives the colour, and also the words unless there are children. */
export function Badge({ state, children }) {
  if (!state) return null;
  const words = children ?? state.replace("_", " ");
  return html`<span class="badge" data-state=${state}>${words}</span>`;
}

/** Shows pairs of a name and a value. Those without a value are left out. */
export function Facts({ facts, class: kind = "facts" }) {
  const known = facts.filter(([, value]) => value || value === 0);
  const showFact = ([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`;
  return html`<dl class=${kind}>${known.map(showFact)}</dl>`;
}

/** A view's heading, which also names the browser's tab. Its children stand beside it. */
export function Title({ text, state, children }) {
  useLayoutEffect(() => {
    document.title = `${text} · Stipula workbench`;
  }, [text]);
  return html`<div class="title">
    <h1 tabindex="-1" ref=${useArrival()}>${text}</h1>
    ${state && html`<span role="status"><${Badge} state=${state} /></span>`}
    <div class="actions">${children}</div>
  </div>`;
}

/** The heading of the tool, call, resource or prompt that is open. */
export function Subject({ name, children }) {
  return html`<div class="title">
    <h2 tabindex="-1" ref=${useArrival()}><code>${name}</code></h2>
    ${children}
  </div>`;
}

/** Links to an address that a server has named, if that is a web page's. */
export function OutsideLink({ url, children }) {
  if (!/^https?:\/\//i.test(url)) return html`<code>${url}</code>`;
  return html`<a href=${url} target="_blank" rel="noopener noreferrer">${children ?? url}</a>`;
}
