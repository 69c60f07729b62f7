"""Schemas that the validators inside the MCP SDKs cannot compile.

The TypeScript SDK compiles each output schema with Ajv: version 1 when it lists the tools, so that
all go missing, and version 2 at each call. The Python SDK matches patterns with `re`.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import regress

from stipula.lint.clients import Client
from stipula.lint.rule import FIELD, Example, rule
from stipula.lint.target import Hit, LintTarget, SchemaNode
from stipula.schema.patterns import is_pattern

_TEXT = {"type": "string"}
_FORMAT_LIMITS = ("Minimum", "Maximum", "ExclusiveMinimum", "ExclusiveMaximum")


def _patterns(nodes: list[SchemaNode]) -> Iterator[tuple[SchemaNode, str, tuple[str, ...]]]:
    """Each valid pattern, with its schema and the way to it from there."""
    for node in nodes:
        if isinstance(pattern := node.get("pattern"), str) and is_pattern(pattern):
            yield node, pattern, ("pattern",)
        if isinstance(names := node.get("patternProperties"), dict):
            yield from ((node, p, ("patternProperties", p)) for p in names if is_pattern(p))


@rule(
    "pattern-invalid-under-unicode-flag",
    "warning",
    Client.TYPESCRIPT_SDK,
    summary="A pattern is invalid with the u flag, which JSON Schema asks for. In an output schema"
    " it hides every tool; in an input schema, only other validators refuse it.",
    fix="Escape only characters that have a meaning, and braces. Put - last in a class.",
    example=Example(FIELD, {**_TEXT, "pattern": r"^sku\:"}, {**_TEXT, "pattern": "^sku:"}),
    source="https://github.com/langchain-ai/langchainjs/issues/11351",
    date="2026-12-29",
)
def pattern_invalid_under_unicode_flag(target: LintTarget) -> Iterator[Hit]:
    for nodes in (target.inputs, target.outputs):
        for node, pattern, below in _patterns(nodes):
            try:
                regress.Regex(pattern, "u")
            except regress.RegressError:
                hit = node.hit("is invalid with the u flag", *below)
                yield replace(hit, concerns_clients=nodes is target.outputs)


@rule(
    "output-pattern-not-python",
    "warning",
    Client.PYTHON_SDK,
    summary="Python cannot compile a pattern of an output schema. Calls then fail in the client.",
    fix="Do without Unicode properties, named groups and lookbehinds of varying length.",
    example=Example(FIELD, {**_TEXT, "pattern": r"^\p{Lu}"}, {**_TEXT, "pattern": "^[A-Z]"}),
    source="https://python-jsonschema.readthedocs.io/en/stable/validate/",
    date="2026-12-29",
)
def output_pattern_not_python(target: LintTarget) -> Iterator[Hit]:
    for node, pattern, below in _patterns(target.outputs):
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError):
            yield node.hit("is not a pattern that Python reads", *below)


@rule(
    "nullable-keyword-in-tool-schema",
    "warning",
    Client.TYPESCRIPT_SDK,
    summary="nullable is OpenAPI 3.0, and allows no null in JSON Schema. In an output schema, one"
    " with no type beside it, or at odds with the type, hides every tool.",
    fix='Leave nullable out, and use anyOf with {"type": "null"}.',
    example=Example(
        FIELD, {"enum": ["a"], "nullable": True}, {"anyOf": [{"enum": ["a"]}, {"type": "null"}]}
    ),
    source="https://github.com/can1357/oh-my-pi/pull/126",
    date="2026-12-29",
)
def nullable_keyword(target: LintTarget) -> Iterator[Hit]:
    for nodes in (target.inputs, target.outputs):
        for node in (node for node in nodes if "nullable" in node.keywords):
            flag, has_null = node.get("nullable"), "null" in node.types
            is_refused = not node.types or not isinstance(flag, bool) or (has_null and not flag)
            if is_refused and nodes is target.outputs:
                yield node.hit("needs a type beside it that agrees", "nullable")
            elif flag is True and not has_null:
                yield replace(node.hit("has no effect", "nullable"), concerns_clients=False)


@rule(
    "output-keyword-refused",
    "warning",
    Client.TYPESCRIPT_SDK,
    summary="An output schema has id, $async, an empty enum, an exclusive bound that is a flag, or"
    " a limit on a format with no format. That hides every tool.",
    fix="Write id as $id and a bound as a number. Leave the others out.",
    example=Example(FIELD, {**_TEXT, "id": "Sku"}, _TEXT),
    source="https://ajv.js.org/json-schema.html",
    date="2026-12-29",
)
def output_keyword_refused(target: LintTarget) -> Iterator[Hit]:
    for node in target.outputs:
        refused = {
            "id": True,
            "$async": bool(node.get("$async")),
            "enum": node.get("enum") == [],
            **{k: isinstance(node.get(k), bool) for k in ("exclusiveMinimum", "exclusiveMaximum")},
            **{f"format{limit}": "format" not in node.keywords for limit in _FORMAT_LIMITS},
        }
        yield from (node.hit("does not compile", key) for key in node.keywords if refused.get(key))
