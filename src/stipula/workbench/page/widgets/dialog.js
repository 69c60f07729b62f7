// Opens modal dialogs. The browser keeps the focus inside one, and gives it back afterwards.
import { newKey } from "../core/api.js";
import { useAction } from "../core/loading.js";
import { html, render, useId, useLayoutEffect, useMemo, useRef } from "../core/preact.js";
import { FieldErrors } from "./fields.js";
import { Problem } from "./states.js";

/** Opens a component that makes a `Dialog`. Gives its answer, or undefined if dismissed. */
export function ask(component, props) {
  const host = document.body.appendChild(document.createElement("div"));
  return new Promise((resolve) => {
    function dismiss() {
      close(undefined);
    }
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

/** Gives one idempotency key for a dialog, so that a try after a lost reply makes no twin. */
export const useKey = () => useMemo(newKey, []);

/**
 * Closes with what `submit` gives, or stays open and shows what it throws. While `submit` is at
 * work, the dialog can be cancelled only if there is an `undo`, which then gets what it gave.
 * `nameField` says which of the dialog's fields is meant by a field that an error names.
 */
export function Dialog({ title, verb, submit, undo, close, nameField, isDangerous, children }) {
  const dialog = useRef();
  const isGone = useRef(false);
  const id = useId();
  const action = useAction();
  const isCommitted = action.isBusy && !undo;
  useLayoutEffect(() => {
    const element = dialog.current;
    element.showModal();
    return () => {
      isGone.current = true;
      element.close();
    };
  }, []);
  const errors = (action.error?.errors ?? []).map(({ field, message }) => ({
    field: nameField?.(field) ?? field,
    message,
  }));
  useLayoutEffect(() => {
    if (errors.length) dialog.current.querySelector("form").elements[errors[0].field]?.focus();
  }, [action.error]);

  async function finish() {
    const answer = await submit();
    if (isGone.current) await undo?.(answer);
    else close(answer || true);
  }
  function onSubmit(event) {
    event.preventDefault();
    action.run(finish);
  }
  function onEscape(event) {
    if (isCommitted) event.preventDefault();
  }
  return html`<dialog
    ref=${dialog}
    aria-labelledby=${id}
    onCancel=${onEscape}
    onClose=${() => close()}
  >
    <form onSubmit=${onSubmit}>
      <h2 id=${id}>${title}</h2>
      <${FieldErrors.Provider} value=${errors}>${children}<//>
      <footer>
        <${Problem} error=${action.error} />
        <div class="actions">
          <button type="button" disabled=${isCommitted} onClick=${() => close()}>Cancel</button>
          <button class=${isDangerous ? "danger" : "primary"} aria-busy=${action.isBusy}>
            ${verb}
          </button>
        </div>
      </footer>
    </form>
  </dialog>`;
}

/** Asks, and deletes if the user agrees. Tells whether that happened. */
export async function askToDelete(name, consequence, submit) {
  const children = html`<p>${consequence}</p>`;
  const title = `Delete ${name}?`;
  const isDeleted = await ask(Dialog, {
    title,
    verb: "Delete",
    isDangerous: true,
    submit,
    children,
  });
  // The button that had the focus is about to go with its row.
  if (isDeleted) document.querySelector("main h1")?.focus();
  return isDeleted;
}
