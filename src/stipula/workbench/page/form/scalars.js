// The controls for single values. Each keeps what was typed, and reports what that means.
import { asText, pretty, sameJson } from "../core/json.js";
import { html, useState } from "../core/preact.js";
import { describeDefault } from "./hints.js";
import { Unfinished, readJson, readNumber } from "./values.js";

/** Gives the attributes of a control that shows its value by `write`, and takes text by `read`. */
function useTyping({ shape, value, isRequired, onChange, attributes }, write, read) {
  const [text, setText] = useState(() => {
    if (value instanceof Unfinished) return value.input;
    return write(value);
  });
  return {
    value: text,
    placeholder: isRequired ? "" : describeDefault(shape),
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
    onInput({ target }) {
      setText(target.value);
      onChange(read(target.value));
    },
    ...attributes,
  };
}

/** This is a textarea, since an input would drop the line breaks of what is pasted. */
export function StringControl(props) {
  const typing = useTyping(props, asText, (text) => text || undefined);
  if (props.value === "") typing.placeholder = "Empty text";
  return html`<textarea rows="1" ...${typing} />`;
}

export function NumberControl(props) {
  return html`<input ...${useTyping(props, asText, readNumber)} />`;
}

export function JsonControl(props) {
  return html`<textarea class="code" rows="2" ...${useTyping(props, pretty, readJson)} />`;
}

export function ChoiceControl({ shape, value, isRequired, onChange, attributes }) {
  const chosen = shape.choices.findIndex((each) => sameJson(each.value, value));
  const choose = ({ target }) => onChange(shape.choices[target.value]?.value);
  let unset = describeDefault(shape) || "Not set";
  if (isRequired) unset = "Choose…";
  return html`<select value=${chosen} onInput=${choose} ...${attributes}>
    <option value="-1">${unset}</option>
    ${shape.choices.map(({ label }, index) => html`<option value=${index}>${label}</option>`)}
  </select>`;
}
