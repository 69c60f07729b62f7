// A server's tools, beside the one that is open.
import { CallForm } from "../calls/call-form.js";
import { CallPanel } from "../calls/call-panel.js";
import { get, join, serverPath } from "../core/api.js";
import { asText, isObject } from "../core/json.js";
import { useLoad } from "../core/loading.js";
import { html, useContext, useLayoutEffect, useState } from "../core/preact.js";
import { Preferences } from "../core/preferences.js";
import { go, href, useArrival } from "../core/route.js";
import { counted } from "../core/wording.js";
import { Empty, Loaded } from "../widgets/states.js";
import { Badge, Disclosure, Json } from "../widgets/text.js";

const isTool = (entry) => isObject(entry) && typeof entry.name === "string" && entry.name !== "";

export function Tools({ server, route, lists, refresh, reload }) {
  const [filter, setFilter] = useState("");
  const tools = lists.tools.items.filter(isTool);
  const nameless = lists.tools.items.length - tools.length;
  const words = filter.toLowerCase().split(/\s+/);
  const shown = tools.filter((tool) => {
    const text = [tool.name, tool.title, tool.description].map(asText).join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const linkTo = (tool) => ({ view: "tools", server: server.id, tool: tool?.name });
  const entry = (tool) => html`<li>
    <a href=${href(linkTo(tool))} aria-current=${tool.name === route.tool && "true"}>
      <code>${tool.name}</code>
      <span class="hint" aria-hidden="true">${asText(tool.description).slice(0, 200)}</span>
    </a>
  </li>`;
  function detail() {
    const tool = tools.find(({ name }) => name === route.tool);
    // A new schema needs a new form.
    const key = tool && `${tool.name} ${asText(tool.inputSchema)}`;
    if (tool) return html`<${Tool} key=${key} ...${{ server, route, tool, reload }} />`;
    if (route.tool) return html`<${Empty} title="This server lists no tool ${route.tool}" />`;
    if (!tools.length) return html`<${Empty} title="This server lists no tools" />`;
    return html`<${Empty} title="Choose a tool"><p>Its form is made from its schema.</p><//>`;
  }
  return html`<div class="split" data-open=${Boolean(route.tool)}>
    <nav class="picker" aria-label="Tools">
      <input
        type="search"
        aria-label="Filter tools"
        placeholder="Filter tools"
        value=${filter}
        onInput=${({ target }) => setFilter(target.value)}
        onKeyDown=${({ key }) => key === "Enter" && shown.length && go(linkTo(shown[0]))}
      />
      <ul>${shown.map(entry)}</ul>
      <div class="title">
        <span class="hint" role="status">
          ${filter && `${shown.length} of `}${counted(tools.length, "tool")}
          ${nameless > 0 && `, and ${nameless} without a name`}
        </span>
        <div class="actions"><button class="quiet" onClick=${refresh}>Refresh</button></div>
      </div>
    </nav>
    <div>
      ${route.tool && html`<a class="back" href=${href(linkTo())}>All tools</a>`} ${detail()}
    </div>
  </div>`;
}

function effectOf({ annotations }) {
  if (annotations?.readOnlyHint === true) return "read-only";
  return annotations?.destructiveHint === true ? "destructive" : "may have effects";
}

function Tool({ server, route, tool, reload }) {
  const [, remember] = useContext(Preferences);
  useLayoutEffect(() => remember({ selectedServerId: server.id, selectedToolName: tool.name }), []);
  // A link to a call fills the form with its arguments. If the call is gone, its panel says so.
  const linked = useLoad(async () =>
    route.call ? get(join(serverPath(server), "executions", route.call)).catch(() => null) : null,
  );
  function onStarted({ id }) {
    go({ view: "tools", server: server.id, tool: tool.name, call: id });
    reload();
  }
  const form = (call) =>
    html`<${CallForm} ...${{ server, tool, onStarted }} earlier=${call?.request} />`;
  return html`<div class="tool">
    <section>
      <div class="title">
        <h2 tabindex="-1" ref=${useArrival()}><code>${tool.name}</code></h2>
        <${Badge} state=${effectOf(tool)} />
      </div>
      <p class="prose">${asText(tool.description ?? tool.title)}</p>
      <${Loaded} from=${linked}>${form}<//>
      <${Disclosure} summary="Definition"><${Json} value=${tool} /><//>
    </section>
    ${route.call
      ? html`<${CallPanel} key=${route.call} server=${server} id=${route.call} />`
      : html`<${Empty} title="No call yet"><p>The result and its messages appear here.</p><//>`}
  </div>`;
}
