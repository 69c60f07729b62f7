// JSON values, with integers beyond 2^53 kept digit for digit where the browser can do that.

export function parseJson(text) {
  return JSON.parse(text, (key, value, context) => {
    if (typeof value !== "number" || !context || Number.isSafeInteger(value)) return value;
    const isLossy = /^-?\d+$/.test(context.source) || !Number.isFinite(value);
    return isLossy ? JSON.rawJSON(context.source) : value;
  });
}

export function typeOf(value) {
  if (value === null) return "null";
  if (JSON.isRawJSON?.(value)) return "number";
  return Array.isArray(value) ? "array" : typeof value;
}

export const isObject = (value) => typeOf(value) === "object";
export const pretty = (value) => JSON.stringify(value, null, 2) ?? "";
export const sameJson = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** A server may send any value where a string belongs. */
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value) ?? "");

/** A member of an object that is never one of its prototype's, such as `constructor`. */
export const member = (value, name) =>
  value && Object.hasOwn(value, name) ? value[name] : undefined;

export const pointerTo = (pointer, key) =>
  `${pointer}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;

export const isWithin = (pointer, outer) => `${pointer}/`.startsWith(`${outer}/`);
