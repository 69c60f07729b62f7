// Ways to show text, JSON and states.
import { pretty } from "../core/json.js";
import { html, useLayoutEffect, useMemo, useState } from "../core/preact.js";
import { useArrival } from "../core/route.js";

const LONGEST_SHOWN = 20_000;

export function Text({ text }) {
  const [isWhole, setWhole] = useState(false);
  const isCut = !isWhole && text.length > LONGEST_SHOWN;
  return html`
    <pre tabindex="0">${isCut ? `${text.slice(0, LONGEST_SHOWN)}…` : text}</pre>
    ${isCut &&
    html`<button type="button" class="quiet" onClick=${() => setWhole(true)}>
      Show all ${text.length.toLocaleString()} characters
    </button>`}
  `;
}

export const Json = ({ value }) => html`<${Text} text=${useMemo(() => pretty(value), [value])} />`;

/** Its content is made only once it is open. */
export function Disclosure({ summary, open = false, children, ...attributes }) {
  const [isOpen, setOpen] = useState(open);
  const toggle = (event) => setOpen(event.currentTarget.open);
  return html`<details open=${isOpen} onToggle=${toggle} ...${attributes}>
    <summary>${summary}</summary>
    ${isOpen && children}
  </details>`;
}

export const Badge = ({ state }) =>
  html`<span class="badge" data-state=${state}>${state.replace("_", " ")}</span>`;

/** Pairs of a name and a value. Those without a value are left out. */
export const Facts = ({ facts, class: kind = "facts" }) =>
  html`<dl class=${kind}>
    ${facts
      .filter(([, value]) => value || value === 0)
      .map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}
  </dl>`;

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
