// Edits an object that a schema describes, such as a tool's arguments, in a form or as JSON.
import { asObject, isObject } from "../core/json.js";
import { html, useContext, useMemo } from "../core/preact.js";
import { Preferences } from "../core/preferences.js";
import { FormContext, SchemaField } from "./field.js";
import { shapeOf } from "./shapes.js";
import { findUnfinishedParts, startValue } from "./values.js";

const ANY_OBJECT = { type: "object" };
const ANYTHING = {};
const MODES = { form: "Form", json: "JSON" };

function orAnyObject(schema) {
  if (isObject(schema)) return schema;
  return ANY_OBJECT;
}

export function startArguments(tool) {
  const root = orAnyObject(tool.inputSchema);
  return asObject(startValue(shapeOf(root, root), root));
}

/** Lists why a value cannot be sent at all, whatever its schema says. */
export function findObstacles(value) {
  const unfinished = findUnfinishedParts(value);
  if (unfinished.length || isObject(value)) return unfinished;
  return [{ pointer: "", message: "The arguments must be a JSON object" }];
}

export function ArgumentsEditor({
  name = "Arguments",
  schema,
  value,
  violations,
  onChange,
  onObstacles,
}) {
  const [{ inputMode }, remember] = useContext(Preferences);
  const root = useMemo(() => orAnyObject(schema), []);
  function switchTo(mode) {
    // What is half typed has no place in the other mode, and would be lost.
    const obstacles = findObstacles(value);
    if (obstacles.length) onObstacles(obstacles);
    else remember({ inputMode: mode });
  }
  function showSwitch([mode, words]) {
    const isPressed = mode === inputMode;
    return html`<button type="button" aria-pressed=${isPressed} onClick=${() => switchTo(mode)}>
      ${words}
    </button>`;
  }
  return html`<div class="arguments">
    <div class="switch" role="group" aria-label="Enter it as">
      ${Object.entries(MODES).map(showSwitch)}
    </div>
    <${FormContext.Provider} value=${{ root, violations }}>
      <${SchemaField}
        key=${inputMode}
        schema=${inputMode === "json" ? ANYTHING : root}
        name=${name}
        pointer=""
        value=${value}
        isItem
        onChange=${(next) => onChange(next === undefined ? {} : next)}
      />
    <//>
  </div>`;
}
