// Which view a route shows, inside a workspace.
import { get } from "../core/api.js";
import { useLoad } from "../core/loading.js";
import { html, useErrorBoundary, useLayoutEffect } from "../core/preact.js";
import { Preferences, usePreferences } from "../core/preferences.js";
import { href } from "../core/route.js";
import { Comparison } from "../runs/comparison.js";
import { RunList } from "../runs/run-list.js";
import { RunView } from "../runs/run-view.js";
import { ServerList } from "../servers/server-list.js";
import { SERVER_TABS, ServerView } from "../servers/server-view.js";
import { TestsView } from "../suites/tests-view.js";
import { Empty, Loaded, Problem } from "../widgets/states.js";

const SERVER = { section: "servers", component: ServerView, needs: ["server"] };

/** `needs` are the parts of the route that say what a view loads. */
export const VIEWS = new Map([
  ["servers", { section: "servers", component: ServerList, needs: [] }],
  ...Object.keys(SERVER_TABS).map((tab) => [tab, SERVER]),
  ["tests", { section: "tests", component: TestsView, needs: [] }],
  ["runs", { section: "runs", component: RunList, needs: [] }],
  ["run", { section: "runs", component: RunView, needs: ["run"] }],
  ["comparison", { section: "runs", component: Comparison, needs: ["baseline", "candidate"] }],
]);

export function InWorkspace({ workspace, route }) {
  const loaded = useLoad(() => get(`${workspace}/preferences`));
  return html`<${Loaded} from=${loaded}>
    ${(stored) => html`<${View} ...${{ workspace, route, stored }} />`}
  <//>`;
}

function View({ workspace, route, stored }) {
  const preferences = usePreferences(workspace, stored);
  const [{ selectedServerId: server, selectedToolName: tool }, remember] = preferences;
  const [fault, recover] = useErrorBoundary(console.error);
  useLayoutEffect(() => remember({}), []); // The next visit opens this workspace.
  useLayoutEffect(() => {
    const last = server ? { view: "tools", server, tool } : { view: "servers" };
    if (!route.view) location.replace(href(last));
    if (fault) recover();
  }, [route]);
  const view = VIEWS.get(route.view);
  const subject = view?.needs.map((name) => route[name]);
  if (fault) return html`<${Problem} error=${{ message: `This cannot be shown: ${fault}` }} />`;
  if (!route.view) return null;
  if (!subject?.every(Boolean)) return html`<${Empty} title="There is nothing at this address" />`;
  return html`<${Preferences.Provider} value=${preferences}>
    <${view.component} key=${subject.join(" ")} workspace=${workspace} route=${route} />
  <//>`;
}
