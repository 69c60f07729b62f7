// Shows that something loads, is empty, has been done, or went wrong.
import { asArray, asText, pretty } from "../core/json.js";
import { html } from "../core/preact.js";

export function Waiting({ children = "Loading…" }) {
  return html`<p class="waiting" role="status">${children}</p>`;
}

export function Empty({ title, children }) {
  return html`<div class="empty"><h2>${title}</h2>${children}</div>`;
}

export function Done({ text, children }) {
  if (!text) return null;
  return html`<p class="notice good" role="status">${text} ${children}</p>`;
}

/** Shows a `Refusal`, or an `Error` of the contract with the server's own details. */
export function Problem({ error, retry, role = "alert" }) {
  if (!error) return null;
  const stderr = asArray(error.details?.stderr).map(asText).join("\n");
  const data = error.details?.data;
  return html`<div class="notice bad" role=${role}>
    <p>${error.message}</p>
    ${stderr && html`<pre tabindex="0">${stderr}</pre>`}
    ${Boolean(data) && html`<pre tabindex="0">${pretty(data)}</pre>`}
    ${retry && html`<button type="button" onClick=${retry}>Try again</button>`}
  </div>`;
}

/** Shows what `useLoad` gave: its error, and its value through the function that is its child. */
export function Loaded({ from: { value, error, reload }, children: show }) {
  const retry = error?.status !== 404 && reload;
  return html`
    <${Problem} error=${error} retry=${retry} />
    ${value !== undefined && show(value)}
    ${value === undefined && !error && html`<${Waiting} />`}
  `;
}
