import { html } from "../core/preact.js";

/** `columns` maps each heading to what it shows of a row. On a phone, a row's cells wrap. */
export function Table({ label, rows, columns }) {
  if (!rows.length) return null;
  const headings = Object.keys(columns);
  function showRow(row) {
    const showCell = (heading) => html`<td data-heading=${heading}>${columns[heading](row)}</td>`;
    return html`<tr key=${row.id}>${headings.map(showCell)}</tr>`;
  }
  return html`<table aria-label=${label}>
    <thead>
      <tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr>
    </thead>
    <tbody>${rows.map(showRow)}</tbody>
  </table>`;
}

/** `actions` maps the word on each of a row's buttons to its work. */
export function RowActions({ subject, actions }) {
  function showButton([verb, act]) {
    const name = `${verb} ${subject}`;
    return html`<button class="quiet" aria-label=${name} onClick=${act}>${verb}</button>`;
  }
  return html`<div class="actions">${Object.entries(actions).map(showButton)}</div>`;
}
