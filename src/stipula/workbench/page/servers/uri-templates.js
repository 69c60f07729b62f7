// Fills in a URI template of RFC 6570, whose values are all strings.

const EXPRESSION = /\{([+#./;?&]?)([^{}]*)\}/g;
const OPERATORS = {
  "": { first: "", separator: "," },
  "+": { first: "", separator: ",", keepsReserved: true },
  "#": { first: "#", separator: ",", keepsReserved: true },
  ".": { first: ".", separator: "." },
  "/": { first: "/", separator: "/" },
  ";": { first: ";", separator: ";", isNamed: true },
  "?": { first: "?", separator: "&", isNamed: true },
  "&": { first: "&", separator: "&", isNamed: true },
};

/** Reads a list such as `path*,code:3`, in which a number limits the value's length. */
function readVariables(list) {
  return list.split(",").map((written) => {
    const [name, longest] = written.replace(/\*$/, "").split(":");
    return { name, longest };
  });
}

export function listVariables(template) {
  const names = new Set();
  for (const [, , list] of template.matchAll(EXPRESSION)) {
    for (const { name } of readVariables(list)) names.add(name);
  }
  return [...names];
}

/** `values` maps names to texts. A variable whose text is empty is left out. */
export function expandTemplate(template, values) {
  return template.replace(EXPRESSION, (_, symbol, list) => {
    const { first, separator, isNamed, keepsReserved } = OPERATORS[symbol];
    const encode = keepsReserved ? encodeURI : encodeURIComponent;
    const parts = [];
    for (const { name, longest } of readVariables(list)) {
      if (!values.get(name)) continue;
      const encoded = encode(values.get(name).slice(0, longest));
      parts.push(isNamed ? `${name}=${encoded}` : encoded);
    }
    if (!parts.length) return "";
    return first + parts.join(separator);
  });
}
