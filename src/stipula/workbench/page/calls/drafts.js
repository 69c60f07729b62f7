// Remembers what was entered for each call, so that no click on a link or on Back loses it.
// It is kept only in memory, since arguments may be passwords.
import { get, join, serverPath } from "../core/api.js";
import { newId } from "../core/preact.js";
import { startArguments } from "../form/arguments.js";
import { optionsOf } from "./call-options.js";

const drafts = new Map();
const lastCalls = new Map();
const lastTools = new Map();

const keyOf = (server, ...names) => JSON.stringify([serverPath(server), ...names]);

/**
 * Gives the draft that belongs beside a call, or beside none: `{id, value, options, sent}`.
 * The form writes into it. If there is none yet, it starts from the arguments that the call had.
 */
export async function loadDraft(server, tool, callId) {
  const key = keyOf(server, tool.name, callId);
  if (drafts.has(key)) return drafts.get(key);
  const draft = { id: newId(), key, value: startArguments(tool), options: optionsOf() };
  if (callId) {
    const path = join(serverPath(server), "executions", callId, "unmasked");
    const call = await get(path).catch(() => null); // If the call is gone, its panel says so.
    if (call) {
      draft.sent = call.request.arguments ?? {};
      draft.value = draft.sent;
      draft.options = optionsOf(call.request);
    }
  }
  drafts.set(key, draft);
  return draft;
}

/** Hands a draft on to the call that was just made from it. */
export function moveDraft(draft, server, tool, callId) {
  drafts.delete(draft.key);
  draft.key = keyOf(server, tool.name, callId);
  drafts.set(draft.key, draft);
}

export function rememberPlace(server, toolName, callId) {
  lastTools.set(keyOf(server), toolName);
  if (callId) lastCalls.set(keyOf(server, toolName), callId);
}

/** Gives the route to a tool, by default the last one that was open, with its last call. */
export function routeToTool(server, toolName = lastTools.get(keyOf(server))) {
  const call = lastCalls.get(keyOf(server, toolName));
  return { view: "tools", server: server.id, tool: toolName, call };
}
