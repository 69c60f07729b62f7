// Sends requests to the service. A failure is thrown as a `Refusal`.
import { parseJson } from "./json.js";

const UNREACHABLE = "The workbench does not answer. Is `stipula workbench` still running?";
const SIGNED_OUT =
  "You are not signed in. Open the URL that `stipula workbench` printed when it last started.";
const ADVICE_BY_CAUSE = {
  stale: "Cancel, and open it again to see how it is now.",
  "key-reused": "Your first try did arrive. Cancel, and edit what it made.",
};

/** A problem that the service has reported. Each of its `errors` names a field. */
export class Refusal extends Error {
  constructor({ status, detail, type = "", errors = [] }) {
    super(detail);
    this.status = status;
    this.errors = errors;
    this.cause = type.replace("urn:stipula:", "");
    if (status === 401) this.message = SIGNED_OUT;
    if (this.cause in ADVICE_BY_CAUSE) this.message += ` ${ADVICE_BY_CAUSE[this.cause]}`;
  }
}

/** Words what the page itself finds wrong with a field, as the service would. */
export function invalid(field, message) {
  return new Refusal({ detail: message, errors: [{ field, message }] });
}

export async function send(method, path, body) {
  const request = { method };
  if (body) {
    request.headers = { "Content-Type": "application/json" };
    request.body = JSON.stringify(body);
  }
  let reply;
  let text;
  try {
    reply = await fetch(path, request);
    text = await reply.text();
  } catch {
    throw new Refusal({ detail: UNREACHABLE });
  }
  if (reply.ok) return text && parseJson(text);
  if (reply.headers.get("Content-Type") === "application/problem+json") {
    throw new Refusal(JSON.parse(text));
  }
  // This comes from a proxy.
  throw new Refusal({
    status: reply.status,
    detail: `The request failed with HTTP ${reply.status}.`,
  });
}

export const get = (path, query) => send("GET", withQuery(path, query));
export const post = (path, body) => send("POST", path, body);

/** Edits a record, unless it has changed since it was read as `seen`. */
export function patch(path, seen, fields) {
  return send("PATCH", withQuery(path, { ifUpdatedAt: seen.updatedAt }), fields);
}

/** Reads the items under `key` on every page of a list. */
export async function getAll(path, key, query) {
  const items = [];
  let cursor;
  do {
    const page = await get(path, { ...query, limit: 1000, cursor });
    items.push(...page[key]);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}

/** Adds a query to a path. Fields without a value are left out. */
export function withQuery(path, fields = {}) {
  const given = Object.entries(fields).filter(([, value]) => (value ?? "") !== "");
  if (!given.length) return path;
  return `${path}?${new URLSearchParams(given)}`;
}

export const join = (path, ...segments) => [path, ...segments.map(encodeURIComponent)].join("/");
export const workspacePath = (id) => join("/runner/workspaces", id);
export const serverPath = (server) => join(workspacePath(server.workspaceId), "servers", server.id);

/** Makes an idempotency key. `crypto.randomUUID` is absent on plain HTTP beyond loopback. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
