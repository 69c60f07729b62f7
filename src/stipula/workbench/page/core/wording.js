// Writes figures and times as people read them, and matches what they type into a filter.
import { asText, numberOf } from "./json.js";

const DATE_AND_TIME = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });
const TIME = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });

export function counted(count, noun) {
  if (count === 1) return `1 ${noun}`;
  return `${count} ${noun}s`;
}

export const percent = (ratio) => `${Number((numberOf(ratio) * 100).toFixed(1))}%`;
export const dollars = (amount) => `$${Number(numberOf(amount).toPrecision(4))}`;
export const moment = (timestamp) => DATE_AND_TIME.format(new Date(timestamp));
export const timeOfDay = (timestamp) => TIME.format(new Date(timestamp));

export function duration(milliseconds) {
  const amount = numberOf(milliseconds);
  if (amount === undefined) return "";
  if (amount < 10) return `${amount.toFixed(1)} ms`;
  if (amount < 1000) return `${amount.toFixed(0)} ms`;
  return `${(amount / 1000).toFixed(2)} s`;
}

/** Writes a difference with its sign, and its size in the words of `unit`. */
export function signed(delta, unit) {
  const amount = numberOf(delta);
  if (amount === undefined) return "";
  if (amount === 0) return "0";
  if (amount < 0) return `−${unit(-amount)}`;
  return `+${unit(amount)}`;
}

/** Tells whether each word of the filter is in one of the values. */
export function matchesFilter(filter, values) {
  const text = values.map(asText).join(" ").toLowerCase();
  const words = filter.toLowerCase().split(/\s+/);
  return words.every((word) => text.includes(word));
}
