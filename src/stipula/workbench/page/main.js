// Draws the page: its bar, and the view that the URL names.
import { get, workspacePath } from "./core/api.js";
import { useLoad } from "./core/loading.js";
import { html, render, useLayoutEffect } from "./core/preact.js";
import { href, redirect, useRoute } from "./core/route.js";
import { ThemeSwitch } from "./shell/theme.js";
import { InWorkspace, VIEWS } from "./shell/views.js";
import { Workspaces } from "./shell/workspaces.js";
import { Loaded, Waiting } from "./widgets/states.js";

async function loadSession(soughtId) {
  const { activeWorkspaceId } = await get("/runner/session");
  const { workspaces } = await get("/runner/workspaces");
  return { activeWorkspaceId, workspaces, soughtId };
}

function App() {
  const route = useRoute();
  // Another browser may have made a workspace, so the list is read again when it matters.
  const after = [route.workspace, route.view === "workspaces"];
  const session = useLoad(() => loadSession(route.workspace), { after });
  const { workspaces, activeWorkspaceId, soughtId } = session.value ?? {};
  const openId = route.workspace ?? activeWorkspaceId;
  const open = workspaces?.find(({ id }) => id === openId);
  useLayoutEffect(() => {
    if (open && !route.workspace) redirect({ ...route, workspace: open.id });
  }, [open, route]);

  function show() {
    if (open && route.view !== "workspaces") {
      const workspace = workspacePath(open.id);
      return html`<${InWorkspace} key=${open.id} workspace=${workspace} route=${route} />`;
    }
    const isLost = route.workspace && route.view !== "workspaces";
    if (isLost && soughtId !== route.workspace) return html`<${Waiting} />`;
    return html`<${Workspaces} ...${{ workspaces, isLost }} reload=${session.reload} />`;
  }
  return html`
    <${Bar} route=${route} workspace=${open} />
    <main><${Loaded} from=${session}>${show}<//></main>
  `;
}

function Bar({ route, workspace }) {
  const section = VIEWS.get(route.view)?.section ?? route.view;
  function link(view, words) {
    return html`<a href=${href({ view })} aria-current=${view === section && "page"}>${words}</a>`;
  }
  return html`<header class="bar">
    <span class="brand"><img src="icon.svg" alt="" /><span>Stipula workbench</span></span>
    ${
      workspace &&
      html`<nav aria-label="Sections">
      ${link("servers", "Servers")} ${link("tests", "Tests")} ${link("runs", "Runs")}
      ${link("workspaces", html`<span class="wide-only">Workspace: </span>${workspace.name}`)}
    </nav>`
    }
    <${ThemeSwitch} />
  </header>`;
}

render(html`<${App} />`, document.getElementById("app"));
