// Figures and times, as people read them.

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (ratio) => `${Number((ratio * 100).toFixed(1))}%`;
export const dollars = (amount) => `$${Number(amount.toPrecision(4))}`;

export function duration(ms) {
  if (ms === undefined) return "";
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

/** A difference with its sign, and its size in the words of `unit`. */
export function signed(delta, unit) {
  if (delta === undefined) return "";
  return delta === 0 ? "0" : `${delta < 0 ? "−" : "+"}${unit(Math.abs(delta))}`;
}

const DATE_AND_TIME = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });
const TIME = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });

export const moment = (timestamp) => DATE_AND_TIME.format(new Date(timestamp));
export const timeOfDay = (timestamp) => TIME.format(new Date(timestamp));
