// Puts a schema's limits into a few words beside a field's name.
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

const KINDS = { string: "text", number: "number", array: "list", json: "JSON" };

export function listHints(shape) {
  const keywords = keywordsOf(shape);
  const hints = [];
  if (shape.kind === "number" && [keywords.type].flat().includes("integer")) hints.push("integer");
  else if (shape.kind in KINDS) hints.push(KINDS[shape.kind]);
  for (const [name, describe] of Object.entries(WORDS)) {
    // In old drafts, an exclusive bound is a flag beside the bound itself.
    const isLimit = name in keywords && typeof keywords[name] !== "boolean";
    if (isLimit) hints.push(describe(asText(keywords[name])));
  }
  if (keywords.deprecated === true) hints.push("deprecated");
  return hints;
}

/** Says what happens if the field is left empty, where the schema says so. */
export function describeDefault(shape) {
  const { default: given } = keywordsOf(shape);
  if (given === undefined || given === null) return "";
  return `Default: ${asText(given) || '""'}`;
}
