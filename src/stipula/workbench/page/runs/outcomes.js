// Words the outcome of a run, for all the views that show one.
import { html } from "../core/preact.js";
import { href } from "../core/route.js";
import { counted, dollars, duration, percent } from "../core/wording.js";

export const isUnderWay = (run) => run.status === "queued" || run.status === "running";
export const isFailing = (status) => status === "failed" || status === "error";

/** Names a run, or the outline of one. */
export const nameOf = (run) => run.name ?? run.suite?.name ?? run.testCases[0].name;

export const RunLink = ({ run }) =>
  html`<a href=${href({ view: "run", run: run.id })}>${nameOf(run)}</a>`;

/** As for `stipula test`, a run in which nothing ran has not passed. */
export function verdictOf({ status, summary }) {
  if (status !== "completed") return status;
  if (summary.failed || summary.errors) return "failed";
  if (!summary.passed) return "skipped";
  return "passed";
}

export function tally({ summary, results, testCases }) {
  if (!summary && !results) return "Under way";
  if (!summary) return `${results.length} of ${testCases.length} done`;
  const parts = [`${summary.passed} passed`];
  if (summary.failed) parts.push(`${summary.failed} failed`);
  if (summary.errors) parts.push(counted(summary.errors, "error"));
  if (summary.skipped) parts.push(`${summary.skipped} skipped`);
  return parts.join(", ");
}

/** Says how each figure of a summary is read and written, and what its delta is called. */
export const FIGURES = [
  {
    name: "Success rate",
    read: (summary) => summary.successRate,
    unit: percent,
    delta: "successRateDelta",
  },
  {
    name: "Reliability",
    read: (summary) => summary.reliability,
    unit: percent,
    delta: "reliabilityDelta",
  },
  {
    name: "p95 time",
    read: (summary) => summary.p95DurationMs,
    unit: duration,
    delta: "p95DurationDeltaMs",
  },
  {
    name: "Tokens",
    read: (summary) => summary.tokenUsage?.totalTokens,
    unit: String,
    delta: "tokenDelta",
  },
  {
    name: "Cost",
    read: (summary) => summary.cost?.amountUsd,
    unit: dollars,
    delta: "costDeltaUsd",
  },
];

export function writeFigure({ read, unit }, summary) {
  const value = read(summary);
  if (value === undefined) return "";
  return unit(value);
}
