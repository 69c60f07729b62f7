// Modal dialogs. The browser keeps the focus inside one, and gives it back afterwards.
import { useAction } from "../core/loading.js";
import { html, render, useId, useLayoutEffect, useRef } from "../core/preact.js";
import { FieldErrors } from "./fields.js";
import { Problem } from "./states.js";

/** Opens a component that makes a `Dialog`. Gives what it closed with: undefined if dismissed. */
export function ask(component, props) {
  const host = document.body.appendChild(document.createElement("div"));
  return new Promise((resolve) => {
    const dismiss = () => close(undefined);
    function close(answer) {
      removeEventListener("hashchange", dismiss);
      render(null, host);
      host.remove();
      resolve(answer);
    }
    addEventListener("hashchange", dismiss);
    render(html`<${component} ...${props} close=${close} />`, host);
  });
}

/** Closes with what `submit` gives, or stays open and shows what it throws. */
export function Dialog({ title, verb, submit, close, isDangerous, children }) {
  const [dialog, id, action] = [useRef(), useId(), useAction()];
  useLayoutEffect(() => {
    const element = dialog.current;
    element.showModal();
    return () => element.close();
  }, []);
  useLayoutEffect(() => {
    dialog.current.querySelector("[aria-invalid=true]")?.focus();
  }, [action.error]);
  function onSubmit(event) {
    event.preventDefault();
    action.run(async () => close((await submit?.()) ?? true));
  }
  return html`<dialog ref=${dialog} aria-labelledby=${id} onClose=${() => close()}>
    <form onSubmit=${onSubmit}>
      <h2 id=${id}>${title}</h2>
      <${FieldErrors.Provider} value=${action.error?.errors ?? []}>${children}<//>
      <footer>
        <${Problem} error=${action.error} />
        <div class="actions">
          <button type="button" onClick=${() => close()}>Cancel</button>
          <button class=${isDangerous ? "danger" : "primary"} aria-busy=${action.isBusy}>
            ${verb}
          </button>
        </div>
      </footer>
    </form>
  </dialog>`;
}

/** Asks, and deletes if the user agrees. Gives whether that happened. */
export const askToDelete = (name, consequence, submit) =>
  ask(Dialog, {
    title: `Delete ${name}?`,
    verb: "Delete",
    isDangerous: true,
    submit,
    children: html`<p>${consequence}</p>`,
  });
