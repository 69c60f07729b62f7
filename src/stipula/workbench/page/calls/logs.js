// Shows a server's log messages, and what it writes to stderr.
import { asObject, asText } from "../core/json.js";
import { useSettled } from "../core/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { timeOfDay } from "../core/wording.js";
import { Field } from "../widgets/fields.js";
import { Badge } from "../widgets/text.js";
import { MessageLog, useMessages } from "./messages.js";

const LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

function readEntry({ method, payload }) {
  // A payload that was too long to keep whole is the start of its text.
  if (typeof payload === "string") return { level: "cut short", text: payload };
  if (method === "stderr") return { level: "stderr", text: payload.message };
  const { level, logger, data } = asObject(payload.params);
  return { level: asText(level), logger: asText(logger), text: asText(data) };
}

function LogLine({ event }) {
  const { level, logger, text } = readEntry(event);
  return html`<div class="log-line">
    <time class="hint" datetime=${event.timestamp}>${timeOfDay(event.timestamp)}</time>
    <${Badge} state=${level} />
    <span class="hint">${logger}</span>
    <code>${text}</code>
  </div>`;
}

/** Shows what was logged during one call. It keeps to the end, where a traceback has its cause. */
export function CallLog({ events }) {
  const log = useRef();
  useLayoutEffect(() => {
    log.current?.scrollTo(0, log.current.scrollHeight);
  }, [events.length]);
  if (!events.length) return null;
  return html`
    <h3>Log</h3>
    <div class="log" tabindex="0" role="group" aria-label="Log" ref=${log}>
      ${events.map((event) => html`<${LogLine} key=${event.id} event=${event} />`)}
    </div>
  `;
}

function FoundLogs({ server, text, leastLevel }) {
  const messages = useMessages(server, { text, onlyLogs: true });
  const hiddenLevels = LEVELS.slice(0, LEVELS.indexOf(leastLevel));
  const events = messages.events.filter((event) => !hiddenLevels.includes(readEntry(event).level));
  return html`<${MessageLog} label="Log" Entry=${LogLine} messages=${{ ...messages, events }} />`;
}

export function ServerLogs({ server }) {
  const [filter, setFilter] = useState("");
  const [level, setLevel] = useState(LEVELS[0]);
  const text = useSettled(filter);
  const options = LEVELS.map((each) => [each, each]);
  return html`<div class="server-messages">
    <div class="row">
      <${Field} label="Filter the log" type="search" value=${filter} onChange=${setFilter} />
      <${Field} label="Lowest level" options=${options} value=${level} onChange=${setLevel} />
    </div>
    <${FoundLogs} key=${text} server=${server} text=${text} leastLevel=${level} />
  </div>`;
}
