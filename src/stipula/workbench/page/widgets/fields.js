// The fields of the page's own dialogs.
import { createContext, html, useContext, useId, useState } from "../core/preact.js";

/** The `errors` of the last refusal, each of which names a field. */
export const FieldErrors = createContext([]);

/** Gives the draft, `bind(name)` for the attributes of a field that edits it, and `change`. */
export function useDraft(initial) {
  const [draft, setDraft] = useState(initial);
  const change = (fields) => setDraft((last) => ({ ...last, ...fields }));
  return [draft, binder(draft, change), change];
}

const binder = (draft, change) => (name) => ({
  name,
  value: draft[name],
  onChange: (value) => change({ [name]: value }),
});

/** An input; a select if it has `options`, as pairs of value and words; a textarea if `rows`. */
export function Field({ label, hint, options, onChange, ...attributes }) {
  const id = useId();
  const error = useContext(FieldErrors).find((each) => each.field === attributes.name);
  const tag = options ? "select" : attributes.rows ? "textarea" : "input";
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <${tag}
      id=${id}
      aria-describedby="${id}-notes"
      aria-invalid=${Boolean(error)}
      autocomplete="off"
      autocapitalize="off"
      spellcheck=${false}
      onInput=${(event) => onChange(event.target.value)}
      ...${attributes}
    >
      ${options?.map(([value, words]) => html`<option value=${value}>${words}</option>`)}
    <//>
    <div id="${id}-notes">
      ${error && html`<p class="field-error">${error.message}</p>`}
      ${hint && html`<p class="hint">${hint}</p>`}
    </div>
  </div>`;
}

export const Checkbox = ({ value, onChange, children, ...attributes }) =>
  html`<label class="checkbox">
    <input
      type="checkbox"
      checked=${value}
      onChange=${(event) => onChange(event.target.checked)}
      ...${attributes}
    />
    <span>${children}</span>
  </label>`;

/** Edits a list of drafts. Its child makes the fields of one from `(row, bind)`. */
export function Rows({ noun, name, value: rows, onChange, blank, children: fields }) {
  function remove(event, index) {
    event.target.closest(".rows").lastElementChild.focus();
    onChange(rows.toSpliced(index, 1));
  }
  const show = (row, index) => {
    const bind = binder(row, (change) => onChange(rows.with(index, { ...row, ...change })));
    return html`<div class="row" role="group" aria-label="${noun} ${index + 1}">
      ${fields(row, (field) => ({ ...bind(field), name: `${name}.${index}.${field}` }))}
      <button type="button" class="quiet" onClick=${(event) => remove(event, index)}>Remove</button>
    </div>`;
  };
  return html`<div class="rows">
    ${rows.map(show)}
    <button type="button" onClick=${() => onChange([...rows, blank])}>Add ${noun}</button>
  </div>`;
}
