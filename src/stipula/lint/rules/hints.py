"""Finds what a model, or the person who approves its calls, is left to guess."""

from collections.abc import Iterator

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.lint.nodes import Hit, parts_of, properties_of
from stipula.lint.rule import MCP_TOOLS, OUTPUT, PARAMETER, Example, rule
from stipula.lint.rules.protocol import BEHAVIOUR_HINTS
from stipula.lint.target import LintTarget

_GIVES_SHAPE = (
    *("properties", "patternProperties", "additionalProperties", "unevaluatedProperties"),
    *("items", "prefixItems", "enum", "const"),
)
_SCALARS = ("string", "number", "integer", "boolean")


def _is_text(value: JsonValue) -> bool:
    return isinstance(value, str) and bool(value.strip())


@rule(
    "missing-description",
    "hint",
    summary="A tool has no description.",
    fix="Say what the tool does, and when to use it.",
    example=Example("/description", "", "Counts stock."),
    source=MCP_TOOLS,
    date="2026-12-25",
)
def missing_description(target: LintTarget) -> Iterator[Hit]:
    if not _is_text(target.metadata.get("description")):
        yield target.hit("the tool has no description", "description")


@rule(
    "parameter-without-description",
    "hint",
    summary="A parameter has no description.",
    fix="Say what it means, with its unit or form.",
    example=Example(PARAMETER, {"type": "string"}, {"type": "string", "description": "A SKU."}),
    source=MCP_TOOLS,
    date="2026-12-25",
)
def parameter_without_description(target: LintTarget) -> Iterator[Hit]:
    schema = target.subject.schemas.get("input")
    if schema is None:
        return
    bare = []
    for name, declarations in properties_of(schema).items():
        parts = parts_of(schema, {"allOf": declarations})
        if not any(_is_text(part.get("description")) for part in parts):
            bare.append(name)
    if bare:
        place = target.subject.place.child("inputSchema", "properties", bare[0])
        yield Hit(place, f"no description for {', '.join(bare)}", facts=tuple(bare))


@rule(
    "missing-annotations",
    "hint",
    summary="A tool does not say how it behaves, so clients must take it to be destructive.",
    fix="Set readOnlyHint, and for a tool that writes also destructiveHint and idempotentHint.",
    example=Example("/annotations", {}, {"readOnlyHint": True}),
    source=MCP_TOOLS,
    date="2026-12-25",
)
def missing_annotations(target: LintTarget) -> Iterator[Hit]:
    annotations = target.metadata.get("annotations")
    if not isinstance(annotations, dict) or annotations.keys().isdisjoint(BEHAVIOUR_HINTS):
        yield target.hit("the tool has no annotation of its behaviour", "annotations")


@rule(
    "shapeless-output",
    "hint",
    summary="A tool has no output schema, or one that says nothing of what a result holds.",
    fix="Declare the result's properties in outputSchema, so that changes to it can be checked.",
    example=Example(
        OUTPUT, {"type": "object"}, {"type": "object", "properties": {"n": {"type": "integer"}}}
    ),
    source=MCP_TOOLS,
    date="2026-12-25",
)
def shapeless_output(target: LintTarget) -> Iterator[Hit]:
    schema = target.subject.schemas.get("output")
    if "output" not in target.subject.written:
        yield target.hit("the tool has no outputSchema")
    elif schema and not any(map(_has_shape, parts_of(schema, schema.root))):
        yield target.hit("outputSchema does not say what a result holds", "outputSchema")


def _has_shape(node: JsonObject) -> bool:
    if node.get("type") in _SCALARS:
        return True
    return any(node.get(keyword, True) not in (True, {}) for keyword in _GIVES_SHAPE)
