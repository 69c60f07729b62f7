// Shows a list that can be filtered, beside the entry that is open.
import { asText } from "../core/json.js";
import { html, useState } from "../core/preact.js";
import { go, href } from "../core/route.js";
import { counted, matchesFilter } from "../core/wording.js";
import { Filter } from "./fields.js";

const LONGEST_HINT = 200;

/**
 * Each entry is `{name, description, route, isOpen}`, and the children show the open one.
 * On a phone they take the list's place, with a link to the route `back`.
 */
export function Picker({ noun, entries, isOpen, back, refresh, remark, children }) {
  const [filter, setFilter] = useState("");
  const shown = entries.filter(({ name, description }) =>
    matchesFilter(filter, [name, description]),
  );
  function openBest() {
    const best = shown.find(({ name }) => name === filter.trim()) ?? shown[0];
    if (best) go(best.route);
  }
  function showEntry(entry) {
    const hint = asText(entry.description).slice(0, LONGEST_HINT);
    return html`<li>
      <a href=${href(entry.route)} aria-current=${entry.isOpen && "true"}>
        <code>${entry.name}</code>
        <span class="hint" aria-hidden="true">${hint}</span>
      </a>
    </li>`;
  }
  return html`<div class="split" data-open=${isOpen}>
    <nav class="picker" aria-label="List of ${noun}s">
      <${Filter}
        label="Filter ${noun}s"
        value=${filter}
        onChange=${setFilter}
        onEnter=${openBest}
      />
      <ul>${shown.map(showEntry)}</ul>
      <div class="title">
        <span class="hint" role="status">
          ${filter && `${shown.length} of `}${counted(entries.length, noun)}${remark}
        </span>
        <div class="actions"><button class="quiet" onClick=${refresh}>Refresh</button></div>
      </div>
    </nav>
    <div>${isOpen && html`<a class="back" href=${href(back)}>All ${noun}s</a>`} ${children}</div>
  </div>`;
}
