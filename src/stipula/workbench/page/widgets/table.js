import { html } from "../core/preact.js";

/** `columns` maps each heading to what it shows of a row. On a phone, a row's cells wrap. */
export const Table = ({ label, rows, columns }) =>
  html`<table aria-label=${label}>
    <thead>
      <tr>${Object.keys(columns).map((heading) => html`<th scope="col">${heading}</th>`)}</tr>
    </thead>
    <tbody>
      ${rows.map(
        (row) => html`<tr key=${row.id}>
          ${Object.entries(columns).map(
            ([heading, cell]) => html`<td data-heading=${heading}>${cell(row)}</td>`,
          )}
        </tr>`,
      )}
    </tbody>
  </table>`;

/** A row's buttons, from their words to their work. Each is named after the row's subject. */
export const RowActions = ({ subject, actions }) =>
  html`<div class="actions">
    ${Object.entries(actions).map(
      ([verb, act]) =>
        html`<button class="quiet" aria-label="${verb} ${subject}" onClick=${act}>${verb}</button>`,
    )}
  </div>`;
