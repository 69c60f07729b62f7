// Edits what a call carries beside its arguments: its `_meta`, and the wish for a task.
import { isObject, pretty } from "../core/json.js";
import { html } from "../core/preact.js";
import { Unfinished, readJson } from "../form/values.js";
import { Checkbox, Field } from "../widgets/fields.js";
import { Disclosure } from "../widgets/text.js";
import { findHiddenParts } from "./masking.js";

const USUAL_TIMEOUT_MS = 30_000;

/** Gives the options as the form holds them, from an earlier request if there is one. */
export function optionsOf({ timeoutMs = USUAL_TIMEOUT_MS, meta, asTask = false } = {}) {
  return { seconds: timeoutMs / 1000, meta: pretty(meta), asTask };
}

/** Gives the fields of a request, or throws if the options cannot be sent. */
export function readOptions(options, server) {
  const meta = readJson(options.meta);
  if (meta instanceof Unfinished) throw new Error(`_meta: ${meta.message}`);
  if (meta !== undefined && !isObject(meta)) throw new Error("_meta must be a JSON object.");
  const [hidden] = findHiddenParts(meta, server);
  if (hidden) throw new Error(`_meta: ${hidden.message}.`);
  const timeoutMs = Math.round(options.seconds * 1000);
  return { timeoutMs, meta, asTask: options.asTask || undefined };
}

export function CallOptions({ tool, bind }) {
  const meta = bind("meta");
  const taskChoice = html`<${Checkbox} ...${bind("asTask")}>Run as a task<//>`;
  return html`
    ${tool.execution?.taskSupport === "optional" && taskChoice}
    <${Disclosure} summary="Metadata" open=${Boolean(meta.value)}>
      <${Field}
        label="_meta"
        class="code"
        rows="1"
        hint="A JSON object to send with this call. A test case does not keep it."
        ...${meta}
      />
    <//>
  `;
}
