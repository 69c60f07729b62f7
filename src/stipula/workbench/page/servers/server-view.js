// Shows one server: its connection, what it is asking, and a tab for each side of it.
import { routeToTool } from "../calls/drafts.js";
import { CallHistory } from "../calls/history.js";
import { ServerLogs } from "../calls/logs.js";
import { ServerMessages } from "../calls/messages.js";
import { get, join, post, send, serverPath } from "../core/api.js";
import { useAction, useLoad } from "../core/loading.js";
import { html, useRef, useState } from "../core/preact.js";
import { go, href } from "../core/route.js";
import { askToProbe } from "../runs/run-dialog.js";
import { ask, askToDelete } from "../widgets/dialog.js";
import { Empty, Loaded, Problem, Waiting } from "../widgets/states.js";
import { OutsideLink, Title } from "../widgets/text.js";
import { About } from "./about.js";
import { addressOf } from "./configuration.js";
import { Prompts } from "./prompts.js";
import { Question } from "./questions.js";
import { Resources } from "./resources.js";
import { Review, ReviewBadges } from "./review.js";
import { ServerDialog } from "./server-dialog.js";
import { SignInDialog } from "./sign-in-dialog.js";
import { Tools } from "./tools.js";

export const SERVER_TABS = {
  tools: { words: "Tools", component: Tools, needsLists: true },
  resources: { words: "Resources", component: Resources, needsLists: true },
  prompts: { words: "Prompts", component: Prompts, needsLists: true },
  calls: { words: "Calls", component: CallHistory },
  logs: { words: "Log", component: ServerLogs },
  messages: { words: "Messages", component: ServerMessages },
  review: { words: "Review", component: Review },
  about: { words: "About", component: About, needsLists: true },
};

const POLL_MS = 700;
const POLL_WHILE_CONNECTING_MS = 200;

const isOff = ({ connection }) => ["disconnected", "failed"].includes(connection.status);

function choosePause({ server }) {
  if (isOff(server) || server.connection.status === "connected") return POLL_MS;
  return POLL_WHILE_CONNECTING_MS;
}

export function ServerView({ workspace, route }) {
  const path = join(workspace, "servers", route.server, "state");
  const loaded = useLoad(() => get(path), { pollMs: choosePause });
  const show = (state) => html`<${Server} ...${state} route=${route} reload=${loaded.reload} />`;
  return html`<${Loaded} from=${loaded}>${show}<//>`;
}

/** Loads the server's lists, and again whenever it has announced a change or has reconnected. */
function useLists(server, listingId, reloadState) {
  const { status, connectedAt, initialization } = server.connection;
  const last = useRef();
  async function load() {
    // Asking a server that is off would start it, which is for the user to do.
    if (status === "connected") {
      last.current = await get(`${serverPath(server)}/discovery`);
      reloadState(); // Only a state that has seen these lists can show that they have changed.
    }
    if (!initialization) last.current = undefined; // It has been given another configuration.
    return last.current;
  }
  return useLoad(load, { after: [status, connectedAt, listingId] });
}

function Server({ server, questions, listingId, isSignedIn, route, reload }) {
  const path = serverPath(server);
  const lists = useLists(server, listingId, reload);
  const review = useLoad(() => get(`${path}/review`), { after: [lists.value?.completedAt] });
  const action = useAction();
  const refresh = () => action.run(() => post(`${path}/discovery/refresh`).then(lists.reload));

  function showTab([view, { words }]) {
    let target = { view, server: server.id };
    if (view === "tools") target = routeToTool(server, route.tool);
    return html`<a href=${href(target)} aria-current=${view === route.view && "page"}>${words}</a>`;
  }
  function showBody() {
    const { component, needsLists } = SERVER_TABS[route.view];
    const show = (value) =>
      html`<${component} ...${{ server, route, review, refresh, reload }} lists=${value} />`;
    if (!needsLists) return show();
    if (lists.value || server.connection.status === "connected") {
      return html`<${Loaded} from=${lists}>${show}<//>`;
    }
    if (!isOff(server) || action.isBusy) return html`<${Waiting}>Connecting…<//>`;
    return html`<${Empty} title="Not connected"><p>Connect to see what this server offers.</p><//>`;
  }
  function showQuestion(question) {
    return html`<${Question} key=${question.id} ...${{ server, question }} onAnswered=${reload} />`;
  }
  return html`
    <${Header} ...${{ server, isSignedIn, action, reload }} review=${review.value} />
    <nav class="tabs" aria-label="Server">${Object.entries(SERVER_TABS).map(showTab)}</nav>
    <div>${questions.map(showQuestion)}</div>
    ${showBody()}
  `;
}

function Header({ server, isSignedIn, review, action, reload }) {
  const path = serverPath(server);
  const { status, recentError } = server.connection;
  const [signInUrl, setSignInUrl] = useState();
  const command = (method, verb) =>
    action.run(() => send(method, `${path}/${verb}`).finally(reload));
  async function signIn() {
    const started = await ask(SignInDialog, { server });
    setSignInUrl(started?.url);
    reload();
  }
  async function edit() {
    const isSaved = await ask(ServerDialog, { server });
    // An edit ends the connection. A server that nobody had connected stays off.
    if (isSaved && status !== "disconnected") command("POST", "connect");
    else reload();
  }
  const reconnect = () => command("POST", "reconnect");
  function signOut() {
    setSignInUrl(undefined);
    command("DELETE", "sign-in");
  }
  async function remove() {
    const consequence = "Its calls and messages are deleted with it.";
    const isGone = await askToDelete(server.name, consequence, () => send("DELETE", path));
    if (isGone) go({ view: "servers" });
  }

  const failure = status === "failed" && recentError;
  const needsSignIn = failure?.category === "authentication";
  const canSignIn = server.configuration.endpoint && (needsSignIn || !isSignedIn);
  const isSigningIn = signInUrl && (!isSignedIn || needsSignIn);
  const signInStyle = needsSignIn && "primary";
  const toggle = isOff(server) ? "Connect" : "Disconnect";
  return html`
    <${Title} text=${server.name} state=${status}>
      <button
        class=${isOff(server) && !needsSignIn && "primary"}
        aria-busy=${action.isBusy}
        onClick=${() => command("POST", toggle.toLowerCase())}
      >
        ${toggle}
      </button>
      ${!isOff(server) && html`<button onClick=${reconnect}>Reconnect</button>`}
      ${canSignIn && html`<button class=${signInStyle} onClick=${signIn}>Sign in</button>`}
      ${isSignedIn && html`<button onClick=${signOut}>Sign out</button>`}
      <button onClick=${() => askToProbe(server)}>Probe</button>
      <button onClick=${edit}>Edit</button>
      <button onClick=${remove}>Delete</button>
    <//>
    <div class="title">
      <code class="hint">${addressOf(server.configuration)}</code>
      <${ReviewBadges} server=${server} review=${review} />
    </div>
    <${Problem} error=${action.error ?? failure} />
    ${
      isSigningIn &&
      html`<p class="notice warn" role="status">
      <${OutsideLink} url=${signInUrl}>Open the sign-in page<//>, in a browser on the workbench's
      machine. The server connects once you have signed in.
    </p>`
    }
  `;
}
