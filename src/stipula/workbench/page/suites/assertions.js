// The assertions of a test case, to and from the rows that edit them.
import { invalid } from "../core/api.js";
import { pretty } from "../core/json.js";
import { html } from "../core/preact.js";
import { Unfinished, jsonIn } from "../form/values.js";
import { Field, Rows } from "../widgets/fields.js";

const STATES = ["succeeded", "failed", "timed_out"];

export function jsonField(name, text) {
  const value = jsonIn(text);
  if (value instanceof Unfinished) throw invalid(name, value.message);
  if (value === undefined) throw invalid(name, "Enter a JSON value.");
  return value;
}

const PathField = ({ bind }) =>
  html`<${Field} label="Path" class="code" placeholder="The whole result" ...${bind("path")} />`;

/** A kind whose operand is JSON, kept under `key`. */
const comparing = (words, key, label) => ({
  words,
  fields: (row, bind) => html`
    <${PathField} bind=${bind} />
    <${Field} label=${label} class="code" rows="1" required ...${bind("json")} />
  `,
  row: (assertion) => ({ json: pretty(assertion[key]) }),
  assertion: (row, name) => ({
    path: row.path || undefined,
    [key]: jsonField(`${name}.json`, row.json),
  }),
});

const KINDS = {
  status: {
    words: "The call ends as",
    fields(row, bind) {
      const values = [...new Set([...STATES, row.states])];
      const options = values.map((each) => [each, each.replaceAll(",", " or ").replace("_", " ")]);
      return html`<${Field} label="State" options=${options} ...${bind("states")} />`;
    },
    row: ({ expected }) => ({ states: expected.join() }),
    assertion: ({ states }) => ({ expected: states.split(",") }),
  },
  exact: comparing("A value equals", "expected", "Expected JSON"),
  partial: comparing("A value contains", "expected", "Expected JSON"),
  schema: comparing("A value fits a schema", "schema", "JSON Schema"),
  pattern: {
    words: "A text matches",
    fields: (row, bind) => html`
      <${PathField} bind=${bind} />
      <${Field} label="Pattern" class="code" required ...${bind("pattern")} />
      <${Field} label="Flags" class="code" placeholder="i, m or s" ...${bind("flags")} />
    `,
    assertion: ({ path, pattern, flags }) => ({
      path: path || undefined,
      pattern,
      flags: flags || undefined,
    }),
  },
  latency: {
    words: "The call takes at most",
    fields: (row, bind) => html`<${Field}
      label="Milliseconds"
      type="number"
      min="0"
      step="any"
      required
      ...${bind("maxDurationMs")}
    />`,
    assertion: ({ maxDurationMs }) => ({ maxDurationMs: Number(maxDurationMs) }),
  },
};

const BLANK = {
  kind: "partial",
  states: "succeeded",
  path: "",
  json: "",
  pattern: "",
  flags: "",
  maxDurationMs: 1000,
};

export const rowsOf = (assertions) =>
  assertions.map((each) => ({ ...BLANK, ...each, ...KINDS[each.kind].row?.(each) }));

export function assertionsOf(rows) {
  if (!rows.length) throw invalid("assertions", "Add at least one assertion.");
  const taken = new Set(rows.map(({ id }) => id));
  function freeId(kind, number) {
    while (taken.has(`${kind}-${number}`)) number++;
    taken.add(`${kind}-${number}`);
    return `${kind}-${number}`;
  }
  return rows.map((row, index) => ({
    id: row.id ?? freeId(row.kind, index + 1),
    kind: row.kind,
    ...KINDS[row.kind].assertion(row, `assertions.${index}`),
  }));
}

/** That a later call ends as this one did, with the same answer. */
export function assertionsLike({ status, result }) {
  const ending = { kind: "status", expected: [STATES.includes(status) ? status : "succeeded"] };
  const [first] = result?.content ?? [];
  const equals = (path, expected) => [ending, { kind: "exact", path, expected }];
  if (result?.structuredContent) return equals("/structuredContent", result.structuredContent);
  return first?.type === "text" ? equals("/content/0/text", first.text) : [ending];
}

export function AssertionRows(binding) {
  const options = Object.entries(KINDS).map(([kind, { words }]) => [kind, words]);
  return html`<${Rows} noun="assertion" blank=${BLANK} ...${binding}>
    ${(row, bind) => html`
      <${Field} label="Check" options=${options} ...${bind("kind")} />
      ${KINDS[row.kind].fields(row, bind)}
    `}
  <//>`;
}
