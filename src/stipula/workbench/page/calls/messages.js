// Protocol messages, as they pass.
import { serverPath } from "../core/api.js";
import { asText } from "../core/json.js";
import { html, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { useStream } from "../core/streams.js";
import { duration, timeOfDay } from "../core/wording.js";
import { Field } from "../widgets/fields.js";
import { Disclosure, Json } from "../widgets/text.js";

const MOST_SHOWN = 500;
const DIRECTIONS = {
  client_to_server: ["→", "sent"],
  server_to_client: ["←", "received"],
  local: ["•", "noted"],
};

export const useMessages = (server, executionId) =>
  useStream(`${serverPath(server)}/protocol/stream`, { most: MOST_SHOWN, executionId });

/** It keeps to the newest message, unless the user has scrolled back or opened one. */
export function MessageLog({ events, isBroken }) {
  const [log, isFollowing] = [useRef(), useRef(true)];
  useLayoutEffect(() => {
    const isBeingRead = log.current.querySelector("details[open]");
    if (isFollowing.current && !isBeingRead) log.current.scrollTop = log.current.scrollHeight;
  }, [events.at(-1)]);
  function onScroll({ target }) {
    isFollowing.current = target.scrollHeight - target.scrollTop - target.clientHeight < 40;
  }
  return html`
    ${isBroken && html`<p class="notice warn" role="status">Not live. Trying to reconnect…</p>`}
    <div class="log" role="log" aria-label="Messages" ref=${log} onScroll=${onScroll}>
      ${events.map((event) => html`<${Message} key=${event.id} event=${event} />`)}
    </div>
    ${!events.length && html`<p class="hint">No messages.</p>`}
  `;
}

function Message({ event }) {
  const [arrow, verb] = DIRECTIONS[event.direction];
  const summary = html`
    <span class="arrow" role="img" aria-label=${verb}>${arrow}</span>
    <code>${event.method ?? asText(event.payload?.message)}</code>
    <span class="hint" data-state=${event.kind}>${event.kind}</span>
    <span class="hint end">${duration(event.durationMs)}</span>
    <time class="hint" datetime=${event.timestamp}>${timeOfDay(event.timestamp)}</time>
  `;
  return html`<${Disclosure} summary=${summary}><${Json} value=${event.payload} /><//>`;
}

export function ServerMessages({ server }) {
  const { events, isBroken } = useMessages(server);
  const [filter, setFilter] = useState("");
  const matches = (event) =>
    `${event.method} ${asText(event.payload)}`.toLowerCase().includes(filter.toLowerCase());
  return html`<div class="server-messages">
    <${Field}
      label="Filter messages"
      type="search"
      hint="Searches the last ${MOST_SHOWN} messages. Secrets are hidden."
      value=${filter}
      onChange=${setFilter}
    />
    <${MessageLog} events=${filter ? events.filter(matches) : events} isBroken=${isBroken} />
  </div>`;
}
