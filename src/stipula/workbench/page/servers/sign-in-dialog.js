// Begins an OAuth sign-in to a server. The user finishes it in another tab.
import { post, serverPath } from "../core/api.js";
import { html } from "../core/preact.js";
import { Dialog } from "../widgets/dialog.js";
import { Field, useDraft } from "../widgets/fields.js";
import { Disclosure } from "../widgets/text.js";

/** Closes with `{url}`, which the user must open. Client credentials need no URL. */
export function SignInDialog({ server, close }) {
  const [draft, bind] = useDraft({ scopes: "", clientId: "", clientSecret: "", redirectUri: "" });
  function submit() {
    return post(`${serverPath(server)}/sign-in`, {
      scopes: draft.scopes.split(/\s+/).filter(Boolean),
      clientId: draft.clientId.trim() || undefined,
      clientSecret: draft.clientSecret || undefined,
      redirectUri: draft.redirectUri.trim() || undefined,
    });
  }
  const title = `Sign in to ${server.name}`;
  return html`<${Dialog} title=${title} verb="Continue" submit=${submit} close=${close}>
    <p>The sign-in is saved for this machine's user, as by <code>stipula login</code>.</p>
    <${Field} label="Scopes" placeholder="Those that the server suggests" ...${bind("scopes")} />
    <${Disclosure} summary="Use a client that I have registered">
      <div class="stack">
        <${Field} label="Client id" ...${bind("clientId")} />
        <${Field} label="Client secret" type="password" ...${bind("clientSecret")} />
        <${Field}
          label="Redirect URI"
          placeholder="http://127.0.0.1:8976/callback"
          hint="With a secret and no redirect URI, the client signs in as itself."
          ...${bind("redirectUri")}
        />
      </div>
    <//>
  <//>`;
}
