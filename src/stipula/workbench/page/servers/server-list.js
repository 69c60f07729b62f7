import { get } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { html } from "../core/preact.js";
import { go, href } from "../core/route.js";
import { ask } from "../widgets/dialog.js";
import { Empty, Loaded } from "../widgets/states.js";
import { Badge, Title } from "../widgets/text.js";
import { addressOf } from "./configuration.js";
import { ServerDialog, TRANSPORTS } from "./server-dialog.js";

export function ServerList({ workspace }) {
  const loaded = useLoad(() => get(`${workspace}/servers`), { pollMs: () => 3000 });
  async function add() {
    const server = await ask(ServerDialog, { workspace });
    if (server) go({ view: "tools", server: server.id });
  }
  const card = ({ id, name, configuration, connection }) => html`<li key=${id}>
    <div class="title">
      <h2><a href=${href({ view: "tools", server: id })}>${name}</a></h2>
      <${Badge} state=${connection.status} />
    </div>
    <p class="hint">${TRANSPORTS[configuration.transport]}</p>
    <code>${addressOf(configuration)}</code>
  </li>`;
  const show = ({ servers }) =>
    servers.length
      ? html`<ul class="cards">${servers.map(card)}</ul>`
      : html`<${Empty} title="No servers yet">
          <p>Add an MCP server by its command or URL, to browse and call its tools.</p>
          <p>
            If you have a <code>stipula test</code> file,${" "}
            <a href=${href({ view: "tests" })}>import it</a>: its servers come with it.
          </p>
        <//>`;
  return html`
    <${Title} text="Servers"><button class="primary" onClick=${add}>Add a server</button><//>
    <${Loaded} from=${loaded}>${show}<//>
  `;
}
