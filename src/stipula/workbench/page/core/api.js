// Requests to the service. A failure is thrown as a `Refusal`.
import { parseJson } from "./json.js";

const UNREACHABLE = "The workbench does not answer. Is `stipula workbench` still running?";
const SIGNED_OUT = "You are not signed in. Open the URL that `stipula workbench` printed.";

export class Refusal extends Error {
  constructor({ status, detail, type, errors = [] }) {
    super(status === 401 ? SIGNED_OUT : detail);
    Object.assign(this, { status, type, errors });
  }
}

/** What the page itself finds wrong with a field, in the form that the service uses. */
export const invalid = (field, message) =>
  new Refusal({ detail: message, errors: [{ field, message }] });

export async function send(method, path, body) {
  const content = body && {
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  let reply, text;
  try {
    reply = await fetch(path, { method, ...content });
    text = await reply.text();
  } catch {
    throw new Refusal({ detail: UNREACHABLE });
  }
  if (reply.ok) return text ? parseJson(text) : undefined;
  const isProblem = reply.headers.get("Content-Type") === "application/problem+json";
  const byProxy = { status: reply.status, detail: `The request failed with HTTP ${reply.status}.` };
  throw new Refusal(isProblem ? JSON.parse(text) : byProxy);
}

export const get = (path, query) => send("GET", query ? `${path}?${queryOf(query)}` : path);
export const post = (path, body) => send("POST", path, body);

/** The items under `key` on every page of a list. */
export async function getAll(path, key) {
  const items = [];
  let cursor;
  do {
    const page = await get(path, { limit: 1000, cursor });
    items.push(...page[key]);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}

export const queryOf = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => (value ?? "") !== ""));

export const join = (path, ...segments) => [path, ...segments.map(encodeURIComponent)].join("/");
export const workspacePath = (id) => join("/runner/workspaces", id);
export const serverPath = (server) => join(workspacePath(server.workspaceId), "servers", server.id);

/** `crypto.randomUUID` is absent on plain HTTP beyond loopback. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
