"""Schemas that the validators inside the MCP SDKs cannot compile.

The TypeScript SDK compiles each output schema with Ajv: version 1 when it lists the tools, so that
all go missing, and version 2 at each call. The Python SDK matches patterns with `re`.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import regress

from stipula.lint.clients import Client
from stipula.lint.nodes import Hit, PlacedSchema
from stipula.lint.rule import FIELD, Example, rule
from stipula.lint.target import LintTarget
from stipula.schema.patterns import is_pattern

_TEXT = {"type": "string"}
_FORMAT_LIMITS = (
    "formatMinimum",
    "formatMaximum",
    "formatExclusiveMinimum",
    "formatExclusiveMaximum",
)


class _Pattern(NamedTuple):
    text: str
    node: PlacedSchema
    keys: tuple[str, ...]
    """The way to the pattern from its schema."""


def _find_patterns(nodes: list[PlacedSchema]) -> Iterator[_Pattern]:
    """Yield the valid patterns. The others are defects, and have their own rule."""
    for node in nodes:
        text = node.get("pattern")
        if isinstance(text, str) and is_pattern(text):
            yield _Pattern(text, node, ("pattern",))
        for text in node.members("patternProperties"):
            if is_pattern(text):
                yield _Pattern(text, node, ("patternProperties", text))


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
        for pattern in _find_patterns(nodes):
            try:
                regress.Regex(pattern.text, "u")
            except regress.RegressError:
                hit = pattern.node.hit("is invalid with the u flag", *pattern.keys)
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
    for pattern in _find_patterns(target.outputs):
        try:
            re.compile(pattern.text)
        except (re.error, OverflowError, RecursionError):
            yield pattern.node.hit("is not a pattern that Python reads", *pattern.keys)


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
        for node in nodes:
            if "nullable" not in node.keywords:
                continue
            flag = node.get("nullable")
            has_null = "null" in node.types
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
        for keyword in node.keywords:
            if _is_refused_by_ajv(node, keyword):
                yield node.hit("does not compile", keyword)


def _is_refused_by_ajv(node: PlacedSchema, keyword: str) -> bool:
    value = node.get(keyword)
    if keyword == "$async":
        return bool(value)
    if keyword == "enum":
        return bool(value == [])
    if keyword in ("exclusiveMinimum", "exclusiveMaximum"):
        return isinstance(value, bool)
    if keyword in _FORMAT_LIMITS:
        return "format" not in node.keywords
    return keyword == "id"
