// Shows protocol messages as they pass, and reaches back to the first one.
import { get, getAll, serverPath } from "../core/api.js";
import { download } from "../core/download.js";
import { asText, pretty } from "../core/json.js";
import { useAction, useSettled } from "../core/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { useStream } from "../core/streams.js";
import { duration, timeOfDay } from "../core/wording.js";
import { Filter } from "../widgets/fields.js";
import { Problem } from "../widgets/states.js";
import { Disclosure, Json } from "../widgets/text.js";

const PAGE_SIZE = 200;
const NEAR_THE_END_PX = 40;
const DIRECTIONS = {
  client_to_server: { arrow: "→", verb: "sent" },
  server_to_client: { arrow: "←", verb: "received" },
  local: { arrow: "•", verb: "noted" },
};

export const isLogged = ({ method }) => method === "stderr" || method === "notifications/message";

function isWanted(event, { text = "", onlyLogs }) {
  if (onlyLogs && !isLogged(event)) return false;
  const asStored = JSON.stringify(text).slice(1, -1);
  return !text || asText(event).toLowerCase().includes(asStored.toLowerCase());
}

/**
 * Gives `{events, hasOlder, loadOlder, error, isBroken}` for the messages that `search` asks for,
 * oldest first. The oldest make room for new ones, and can be loaded again.
 */
export function useMessages(server, search) {
  const [list, setList] = useState({ events: [], room: PAGE_SIZE, isLoaded: false });
  const loading = useAction();
  async function loadPage() {
    const query = { ...search, limit: PAGE_SIZE, cursor: list.events[0]?.id };
    const page = await get(`${serverPath(server)}/messages`, query);
    setList((last) => ({
      events: [...page.events.toReversed(), ...last.events],
      room: last.room + PAGE_SIZE,
      hasOlder: Boolean(page.nextCursor),
      isLoaded: true,
    }));
  }
  const loadOlder = () => loading.run(loadPage);
  useLayoutEffect(() => {
    loadOlder();
  }, []);

  function append(event) {
    if (!isWanted(event, search)) return;
    setList((last) => {
      if (Number(event.id) <= Number(last.events.at(-1)?.id)) return last;
      const events = [...last.events, event];
      const hasOlder = last.hasOlder || events.length > last.room;
      return { ...last, events: events.slice(-last.room), hasOlder };
    });
  }
  let lastEventId = list.events.at(-1)?.id;
  // The last match may be old, and the stream would repeat all that came since.
  if (search.text || search.onlyLogs) lastEventId = -PAGE_SIZE;
  const stream = list.isLoaded && `${serverPath(server)}/protocol/stream`;
  const isBroken = useStream(stream, { lastEventId, executionId: search.executionId }, append);
  return { ...list, loadOlder, error: loading.error, isBroken };
}

/** It keeps to the newest message, unless the user has scrolled back or opened one. */
export function MessageLog({ messages, label = "Messages", Entry = Message }) {
  const { events, hasOlder, loadOlder, error, isBroken, isLoaded } = messages;
  const log = useRef();
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    const isBeingRead = log.current.querySelector("details[open]");
    if (isFollowing.current && !isBeingRead) log.current.scrollTop = log.current.scrollHeight;
  }, [events.at(-1)]);
  function onScroll({ target }) {
    const below = target.scrollHeight - target.scrollTop - target.clientHeight;
    isFollowing.current = below < NEAR_THE_END_PX;
  }
  return html`
    <${Problem} error=${error} retry=${loadOlder} />
    ${isBroken && html`<p class="notice warn" role="status">Not live. Trying to reconnect…</p>`}
    ${hasOlder && html`<button class="quiet" onClick=${loadOlder}>Show older messages</button>`}
    <div class="log" role="log" tabindex="0" aria-label=${label} ref=${log} onScroll=${onScroll}>
      ${events.map((event) => html`<${Entry} key=${event.id} event=${event} />`)}
    </div>
    ${isLoaded && !events.length && html`<p class="hint">No messages.</p>`}
  `;
}

function Message({ event }) {
  const { arrow, verb } = DIRECTIONS[event.direction];
  const summary = html`
    <span class="arrow" role="img" aria-label=${verb}>${arrow}</span>
    <code>${event.method ?? asText(event.payload?.message)}</code>
    <span class="hint" data-state=${event.kind}>${event.kind}</span>
    <span class="hint end">${duration(event.durationMs)}</span>
    <time class="hint" datetime=${event.timestamp}>${timeOfDay(event.timestamp)}</time>
  `;
  return html`<${Disclosure} summary=${summary}><${Json} value=${event.payload} /><//>`;
}

function FoundMessages({ server, text }) {
  return html`<${MessageLog} messages=${useMessages(server, { text })} />`;
}

export function ServerMessages({ server }) {
  const [filter, setFilter] = useState("");
  const text = useSettled(filter);
  const action = useAction();
  async function exportAll() {
    const events = await getAll(`${serverPath(server)}/messages`, "events", { text });
    download(`${server.id}-messages.json`, pretty(events.reverse()));
  }
  return html`<div class="server-messages">
    <div class="toolbar">
      <${Filter} label="Filter messages" value=${filter} onChange=${setFilter} />
      <button aria-busy=${action.isBusy} onClick=${() => action.run(exportAll)}>Export</button>
    </div>
    <p class="hint">The filter searches all messages. Secrets are hidden.</p>
    <${Problem} error=${action.error} />
    <${FoundMessages} key=${text} server=${server} text=${text} />
  </div>`;
}
