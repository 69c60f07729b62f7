// One server: its connection, and a tab for each side of it.
import { CallHistory } from "../calls/history.js";
import { ServerMessages } from "../calls/messages.js";
import { get, join, post, send, serverPath } from "../core/api.js";
import { useAction, useLoad } from "../core/loading.js";
import { html, useRef } from "../core/preact.js";
import { go, href } from "../core/route.js";
import { ask, askToDelete } from "../widgets/dialog.js";
import { Empty, Loaded, Problem, Waiting } from "../widgets/states.js";
import { Title } from "../widgets/text.js";
import { About } from "./about.js";
import { addressOf } from "./configuration.js";
import { ServerDialog } from "./server-dialog.js";
import { Tools } from "./tools.js";

export const SERVER_TABS = {
  tools: { words: "Tools", component: Tools, needsDiscovery: true },
  calls: { words: "Calls", component: CallHistory },
  messages: { words: "Messages", component: ServerMessages },
  about: { words: "About", component: About, needsDiscovery: true },
};

const isSettling = ({ connection }) => connection.status.endsWith("ing");

export function ServerView({ workspace, route }) {
  const pollMs = (server) => (isSettling(server) ? 300 : 3000);
  const loaded = useLoad(() => get(join(workspace, "servers", route.server)), { pollMs });
  return html`<${Loaded} from=${loaded}>
    ${(server) => html`<${Server} server=${server} route=${route} reload=${loaded.reload} />`}
  <//>`;
}

/** Asking for the lists would start the server, which is for the user to do. */
function useDiscovery(server) {
  const { status, connectedAt, initialization } = server.connection;
  const last = useRef();
  const load = async () => {
    if (status === "connected") last.current = await get(`${serverPath(server)}/discovery`);
    return initialization ? last.current : undefined;
  };
  return useLoad(load, { after: [status, connectedAt] });
}

function Server({ server, route, reload }) {
  const { status, recentError } = server.connection;
  const [path, action, discovery] = [serverPath(server), useAction(), useDiscovery(server)];
  const isOff = status === "disconnected" || status === "failed";
  const command = (verb) => action.run(() => post(`${path}/${verb}`).finally(reload));
  const refresh = () => action.run(() => post(`${path}/discovery/refresh`).then(discovery.reload));
  const edit = async () => (await ask(ServerDialog, { server })) && reload();
  async function remove() {
    const consequence = "Its calls and messages are deleted with it.";
    const isGone = await askToDelete(server.name, consequence, () => send("DELETE", path));
    if (isGone) go({ view: "servers" });
  }
  const tab = ([view, { words }]) =>
    html`<a
      href=${href({ view, server: server.id, tool: route.tool })}
      aria-current=${view === route.view && "page"}
      >${words}</a
    >`;
  const { component, needsDiscovery } = SERVER_TABS[route.view];
  const show = (lists) => html`<${component} ...${{ server, route, lists, refresh, reload }} />`;
  function body() {
    if (!needsDiscovery) return show();
    if (discovery.value || status === "connected") {
      return html`<${Loaded} from=${discovery}>${show}<//>`;
    }
    if (!isOff || action.isBusy) return html`<${Waiting}>Connecting…<//>`;
    return html`<${Empty} title="Not connected"><p>Connect to see what this server offers.</p><//>`;
  }
  return html`
    <${Title} text=${server.name} state=${status}>
      <button
        class=${isOff ? "primary" : ""}
        aria-busy=${action.isBusy}
        onClick=${() => command(isOff ? "connect" : "disconnect")}
      >
        ${isOff ? "Connect" : "Disconnect"}
      </button>
      ${!isOff && html`<button onClick=${() => command("reconnect")}>Reconnect</button>`}
      <button onClick=${edit}>Edit</button>
      <button onClick=${remove}>Delete</button>
    <//>
    <p class="hint"><code>${addressOf(server.configuration)}</code></p>
    <${Problem} error=${action.error ?? (status === "failed" && recentError)} />
    <nav class="tabs" aria-label="Server">${Object.entries(SERVER_TABS).map(tab)}</nav>
    ${body()}
  `;
}
