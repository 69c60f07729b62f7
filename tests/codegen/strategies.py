"""Schemas over a few names and values, so that their keywords meet, with values aimed at them."""

import random

from hypothesis import strategies as st

from tests.codegen.packages import ref

KEYS = ["kind", "userId", "user_id", "x1", "class"]
SCALARS = [
    None,
    True,
    False,
    0,
    1,
    1.0,
    2.5,
    -3,
    2**60 + 1,
    "",
    "a",
    "b",
    "long",
    "2026-01-02",
    "a\n",
]
TYPES = ["object", "array", "string", "integer", "number", "boolean", "null"]
BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
DEFINITIONS = ["A", "B", "C"]


def _some(rng, options, most):
    return rng.sample(options, rng.randint(1, most))


def _any_value(rng, depth=2):
    if depth and (roll := rng.random()) < 0.4:
        if roll < 0.15:
            return [_any_value(rng, depth - 1) for _ in range(rng.randint(0, 2))]
        return {key: _any_value(rng, depth - 1) for key in rng.sample(KEYS, rng.randint(0, 2))}
    return rng.choice(SCALARS)


def _schema(rng, depth, usable):
    """`usable` are the definitions that it may apply in place: no loop can then arise."""

    def inner():
        return _schema(rng, depth - 1, DEFINITIONS)

    def beside():
        return _schema(rng, depth - 1, usable)

    def record():
        node = {"properties": {key: inner() for key in _some(rng, KEYS, 3)}}
        node["required"] = [key for key in node["properties"] if rng.random() < 0.4]
        return node | ({"type": "object"} if rng.random() < 0.8 or rng.is_plain else {})

    def tagged(tag):
        node = record()
        node["properties"]["kind"] = {"const": tag}
        return node | {"required": ["kind"]}

    leaves = [
        lambda: {"type": rng.choice(TYPES)},
        lambda: {"type": _some(rng, TYPES, 3)},
        lambda: {"enum": [_any_value(rng, 1) for _ in range(3)]},
        lambda: {"default": _any_value(rng, 1)},
        lambda: {"type": "integer", "minimum": 0, "default": 1},
        lambda: {"type": "string", "maxLength": 1, "default": "a"},
        lambda: {
            "type": rng.choice(TYPES[3:5]),
            rng.choice(BOUNDS): rng.choice([0, 1, 2.5, 2**60]),
        },
        lambda: {"type": "string", "pattern": rng.choice(["^[a-b]+$", "^a$", r"\d", "(?=l)"])},
        lambda: {"type": rng.choice(["string", ["string", "null"]]), "format": "date"},
        lambda: {"enum": _some(rng, ["a", "b", "long", None], 3)},
        lambda: ref(rng.choice(usable)) if usable else {},
        lambda: ref(rng.choice(usable)) if usable else {},
    ]
    structures = [
        *[record] * 5,
        lambda: {"type": "array", "items": inner()},
        lambda: {"prefixItems": [inner(), inner()], "items": inner(), "minItems": 2},
        lambda: {"type": "array", "prefixItems": [inner()], "minItems": 1, "maxItems": 1},
        lambda: {"type": "object", "additionalProperties": inner()},
        lambda: {rng.choice(["anyOf", "oneOf", "allOf"]): [beside() for _ in range(2)]},
        lambda: {rng.choice(["anyOf", "oneOf", "allOf"]): [record(), beside()]},
        lambda: {"oneOf": [tagged(tag) for tag in _some(rng, ["a", "b", True, False, 1], 3)]},
    ]
    constraints = [
        lambda: {rng.choice(["additionalProperties", "unevaluatedProperties"]): False},
        lambda: {rng.choice(["additionalProperties", "unevaluatedProperties"]): inner()},
        lambda: {rng.choice(["unevaluatedItems", "contains", "propertyNames"]): inner()},
        lambda: {"patternProperties": {"^user": inner()}},
        lambda: {"if": beside(), "then": beside(), "else": beside()},
        lambda: {"dependentSchemas": {rng.choice(KEYS): beside()}},
        lambda: {"dependentRequired": {rng.choice(KEYS): [rng.choice(KEYS)]}},
        lambda: {"not": beside()},
        lambda: {"maxProperties": 2, "uniqueItems": True},
        lambda: {"required": [rng.choice(KEYS)], "maxItems": 1},
        *leaves[-1:],
        *structures[4:],
    ]
    if rng.is_plain:  # mostly what is checked in one pass
        structures = [*structures[:6], *structures[8:], lambda: {"allOf": [record(), record()]}]
        constraints = [*constraints[:2], constraints[9], *leaves[-1:]]
    if rng.random() < 0.04:
        return rng.random() < 0.7
    if depth <= 0 or rng.random() < 0.2:
        return rng.choice(leaves)()
    node = rng.choice(structures)()
    while rng.random() < 0.4:
        node = rng.choice(constraints)() | node
    return node


def _value(rng, node, definitions, depth):
    """Often, but not always, valid."""
    if not isinstance(node, dict) or depth == 0 or rng.random() < 0.04:
        return _any_value(rng, 1)
    if "const" in node or "enum" in node:
        return node["const"] if "const" in node else rng.choice(node["enum"])
    parts = [
        *node.get("allOf", ()),
        *(rng.choice(node[k]) for k in ("anyOf", "oneOf") if k in node),
    ]
    parts += [definitions[node["$ref"][-1]]] if "$ref" in node else []
    found = [_value(rng, part, definitions, depth) for part in parts]
    if "properties" in node or "additionalProperties" in node:
        schemas = {rng.choice(KEYS): node.get("additionalProperties")} | node.get("properties", {})
        keys = [key for key in schemas if key in node.get("required", ()) or rng.random() < 0.6]
        found.append({key: _value(rng, schemas[key], definitions, depth - 1) for key in keys})
    elif "items" in node or "prefixItems" in node:
        schemas = [*node.get("prefixItems", ()), *[node.get("items")] * rng.randint(0, 1)]
        found.append([_value(rng, schema, definitions, depth - 1) for schema in schemas])
    if objects := [value for value in found if isinstance(value, dict)]:
        return {key: part for value in objects for key, part in value.items()}
    examples = {"object": {}, "array": [], "string": "a", "integer": 1.0, "boolean": True}
    examples |= {"number": 2.5, "null": None}
    if not found and rng.random() < 0.5:
        return "2026-01-02" if "format" in node else rng.choice(SCALARS)
    return found[-1] if found else examples.get(str(node.get("type")), _any_value(rng))


def schema_with_values(seed):
    rng = random.Random(seed)
    rng.is_plain = rng.random() < 0.5
    definitions = {name: _schema(rng, 2, DEFINITIONS[:n]) for n, name in enumerate(DEFINITIONS)}
    schema = {"allOf": [{}], "$defs": definitions}
    schema |= root if isinstance(root := _schema(rng, 3, DEFINITIONS), dict) else {}
    return schema, [_value(rng, schema, definitions, 4) for _ in range(12)]


def schemas_with_values():
    return st.integers(0, 2**32).map(schema_with_values)
