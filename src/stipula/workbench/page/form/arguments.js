// A tool's arguments, entered in a form or as JSON.
import { isObject } from "../core/json.js";
import { html, useContext, useMemo } from "../core/preact.js";
import { Preferences } from "../core/preferences.js";
import { FormContext, SchemaField } from "./field.js";
import { shapeOf } from "./shapes.js";
import { startValue, unfinishedParts } from "./values.js";

const ANY_OBJECT = { type: "object" };
const ANYTHING = {};
const MODES = { form: "Form", json: "JSON" };

const schemaOf = (tool) => (isObject(tool.inputSchema) ? tool.inputSchema : ANY_OBJECT);

export function startArguments(tool) {
  const root = schemaOf(tool);
  const value = startValue(shapeOf(root, root), root);
  return isObject(value) ? value : {};
}

/** Why this cannot be sent at all, whatever the schema says. */
export function obstaclesIn(value) {
  const unfinished = unfinishedParts(value);
  if (unfinished.length || isObject(value)) return unfinished;
  return [{ pointer: "", message: "The arguments must be a JSON object" }];
}

export function ArgumentsEditor({ tool, value, onChange, violations, onObstacles }) {
  const [{ inputMode }, remember] = useContext(Preferences);
  const root = useMemo(() => schemaOf(tool), []);
  function switchTo(mode) {
    // What is half typed has no place in the other mode, and would be lost.
    const obstacles = obstaclesIn(value);
    if (obstacles.length) onObstacles(obstacles);
    else remember({ inputMode: mode });
  }
  const modeButton = ([mode, words]) =>
    html`<button type="button" aria-pressed=${mode === inputMode} onClick=${() => switchTo(mode)}>
      ${words}
    </button>`;
  return html`<div class="arguments">
    <div class="switch" role="group" aria-label="Enter the arguments as">
      ${Object.entries(MODES).map(modeButton)}
    </div>
    <${FormContext.Provider} value=${{ root, violations }}>
      <${SchemaField}
        key=${inputMode}
        schema=${inputMode === "json" ? ANYTHING : root}
        name="Arguments"
        pointer=""
        value=${value}
        isItem
        onChange=${(next) => onChange(next === undefined ? {} : next)}
      />
    <//>
  </div>`;
}
