// Asks a server for what is not a call of a tool, such as a resource or a completion.
import { post, serverPath } from "../core/api.js";
import { asArray, asText } from "../core/json.js";
import { useLoad, useSettled } from "../core/loading.js";
import { html, useId } from "../core/preact.js";
import { Field } from "../widgets/fields.js";

/** Gives `{result, durationMs}`, or throws the server's error. */
export async function askServer(server, method, params) {
  const outcome = await post(`${serverPath(server)}/requests`, { method, params });
  if (outcome.error) throw outcome.error;
  return outcome;
}

export const capabilitiesOf = (server) => server.connection.initialization?.capabilities ?? {};

/** A field for one of the `values` of a prompt or a template, with the server's suggestions. */
export function CompletedField({ server, reference, name, values, onChange, ...attributes }) {
  const id = useId();
  const value = values.get(name) ?? "";
  const typed = useSettled(JSON.stringify([...values]));
  async function loadSuggestions() {
    if (!capabilitiesOf(server).completions) return [];
    const { result } = await askServer(server, "completion/complete", {
      ref: reference,
      argument: { name, value },
      context: { arguments: Object.fromEntries(values) },
    });
    return asArray(result.completion?.values);
  }
  // Suggestions are only a help, so a failure to get them is not shown.
  const suggestions = useLoad(loadSuggestions, { after: [typed] }).value ?? [];
  return html`
    <${Field}
      label=${name}
      list=${id}
      value=${value}
      onChange=${(text) => onChange(new Map(values).set(name, text))}
      ...${attributes}
    />
    <datalist id=${id}>
      ${suggestions.map((each) => html`<option value=${asText(each)} />`)}
    </datalist>
  `;
}
