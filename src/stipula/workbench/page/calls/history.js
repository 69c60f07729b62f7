// Lists a server's calls, newest first, beside the one that is open.
import { get, join, serverPath } from "../core/api.js";
import { useLoad, usePages } from "../core/loading.js";
import { html, useState } from "../core/preact.js";
import { go, href } from "../core/route.js";
import { moment } from "../core/wording.js";
import { Done, Empty, Loaded } from "../widgets/states.js";
import { Badge, Subject } from "../widgets/text.js";
import { CallPanel } from "./call-panel.js";
import { askToPurge } from "./purge-dialog.js";

const POLL_MS = 1000;

export function CallHistory({ server, route }) {
  const pages = usePages(`${serverPath(server)}/call-outlines`, "calls", { pollMs: () => POLL_MS });
  const [purged, setPurged] = useState();
  async function purge() {
    const outcome = await askToPurge(server.workspaceId, server);
    if (!outcome) return;
    setPurged(outcome);
    pages.reload();
    document.querySelector("main h1").focus();
    go({ ...route, call: undefined });
  }
  function showEntry({ id, toolName, status, createdAt }) {
    return html`<li key=${id}>
      <a href=${href({ ...route, call: id })} aria-current=${id === route.call && "true"}>
        <code>${toolName}</code> <${Badge} state=${status} />
        <span class="hint">${moment(createdAt)}</span>
      </a>
    </li>`;
  }
  function showOpenCall(calls) {
    if (!route.call) {
      return html`<${Empty} title="Choose a call"><p>Its result and messages appear here.</p><//>`;
    }
    const listed = calls.find(({ id }) => id === route.call);
    return html`<${PastCall} key=${route.call} server=${server} route=${route} listed=${listed} />`;
  }
  function show({ items: calls, more }) {
    if (!calls.length && !route.call) {
      return html`<${Empty} title="No calls yet">
        <p>Each call of this server's tools is kept here, also those that tests make.</p>
      <//>`;
    }
    return html`<div class="split" data-open=${Boolean(route.call)}>
      <nav class="picker" aria-label="Calls">
        <ul>${calls.map(showEntry)}</ul>
        ${more && html`<button onClick=${more}>Show older calls</button>`}
        <button onClick=${purge}>Purge old calls</button>
      </nav>
      ${showOpenCall(calls)}
    </div>`;
  }
  return html`<${Done} text=${purged} /><${Loaded} from=${pages}>${show}<//>`;
}

function PastCall({ server, route, listed }) {
  // A link from a run may lead to a call that is too old for the list.
  async function loadToolName() {
    if (listed) return listed.toolName;
    const { request } = await get(join(serverPath(server), "executions", route.call));
    return request.toolName;
  }
  const { value: tool } = useLoad(loadToolName);
  return html`<div>
    <a class="back" href=${href({ ...route, call: undefined })}>All calls</a>
    <${Subject} name=${tool ?? "An earlier call"}>
      ${tool && html`<a href=${href({ ...route, view: "tools", tool })}>Edit and call again</a>`}
    <//>
    <${CallPanel} server=${server} id=${route.call} />
  </div>`;
}
