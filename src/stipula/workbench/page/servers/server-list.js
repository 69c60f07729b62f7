// Lists a workspace's servers, each with its state, its review and a button that probes it.
import { get, post, serverPath } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { html } from "../core/preact.js";
import { go, href } from "../core/route.js";
import { askToProbe } from "../runs/run-dialog.js";
import { ask } from "../widgets/dialog.js";
import { Empty, Loaded } from "../widgets/states.js";
import { Badge, Title } from "../widgets/text.js";
import { askToImportServers } from "./client-file-dialog.js";
import { addressOf } from "./configuration.js";
import { ReviewBadges } from "./review.js";
import { ServerDialog, TRANSPORTS } from "./server-dialog.js";

const POLL_MS = 3000;

export function ServerList({ workspace }) {
  const loaded = useLoad(() => get(`${workspace}/servers`), { pollMs: () => POLL_MS });
  async function add() {
    const server = await ask(ServerDialog, { workspace });
    if (!server) return;
    // It starts only now that the dialog can no longer be cancelled. Its page shows a failure.
    post(`${serverPath(server)}/connect`).catch(console.warn);
    go({ view: "tools", server: server.id });
  }
  function show({ servers }) {
    if (servers.length) {
      const showCard = (server) => html`<${Card} key=${server.id} server=${server} />`;
      return html`<ul class="cards">${servers.map(showCard)}</ul>`;
    }
    const importLink = html`<a href=${href({ view: "tests" })}>import it</a>`;
    return html`<${Empty} title="No servers yet">
      <p>Add an MCP server by its command or URL, or take those that one of your clients has.</p>
      <p>If you have a <code>stipula test</code> file, ${importLink}: its servers come with it.</p>
    <//>`;
  }
  return html`
    <${Title} text="Servers">
      <button onClick=${() => askToImportServers(workspace).then(loaded.reload)}>
        Import from a client
      </button>
      <button class="primary" onClick=${add}>Add a server</button>
    <//>
    <${Loaded} from=${loaded}>${show}<//>
  `;
}

function Card({ server }) {
  const { id, name, configuration, connection } = server;
  async function loadReview() {
    // A review is of the lists that were last read, and a new connection has read none yet.
    if (connection.status === "connected") await get(`${serverPath(server)}/discovery`);
    return get(`${serverPath(server)}/review`);
  }
  const review = useLoad(loadReview, { after: [connection.connectedAt] });
  return html`<li>
    <div class="title">
      <h2><a href=${href({ view: "tools", server: id })}>${name}</a></h2>
      <${Badge} state=${connection.status} />
    </div>
    <p class="hint">${TRANSPORTS[configuration.transport].words}</p>
    <code>${addressOf(configuration)}</code>
    <div class="title">
      <${ReviewBadges} server=${server} review=${review.value} />
      <div class="actions">
        <button aria-label="Probe ${name}" onClick=${() => askToProbe(server)}>Probe</button>
      </div>
    </div>
  </li>`;
}
