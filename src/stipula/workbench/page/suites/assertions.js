// Turns the assertions of a test case into the rows that edit them, and back.
import { invalid } from "../core/api.js";
import { asArray, pretty, sameJson } from "../core/json.js";
import { html } from "../core/preact.js";
import { Unfinished, readJson } from "../form/values.js";
import { Field, Rows } from "../widgets/fields.js";

const STATES = ["succeeded", "failed", "timed_out"];
const SPECIAL_IN_PATTERNS = /[\\^$.*+?()[\]{}|]/g;
const BLANK = {
  check: "contains",
  states: "succeeded",
  path: "",
  json: "",
  pattern: "",
  flags: "",
  maxDurationMs: "1000",
};

/** Reads the JSON in the field of this name, or refuses it. */
export function requireJson(name, text) {
  const value = readJson(text);
  if (value instanceof Unfinished) throw invalid(name, value.message);
  if (value === undefined) throw invalid(name, "Enter a JSON value.");
  return value;
}

/** Takes words without quotes as a text. What begins like JSON must be JSON. */
function requireJsonOrText(name, text) {
  const beginsLikeJson = /^\s*["[{]/.test(text);
  if (!beginsLikeJson && readJson(text) instanceof Unfinished) return text;
  return requireJson(name, text);
}

function requirePath(row, name) {
  if (/^(\/([^~]|~[01])*)?$/.test(row.path)) return row.path || undefined;
  const rule =
    "A path starts with a slash, as in /content/0/text. Write ~ as ~0, and / in a name as ~1.";
  throw invalid(`${name}.path`, rule);
}

const escapeText = (text) => text.replace(SPECIAL_IN_PATTERNS, "\\$&");

/** Gives the text that an assertion looks for, if its pattern matches only that. */
export function findLiteralText({ kind, pattern, flags }) {
  if (kind !== "pattern" || flags) return undefined;
  const text = pattern.replace(/\\(.)/g, "$1");
  if (escapeText(text) !== pattern) return undefined;
  return text;
}

function PathField({ bind }) {
  const path = bind("path");
  return html`<${Field} label="Path" class="code" placeholder="The whole result" ...${path} />`;
}

function showJsonFields(bind, label) {
  return html`
    <${PathField} bind=${bind} />
    <${Field} label=${label} class="code" rows="1" required ...${bind("json")} />
  `;
}

/** Each check has its words, its fields, and `read(row, name)`, which makes the assertion. */
const CHECKS = {
  status: {
    words: "The call ends as",
    showFields(row, bind) {
      const values = [...new Set([...STATES, row.states])];
      const options = values.map((each) => [each, each.replaceAll(",", " or ").replace("_", " ")]);
      return html`<${Field} label="State" options=${options} ...${bind("states")} />`;
    },
    read: (row) => ({ kind: "status", expected: row.states.split(",") }),
  },
  equals: {
    words: "A value equals",
    showFields: (row, bind) => showJsonFields(bind, "Expected JSON"),
    read(row, name) {
      const expected = requireJson(`${name}.json`, row.json);
      return { kind: "exact", path: requirePath(row, name), expected };
    },
  },
  contains: {
    words: "A value contains",
    showFields: (row, bind) => showJsonFields(bind, "Expected text or JSON"),
    read(row, name) {
      const path = requirePath(row, name);
      const expected = requireJsonOrText(`${name}.json`, row.json);
      if (typeof expected !== "string") return { kind: "partial", path, expected };
      // `partial` finds members and items, but takes a string whole. A pattern finds part of one.
      return { kind: "pattern", path, pattern: escapeText(expected) };
    },
  },
  schema: {
    words: "A value fits a schema",
    showFields: (row, bind) => showJsonFields(bind, "JSON Schema"),
    read(row, name) {
      const schema = requireJson(`${name}.json`, row.json);
      return { kind: "schema", path: requirePath(row, name), schema };
    },
  },
  pattern: {
    words: "A text matches",
    showFields: (row, bind) => html`
      <${PathField} bind=${bind} />
      <${Field} label="Pattern" class="code" required ...${bind("pattern")} />
      <${Field} label="Flags" class="code" placeholder="i, m or s" ...${bind("flags")} />
    `,
    read(row, name) {
      const { pattern, flags } = row;
      if (!/^[gimsu]*$/.test(flags)) throw invalid(`${name}.flags`, "The flags are i, m and s.");
      return { kind: "pattern", path: requirePath(row, name), pattern, flags: flags || undefined };
    },
  },
  latency: {
    words: "The call takes at most",
    showFields(row, bind) {
      const limits = { type: "number", min: 0, step: "any", required: true };
      return html`<${Field} label="Milliseconds" ...${limits} ...${bind("maxDurationMs")} />`;
    },
    read: (row) => ({ kind: "latency", maxDurationMs: Number(row.maxDurationMs) }),
  },
};

function describeAssertion(assertion) {
  const { kind, expected, schema, pattern, flags = "", maxDurationMs } = assertion;
  const text = findLiteralText(assertion);
  if (text !== undefined) return { check: "contains", json: pretty(text) };
  if (kind === "pattern") return { check: "pattern", pattern, flags };
  if (kind === "status") return { check: "status", states: expected.join() };
  if (kind === "schema") return { check: "schema", json: pretty(schema) };
  if (kind === "latency") return { check: "latency", maxDurationMs: pretty(maxDurationMs) };
  if (kind === "partial" && typeof expected !== "string") {
    return { check: "contains", json: pretty(expected) };
  }
  return { check: "equals", json: pretty(expected) };
}

function rowOf(assertion) {
  return {
    ...BLANK,
    ...describeAssertion(assertion),
    path: assertion.path ?? "",
    stored: assertion,
  };
}

export const rowsOf = (assertions) => assertions.map(rowOf);

/** Gives the words by which the dialog offers an assertion. */
export const wordsFor = (assertion) => CHECKS[describeAssertion(assertion).check].words;

/** An id such as `exact-2` says an assertion's kind and place, so it follows them. Others stay. */
const isDescriptive = (id) => !id || /^(status|exact|partial|schema|pattern|latency)-\d+$/.test(id);

export function assertionsOf(rows) {
  if (!rows.length) throw invalid("assertions", "Add at least one assertion.");
  return rows.map((row, index) => {
    const isUntouched = row.stored && sameJson(row, rowOf(row.stored));
    const assertion = isUntouched ? row.stored : CHECKS[row.check].read(row, `assertions.${index}`);
    let id = row.stored?.id;
    if (isDescriptive(id)) id = `${assertion.kind}-${index + 1}`;
    return { ...assertion, id };
  });
}

/** Says which of the dialog's fields is meant where the service finds fault with an assertion. */
export function nameAssertionField(rows, field) {
  const [, index] = /^assertions\.(\d+)(?:\.schema|\.expected)?$/.exec(field) ?? [];
  if (!rows[index]) return field;
  const operand = rows[index].check === "pattern" ? "pattern" : "json";
  return `assertions.${index}.${operand}`;
}

/** Asserts that a later call ends as this one did, with the same answer. */
export function assertionsLike({ status, result }) {
  const ending = STATES.includes(status) ? status : "succeeded";
  const assertions = [{ kind: "status", expected: [ending] }];
  const [first] = asArray(result?.content);
  if (result?.structuredContent) {
    assertions.push({
      kind: "exact",
      path: "/structuredContent",
      expected: result.structuredContent,
    });
  } else if (first?.type === "text") {
    assertions.push({ kind: "exact", path: "/content/0/text", expected: first.text });
  }
  return assertions;
}

export function AssertionRows(binding) {
  const options = Object.entries(CHECKS).map(([check, { words }]) => [check, words]);
  function showRow(row, bind) {
    return html`
      <${Field} label="Check" options=${options} ...${bind("check")} />
      ${CHECKS[row.check].showFields(row, bind)}
    `;
  }
  return html`<${Rows} noun="assertion" blank=${BLANK} ...${binding}>${showRow}<//>`;
}
