// One field of a schema's form: its name, its control, its hints and its errors.
import { asText, isWithin } from "../core/json.js";
import { createContext, html, useContext, useId, useMemo, useState } from "../core/preact.js";
import { Checkbox } from "../widgets/fields.js";
import { ArrayControl, ObjectControl, UnionControl } from "./groups.js";
import { hintsFor } from "./hints.js";
import { ChoiceControl, JsonControl, NumberControl, StringControl } from "./scalars.js";
import { keywordsOf, shapeOf } from "./shapes.js";
import { blankValue, fits } from "./values.js";

/** The form's whole schema as `root`, and its `violations`. */
export const FormContext = createContext();

const GROUPS = { object: ObjectControl, array: ArrayControl, union: UnionControl };
const SCALARS = {
  string: StringControl,
  number: NumberControl,
  choice: ChoiceControl,
  json: JsonControl,
};

function Control(props) {
  const control = GROUPS[props.shape.kind] ?? SCALARS[props.shape.kind];
  return html`<${control} ...${props} Field=${SchemaField} Control=${Control} />`;
}

/** An item, unlike a property, cannot be absent, so its empty text is the empty string. */
export function SchemaField({ schema, isItem, isRequired = isItem, onRemove, ...props }) {
  const { name, pointer, value } = props;
  const { root, violations } = useContext(FormContext);
  const id = useId();
  const wanted = useMemo(() => shapeOf(schema, root), [schema, root]);
  // A value that the schema's control cannot show is kept, as JSON.
  const [isForeign] = useState(() => !fits(wanted, value, root));
  const shape = isForeign ? { kind: "json", keywords: wanted.keywords } : wanted;
  const isGroup = shape.kind in GROUPS;
  const isNull = value === null && shape.isNullable && shape.kind !== "json";
  const emptied = isItem && shape.kind === "string" ? "" : undefined;
  const onChange = (next) => props.onChange(next === undefined ? emptied : next);
  const own = violations.filter((each) =>
    shape.kind === "json" ? isWithin(each.pointer, pointer) : each.pointer === pointer,
  );
  const attributes = {
    id,
    "aria-describedby": `${id}-notes`,
    "aria-invalid": own.length > 0,
    "aria-required": Boolean(isRequired),
  };
  const setNull = (on) => onChange(on ? null : isRequired ? blankValue(shape, root) : undefined);
  const isRemovable = shape.kind === "object" && !isRequired && value;
  const remove = onRemove || (isRemovable && (() => onChange(undefined)));
  const place = (each) => each.pointer.slice(pointer.length);
  return html`<div
    class=${isGroup ? "field group" : "field"}
    data-pointer=${pointer}
    ...${isGroup && { role: "group", "aria-labelledby": `${id}-name` }}
  >
    <div class="field-head">
      <${isGroup ? "span" : "label"} class="name" id="${id}-name" for=${!isGroup && id}>${name}<//>
      ${isRequired && !isItem && html`<span class="required">required</span>`}
      <span class="hint">${hintsFor(shape).join(", ")}</span>
      ${shape.isNullable &&
      shape.kind !== "json" &&
      html`<${Checkbox} aria-label="${name} is null" value=${isNull} onChange=${setNull}>null<//>`}
      ${remove &&
      html`<button type="button" class="quiet" aria-label="Remove ${name}" onClick=${remove}>
        Remove
      </button>`}
    </div>
    ${!isNull &&
    html`<${Control} ...${{ ...props, shape, root, isRequired, attributes, onChange }} />`}
    <div id="${id}-notes" class="notes">
      ${own.map((x) => html`<p class="field-error">${place(x) && `${place(x)}: `}${x.message}</p>`)}
      <p class="hint prose">${asText(keywordsOf(shape).description)}</p>
    </div>
  </div>`;
}

/** Puts the focus in the field that is nearest to `pointer`. */
export function focusField(form, pointer) {
  const fields = [...form.querySelectorAll("[data-pointer]")];
  const nearest = fields.findLast((field) => isWithin(pointer, field.dataset.pointer));
  nearest?.querySelector("textarea, select, input:not([type=checkbox]), .add")?.focus();
}
