// The controls for objects, arrays and unions. `Field` and `Control` come as props, since a
// group's parts may be groups again.
import { member, pointerTo } from "../core/json.js";
import { html, newId, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { describeDefault } from "./hints.js";
import { keywordsOf, nameBranch, shapeOf } from "./shapes.js";
import { Unfinished, blankValue, chooseBranch, objectFrom, startValue } from "./values.js";

const NO_BRANCH = -1;

/**
 * Gives `{rows, add, change, remove, list}`. The rows have lasting ids, and each edit of them is
 * handed to `report`. `list` is a ref for their element, in which a new row gets the focus.
 */
function useRows(listInitial, report) {
  const [rows, setRows] = useState(() => listInitial().map((row) => ({ ...row, id: newId() })));
  const list = useRef();
  const count = useRef(rows.length);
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
  return {
    rows,
    list,
    add: (row) => set([...rows, { ...row, id: newId() }]),
    change: (index, fields) => set(rows.with(index, { ...rows[index], ...fields })),
    remove: (index) => set(rows.toSpliced(index, 1)),
  };
}

function startItem(schema, root) {
  const shape = shapeOf(schema, root);
  const value = startValue(shape, root);
  if (value === undefined && shape.kind === "string") return "";
  return value;
}

export function ArrayControl({ shape, root, name, pointer, value, isRequired, onChange, Field }) {
  function report(next) {
    if (!next.length && !isRequired) onChange(undefined);
    else onChange(next.map(({ item }) => item));
  }
  const listInitial = () => (value ?? []).map((item) => ({ item }));
  const { rows, list, add, change, remove } = useRows(listInitial, report);
  const schemaAt = (index) => shape.prefix[index] ?? shape.rest;
  const isFull = schemaAt(rows.length) === false || rows.length >= keywordsOf(shape).maxItems;
  const addItem = () => add({ item: startItem(schemaAt(rows.length), root) });

  function showRow({ id, item }, index) {
    // In a tuple each place has its own schema, so no item may move up.
    const isRemovable = index >= shape.prefix.length || index === rows.length - 1;
    return html`<div class="part" key=${id}>
      <${Field}
        schema=${schemaAt(index)}
        name="${name} ${index + 1}"
        pointer=${pointerTo(pointer, index)}
        value=${item}
        isItem
        onChange=${(next) => change(index, { item: next })}
        onRemove=${isRemovable && (() => remove(index))}
      />
    </div>`;
  }
  return html`<div class="parts" ref=${list}>
    ${rows.map(showRow)}
    ${!rows.length && html`<p class="hint">${value ? "An empty list" : describeDefault(shape)}</p>`}
    ${!isFull && html`<button type="button" class="add" onClick=${addItem}>Add to ${name}</button>`}
  </div>`;
}

export function ObjectControl(props) {
  const { shape, root, name, value, onChange } = props;
  const frame = useRef();
  const wasAdded = useRef(false);
  const isAbsent = value === undefined;
  useLayoutEffect(() => {
    if (wasAdded.current) frame.current.querySelector("textarea, select, input, button")?.focus();
  }, [isAbsent]);
  function add() {
    wasAdded.current = true;
    onChange(startValue(shape, root) ?? blankValue(shape, root));
  }
  if (!isAbsent) return html`<div ref=${frame}><${Properties} ...${props} /></div>`;
  return html`<div ref=${frame}>
    <p class="hint">${describeDefault(shape)}</p>
    <button type="button" class="add" onClick=${add}>Add ${name}</button>
  </div>`;
}

/** Reads a value as the `declared` properties, by their names, and the `others`, as rows. */
function splitMembers(shape, value) {
  if (value instanceof Unfinished) return value.input;
  const declared = new Map();
  for (const name of shape.properties.keys()) declared.set(name, member(value, name));
  const others = Object.entries(value).filter(([name]) => !declared.has(name));
  return { declared, others: others.map(([name, item]) => ({ name, item })) };
}

function joinMembers(declared, others) {
  const names = new Set(declared.keys());
  for (const { name } of others) {
    if (!name) return new Unfinished("Give each entry a name", { declared, others });
    if (names.has(name))
      return new Unfinished(`There are two entries named ${name}`, { declared, others });
    names.add(name);
  }
  const named = others.map(({ name, item }) => [name, item]);
  return { ...objectFrom([...declared]), ...Object.fromEntries(named) };
}

/** Shows the declared properties, and then rows for those that the user names. */
function Properties({ shape, root, name: owner, pointer, value, onChange, Field }) {
  const [declared, setDeclared] = useState(() => splitMembers(shape, value).declared);
  const { rows, list, add, change, remove } = useRows(
    () => splitMembers(shape, value).others,
    (next) => onChange(joinMembers(declared, next)),
  );
  function changeDeclared(name, item) {
    const next = new Map(declared).set(name, item);
    setDeclared(next);
    onChange(joinMembers(next, rows));
  }
  function showDeclared([name, schema]) {
    return html`<${Field}
      key=${name}
      schema=${schema}
      name=${name}
      pointer=${pointerTo(pointer, name)}
      value=${declared.get(name)}
      isRequired=${shape.required.has(name)}
      onChange=${(item) => changeDeclared(name, item)}
    />`;
  }
  function showOther({ id, name, item }, index) {
    return html`<div class="part" key=${id}>
      <input
        aria-label="Name of entry ${index + 1} of ${owner}"
        placeholder="Name"
        autocapitalize="off"
        value=${name}
        onInput=${(event) => change(index, { name: event.target.value })}
      />
      <${Field}
        schema=${shape.others}
        name=${name || "Value"}
        pointer=${pointerTo(pointer, name)}
        value=${item}
        isItem
        onChange=${(next) => change(index, { item: next })}
        onRemove=${() => remove(index)}
      />
    </div>`;
  }
  const addOther = () => add({ name: "", item: startItem(shape.others, root) });
  const isBare = !shape.invitesOthers && !declared.size && !rows.length;
  return html`<div class="parts" ref=${list}>
    ${[...shape.properties].map(showDeclared)} ${rows.map(showOther)}
    ${
      shape.invitesOthers &&
      html`<button type="button" class="add" onClick=${addOther}>Add to ${owner}</button>`
    }
    ${isBare && html`<p class="hint">There is nothing to fill in.</p>`}
  </div>`;
}

export function UnionControl({ Control, attributes, ...props }) {
  const { shape, root, name, value, isRequired, onChange } = props;
  const [chosen, setChosen] = useState(() => {
    if (value === undefined && !isRequired) return NO_BRANCH;
    return chooseBranch(shape, value, root);
  });
  const branch = shape.branches[chosen];
  const unset = describeDefault(shape) || "Not set";
  function choose(event) {
    const index = Number(event.target.value);
    setChosen(index);
    onChange(startBranch(shape.branches[index]));
  }
  function startBranch(next) {
    if (!next) return undefined;
    return startValue(next, root) ?? emptyText(next);
  }
  // To choose a branch is to say that there is a value, so an empty text is the empty string.
  function emptyText(next) {
    if (next.kind === "string") return "";
    return undefined;
  }
  const showOption = (each, index) =>
    html`<option value=${index}>${nameBranch(each, root)}</option>`;
  return html`<div class="parts">
    <select aria-label="Kind of ${name}" value=${chosen} onInput=${choose}>
      ${!isRequired && html`<option value=${NO_BRANCH}>${unset}</option>`}
      ${shape.branches.map(showOption)}
    </select>
    ${
      branch &&
      html`<${Control}
      ...${props}
      key=${chosen}
      shape=${branch}
      isRequired
      attributes=${{ ...attributes, "aria-label": name }}
      onChange=${(next) => onChange(next === undefined ? emptyText(branch) : next)}
    />`
    }
  </div>`;
}
