"""Valid schemas that contradict themselves."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from stipula.contract.kinds import TOOL
from stipula.documents.pointers import Json
from stipula.lint.rule import JSON_SCHEMA, PARAMETER, Example, rule
from stipula.lint.target import Hit, LintTarget, SchemaNode, Severity
from stipula.schema.budget import OutOfBudget
from stipula.schema.dialects import KEYWORDS
from stipula.schema.linked import Schema
from stipula.schema.validation import Validator
from stipula.schema.values import is_unsatisfiable

_LONGEST_VALUE = 60
_CONTAINER_KEYWORDS = frozenset(
    {"type", "format", "properties", "required", "additionalProperties", "items", "maxItems"}
)
_CONDITIONS = ("not", "if")


@rule(
    "invalid-default",
    "warning",
    summary="A default breaks its own schema, so a caller who copies it is refused.",
    fix="Mend the default or the schema. A default of null needs null among the types.",
    example=Example(PARAMETER, {"type": "string", "default": None}, {"type": "string"}),
    source=JSON_SCHEMA,
    date="2026-12-25",
    kinds=None,
)
def invalid_default(target: LintTarget) -> Iterator[Hit]:
    for schema, node in target.meanings:
        if "default" in node.keywords:
            yield from _misfit(schema, node, node.get("default"), "default")


@rule(
    "invalid-example",
    "warning",
    summary="An example breaks its own schema, so a caller who copies it is refused.",
    fix="Mend the example or the schema.",
    example=Example(
        PARAMETER, {"type": "integer", "examples": ["3"]}, {"type": "integer", "examples": [3]}
    ),
    source=JSON_SCHEMA,
    date="2026-12-25",
    kinds=None,
)
def invalid_example(target: LintTarget) -> Iterator[Hit]:
    for schema, node in target.meanings:
        for value in node.listed("examples"):
            yield from _misfit(schema, node, value, "examples")
        if "example" in node.keywords:  # OpenAPI's spelling
            yield from _misfit(schema, node, node.get("example"), "example")


def _misfit(schema: Schema, node: SchemaNode, value: Json, keyword: str) -> Iterator[Hit]:
    with suppress(OutOfBudget):
        for violation in Validator(schema.at(node.keywords)).errors(value)[:1]:
            text = json.dumps(value, ensure_ascii=False, sort_keys=True)
            shown = text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
            where = f" at {violation.pointer}" if violation.pointer else ""
            yield node.hit(f"{shown} breaks {violation.keyword}{where}", keyword)


@rule(
    "unsatisfiable-schema",
    "warning",
    summary="No value fits a schema. An error if that is a tool's whole input or output.",
    fix="Remove one of the constraints that exclude each other. To forbid a value, write false.",
    example=Example(
        PARAMETER,
        {"type": "integer", "minimum": 5, "maximum": 1},
        {"type": "integer", "minimum": 1, "maximum": 5},
    ),
    source=JSON_SCHEMA,
    date="2026-12-25",
    kinds=None,
)
def unsatisfiable_schema(target: LintTarget) -> Iterator[Hit]:
    """Reports the innermost empty schemas, since they are the cause of the others."""
    explained: set[int] = set()
    for schema, node in reversed(target.meanings):
        if id(node) not in explained and _is_empty_by_mistake(schema, node):
            is_fatal = target.subject.kind is TOOL and is_unsatisfiable(schema)
            severity: Severity = "error" if is_fatal else "warning"
            yield node.hit("allows no value at all", severity=severity)
            explained.update(map(id, node.ancestry()))


def _is_empty_by_mistake(schema: Schema, node: SchemaNode) -> bool:
    if _is_never(node.keywords) or _is_only_a_container(schema, node.keywords):
        return False
    if any(outer.step[0] in _CONDITIONS for outer in node.ancestry() if outer.step):
        return False
    text = json.dumps({key: value for key, value in node.keywords.items() if key in KEYWORDS})
    return is_unsatisfiable(schema.at(node.keywords)) if '"$ref"' in text else _is_empty(text)


@lru_cache(maxsize=4096)
def _is_empty(text: str) -> bool:
    """Servers repeat the same few schemas in every tool."""
    return is_unsatisfiable(Schema(json.loads(text)))


def _is_never(schema: Json) -> bool:
    return schema is False or (isinstance(schema, dict) and schema.get("not") in ({}, True))


def _is_only_a_container(schema: Schema, node: dict[str, Json]) -> bool:
    """Whether it is empty only if a part is, which is reported itself. Proofs are slow."""
    keywords = KEYWORDS.intersection(node)
    if keywords in ({"$ref"}, {"anyOf"}):
        return True
    return keywords <= _CONTAINER_KEYWORDS and not _may_require_too_much(schema, node)


def _may_require_too_much(schema: Schema, start: dict[str, Json]) -> bool:
    """Whether its required parts lead to one that is forbidden or undeclared, or back to it."""
    pending, seen = [start], {id(start)}
    while pending:
        node = pending.pop()
        parts = [node.get("properties", {}).get(name, False) for name in node.get("required", ())]
        parts += [schema.target(node["$ref"])] if "$ref" in node else []
        for part in parts:
            if part is start or _is_never(part):
                return True
            if part is not True and id(part) not in seen:
                seen.add(id(part))
                pending.append(part)
    return False
