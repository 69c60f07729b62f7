// Chooses the view that a route names inside a workspace.
import { get } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { html, useErrorBoundary, useLayoutEffect } from "../core/preact.js";
import { Preferences, usePreferences } from "../core/preferences.js";
import { redirect } from "../core/route.js";
import { Comparison } from "../runs/comparison.js";
import { RunList } from "../runs/run-list.js";
import { RunView } from "../runs/run-view.js";
import { ServerList } from "../servers/server-list.js";
import { SERVER_TABS, ServerView } from "../servers/server-view.js";
import { TestsView } from "../suites/tests-view.js";
import { Empty, Loaded, Problem } from "../widgets/states.js";

/** A view's `needs` are the parts of the route that say what it loads. */
export const VIEWS = new Map([
  ["servers", { section: "servers", component: ServerList, needs: [] }],
  ["tests", { section: "tests", component: TestsView, needs: [] }],
  ["runs", { section: "runs", component: RunList, needs: [] }],
  ["run", { section: "runs", component: RunView, needs: ["run"] }],
  ["comparison", { section: "runs", component: Comparison, needs: ["baseline", "candidate"] }],
]);
for (const tab of Object.keys(SERVER_TABS)) {
  VIEWS.set(tab, { section: "servers", component: ServerView, needs: ["server"] });
}

export function InWorkspace({ workspace, route }) {
  const loaded = useLoad(() => get(`${workspace}/preferences`));
  const show = (stored) => html`<${View} workspace=${workspace} route=${route} stored=${stored} />`;
  return html`<${Loaded} from=${loaded}>${show}<//>`;
}

function findLastPlace({ selectedServerId, selectedToolName }) {
  if (!selectedServerId) return { view: "servers" };
  return { view: "tools", server: selectedServerId, tool: selectedToolName };
}

function View({ workspace, route, stored }) {
  const [preferences, remember] = usePreferences(workspace, stored);
  const [fault, recover] = useErrorBoundary(console.error);
  useLayoutEffect(() => remember({}), []); // The next visit opens this workspace.
  useLayoutEffect(() => {
    if (!route.view) redirect(findLastPlace(preferences));
    if (fault) recover();
  }, [route]);

  if (fault) return html`<${Problem} error=${{ message: `This cannot be shown: ${fault}` }} />`;
  if (!route.view) return null;
  const view = VIEWS.get(route.view);
  const subject = view?.needs.map((name) => route[name]);
  if (!subject?.every(Boolean)) return html`<${Empty} title="There is nothing at this address" />`;
  return html`<${Preferences.Provider} value=${[preferences, remember]}>
    <${view.component} key=${subject.join(" ")} workspace=${workspace} route=${route} />
  <//>`;
}
