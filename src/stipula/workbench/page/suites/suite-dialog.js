// Makes a suite, or edits its test cases, their order, and what its file allows.
import { get, invalid, join, patch, post } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { html, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { matchesFilter } from "../core/wording.js";
import { Dialog, useKey } from "../widgets/dialog.js";
import { Checkbox, Field, Filter, useDraft, useSelection } from "../widgets/fields.js";

/** A new suite starts with the test cases in `initialIds`. */
export function SuiteDialog({ workspace, suite, cases, initialIds = suite.testCaseIds, close }) {
  const [draft, bind] = useDraft({ name: suite?.name ?? "", keepsEffects: true });
  const [chosen, choose] = useSelection(initialIds);
  // Every test case has a place, so that one that is unticked and ticked again keeps its own.
  const [order, setOrder] = useState(() => [
    ...new Set([...initialIds, ...cases.map(({ id }) => id)]),
  ]);
  const idempotencyKey = useKey();
  function submit() {
    const settings = { name: draft.name, testCaseIds: order.filter((id) => chosen.has(id)) };
    if (!chosen.size) throw invalid("testCaseIds", "Choose at least one test case.");
    if (!suite) return post(`${workspace}/suites`, { ...settings, idempotencyKey });
    if (!draft.keepsEffects) settings.allowEffects = {};
    return patch(join(workspace, "suites", suite.id), suite, settings);
  }
  const title = suite ? "Edit the suite" : "New suite";
  return html`<${Dialog} title=${title} verb="Save" submit=${submit} close=${close}>
    <${Field} label="Name" required maxlength="160" ...${bind("name")} />
    ${suite && html`<${AllowedEffects} workspace=${workspace} suite=${suite} bind=${bind} />`}
    <${CaseChoices} ...${{ cases, order, setOrder, chosen, choose }} />
  <//>`;
}

function AllowedEffects({ workspace, suite, bind }) {
  const { value: plan } = useLoad(() => get(join(workspace, "suites", suite.id, "plan")));
  const allowed = [];
  for (const [serverId, tools] of Object.entries(plan?.allowEffects ?? {})) {
    if (tools === true) allowed.push(`every tool of ${serverId}`);
    else if (tools) allowed.push(...tools);
  }
  if (!allowed.length) return null;
  return html`<div>
    <${Checkbox} ...${bind("keepsEffects")}>Keep allowEffects for ${allowed.join(", ")}<//>
    <p class="hint">It counts in the exported file and for the API. This page always asks.</p>
  </div>`;
}

function CaseChoices({ cases, order, setOrder, chosen, choose }) {
  const [filter, setFilter] = useState("");
  const casesById = new Map(cases.map((each) => [each.id, each]));
  const members = order.filter((id) => chosen.has(id));
  function isShown(id) {
    const { name, toolName } = casesById.get(id) ?? {};
    return matchesFilter(filter, [name, toolName]);
  }
  const shown = order.filter(isShown);

  // A row loses the focus as it is moved, and the user may want to move it further.
  const pressed = useRef();
  useLayoutEffect(() => {
    pressed.current?.focus();
  }, [order]);
  function move(event, id, step) {
    const neighbour = members[members.indexOf(id) + step];
    if (!neighbour) return;
    pressed.current = event.currentTarget;
    setOrder(order.with(order.indexOf(id), neighbour).with(order.indexOf(neighbour), id));
  }
  function showRow(id) {
    const { name = id, toolName } = casesById.get(id) ?? {};
    const showMover = (step, arrow, way) =>
      html`<button
        type="button"
        class="quiet"
        aria-label="Move ${name} ${way}"
        onClick=${(event) => move(event, id, step)}
      >
        ${arrow}
      </button>`;
    return html`<li key=${id} class="title">
      <span class="hint place">${chosen.has(id) && members.indexOf(id) + 1}</span>
      <${Checkbox} value=${chosen.has(id)} onChange=${(isChosen) => choose([id], isChosen)}>
        ${name} <code class="hint">${toolName}</code>
      <//>
      ${
        chosen.has(id) &&
        html`<div class="actions">${showMover(-1, "↑", "up")}${showMover(1, "↓", "down")}</div>`
      }
    </li>`;
  }
  return html`<fieldset>
    <legend>Test cases, in the order in which they run</legend>
    <div class="toolbar">
      <${Filter} label="Filter test cases" value=${filter} onChange=${setFilter} />
      <button type="button" onClick=${() => choose(shown, true)}>Select all</button>
      <button type="button" onClick=${() => choose(shown, false)}>Select none</button>
    </div>
    <p class="hint" role="status">${chosen.size} of ${order.length} selected</p>
    <ul class="choices">${shown.map(showRow)}</ul>
  </fieldset>`;
}
