// Finds the placeholders that the store has in place of secrets, so that none is sent as a value.
import { listParts } from "../core/json.js";

export const MASK = "<masked>";

function listPlaceholders({ configuration }) {
  const references = configuration.environment ?? configuration.headers ?? [];
  const named = references.map(({ secret }) => `\${${secret.environmentVariable}}`);
  const headers = (configuration.headers ?? []).map(({ name }) => `<${name}>`);
  const inline = JSON.stringify(configuration).match(/\$\{\w+\}/g) ?? [];
  return [MASK, ...named, ...headers, ...inline];
}

/** Lists the parts of a value that hold a placeholder, each as `{pointer, message}`. */
export function findHiddenParts(whole, server) {
  const placeholders = listPlaceholders(server);
  const hidden = [];
  for (const { pointer, value } of listParts(whole)) {
    if (typeof value !== "string") continue;
    const found = placeholders.find((placeholder) => value.includes(placeholder));
    if (!found) continue;
    hidden.push({
      pointer,
      message: `${found} stands for a secret that was not stored. Enter it again`,
    });
  }
  return hidden;
}
