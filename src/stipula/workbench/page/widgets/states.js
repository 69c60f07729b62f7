// What stands in a place while it loads, when it is empty and when something went wrong.
import { asText } from "../core/json.js";
import { html } from "../core/preact.js";

export const Waiting = ({ children = "Loading…" }) =>
  html`<p class="waiting" role="status">${children}</p>`;

export const Empty = ({ title, children }) =>
  html`<div class="empty"><h2>${title}</h2>${children}</div>`;

/** A `Refusal`, or an `Error` of the contract with what the server wrote to stderr. */
export function Problem({ error, retry }) {
  if (!error) return null;
  const stderr = error.details?.stderr;
  return html`<div class="notice bad" role="alert">
    <p>${error.message}</p>
    ${Array.isArray(stderr) && html`<pre tabindex="0">${stderr.map(asText).join("\n")}</pre>`}
    ${retry && html`<button type="button" onClick=${retry}>Try again</button>`}
  </div>`;
}

/** Shows what `useLoad` gave: its error, and its value through the function that is its child. */
export function Loaded({ from: { value, error, reload }, children: show }) {
  return html`
    <${Problem} error=${error} retry=${error?.status !== 404 && reload} />
    ${value === undefined ? !error && html`<${Waiting} />` : show(value)}
  `;
}
