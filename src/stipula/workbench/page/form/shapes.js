// Decides what kind of field a JSON Schema calls for. A shape only guides the form. The service
// judges the value, so whatever is not understood here is left out, or becomes a field of JSON.
import { asArray, asObject, asText, isObject, member } from "../core/json.js";

const MOST_STEPS = 500; // References may go round in circles, or fan out.
const MOST_NAMED = 4;
const RAW = { kind: "json" };

/**
 * Gives the schema's `kind` (choice, string, number, object, array, union or json), what that kind
 * needs, `isNullable`, and as `keywords` the schema with its references and `allOf` folded in.
 */
export function shapeOf(schema, root, budget = { steps: MOST_STEPS }) {
  const keywords = flatten(schema, root, budget);
  if (budget.steps <= 0) return { ...RAW, keywords };
  return { ...classify(keywords, root, budget), keywords };
}

function classify(keywords, root, budget) {
  if ("const" in keywords) return choiceShape([keywords.const]);
  if (asArray(keywords.enum).length) return choiceShape(keywords.enum, keywords.enumNames);
  const alternatives = listAlternatives(keywords);
  if (alternatives.length)
    return unionShape(alternatives.map((each) => shapeOf(each, root, budget)));
  switch (keywords.type ?? guessType(keywords)) {
    case "null":
      return choiceShape([null]);
    case "boolean":
      return choiceShape([true, false]);
    case "string":
      return { kind: "string" };
    case "integer":
    case "number":
      return { kind: "number" };
    case "object":
      return objectShape(keywords);
    case "array":
      return arrayShape(keywords);
    default:
      return RAW;
  }
}

function guessType({ properties, items, prefixItems }) {
  if (properties) return "object";
  if (items || prefixItems) return "array";
  return undefined;
}

/** Folds a schema's reference and its `allOf` into its own keywords. */
function flatten(schema, root, budget) {
  if (!isObject(schema)) return {};
  budget.steps -= 1;
  if (budget.steps <= 0) return {};
  const { $ref, allOf, ...own } = schema;
  const parts = [...asArray(allOf)];
  if (typeof $ref === "string") parts.unshift(resolve($ref, root));
  const flatParts = parts.map((part) => flatten(part, root, budget));
  return [...flatParts, own].reduce(merge);
}

function resolve(reference, root) {
  const [start, ...steps] = reference.split("/");
  if (start !== "#") {
    const definitions = Object.values(asObject(root.$defs ?? root.definitions));
    return definitions.find((each) => reference === each?.$id || reference === `#${each?.$anchor}`);
  }
  let target = root;
  try {
    for (const step of steps) {
      target = member(target, decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"));
    }
  } catch {
    return undefined; // A stray % is no URI.
  }
  return target;
}

function merge(first, second) {
  const both = { ...first, ...second };
  both.required = [...asArray(first.required), ...asArray(second.required)];
  if (isObject(first.properties) && isObject(second.properties)) {
    const properties = new Map();
    for (const name of Object.keys({ ...first.properties, ...second.properties })) {
      properties.set(name, {
        allOf: [member(first.properties, name), member(second.properties, name)],
      });
    }
    both.properties = Object.fromEntries(properties);
  }
  return both;
}

/** Lists the branches of a union, each joined with the keywords that stand beside the union. */
function listAlternatives({ oneOf, anyOf, title, description, default: _, ...shared }) {
  const branches = asArray(oneOf ?? anyOf);
  // Branches that only require names describe one object, and need no choice between them.
  const onlyRequires = (branch) => Object.keys(asObject(branch)).join() === "required";
  if (!branches.every(onlyRequires)) return branches.map((branch) => ({ allOf: [shared, branch] }));
  return asArray(shared.type).map((type) => ({ ...shared, type }));
}

function choiceShape(values, names) {
  let labels = values.map((value, index) => asText(asArray(names)[index] ?? value) || '""');
  // Without quotes, "1" and 1 would look alike.
  if (new Set(labels).size < labels.length) labels = values.map((value) => JSON.stringify(value));
  return {
    kind: "choice",
    choices: values.map((value, index) => ({ value, label: labels[index] })),
  };
}

function listTitledChoices({ choices, keywords: { title } }) {
  if (choices.length === 1 && title) return [{ ...choices[0], label: asText(title) }];
  return choices;
}

function unionShape(shapes) {
  if (shapes.every((shape) => shape.kind === "choice")) {
    return { kind: "choice", choices: shapes.flatMap(listTitledChoices) };
  }
  const isNull = (shape) => shape.choices?.every(({ value }) => value === null);
  const isNullable = shapes.some((shape) => isNull(shape) || shape.isNullable);
  const others = shapes.filter((shape) => !isNull(shape));
  if (others.length === 1) return { ...others[0], isNullable, inner: keywordsOf(others[0]) };
  const branches = others.map((shape) => ({ ...shape, isBranch: true }));
  return { kind: "union", branches, isNullable };
}

function objectShape({ properties, required, additionalProperties, patternProperties }) {
  const names = asArray(required).filter((name) => typeof name === "string");
  const patterned = Object.values(asObject(patternProperties));
  let others = additionalProperties;
  if (patterned.length) others = { anyOf: patterned };
  const declared = new Map(Object.entries(asObject(properties)));
  for (const name of names) {
    if (!declared.has(name)) declared.set(name, others);
  }
  return {
    kind: "object",
    properties: new Map([...declared].filter(([, schema]) => schema !== false)),
    required: new Set(names),
    others,
    invitesOthers: Boolean(others ?? !properties),
  };
}

function arrayShape({ prefixItems, items, additionalItems }) {
  // Before draft 2020-12, a tuple's schemas stood under `items`.
  if (Array.isArray(items)) return { kind: "array", prefix: items, rest: additionalItems };
  return { kind: "array", prefix: asArray(prefixItems), rest: items };
}

/** Gives the keywords to tell the user of. For "X or null", those of X are among them. */
export const keywordsOf = (shape) => ({ ...shape.inner, ...shape.keywords });

/** Lists the properties of an object that have one possible value, and so tell branches apart. */
export function listTags(shape, root) {
  const tags = [];
  for (const [name, schema] of shape.properties ?? []) {
    const { choices } = shapeOf(schema, root);
    if (choices?.length === 1) tags.push({ name, value: choices[0].value });
  }
  return tags;
}

export function nameBranch(shape, root) {
  const { title, type } = keywordsOf(shape);
  if (title) return asText(title);
  const [tag] = listTags(shape, root);
  if (tag) return asText(tag.value);
  if (shape.choices) {
    const labels = shape.choices.map(({ label }) => label);
    return labels.slice(0, MOST_NAMED).join(" | ");
  }
  if (shape.properties?.size) {
    const names = [...shape.properties.keys()];
    return `{${names.slice(0, MOST_NAMED).join(", ")}}`;
  }
  if (typeof type === "string") return type;
  return shape.kind;
}
