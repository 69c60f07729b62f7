// A server's configuration, to and from the words that people type.
import { invalid } from "../core/api.js";

/** Quotes group words, as in a shell. A backslash is itself, as in a Windows path. */
function wordsOf(line) {
  const word = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
  if (line.replace(word, "").trim()) throw invalid("commandLine", "A quote is not closed.");
  const unquoted = (text) => text.replace(/"([^"]*)"|'([^']*)'/g, "$1$2");
  return (line.match(word) ?? []).map(unquoted);
}

const quoted = (word) => (/^[^\s"']+$/.test(word) ? word : `"${word.replaceAll('"', `"'"'"`)}"`);

/** What is started or reached, on one line. */
export function addressOf({ command, arguments: rest = [], endpoint, implementation, name }) {
  return command ? [command, ...rest].map(quoted).join(" ") : endpoint ?? implementation ?? name;
}

export function draftOf(configuration) {
  const { transport, command, environment, headers } = configuration;
  const flat = ({ name, scheme = "", secret }) => ({
    name,
    scheme,
    variable: secret.environmentVariable,
  });
  return {
    transport,
    commandLine: command ? addressOf(configuration) : "",
    workingDirectory: configuration.workingDirectory ?? "",
    endpoint: configuration.endpoint ?? "",
    implementation: configuration.implementation ?? "",
    environment: (environment ?? []).map(flat),
    headers: (headers ?? []).map(flat),
  };
}

export function configurationOf({ transport, ...draft }) {
  const reference = ({ name, scheme, variable }) => ({
    name: name.trim(),
    scheme: scheme || undefined,
    secret: { source: "environment", environmentVariable: variable.trim() },
  });
  const unlessEmpty = (value) => (value.length ? value : undefined);
  switch (transport) {
    case "stdio": {
      const [command, ...rest] = wordsOf(draft.commandLine);
      if (!command) throw invalid("commandLine", "Enter a command.");
      return {
        transport,
        command,
        arguments: unlessEmpty(rest),
        workingDirectory: unlessEmpty(draft.workingDirectory.trim()),
        environment: unlessEmpty(draft.environment.map(reference)),
      };
    }
    case "inproc":
      return { transport, implementation: draft.implementation.trim() };
    case "builtin":
      return { transport, name: "stipula" };
    default: {
      const headers = unlessEmpty(draft.headers.map(reference));
      return { transport, endpoint: draft.endpoint.trim(), headers };
    }
  }
}
