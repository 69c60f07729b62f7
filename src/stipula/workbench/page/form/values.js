// The values of a form. An absent one is `undefined`.
import { isObject, member, parseJson, pointerTo, sameJson, typeOf } from "../core/json.js";
import { keywordsOf, shapeOf, tagsOf } from "./shapes.js";

const MOST_STARTED = 200; // A schema may require itself.
const DEEPEST_STARTED = 6;

/** Stands in a value for input that is not JSON yet. */
export class Unfinished {
  constructor(message) {
    this.message = message;
  }
}

/** Where a value is unfinished, as `{pointer, message}`. */
export function unfinishedParts(value, pointer = "") {
  if (value instanceof Unfinished) return [{ pointer, message: value.message }];
  if (value === undefined) return [{ pointer, message: "Enter a value" }];
  const parts = isObject(value) || Array.isArray(value) ? Object.entries(value) : [];
  return parts.flatMap(([key, part]) => unfinishedParts(part, pointerTo(pointer, key)));
}

export function jsonIn(text) {
  try {
    return text.trim() ? parseJson(text) : undefined;
  } catch (error) {
    return new Unfinished(`This is not JSON: ${error.message}`);
  }
}

export function numberIn(typed) {
  const text = typed.trim();
  if (!text) return undefined;
  if (/^[+-]?\d+$/.test(text)) return parseJson(String(BigInt(text)));
  const isDecimal = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) && Number.isFinite(+text);
  return isDecimal ? Number(text) : new Unfinished("Enter a number, such as 12 or 0.5");
}

/** What a field that must be filled starts with: its default, or else `blankValue`. */
export function startValue(shape, root, progress) {
  const { default: given } = keywordsOf(shape);
  return given !== undefined && fits(shape, given, root) ? given : blankValue(shape, root, progress);
}

/** As much of a value as the schema settles. */
export function blankValue(shape, root, { depth = 0, budget = { left: MOST_STARTED } } = {}) {
  if (depth > DEEPEST_STARTED || --budget.left < 0) return undefined;
  const deeper = { depth: depth + 1, budget };
  const start = (schema) => startValue(shapeOf(schema, root), root, deeper);
  switch (shape.kind) {
    case "choice":
      return shape.choices.length === 1 ? shape.choices[0].value : undefined;
    case "union":
      return startValue(shape.branches[0], root, deeper);
    case "array":
      return shape.prefix.map(start);
    case "object": {
      const tags = new Set(tagsOf(shape, root).map(({ name }) => name));
      const isTag = (name) => shape.isBranch && tags.has(name);
      const wanted = [...shape.properties].filter(([x]) => shape.required.has(x) || isTag(x));
      return objectFrom(wanted.map(([name, schema]) => [name, start(schema)]));
    }
  }
}

export const objectFrom = (entries) =>
  Object.fromEntries(entries.filter(([, value]) => value !== undefined));

/** Whether a field of this shape can show the value, be it valid or not. */
export function fits(shape, value, root) {
  if (value === undefined || shape.kind === "json" || (value === null && shape.isNullable)) {
    return true;
  }
  if (shape.kind === "choice") return shape.choices.some((each) => sameJson(each.value, value));
  if (shape.kind === "union") return branchFor(shape, value, root) >= 0;
  return shape.kind === typeOf(value);
}

/** The index of the branch that the value was most likely meant for, or -1. */
export function branchFor({ branches }, value, root) {
  const likeness = (branch) => {
    if (!fits(branch, value, root)) return -Infinity;
    if (branch.kind !== "object" || value === null) return { choice: 1, json: -1 }[branch.kind] ?? 0;
    const agreeing = tagsOf(branch, root).filter((x) => sameJson(member(value, x.name), x.value));
    const known = Object.keys(value).filter((name) => branch.properties.has(name));
    const missing = [...branch.required].filter((name) => !Object.hasOwn(value, name));
    return 1000 * agreeing.length + known.length - missing.length;
  };
  const scores = branches.map(likeness);
  const best = Math.max(...scores);
  return best === -Infinity ? -1 : scores.indexOf(best);
}
