// Shows what a server says of itself.
import { asText } from "../core/json.js";
import { useAction } from "../core/loading.js";
import { html, useState } from "../core/preact.js";
import { duration, moment } from "../core/wording.js";
import { Done, Problem } from "../widgets/states.js";
import { Disclosure, Facts, Json, Text } from "../widgets/text.js";
import { askServer } from "./requests.js";

export function About({ server, lists }) {
  const greeting = server.connection.initialization ?? {};
  const [answer, setAnswer] = useState();
  const action = useAction();
  async function ping() {
    setAnswer(undefined);
    const { durationMs } = await askServer(server, "ping", {});
    setAnswer(`The server answered in ${duration(durationMs)}.`);
  }
  const facts = [
    ["Name", asText(greeting.serverIdentity?.name)],
    ["Version", asText(greeting.serverIdentity?.version)],
    ["Protocol", greeting.protocolVersion],
    ["Listed", moment(lists.completedAt)],
    ["Roots", server.roots?.join(", ")],
  ];
  return html`<div class="sections">
    <${Facts} facts=${facts} />
    <p><button aria-busy=${action.isBusy} onClick=${() => action.run(ping)}>Ping</button></p>
    <${Done} text=${answer} />
    <${Problem} error=${action.error} />
    <${Disclosure} summary="Capabilities"><${Json} value=${greeting.capabilities} /><//>
    ${greeting.instructions && html`<h2>Instructions</h2><${Text} text=${greeting.instructions} />`}
  </div>`;
}
