// The page: its bar, and the view that the URL names.
import { get, workspacePath } from "./core/api.js";
import { useLoad } from "./core/loading.js";
import { html, render, useLayoutEffect } from "./core/preact.js";
import { href, useRoute } from "./core/route.js";
import { ThemeSwitch } from "./shell/theme.js";
import { InWorkspace, VIEWS } from "./shell/views.js";
import { Workspaces } from "./shell/workspaces.js";
import { Loaded } from "./widgets/states.js";

const SECTIONS = { servers: "Servers", tests: "Tests", runs: "Runs" };

async function loadSession() {
  const [session, list] = await Promise.all([get("/runner/session"), get("/runner/workspaces")]);
  return { ...session, ...list };
}

function App() {
  const route = useRoute();
  const session = useLoad(loadSession);
  const { workspaces, activeWorkspaceId } = session.value ?? {};
  const open = workspaces?.find(({ id }) => id === (route.workspace ?? activeWorkspaceId));
  useLayoutEffect(() => {
    if (open && !route.workspace) location.replace(href({ ...route, workspace: open.id }));
  }, [open, route]);
  function show() {
    if (!open || route.view === "workspaces") {
      const isLost = !open && route.workspace && route.view !== "workspaces";
      return html`<${Workspaces} ...${{ workspaces, isLost }} reload=${session.reload} />`;
    }
    return html`<${InWorkspace} key=${open.id} workspace=${workspacePath(open.id)} route=${route} />`;
  }
  return html`
    <${Bar} route=${route} workspace=${open} />
    <main><${Loaded} from=${session}>${show}<//></main>
  `;
}

function Bar({ route, workspace }) {
  const here = VIEWS.get(route.view)?.section ?? route.view;
  const link = ([view, words]) =>
    html`<a href=${href({ view })} aria-current=${view === here && "page"}>${words}</a>`;
  return html`<header class="bar">
    <span class="brand"><img src="icon.svg" alt="" /><span>Stipula workbench</span></span>
    ${workspace &&
    html`<nav aria-label="Sections">
      ${Object.entries(SECTIONS).map(link)}
      ${link(["workspaces", html`<span class="wide-only">Workspace: </span>${workspace.name}`])}
    </nav>`}
    <${ThemeSwitch} />
  </header>`;
}

render(html`<${App} />`, document.getElementById("app"));
