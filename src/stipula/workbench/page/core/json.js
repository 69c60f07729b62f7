// Reads and inspects JSON values.

/**
 * Keeps a number as it was written wherever JavaScript would write it otherwise, as with `1.0` or
 * an integer beyond 2^53. Such a number is an object, which `numberOf` makes fit for arithmetic.
 */
export function parseJson(text) {
  return JSON.parse(text, (key, value, context) => {
    const isRespelled = typeof value === "number" && context && String(value) !== context.source;
    if (isRespelled) return JSON.rawJSON(context.source);
    return value;
  });
}

/** Gives a parsed number as a plain one, and undefined for any other value. */
export function numberOf(value) {
  if (typeOf(value) !== "number") return undefined;
  return Number(value.rawJSON ?? value);
}

export function typeOf(value) {
  if (value === null) return "null";
  if (JSON.isRawJSON?.(value)) return "number";
  if (Array.isArray(value)) return "array";
  return typeof value;
}

export const isObject = (value) => typeOf(value) === "object";
export const pretty = (value) => JSON.stringify(value, null, 2) ?? "";
export const sameJson = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// A server may send any value where a string, an array or an object belongs.

export function asText(value) {
  if (typeof value === "string") return value;
  return JSON.stringify(value) ?? "";
}

export function asArray(value) {
  if (Array.isArray(value)) return value;
  return [];
}

export function asObject(value) {
  if (isObject(value)) return value;
  return {};
}

/** Reads a member of an object, and never one of its prototype's, such as `constructor`. */
export function member(value, name) {
  if (value && Object.hasOwn(value, name)) return value[name];
  return undefined;
}

export function pointerTo(pointer, key) {
  const escaped = String(key).replaceAll("~", "~0").replaceAll("/", "~1");
  return `${pointer}/${escaped}`;
}

export const isWithin = (pointer, outer) => `${pointer}/`.startsWith(`${outer}/`);

/** Lists a value and all of its parts, each as `{pointer, value}`. */
export function listParts(whole) {
  const parts = [{ pointer: "", value: whole }];
  // The list grows while it is read.
  for (const { pointer, value } of parts) {
    if (!isObject(value) && !Array.isArray(value)) continue;
    for (const [key, part] of Object.entries(value)) {
      parts.push({ pointer: pointerTo(pointer, key), value: part });
    }
  }
  return parts;
}
