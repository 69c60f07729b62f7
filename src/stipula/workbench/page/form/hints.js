// A schema's limits, in a few words beside a field's name.
import { asText } from "../core/json.js";
import { keywordsOf } from "./shapes.js";

const WORDS = {
  format: (format) => format,
  minimum: (limit) => `≥ ${limit}`,
  exclusiveMinimum: (limit) => `> ${limit}`,
  maximum: (limit) => `≤ ${limit}`,
  exclusiveMaximum: (limit) => `< ${limit}`,
  multipleOf: (step) => `in steps of ${step}`,
  minLength: (limit) => `length ≥ ${limit}`,
  maxLength: (limit) => `length ≤ ${limit}`,
  pattern: (pattern) => `matches ${pattern}`,
  minItems: (limit) => `items ≥ ${limit}`,
  maxItems: (limit) => `items ≤ ${limit}`,
};

export function hintsFor(shape) {
  const keywords = keywordsOf(shape);
  const type = { string: "text", number: "number", array: "list", json: "JSON" }[shape.kind];
  const limits = Object.entries(WORDS)
    .filter(([name]) => name in keywords && typeof keywords[name] !== "boolean")
    .map(([name, words]) => words(asText(keywords[name])));
  return [
    type === "number" && [keywords.type].flat().includes("integer") ? "integer" : type,
    ...limits,
    keywords.deprecated === true && "deprecated",
  ].filter(Boolean);
}

/** What happens if the field is left empty, where the schema says. */
export function defaultHint(shape) {
  const { default: given } = keywordsOf(shape);
  return given === undefined || given === null ? "" : `Default: ${asText(given) || '""'}`;
}
