// Shows a server's lint problems, and its changes since the last connection with their verdicts.
import { html } from "../core/preact.js";
import { href } from "../core/route.js";
import { counted, moment } from "../core/wording.js";
import { Empty, Loaded } from "../widgets/states.js";
import { Badge, Json } from "../widgets/text.js";

const CHANGES_BY_VERDICT = {
  breaking: "Breaking changes",
  undecided: "Changes that may break",
  review: "Changes to review",
  compatible: "Compatible changes",
};

/** Sums a review up in two badges, which link to it. */
export function ReviewBadges({ server, review }) {
  if (!review?.listedAt) return null;
  const { problems, changes, previouslyListedAt, unreviewedReason } = review;
  const badges = [];
  if (unreviewedReason) {
    badges.push({ state: "warning", words: "Not reviewed" });
  } else {
    const state = problems[0]?.severity ?? "passed";
    badges.push({ state, words: counted(problems.length, "lint problem") });
  }
  if (changes?.isSinceLastConnection) {
    badges.push({ state: changes.verdict, words: CHANGES_BY_VERDICT[changes.verdict] });
  } else if (previouslyListedAt && !unreviewedReason) {
    badges.push({ state: "unchanged", words: "No changes" });
  }
  const link = href({ view: "review", server: server.id });
  const show = ({ state, words }) =>
    html`<a href=${link}><${Badge} state=${state}>${words}<//></a>`;
  return html`<span class="badges">${badges.map(show)}</span>`;
}

export function Review({ review }) {
  function show(value) {
    if (!value.listedAt) {
      return html`<${Empty} title="Nothing to review"><p>Connect to the server first.</p><//>`;
    }
    if (value.unreviewedReason) {
      return html`<p class="notice warn">No review is possible: ${value.unreviewedReason}</p>`;
    }
    return html`<div class="sections">
      <p class="hint">This is about what the server listed on ${moment(value.listedAt)}.</p>
      <h2>Changes since the last connection</h2>
      <${Changes} ...${value} />
      <h2>Lint problems</h2>
      <${Problems} problems=${value.problems} />
    </div>`;
  }
  return html`<${Loaded} from=${review}>${show}<//>`;
}

function Changes({ changes, previouslyListedAt }) {
  if (!previouslyListedAt) return html`<p>This is the first connection to this server.</p>`;
  const unchanged = html`<p>Nothing has changed since ${moment(previouslyListedAt)}.</p>`;
  if (!changes) return unchanged;
  const judged = new Set(changes.findings.map(({ subject }) => subject));
  const reworded = changes.editedSubjects.filter((subject) => subject && !judged.has(subject));
  function showFinding({ verdict, subject, message, witness }) {
    return html`<li>
      <${Badge} state=${verdict} /> <code>${subject}</code>
      <p>${message}</p>
      ${
        witness !== undefined &&
        html`<p class="hint">This value shows it:</p><${Json} value=${witness} />`
      }
    </li>`;
  }
  return html`
    ${!changes.isSinceLastConnection && html`${unchanged}<h3>The last change before that</h3>`}
    <p class="hint">Compared with the connection of ${moment(changes.since)}.</p>
    <ul class="findings" aria-label="Changes">${changes.findings.map(showFinding)}</ul>
    ${
      reworded.length > 0 &&
      html`<p>These were edited in ways that break no call: <code>${reworded.join(", ")}</code></p>`
    }
  `;
}

function Problems({ problems }) {
  if (!problems.length) return html`<p>There are none.</p>`;
  function showProblem({ severity, subject, rule, message, fix }) {
    return html`<li>
      <${Badge} state=${severity} /> <code>${subject}</code> <span class="hint">${rule}</span>
      <p>${message}</p>
      <p class="hint">${fix}</p>
    </li>`;
  }
  return html`<ul class="findings" aria-label="Lint problems">${problems.map(showProblem)}</ul>`;
}
