"""Finds legal schemas that clients refuse or misread in a tool's parameters."""

import re
from collections.abc import Iterator

from stipula.documents.json_types import JsonValue
from stipula.lint.clients import Client
from stipula.lint.nodes import Hit
from stipula.lint.rule import INPUT, PARAMETER, Example, rule
from stipula.lint.target import LintTarget

_TEXT = {"type": "string"}
_GIVES_A_TYPE = frozenset({"type", "enum", "const", "$ref", "$dynamicRef"})
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[(?:\\.|[^\\\]])*+\]?", re.DOTALL)
_LOOKAROUND = re.compile(r"\(\?<?[=!]")


@rule(
    "array-without-items",
    "warning",
    Client.VSCODE_COPILOT,
    Client.OPENAI,
    summary="An array has no items. Every request is then refused, even one for another tool.",
    fix="Add items, with the type of the elements.",
    example=Example(PARAMETER, {"type": "array"}, {"type": "array", "items": {"type": "number"}}),
    source="https://github.com/microsoft/vscode/issues/246119",
    date="2026-12-25",
)
def array_without_items(target: LintTarget) -> Iterator[Hit]:
    for node in target.inputs:
        if "array" in node.types and "items" not in node.keywords:
            yield node.hit("is an array with no items")


@rule(
    "input-ref-defs",
    "warning",
    Client.VSCODE_COPILOT,
    Client.CLAUDE_DESKTOP,
    Client.GEMINI,
    summary="An input schema uses $ref. The model does not see the shape, or the request fails.",
    fix="Write each definition out where it is used.",
    example=Example(
        INPUT,
        {"type": "object", "properties": {"x": {"$ref": "#/$defs/X"}}, "$defs": {"X": _TEXT}},
        {"type": "object", "properties": {"x": _TEXT}},
    ),
    source="https://github.com/PrefectHQ/fastmcp/pull/2861",
    date="2026-12-25",
)
def input_ref_defs(target: LintTarget) -> Iterator[Hit]:
    users = [node for node in target.inputs if "$ref" in node.keywords]
    if not users:
        return
    # One problem stands for all, at a parameter rather than within a definition.
    first = min(users, key=lambda node: "/$defs/" in node.label)
    message = f"{first.label} is a $ref"
    if len(users) > 1:
        message += f", one of {len(users)}"
    yield Hit(first.place.child("$ref"), message, facts=tuple(node.label for node in users))


@rule(
    "boolean-property-schema",
    "warning",
    Client.CLAUDE_CODE,
    Client.CLAUDE_DESKTOP,
    Client.TYPESCRIPT_SDK,
    Client.PYTHON_SDK,
    summary="A property's schema is true or false. All the server's tools then go missing.",
    fix="Write a schema with a type, or with anyOf over the types that it takes; drop a false one.",
    example=Example(PARAMETER, True, {"anyOf": [_TEXT, {"type": "number"}]}),
    source="https://github.com/anthropics/claude-code/issues/92900",
    date="2026-12-25",
)
def boolean_property_schema(target: LintTarget) -> Iterator[Hit]:
    for node in (*target.inputs, *target.outputs):
        for name, schema in node.properties.items():
            if isinstance(schema, bool):
                yield node.hit(f"is just {str(schema).lower()}", "properties", name)


@rule(
    "property-without-type",
    "warning",
    Client.CLAUDE_CODE,
    summary="A parameter has no type, so numbers and objects reach the server as strings.",
    fix="Give it a type, or anyOf over the types that it takes.",
    example=Example(PARAMETER, {"minimum": 0}, {"type": "number", "minimum": 0}),
    source="https://github.com/anthropics/claude-code/issues/82652",
    date="2026-12-25",
)
def property_without_type(target: LintTarget) -> Iterator[Hit]:
    for root in target.inputs[:1]:
        for name, schema in root.properties.items():
            if isinstance(schema, dict) and not _is_typed(schema):
                yield root.hit("has no type", "properties", name)


def _is_typed(schema: JsonValue) -> bool:
    if not isinstance(schema, dict):
        return False
    if not _GIVES_A_TYPE.isdisjoint(schema):
        return True
    # One typed part is enough in `allOf`, but every branch of a union needs its own type.
    if isinstance(schema.get("allOf"), list) and any(map(_is_typed, schema["allOf"])):
        return True
    unions = [schema[key] for key in ("anyOf", "oneOf") if isinstance(schema.get(key), list)]
    return any(all(map(_is_typed, branches)) for branches in unions)


@rule(
    "pattern-lookaround",
    "warning",
    Client.OPENAI,
    summary="A pattern looks ahead or behind. Requests can then be refused; the evidence is thin.",
    fix="Rewrite the pattern without (?=, (?!, (?<= and (?<!, or check that part in the server.",
    example=Example(PARAMETER, {**_TEXT, "pattern": "^(?!0)"}, {**_TEXT, "pattern": "^([^0]|$)"}),
    source="https://github.com/Dokploy/mcp/issues/45",
    date="2026-12-25",
)
def pattern_lookaround(target: LintTarget) -> Iterator[Hit]:
    for node in target.inputs:
        pattern = node.get("pattern")
        if isinstance(pattern, str) and _LOOKAROUND.search(_ESCAPE_OR_CLASS.sub("_", pattern)):
            yield node.hit("has a lookahead or lookbehind", "pattern")
