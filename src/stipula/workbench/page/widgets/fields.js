// The fields of the page's own dialogs.
import { createContext, html, useContext, useId, useState } from "../core/preact.js";

/** Holds the `errors` of the last refusal, each of which names a field. */
export const FieldErrors = createContext([]);

/** Gives the draft, `bind(name)` for the attributes of a field that edits it, and `change`. */
export function useDraft(initial) {
  const [draft, setDraft] = useState(initial);
  const change = (fields) => setDraft((last) => ({ ...last, ...fields }));
  function bind(name) {
    return { name, value: draft[name], onChange: (value) => change({ [name]: value }) };
  }
  return [draft, bind, change];
}

function chooseTag(options, rows) {
  if (options) return "select";
  if (rows) return "textarea";
  return "input";
}

/** With `options`, as pairs of a value and its words, this is a select. With `rows`, a textarea. */
export function Field({ label, hint, options, onChange, ...attributes }) {
  const id = useId();
  const error = useContext(FieldErrors).find((each) => each.field === attributes.name);
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <${chooseTag(options, attributes.rows)}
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

export function TimeoutField(binding) {
  return html`<${Field}
    label="Timeout in seconds"
    type="number"
    required
    min="0.001"
    max="3600"
    step="any"
    ...${binding}
  />`;
}

export function Checkbox({ value, onChange, children, ...attributes }) {
  return html`<label class="checkbox">
    <input
      type="checkbox"
      checked=${value}
      onChange=${(event) => onChange(event.target.checked)}
      ...${attributes}
    />
    <span>${children}</span>
  </label>`;
}

/** A search box above a list. Enter in it submits no form. */
export function Filter({ label, value, onChange, onEnter }) {
  function onKeyDown(event) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    onEnter?.();
  }
  return html`<input
    type="search"
    aria-label=${label}
    placeholder=${label}
    value=${value}
    onInput=${(event) => onChange(event.target.value)}
    onKeyDown=${onKeyDown}
  />`;
}

/** Gives a set of chosen keys, and `choose(keys, isChosen)`, which adds some or takes them out. */
export function useSelection(initial = []) {
  const [chosen, setChosen] = useState(() => new Set(initial));
  function choose(keys, isChosen) {
    setChosen((last) => {
      const next = new Set(last);
      for (const key of keys) {
        if (isChosen) next.add(key);
        else next.delete(key);
      }
      return next;
    });
  }
  return [chosen, choose];
}

/** Edits a list of drafts. Its child makes the fields of one from `(row, bind)`. */
export function Rows({ noun, name, value: rows, onChange, blank, children: showFields }) {
  function remove(event, index) {
    event.target.closest(".rows").lastElementChild.focus();
    onChange(rows.toSpliced(index, 1));
  }
  function show(row, index) {
    const bind = (field) => ({
      name: `${name}.${index}.${field}`,
      value: row[field],
      onChange: (value) => onChange(rows.with(index, { ...row, [field]: value })),
    });
    return html`<div class="row" role="group" aria-label="${noun} ${index + 1}">
      ${showFields(row, bind)}
      <button type="button" class="quiet" onClick=${(event) => remove(event, index)}>Remove</button>
    </div>`;
  }
  return html`<div class="rows">
    ${rows.map(show)}
    <button type="button" onClick=${() => onChange([...rows, blank])}>Add ${noun}</button>
  </div>`;
}
