// What the views of runs say alike.
import { html } from "../core/preact.js";
import { href } from "../core/route.js";
import { counted, dollars, duration, percent } from "../core/wording.js";

export const POLL_MS = 300;

export const isUnderWay = (run) => run.status === "queued" || run.status === "running";
export const nameOf = (run) => run.suite?.name ?? run.testCases[0]?.name ?? run.id;

export const RunLink = ({ run }) =>
  html`<a href=${href({ view: "run", run: run.id })}>${nameOf(run)}</a>`;

/** As for `stipula test`, a run in which nothing ran has not passed. */
export function verdictOf({ status, summary }) {
  if (status !== "completed") return status;
  if (summary.failed || summary.errors) return "failed";
  return summary.passed ? "passed" : "skipped";
}

export function tally({ summary, results, testCases }) {
  if (!summary) return `${results.length} of ${testCases.length} done`;
  const { passed, failed, errors, skipped } = summary;
  const parts = [`${passed} passed`, failed && `${failed} failed`];
  parts.push(errors && counted(errors, "error"), skipped && `${skipped} skipped`);
  return parts.filter(Boolean).join(", ");
}

/** The figures of a summary: how each is read, written, and named in a comparison. */
export const FIGURES = [
  { name: "Success rate", read: (x) => x.successRate, unit: percent, delta: "successRateDelta" },
  { name: "Reliability", read: (x) => x.reliability, unit: percent, delta: "reliabilityDelta" },
  { name: "p95 time", read: (x) => x.p95DurationMs, unit: duration, delta: "p95DurationDeltaMs" },
  { name: "Tokens", read: (x) => x.tokenUsage?.totalTokens, unit: String, delta: "tokenDelta" },
  { name: "Cost", read: (x) => x.cost?.amountUsd, unit: dollars, delta: "costDeltaUsd" },
];

export function figure({ read, unit }, summary) {
  const value = read(summary);
  return typeof value === "number" ? unit(value) : "";
}
