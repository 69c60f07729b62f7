// The controls for single values. Each keeps what was typed, and reports what that means.
import { asText, pretty, sameJson } from "../core/json.js";
import { html, useState } from "../core/preact.js";
import { defaultHint } from "./hints.js";
import { jsonIn, numberIn } from "./values.js";

function useTyping({ shape, isRequired, onChange, attributes }, initial, meaning) {
  const [text, setText] = useState(initial);
  return {
    value: text,
    placeholder: isRequired ? "" : defaultHint(shape),
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
    onInput({ target }) {
      setText(target.value);
      onChange(meaning(target.value));
    },
    ...attributes,
  };
}

/** A textarea, since an input would drop the line breaks of what is pasted. */
export function StringControl(props) {
  const typing = useTyping(props, props.value ?? "", (text) => text || undefined);
  function submitOnEnter(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  }
  const empty = props.value === "" && { placeholder: "Empty text" };
  return html`<textarea rows="1" onKeyDown=${submitOnEnter} ...${typing} ...${empty} />`;
}

export const NumberControl = (props) =>
  html`<input ...${useTyping(props, () => asText(props.value), numberIn)} />`;

export const JsonControl = (props) =>
  html`<textarea class="code" rows="2" ...${useTyping(props, () => pretty(props.value), jsonIn)} />`;

export function ChoiceControl({ shape, value, isRequired, onChange, attributes }) {
  const chosen = shape.choices.findIndex((each) => sameJson(each.value, value));
  const choose = ({ target }) => onChange(shape.choices[target.value]?.value);
  return html`<select value=${chosen} onInput=${choose} ...${attributes}>
    <option value="-1">${isRequired ? "Choose…" : defaultHint(shape) || "Not set"}</option>
    ${shape.choices.map(({ label }, index) => html`<option value=${index}>${label}</option>`)}
  </select>`;
}
