// A server's calls, newest first, beside the one that is open.
import { serverPath } from "../core/api.js";
import { usePages } from "../core/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { href, useArrival } from "../core/route.js";
import { useStream } from "../core/streams.js";
import { moment } from "../core/wording.js";
import { Empty, Loaded } from "../widgets/states.js";
import { Badge } from "../widgets/text.js";
import { CallPanel } from "./call-panel.js";

const RELOAD_MS = 300;

export function CallHistory({ server, route }) {
  const path = `${serverPath(server)}/executions`;
  const [lastUpdate] = useStream(`${path}/stream`, { most: 1 }).events;
  const pages = usePages(path, "executions", { after: [useSettled(lastUpdate)] });
  const entry = ({ id, request, status, createdAt }) => html`<li key=${id}>
    <a href=${href({ ...route, call: id })} aria-current=${id === route.call && "true"}>
      <code>${request.toolName}</code> <${Badge} state=${status} />
      <span class="hint">${moment(createdAt)}</span>
    </a>
  </li>`;
  function show({ items: calls, more }) {
    if (!calls.length) {
      return html`<${Empty} title="No calls yet">
        <p>Each call of this server's tools is kept here, also those that tests make.</p>
      <//>`;
    }
    const toolName = calls.find(({ id }) => id === route.call)?.request.toolName;
    return html`<div class="split" data-open=${Boolean(route.call)}>
      <nav class="picker" aria-label="Calls">
        <ul>${calls.map(entry)}</ul>
        ${more && html`<button onClick=${more}>Show older calls</button>`}
      </nav>
      ${route.call
        ? html`<${PastCall} key=${route.call} ...${{ server, route, toolName }} />`
        : html`<${Empty} title="Choose a call"><p>Its result and messages appear here.</p><//>`}
    </div>`;
  }
  return html`<${Loaded} from=${pages}>${show}<//>`;
}

/** Follows a value at a slow pace, since a suite makes hundreds of calls a second. */
function useSettled(value) {
  const [settled, setSettled] = useState(value);
  const latest = useRef();
  latest.current = value;
  useLayoutEffect(() => {
    const timer = setInterval(() => setSettled(latest.current), RELOAD_MS);
    return () => clearInterval(timer);
  }, []);
  return settled;
}

const PastCall = ({ server, route, toolName }) => html`<div>
  <a class="back" href=${href({ ...route, call: undefined })}>All calls</a>
  <div class="title">
    <h2 tabindex="-1" ref=${useArrival()}><code>${toolName ?? "An earlier call"}</code></h2>
    ${toolName &&
    html`<a href=${href({ ...route, view: "tools", tool: toolName })}>Edit and call again</a>`}
  </div>
  <${CallPanel} server=${server} id=${route.call} />
</div>`;
