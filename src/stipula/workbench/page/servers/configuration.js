// Turns a server's configuration into the draft that its dialog edits, and back.
import { invalid, post } from "../core/api.js";

/** Quotes a word so that a shell, and the service, would read it back as it is. */
function quote(word) {
  const isPlain = /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word);
  if (isPlain) return word;
  return `'${word.replaceAll("'", `'"'"'`)}'`;
}

function writeCommand({ command, arguments: rest = [] }) {
  const words = [command, ...rest].map(quote);
  if (words[0] === command && command.includes("=")) words[0] = `'${command}'`; // It sets nothing.
  return words.join(" ");
}

/** Writes what is started or reached, on one line. */
export function addressOf(configuration) {
  const { command, endpoint, implementation, name, variables = {} } = configuration;
  if (!command) return endpoint ?? implementation ?? name;
  const assignments = Object.entries(variables).map(([key, value]) => `${key}=${quote(value)}`);
  return [...assignments, writeCommand(configuration)].join(" ");
}

function listPlainRows(settings = {}) {
  return Object.entries(settings).map(([name, value]) => ({ name, value }));
}

function listSecretRows(references = []) {
  return references.map(({ name, scheme = "", secret }) => {
    return { name, scheme, secretName: secret.environmentVariable, value: "" };
  });
}

export function draftOf(configuration) {
  return {
    transport: configuration.transport,
    commandLine: configuration.command ? writeCommand(configuration) : "",
    workingDirectory: configuration.workingDirectory ?? "",
    endpoint: configuration.endpoint ?? "",
    implementation: configuration.implementation ?? "",
    variables: listPlainRows(configuration.variables),
    plainHeaders: listPlainRows(configuration.plainHeaders),
    environment: listSecretRows(configuration.environment),
    headers: listSecretRows(configuration.headers),
  };
}

function unlessEmpty(value) {
  if (!Object.keys(value).length) return undefined;
  return value;
}

function readPlainRows(rows, field) {
  const settings = new Map();
  for (const [index, row] of rows.entries()) {
    const name = row.name.trim();
    if (settings.has(name)) throw invalid(`${field}.${index}.name`, `${name} is set twice.`);
    settings.set(name, row.value);
  }
  return Object.fromEntries(settings);
}

/** A name that the user has not chosen is unique, since two servers may each have an API_KEY. */
function nameSecret({ name, secretName, value }, field) {
  if (secretName.trim()) return secretName.trim();
  if (!value) throw invalid(`${field}.value`, "Enter the secret's value, or else its name.");
  const stem = name.trim().toUpperCase().replace(/\W/g, "_");
  const [number] = crypto.getRandomValues(new Uint32Array(1));
  return `TYPED_${stem}_${number}`;
}

/** Hands the values that were typed to the service, which keeps them in memory only. */
async function readSecretRows(rows, field) {
  const references = [];
  for (const [index, row] of rows.entries()) {
    const { name, scheme, value } = row;
    const environmentVariable = nameSecret(row, `${field}.${index}`);
    const secret = { source: "environment", environmentVariable };
    if (value) await post("/runner/secrets", { name: environmentVariable, value });
    references.push({ name: name.trim(), scheme: scheme || undefined, secret });
  }
  return unlessEmpty(references);
}

/** The service splits a command, since only it knows its home folder and its variables. */
export async function splitCommand(text) {
  try {
    return await post("/runner/command-lines", { text });
  } catch (error) {
    if (!error.errors.length) throw error;
    throw invalid("commandLine", error.errors[0].message);
  }
}

export async function configurationOf(draft) {
  const { transport } = draft;
  const workingDirectory = draft.workingDirectory.trim() || undefined;
  if (transport === "builtin") return { transport, name: "stipula" };
  if (transport === "inproc") {
    return { transport, implementation: draft.implementation.trim(), workingDirectory };
  }
  if (transport === "stdio") {
    const environment = await readSecretRows(draft.environment, "environment");
    const { words, variables } = await splitCommand(draft.commandLine);
    return {
      transport,
      command: words[0],
      arguments: unlessEmpty(words.slice(1)),
      workingDirectory,
      variables: unlessEmpty({ ...readPlainRows(draft.variables, "variables"), ...variables }),
      environment,
    };
  }
  return {
    transport,
    endpoint: draft.endpoint.trim(),
    plainHeaders: unlessEmpty(readPlainRows(draft.plainHeaders, "plainHeaders")),
    headers: await readSecretRows(draft.headers, "headers"),
  };
}
