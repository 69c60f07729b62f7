// Lists a server's tools, beside the one that is open.
import { CallForm } from "../calls/call-form.js";
import { CallPanel } from "../calls/call-panel.js";
import { loadDraft, moveDraft, rememberPlace, routeToTool } from "../calls/drafts.js";
import { get, serverPath } from "../core/api.js";
import { asText } from "../core/json.js";
import { useLoad } from "../core/loading.js";
import { html, useContext, useLayoutEffect } from "../core/preact.js";
import { Preferences } from "../core/preferences.js";
import { go, redirect } from "../core/route.js";
import { Picker } from "../widgets/picker.js";
import { Empty, Loaded } from "../widgets/states.js";
import { Badge, Disclosure, Json, Prose, Subject } from "../widgets/text.js";

const isTool = (entry) => typeof entry?.name === "string" && entry.name !== "";

export function Tools({ server, route, lists, refresh, reload }) {
  const tools = lists.tools.items.filter(isTool);
  const nameless = lists.tools.items.length - tools.length;
  if (route.tool) rememberPlace(server, route.tool, route.call);
  const entries = tools.map(({ name, title, description }) => ({
    name,
    description: description ?? title,
    route: routeToTool(server, name),
    isOpen: name === route.tool,
  }));
  function showOpen() {
    const tool = tools.find(({ name }) => name === route.tool);
    if (tool) {
      const key = `${tool.name} ${asText(tool.inputSchema)}`; // A new schema needs a new form.
      return html`<${Tool} key=${key} ...${{ server, route, tool, reload }} />`;
    }
    if (route.tool) return html`<${Empty} title="This server lists no tool ${route.tool}" />`;
    if (!tools.length) return html`<${Empty} title="This server lists no tools" />`;
    return html`<${Empty} title="Choose a tool"><p>Its form is made from its schema.</p><//>`;
  }
  return html`<${Picker}
    noun="tool"
    entries=${entries}
    isOpen=${Boolean(route.tool)}
    back=${{ view: "tools", server: server.id }}
    refresh=${refresh}
    remark=${nameless > 0 && `, and ${nameless} without a name`}
  >
    ${showOpen()}
  <//>`;
}

function nameEffect({ annotations }) {
  if (annotations?.readOnlyHint === true) return "read-only";
  if (annotations?.destructiveHint === true) return "destructive";
  return "may have effects";
}

/** Finds the call to show where the route names none: this tab's last, or one that still runs. */
async function findCurrentCall(server, tool) {
  const { call } = routeToTool(server, tool.name);
  if (call) return call;
  const { calls } = await get(`${serverPath(server)}/call-outlines`);
  return calls.find(({ toolName, status }) => toolName === tool.name && status === "running")?.id;
}

function Tool({ server, route, tool, reload }) {
  const [, remember] = useContext(Preferences);
  useLayoutEffect(() => remember({ selectedServerId: server.id, selectedToolName: tool.name }), []);
  async function load() {
    const call = route.call ?? (await findCurrentCall(server, tool));
    return { call, draft: await loadDraft(server, tool, call) };
  }
  // The form and the result are loaded as one, so that neither is ever beside another's.
  const loaded = useLoad(load, { after: [route.call] });
  const call = loaded.value?.call;
  const title = tool.title ?? tool.annotations?.title;

  function showForm({ draft }) {
    function onStarted({ id }) {
      moveDraft(draft, server, tool, id);
      // Back should lead to an earlier call, and not to a form that has had none.
      const move = route.call ? go : redirect;
      move({ view: "tools", server: server.id, tool: tool.name, call: id });
      reload();
    }
    return html`<${CallForm} key=${draft.id} ...${{ server, tool, draft, onStarted }} />`;
  }
  function showCall() {
    if (call) return html`<${CallPanel} key=${call} server=${server} id=${call} />`;
    if (!loaded.value) return null;
    return html`<${Empty} title="No call yet"><p>The result and its messages appear here.</p><//>`;
  }
  return html`<div class="tool">
    <section>
      <${Subject} name=${tool.name}>
        <${Badge} state=${nameEffect(tool)} />
        ${tool.execution?.taskSupport === "required" && html`<${Badge} state="runs as a task" />`}
      <//>
      ${title && html`<p><strong>${asText(title)}</strong></p>`}
      <${Prose} text=${tool.description} />
      <${Loaded} from=${loaded}>${showForm}<//>
      <${Disclosure} summary="Definition"><${Json} value=${tool} /><//>
    </section>
    ${showCall()}
  </div>`;
}
