// Shows one field of a schema's form: its name, its control, its hints and its errors.
import { asText, isWithin, sameJson } from "../core/json.js";
import { createContext, html, useContext, useId, useMemo, useState } from "../core/preact.js";
import { Checkbox } from "../widgets/fields.js";
import { ArrayControl, ObjectControl, UnionControl } from "./groups.js";
import { listHints } from "./hints.js";
import { ChoiceControl, JsonControl, NumberControl, StringControl } from "./scalars.js";
import { keywordsOf, shapeOf } from "./shapes.js";
import { blankValue, fits } from "./values.js";

/** Holds the form's whole schema as `root`, and its `violations`. */
export const FormContext = createContext();

const GROUPS = { object: ObjectControl, array: ArrayControl, union: UnionControl };
const SCALARS = {
  string: StringControl,
  number: NumberControl,
  choice: ChoiceControl,
  json: JsonControl,
};
// A control with nothing in it stands for an absent value, so these need a box of their own.
const EMPTY_VALUES = { string: "", array: [] };

function Control(props) {
  const control = GROUPS[props.shape.kind] ?? SCALARS[props.shape.kind];
  return html`<${control} ...${props} Field=${SchemaField} Control=${Control} />`;
}

/** Gives the shape of a field. A value that its own control cannot show is kept, as JSON. */
function useShape(schema, root, value) {
  const wanted = useMemo(() => shapeOf(schema, root), [schema, root]);
  const [isForeign] = useState(() => !fits(wanted, value, root));
  if (isForeign) return { kind: "json", keywords: wanted.keywords };
  return wanted;
}

/** An item, unlike a property, cannot be absent, so its empty text is the empty string. */
export function SchemaField({ schema, isItem, isRequired = isItem, onRemove, ...props }) {
  const { name, pointer, value } = props;
  const { root, violations } = useContext(FormContext);
  const id = useId();
  const shape = useShape(schema, root, value);
  const isGroup = shape.kind in GROUPS;
  const isRawJson = shape.kind === "json";
  const canBeNull = shape.isNullable && !isRawJson;
  const isNull = canBeNull && value === null;
  const errors = violations.filter((each) => {
    return each.pointer === pointer || (isRawJson && isWithin(each.pointer, pointer));
  });

  function onChange(next) {
    if (next === undefined && isItem && shape.kind === "string") props.onChange("");
    else props.onChange(next);
  }
  function setNull(isOn) {
    if (isOn) onChange(null);
    else if (isRequired) onChange(blankValue(shape, root));
    else onChange(undefined);
  }
  let remove = onRemove;
  if (shape.kind === "object" && !isRequired && value) remove = () => onChange(undefined);

  const attributes = {
    id,
    "aria-describedby": `${id}-notes`,
    "aria-invalid": errors.length > 0,
    "aria-required": Boolean(isRequired),
  };
  const control = { ...props, shape, root, isRequired, attributes, onChange };
  const grouping = isGroup && {
    class: "field group",
    role: "group",
    "aria-labelledby": `${id}-name`,
  };
  function showError(error) {
    const below = error.pointer.slice(pointer.length);
    return html`<p class="field-error">${below && `${below}: `}${error.message}</p>`;
  }
  return html`<div class="field" data-pointer=${pointer} ...${grouping}>
    <div class="field-head">
      <${isGroup ? "span" : "label"} class="name" id="${id}-name" for=${!isGroup && id}>${name}<//>
      ${isRequired && !isItem && html`<span class="required">required</span>`}
      <span class="hint">${listHints(shape).join(", ")}</span>
      ${!isItem && html`<${EmptyBox} ...${control} />`}
      ${
        canBeNull &&
        html`<${Checkbox} aria-label="${name} is null" value=${isNull} onChange=${setNull}>null<//>`
      }
      ${
        remove &&
        html`<button type="button" class="quiet" aria-label="Remove ${name}" onClick=${remove}>
        Remove
      </button>`
      }
    </div>
    ${!isNull && html`<${Control} ...${control} />`}
    <div id="${id}-notes" class="notes">
      ${errors.map(showError)}
      <p class="hint prose">${asText(keywordsOf(shape).description)}</p>
    </div>
  </div>`;
}

/** Offers to send `""` or `[]`, while nothing else has been entered. */
function EmptyBox({ shape, name, value, isRequired, onChange }) {
  const empty = EMPTY_VALUES[shape.kind];
  const isEmpty = sameJson(value, empty);
  const isAlwaysSent = isRequired && shape.kind === "array";
  if (empty === undefined || isAlwaysSent || (value !== undefined && !isEmpty)) return null;
  const toggle = (isOn) => onChange(isOn ? empty : undefined);
  return html`<${Checkbox} aria-label="${name} is empty" value=${isEmpty} onChange=${toggle}>
    empty
  <//>`;
}

/** Puts the focus in the field that is nearest to `pointer`. */
export function focusField(form, pointer) {
  const fields = [...form.querySelectorAll("[data-pointer]")];
  const nearest = fields.findLast((field) => isWithin(pointer, field.dataset.pointer));
  nearest?.querySelector("textarea, select, input:not([type=checkbox]), .add")?.focus();
}
