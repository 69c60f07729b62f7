"""Seeded schemas, edits and values, over alphabets so small that keywords often collide."""

import copy

from stipula.schema.traversal import descendants

NAMES = ["a", "b", "c", "xa"]
SCALARS = [
    None,
    True,
    False,
    -1,
    0,
    1,
    1.0,
    2,
    3,
    6,
    0.5,
    1.5,
    "",
    "a",
    "b",
    "ab",
    "xa",
    "aaa",
    "1",
]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = ["^a", "a$", "^x", "^[ab]+$", "^[a-z]?$", "b|1", "^(?!a)", "^(ab)*$"]
THEMES = {
    "number": ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
    "string": ["minLength", "maxLength", "pattern"],
    "array": [
        *("items", "items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"),
        *("contains", "minContains", "maxContains", "unevaluatedItems"),
    ],
    "object": [
        *["properties"] * 5,
        *("required", "required", "additionalProperties", "patternProperties", "propertyNames"),
        *("minProperties", "maxProperties", "dependentRequired", "dependentSchemas"),
        "unevaluatedProperties",
    ],
}
ANYWHERE = [
    "type",
    "enum",
    "const",
    "allOf",
    "anyOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
]


def random_value(rng, depth=2):
    roll = rng.random()
    if depth == 0 or roll < 0.3:
        return rng.choice(SCALARS)
    if roll < 0.55:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    names = rng.sample([*NAMES, "z"], rng.randrange(4))
    return {name: random_value(rng, depth - 1) for name in names}


def _argument(rng, keyword, depth, theme):
    def child():
        return {"$ref": "#"} if rng.random() < 0.08 else random_schema(rng, depth - 1)

    def sibling():
        return random_schema(rng, depth - 1, theme if rng.random() < 0.8 else None)

    def some(items, most):
        return rng.sample(items, rng.randint(1, most))

    makers = {
        "type": lambda: some(TYPES, 3),
        "enum": lambda: [random_value(rng, rng.randrange(2)) for _ in range(rng.randint(1, 4))],
        "const": lambda: random_value(rng, rng.randrange(2)),
        "multipleOf": lambda: rng.choice([0.5, 1, 1.5, 2, 3]),
        "pattern": lambda: rng.choice(PATTERNS),
        "uniqueItems": lambda: True,
        "prefixItems": lambda: [child() for _ in range(rng.randint(1, 2))],
        "properties": lambda: {name: child() for name in some(NAMES, 3)},
        "patternProperties": lambda: {pattern: child() for pattern in some(PATTERNS, 2)},
        "propertyNames": lambda: random_schema(rng, depth - 1, "string"),
        "required": lambda: some(NAMES, 2),
        "dependentRequired": lambda: {rng.choice(NAMES): some(NAMES, 2)},
        "dependentSchemas": lambda: {rng.choice(NAMES): sibling()},
    }
    if keyword in makers:
        return makers[keyword]()
    if keyword in THEMES["number"]:
        return rng.choice([-1, 0, 0.5, 1, 2, 3])
    if keyword.startswith(("min", "max")):
        return rng.randrange(4)
    if keyword.endswith("Of"):
        return [sibling() for _ in range(rng.randint(1, 3))]
    if keyword in ANYWHERE:
        return sibling()
    return False if keyword.endswith("Properties") and rng.random() < 0.5 else child()


def random_schema(rng, depth=3, theme=None):
    if rng.random() < 0.06:
        return rng.random() < 0.7
    if depth <= 0:
        return rng.choice([{}, {"type": rng.choice(TYPES)}, {"const": rng.choice(SCALARS)}])
    theme = theme or rng.choice([*THEMES, "object", "object"])
    schema = {"type": theme} if rng.random() < 0.6 else {}
    for _ in range(rng.randint(1, 3)):
        keyword = rng.choice(THEMES[theme] if rng.random() < 0.7 else ANYWHERE)
        schema[keyword] = _argument(rng, keyword, depth, theme)
        if keyword == "if":
            schema["then"] = _argument(rng, "then", depth, theme)
    return schema


def nodes_of(schema):
    roots = [schema, *(schema.get("$defs", {}).values() if isinstance(schema, dict) else ())]
    return [node for root in roots for _, node in descendants(root)]


def mutated(rng, schema):
    """One edit, which may or may not change the meaning."""
    schema = copy.deepcopy(schema if isinstance(schema, dict) else {})
    node = rng.choice(nodes_of(schema))
    theme = node.get("type") if node.get("type") in list(THEMES) else rng.choice(list(THEMES))
    present = [key for key in node if key in ANYWHERE or any(key in t for t in THEMES.values())]
    keyword = rng.choice(present if present and rng.random() < 0.7 else THEMES[theme] + ANYWHERE)
    roll, fresh = rng.random(), _argument(rng, keyword, 2, theme)
    is_collection = keyword in ("allOf", "anyOf", "oneOf", "properties", "required", "enum")
    if keyword in node and roll < 0.25:
        del node[keyword]
    elif is_collection and len(node.get(keyword, ())) > 1 and roll < 0.5:
        held = node[keyword]
        del held[rng.choice(list(held)) if isinstance(held, dict) else rng.randrange(len(held))]
    elif is_collection and keyword in node and roll < 0.9:
        held = node[keyword]
        if isinstance(held, dict):
            held.update(fresh)
        else:
            held += [item for item in fresh if item not in held]
    else:
        node[keyword] = fresh
    return schema


def respelled(rng, schema):
    """Several edits that keep the meaning."""
    schema = copy.deepcopy(schema if isinstance(schema, dict) else {"allOf": [schema]})
    for _ in range(3):
        node = rng.choice(nodes_of(schema))
        definitions = {key: node.pop(key) for key in ("$defs", "$schema") if key in node}
        rng.choice(_RESPELLINGS)(rng, node, definitions if node is schema else schema)
        node.update(definitions)
    return schema


def _wrap(rng, node, root):
    inner = dict(node)
    node.clear()
    node[rng.choice(["allOf", "anyOf", "oneOf"])] = [inner]


def _extract(rng, node, root):
    inner, definitions = dict(node), root.setdefault("$defs", {})
    name = f"Moved{len(definitions)}"
    definitions[name] = inner
    node.clear()
    node["$ref"] = f"#/$defs/{name}"


def _shuffle(rng, node, root):
    for keyword in ("anyOf", "oneOf", "allOf", "enum", "required"):
        rng.shuffle(node.get(keyword, []))
    node["description"] = "Reworded."


def _split_types(rng, node, root):
    if isinstance(node.get("type"), list) and "anyOf" not in node:
        node["anyOf"] = [{"type": name} for name in node.pop("type")]
    elif "const" in node and "enum" not in node:
        node["enum"] = [node.pop("const")]


_RESPELLINGS = [_wrap, _extract, _shuffle, _split_types]


def plausible_value(rng, node, root, depth=6):
    """A value that follows the schema loosely, so that it is often valid and often just not."""
    if not isinstance(node, dict) or depth == 0 or rng.random() < 0.03:
        return random_value(rng, 1)
    node = _with_one_branch(rng, node, root)
    if "const" in node or node.get("enum"):
        return rng.choice(node.get("enum") or [node["const"]])
    types = node.get("type") or [t for t in THEMES if set(THEMES[t]) & set(node)] or TYPES
    kind = types if isinstance(types, str) else rng.choice(types)
    if kind == "object":
        declared = node.get("properties", {})
        names = [name for name in declared if rng.random() < 0.4] + node.get("required", [])
        names += rng.sample([*NAMES, "z"], rng.choice([0, 0, 0, 1, 2]))
        rest = node.get("additionalProperties")
        return {n: plausible_value(rng, declared.get(n, rest), root, depth - 1) for n in names}
    if kind == "array":
        parts = [*node.get("prefixItems", ()), *[node.get("items", node.get("contains"))] * 4]
        return [plausible_value(rng, part, root, depth - 1) for part in parts[: rng.randrange(5)]]
    classes = {"string": (str,), "boolean": (bool,), "null": (type(None),)}.get(kind, (int, float))
    return rng.choice([value for value in SCALARS if type(value) in classes])


def resolve(root, reference):
    return root if reference == "#" else root["$defs"][reference.rpartition("/")[2]]


def _with_one_branch(rng, node, root):
    parts = [*node.get("allOf", ()), *(node[key] for key in ("if", "then") if key in node)]
    parts += [
        rng.choice(node[key])
        for key in ("anyOf", "anyOf", "oneOf")[rng.random() < 0.8 :]
        if key in node
    ]
    parts += [resolve(root, node["$ref"])] if "$ref" in node else []
    for part in parts:
        if isinstance(part, dict):
            part = _with_one_branch(rng, part, root)
            properties = part.get("properties", {}) | node.get("properties", {})
            required = part.get("required", []) + node.get("required", [])
            node = part | node
            node |= (
                {"properties": properties, "required": required} if properties or required else {}
            )
    return node
