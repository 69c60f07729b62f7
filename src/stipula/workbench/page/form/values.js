// Makes and inspects the values of a form. An absent one is `undefined`.
import { listParts, member, parseJson, sameJson, typeOf } from "../core/json.js";
import { keywordsOf, listTags, shapeOf } from "./shapes.js";

const MOST_STARTED = 200; // A schema may require itself.
const DEEPEST_STARTED = 6;
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
const WEIGHT_OF_TAG = 1000;

/** Stands in a value for `input` that is not JSON yet, and keeps that for its control. */
export class Unfinished {
  #input;

  constructor(message, input) {
    this.message = message;
    this.#input = input;
  }

  get input() {
    return this.#input;
  }
}

/** Lists where a value is unfinished, each as `{pointer, message}`. */
export function findUnfinishedParts(whole) {
  const unfinished = [];
  for (const { pointer, value } of listParts(whole)) {
    if (value instanceof Unfinished) unfinished.push({ pointer, message: value.message });
    if (value === undefined) unfinished.push({ pointer, message: "Enter a value" });
  }
  return unfinished;
}

export function readJson(text) {
  if (!text.trim()) return undefined;
  try {
    return parseJson(text);
  } catch (error) {
    return new Unfinished(`This is not JSON: ${error.message}`, text);
  }
}

export function readNumber(typed) {
  const text = typed.trim();
  if (!text) return undefined;
  if (!DECIMAL.test(text) || !Number.isFinite(Number(text))) {
    return new Unfinished("Enter a number, such as 12 or 0.5", typed);
  }
  if (JSON_NUMBER.test(text)) return parseJson(text); // This keeps `1.0`, and every digit.
  if (/^[+-]?\d+$/.test(text)) return parseJson(String(BigInt(text)));
  return Number(text);
}

/** Gives what a field that must be filled starts with: its default, or else `blankValue`. */
export function startValue(shape, root, progress) {
  const { default: given } = keywordsOf(shape);
  if (given !== undefined && fits(shape, given, root)) return given;
  return blankValue(shape, root, progress);
}

/** Gives as much of a value as the schema settles. */
export function blankValue(shape, root, { depth = 0, budget = { left: MOST_STARTED } } = {}) {
  budget.left -= 1;
  if (depth > DEEPEST_STARTED || budget.left < 0) return undefined;
  const deeper = { depth: depth + 1, budget };
  const start = (schema) => startValue(shapeOf(schema, root), root, deeper);
  if (shape.kind === "choice" && shape.choices.length === 1) return shape.choices[0].value;
  if (shape.kind === "union") return startValue(shape.branches[0], root, deeper);
  if (shape.kind === "array") return shape.prefix.map(start);
  if (shape.kind !== "object") return undefined;

  const wanted = new Set(shape.required);
  // A branch of a union also needs the properties by which it is told from the others.
  if (shape.isBranch) listTags(shape, root).forEach(({ name }) => wanted.add(name));
  const properties = [...shape.properties].filter(([name]) => wanted.has(name));
  return objectFrom(properties.map(([name, schema]) => [name, start(schema)]));
}

export function objectFrom(entries) {
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Tells whether a field of this shape can show the value, be it valid or not. */
export function fits(shape, value, root) {
  if (value === undefined || shape.kind === "json") return true;
  if (value === null && shape.isNullable) return true;
  if (shape.kind === "union") return chooseBranch(shape, value, root) >= 0;
  if (value instanceof Unfinished) {
    return shape.kind === (typeof value.input === "string" ? "number" : "object");
  }
  if (shape.kind === "choice") return shape.choices.some((each) => sameJson(each.value, value));
  return shape.kind === typeOf(value);
}

/** Gives the index of the branch that the value was most likely meant for, or -1. */
export function chooseBranch({ branches }, value, root) {
  const scores = branches.map((branch) => scoreBranch(branch, value, root));
  const best = Math.max(...scores);
  if (best === -Infinity) return -1;
  return scores.indexOf(best);
}

function scoreBranch(branch, value, root) {
  if (!fits(branch, value, root)) return -Infinity;
  if (value === undefined) return 0;
  if (branch.kind === "choice") return 1;
  if (branch.kind === "json") return -1;
  if (branch.kind !== "object" || value === null) return 0;
  const tags = listTags(branch, root).filter((tag) => sameJson(member(value, tag.name), tag.value));
  const known = Object.keys(value).filter((name) => branch.properties.has(name));
  const missing = [...branch.required].filter((name) => !Object.hasOwn(value, name));
  return WEIGHT_OF_TAG * tags.length + known.length - missing.length;
}
