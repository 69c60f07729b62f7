// The controls for objects, arrays and unions. `Field` and `Control` come as props, since a
// group's parts may be groups again.
import { member, pointerTo } from "../core/json.js";
import { html, newId, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { defaultHint } from "./hints.js";
import { branchLabel, keywordsOf, shapeOf } from "./shapes.js";
import { Unfinished, blankValue, branchFor, objectFrom, startValue } from "./values.js";

/** Gives rows with lasting ids, what sets them, and a ref for their list. A new row gets the focus. */
function useRows(initial, report) {
  const [rows, setRows] = useState(() => initial().map((row) => ({ ...row, id: newId() })));
  const [list, count] = [useRef(), useRef(rows.length)];
  useLayoutEffect(() => {
    const lastRow = [...list.current.querySelectorAll(":scope > .part")].at(-1);
    const adder = list.current.querySelector(":scope > .add");
    if (rows.length > count.current) lastRow.querySelector("textarea, select, input")?.focus();
    if (rows.length < count.current) adder?.focus();
    count.current = rows.length;
  }, [rows.length]);
  function set(next) {
    setRows(next);
    report(next);
  }
  const edits = {
    add: (row) => set([...rows, { ...row, id: newId() }]),
    change: (index, change) => set(rows.with(index, { ...rows[index], ...change })),
    remove: (index) => set(rows.toSpliced(index, 1)),
  };
  return [rows, edits, list];
}

export function ArrayControl({ shape, root, name, pointer, value, isRequired, onChange, Field }) {
  const [rows, edits, list] = useRows(
    () => (value ?? []).map((item) => ({ item })),
    (next) => onChange(next.length || isRequired ? next.map(({ item }) => item) : undefined),
  );
  const schemaAt = (index) => shape.prefix[index] ?? shape.rest;
  const canGrow = schemaAt(rows.length) !== false && !(rows.length >= keywordsOf(shape).maxItems);
  const add = () => edits.add({ item: startItem(schemaAt(rows.length), root) });
  // In a tuple each place has its own schema, so no item may move up.
  const canGo = (index) => index >= shape.prefix.length || index === rows.length - 1;
  const show = ({ id, item }, index) => html`<div class="part" key=${id}>
    <${Field}
      schema=${schemaAt(index)}
      name="${name} ${index + 1}"
      pointer=${pointerTo(pointer, index)}
      value=${item}
      isItem
      onChange=${(next) => edits.change(index, { item: next })}
      onRemove=${canGo(index) && (() => edits.remove(index))}
    />
  </div>`;
  return html`<div class="parts" ref=${list}>
    ${rows.map(show)}
    ${!rows.length && html`<p class="hint">${value ? "An empty list" : defaultHint(shape)}</p>`}
    ${canGrow && html`<button type="button" class="add" onClick=${add}>Add to ${name}</button>`}
  </div>`;
}

function startItem(schema, root) {
  const shape = shapeOf(schema, root);
  const value = startValue(shape, root);
  return value === undefined && shape.kind === "string" ? "" : value;
}

export function ObjectControl(props) {
  const { shape, root, name, value, onChange } = props;
  const [frame, wasAdded] = [useRef(), useRef(false)];
  useLayoutEffect(() => {
    if (wasAdded.current) frame.current.querySelector("textarea, select, input, button")?.focus();
  }, [value === undefined]);
  function add() {
    wasAdded.current = true;
    onChange(startValue(shape, root) ?? blankValue(shape, root));
  }
  return html`<div ref=${frame}>
    ${value === undefined
      ? html`<p class="hint">${defaultHint(shape)}</p>
          <button type="button" class="add" onClick=${add}>Add ${name}</button>`
      : html`<${Properties} ...${props} />`}
  </div>`;
}

/** The declared properties, then rows for those that the user names. */
function Properties({ shape, root, name: owner, pointer, value, onChange, Field }) {
  const [declared, setDeclared] = useState(
    () => new Map([...shape.properties.keys()].map((name) => [name, member(value, name)])),
  );
  const others = () => Object.entries(value).filter(([name]) => !declared.has(name));
  const [rows, edits, list] = useRows(
    () => others().map(([name, item]) => ({ name, item })),
    (next) => onChange(objectOf(declared, next)),
  );
  function change(name, item) {
    const next = new Map(declared).set(name, item);
    setDeclared(next);
    onChange(objectOf(next, rows));
  }
  const showDeclared = ([name, schema]) => html`<${Field}
    key=${name}
    schema=${schema}
    name=${name}
    pointer=${pointerTo(pointer, name)}
    value=${declared.get(name)}
    isRequired=${shape.required.has(name)}
    onChange=${(item) => change(name, item)}
  />`;
  const showOther = ({ id, name, item }, index) => html`<div class="part" key=${id}>
    <input
      aria-label="Name of entry ${index + 1} of ${owner}"
      placeholder="Name"
      autocapitalize="off"
      value=${name}
      onInput=${({ target }) => edits.change(index, { name: target.value })}
    />
    <${Field}
      schema=${shape.others}
      name=${name || "Value"}
      pointer=${pointerTo(pointer, name)}
      value=${item}
      isItem
      onChange=${(next) => edits.change(index, { item: next })}
      onRemove=${() => edits.remove(index)}
    />
  </div>`;
  const add = () => edits.add({ name: "", item: startItem(shape.others, root) });
  return html`<div class="parts" ref=${list}>
    ${[...shape.properties].map(showDeclared)} ${rows.map(showOther)}
    ${shape.invitesOthers
      ? html`<button type="button" class="add" onClick=${add}>Add to ${owner}</button>`
      : !declared.size && !rows.length && html`<p class="hint">There is nothing to fill in.</p>`}
  </div>`;
}

function objectOf(declared, rows) {
  const names = [...declared.keys(), ...rows.map(({ name }) => name)];
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (rows.some(({ name }) => !name)) return new Unfinished("Give each entry a name");
  if (repeated) return new Unfinished(`There are two entries named ${repeated}`);
  const named = rows.map(({ name, item }) => [name, item]);
  return { ...objectFrom([...declared]), ...Object.fromEntries(named) };
}

export function UnionControl({ Control, attributes, ...props }) {
  const { shape, root, name, value, isRequired, onChange } = props;
  const [chosen, setChosen] = useState(() =>
    value === undefined && !isRequired ? -1 : branchFor(shape, value, root),
  );
  function choose({ target }) {
    const branch = shape.branches[target.value];
    setChosen(Number(target.value));
    onChange(branch && startValue(branch, root));
  }
  const option = (branch, index) =>
    html`<option value=${index}>${branchLabel(branch, root)}</option>`;
  return html`<div class="parts">
    <select aria-label="Kind of ${name}" value=${chosen} onInput=${choose}>
      ${!isRequired && html`<option value="-1">${defaultHint(shape) || "Not set"}</option>`}
      ${shape.branches.map(option)}
    </select>
    ${chosen >= 0 &&
    html`<${Control}
      ...${props}
      key=${chosen}
      shape=${shape.branches[chosen]}
      isRequired
      attributes=${{ ...attributes, "aria-label": name }}
    />`}
  </div>`;
}
