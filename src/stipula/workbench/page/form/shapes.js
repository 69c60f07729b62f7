// What kind of field a JSON Schema calls for. A shape only guides the form: the service judges the
// value, so whatever is not understood here is left out, or becomes a field of raw JSON.
import { asText, isObject, member, typeOf } from "../core/json.js";

const MOST_STEPS = 500; // References may go round in circles, or fan out.
const RAW = { kind: "json" };
const listOf = (value) => (Array.isArray(value) ? value : []);
const objectOf = (value) => (isObject(value) ? value : {});

/**
 * The schema's `kind` (choice, string, number, object, array, union or json), what that kind
 * needs, `isNullable`, and as `keywords` the schema with its references and `allOf` folded in.
 */
export function shapeOf(schema, root, budget = { steps: MOST_STEPS }) {
  const keywords = flattened(schema, root, budget);
  return { ...(budget.steps > 0 ? classified(keywords, root, budget) : RAW), keywords };
}

function classified(keywords, root, budget) {
  if ("const" in keywords) return choice([keywords.const]);
  if (listOf(keywords.enum).length) return choice(keywords.enum);
  const alternatives = alternativesOf(keywords);
  if (alternatives.length) return union(alternatives.map((each) => shapeOf(each, root, budget)));
  switch (keywords.type ?? impliedType(keywords)) {
    case "null":
      return choice([null]);
    case "boolean":
      return choice([true, false]);
    case "string":
      return { kind: "string" };
    case "integer":
    case "number":
      return { kind: "number" };
    case "object":
      return object(keywords);
    case "array":
      return array(keywords);
    default:
      return RAW;
  }
}

const impliedType = (keywords) =>
  keywords.properties ? "object" : (keywords.items || keywords.prefixItems) && "array";

function flattened(schema, root, budget) {
  if (!isObject(schema) || --budget.steps <= 0) return {};
  const { $ref, allOf, ...own } = schema;
  const parts = [...(typeof $ref === "string" ? [target($ref, root)] : []), ...listOf(allOf)];
  return [...parts.map((part) => flattened(part, root, budget)), own].reduce(merged);
}

function target(reference, root) {
  const keys = reference.split("/");
  if (keys.shift() !== "#") {
    const definitions = Object.values(objectOf(root.$defs ?? root.definitions));
    return definitions.find((each) => [each?.$id, `#${each?.$anchor}`].includes(reference));
  }
  const unescaped = (key) => decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~");
  try {
    return keys.map(unescaped).reduce(member, root);
  } catch {
    return undefined; // A stray % is no URI.
  }
}

function merged(first, second) {
  const both = { ...first, ...second };
  both.required = [...listOf(first.required), ...listOf(second.required)];
  if (isObject(first.properties) && isObject(second.properties)) {
    const names = Object.keys({ ...first.properties, ...second.properties });
    const ofBoth = (name) => ({ allOf: [first, second].map((x) => member(x.properties, name)) });
    both.properties = Object.fromEntries(names.map((name) => [name, ofBoth(name)]));
  }
  return both;
}

/** Each branch of a union, joined with the keywords that stand beside the union. */
function alternativesOf({ oneOf, anyOf, title, description, default: _, ...shared }) {
  const branches = listOf(oneOf ?? anyOf);
  const onlyRequires = (branch) => Object.keys(objectOf(branch)).join() === "required";
  if (!branches.every(onlyRequires)) return branches.map((each) => ({ allOf: [shared, each] }));
  return listOf(shared.type).map((type) => ({ ...shared, type }));
}

function choice(values) {
  const label = (value) => (value === "" ? '""' : asText(value));
  const isClear = new Set(values.map(label)).size === values.length;
  const labelled = (value) => ({ value, label: isClear ? label(value) : JSON.stringify(value) });
  return { kind: "choice", choices: values.map(labelled) };
}

function union(shapes) {
  if (shapes.every((shape) => shape.kind === "choice")) {
    const titled = ({ choices, keywords: { title } }) =>
      choices.length === 1 && title ? [{ ...choices[0], label: asText(title) }] : choices;
    return { kind: "choice", choices: shapes.flatMap(titled) };
  }
  const isNull = (shape) => shape.choices?.every(({ value }) => value === null);
  const branches = shapes.filter((shape) => !isNull(shape));
  const isNullable = shapes.some((shape) => isNull(shape) || shape.isNullable);
  if (branches.length === 1) return { ...branches[0], isNullable, inner: keywordsOf(branches[0]) };
  return { kind: "union", branches: branches.map((x) => ({ ...x, isBranch: true })), isNullable };
}

function object({ properties, required, additionalProperties: rest, patternProperties }) {
  const names = listOf(required).filter((name) => typeof name === "string");
  const patterned = Object.values(objectOf(patternProperties));
  const others = patterned.length ? { anyOf: patterned } : rest;
  const declared = new Map(Object.entries(objectOf(properties)));
  for (const name of names) if (!declared.has(name)) declared.set(name, others);
  return {
    kind: "object",
    properties: new Map([...declared].filter(([, schema]) => schema !== false)),
    required: new Set(names),
    others,
    invitesOthers: Boolean(others ?? !properties),
  };
}

function array({ prefixItems, items, additionalItems }) {
  const isOldTuple = Array.isArray(items);
  const [prefix, rest] = isOldTuple ? [items, additionalItems] : [listOf(prefixItems), items];
  return { kind: "array", prefix, rest };
}

/** The keywords to tell the user of. For "X or null", those of X too. */
export const keywordsOf = (shape) => ({ ...shape.inner, ...shape.keywords });

/** The properties of an object that have one possible value, and so tell branches apart. */
export function tagsOf(shape, root) {
  return [...(shape.properties ?? [])]
    .map(([name, schema]) => [name, shapeOf(schema, root).choices])
    .filter(([, choices]) => choices?.length === 1)
    .map(([name, [{ value }]]) => ({ name, value }));
}

export function branchLabel(shape, root) {
  const { title, type } = keywordsOf(shape);
  const [tag] = tagsOf(shape, root);
  if (title || tag) return asText(title || tag.value);
  if (shape.choices) return shape.choices.map(({ label }) => label).slice(0, 4).join(" | ");
  if (shape.properties?.size) return `{${[...shape.properties.keys()].slice(0, 4).join(", ")}}`;
  return typeOf(type) === "string" ? type : shape.kind;
}
