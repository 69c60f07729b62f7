// Lists a server's resources and their templates, and reads the one that is open.
import { ResourceContents } from "../calls/content.js";
import { serverPath } from "../core/api.js";
import { asArray, asText } from "../core/json.js";
import { useAction, useLoad } from "../core/loading.js";
import { html, useLayoutEffect, useState } from "../core/preact.js";
import { go } from "../core/route.js";
import { useStream } from "../core/streams.js";
import { Checkbox } from "../widgets/fields.js";
import { Picker } from "../widgets/picker.js";
import { Empty, Loaded, Problem } from "../widgets/states.js";
import { Disclosure, Json, Prose, Subject } from "../widgets/text.js";
import { CompletedField, askServer, capabilitiesOf } from "./requests.js";
import { expandTemplate, listVariables } from "./uri-templates.js";

export function Resources({ server, route, lists, refresh }) {
  const here = { view: "resources", server: server.id };
  const resources = lists.resources.items.filter((each) => typeof each?.uri === "string");
  const templates = lists.resourceTemplates.items.filter(
    (each) => typeof each?.uriTemplate === "string",
  );
  const entries = [];
  for (const { name, uri } of resources) {
    const isOpen = uri === route.uri && !route.template;
    entries.push({ name: asText(name ?? uri), description: uri, route: { ...here, uri }, isOpen });
  }
  for (const { name, uriTemplate: template } of templates) {
    const isOpen = template === route.template;
    const its = { ...here, template };
    entries.push({ name: asText(name ?? template), description: template, route: its, isOpen });
  }

  function showOpen() {
    const template = templates.find(({ uriTemplate }) => uriTemplate === route.template);
    if (template) {
      return html`<${Template} key=${route.template} ...${{ server, route, template }} />`;
    }
    if (route.uri) {
      // A tool may link to a resource that the server does not list.
      const listed = resources.find(({ uri }) => uri === route.uri);
      return html`<div key=${route.uri}>
        <${Subject} name=${asText(listed?.name ?? route.uri)} />
        <${Prose} text=${listed?.description} />
        <${Reading} server=${server} uri=${route.uri} />
      </div>`;
    }
    if (!entries.length) return html`<${Empty} title="This server lists no resources" />`;
    return html`<${Empty} title="Choose a resource"><p>It is read when you open it.</p><//>`;
  }
  const isOpen = Boolean(route.uri || route.template);
  return html`<${Picker} noun="resource" back=${here} ...${{ entries, isOpen, refresh }}>
    ${showOpen()}
  <//>`;
}

function Template({ server, route, template }) {
  const [values, setValues] = useState(new Map());
  const uri = expandTemplate(template.uriTemplate, values);
  const reference = { type: "ref/resource", uri: template.uriTemplate };
  function onSubmit(event) {
    event.preventDefault();
    go({ ...route, uri });
  }
  function showField(name) {
    const context = { server, reference, values };
    return html`<${CompletedField} ...${context} name=${name} onChange=${setValues} />`;
  }
  return html`
    <${Subject} name=${template.uriTemplate} />
    <${Prose} text=${template.description} />
    <form class="stack" aria-label="Template" onSubmit=${onSubmit}>
      ${listVariables(template.uriTemplate).map(showField)}
      <p><button class="primary">Read</button> <code>${uri}</code></p>
    </form>
    ${route.uri && html`<${Reading} key=${route.uri} server=${server} uri=${route.uri} />`}
  `;
}

function Reading({ server, uri }) {
  const loaded = useLoad(() => askServer(server, "resources/read", { uri }));
  const showContents = (contents) => html`<${ResourceContents} contents=${contents} />`;
  function show({ result }) {
    return html`
      ${asArray(result.contents).map(showContents)}
      <${Disclosure} summary="Whole result"><${Json} value=${result} /><//>
    `;
  }
  return html`<section class="call" aria-label="Contents">
    <div class="title">
      <h2>Contents</h2>
      <div class="actions">
        ${
          capabilitiesOf(server).resources?.subscribe &&
          html`<${Subscription}
          key=${server.connection.connectedAt}
          server=${server}
          uri=${uri}
          onUpdate=${loaded.reload}
        />`
        }
        <button onClick=${loaded.reload}>Read again</button>
      </div>
    </div>
    <${Loaded} from=${loaded}>${show}<//>
  </section>`;
}

/** While it is ticked and in view, `onUpdate` is called whenever the server reports a change. */
function Subscription({ server, uri, onUpdate }) {
  const [isOn, setOn] = useState(false);
  const action = useAction();
  useLayoutEffect(() => {
    if (!isOn) return undefined;
    action.run(() => askServer(server, "resources/subscribe", { uri }));
    return () => askServer(server, "resources/unsubscribe", { uri }).catch(console.warn);
  }, [isOn]);
  function onEvent({ method, payload }) {
    if (method === "notifications/resources/updated" && payload?.params?.uri === uri) onUpdate();
  }
  useStream(isOn && `${serverPath(server)}/protocol/stream`, { lastEventId: -1 }, onEvent);
  return html`
    <${Checkbox} value=${isOn} onChange=${setOn}>Follow changes<//>
    <${Problem} error=${action.error} />
  `;
}
