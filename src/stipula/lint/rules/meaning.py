"""Finds valid schemas that contradict themselves."""

import json
from collections.abc import Iterator
from functools import lru_cache

from stipula.contract.kinds import TOOL
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.lint.nodes import Hit, PlacedSchema, Severity
from stipula.lint.rule import JSON_SCHEMA, PARAMETER, Example, rule
from stipula.lint.target import LinkedPart, LintTarget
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
    for part in target.linked_parts:
        if "default" in part.node.keywords:
            yield from _check_fit(target, part, part.node.get("default"), "default")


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
    for part in target.linked_parts:
        for value in part.node.listed("examples"):
            yield from _check_fit(target, part, value, "examples")
        if "example" in part.node.keywords:  # OpenAPI's spelling
            yield from _check_fit(target, part, part.node.get("example"), "example")


def _check_fit(
    target: LintTarget, part: LinkedPart, value: JsonValue, keyword: str
) -> Iterator[Hit]:
    schema = part.whole.at(part.node.keywords)
    # A validator compiles all that its schema refers to, which may be the whole document.
    if target.prover.accepts(schema, value):
        return
    try:
        violations = Validator(schema).errors(value)
    except OutOfBudget:
        return
    if not violations:
        return
    text = json.dumps(value, ensure_ascii=False, sort_keys=True)
    if len(text) > _LONGEST_VALUE:
        text = f"{text[:_LONGEST_VALUE]}…"
    predicate = f"{text} breaks {violations[0].keyword}"
    if violations[0].pointer:
        predicate += f" at {violations[0].pointer}"
    yield part.node.hit(predicate, keyword)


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
    """Report the innermost empty schemas, since they are the cause of the others."""
    explained: set[int] = set()
    for schema, node in reversed(target.linked_parts):
        if id(node) not in explained and _is_empty_by_mistake(target, schema, node):
            severity: Severity = "warning"
            if target.subject.kind is TOOL and target.prover.is_unsatisfiable(schema):
                severity = "error"
            yield node.hit("allows no value at all", severity=severity)
            explained.update(map(id, node.ancestry()))


def _is_empty_by_mistake(target: LintTarget, schema: Schema, node: PlacedSchema) -> bool:
    """Tell whether no value fits a schema, although its author did not mean to forbid all."""
    if _is_never(node.keywords) or _is_only_a_container(schema, node.keywords):
        return False
    if any(outer.step[0] in _CONDITIONS for outer in node.ancestry() if outer.step):
        return False
    text = json.dumps({key: value for key, value in node.keywords.items() if key in KEYWORDS})
    if '"$ref"' in text:
        return target.prover.is_unsatisfiable(schema.at(node.keywords))
    return _is_empty(text)


@lru_cache(maxsize=4096)
def _is_empty(text: str) -> bool:
    """Tell whether no value fits a schema. The answer is cached, since tools repeat schemas."""
    return is_unsatisfiable(Schema(json.loads(text)))


def _is_never(schema: JsonValue) -> bool:
    return schema is False or (isinstance(schema, dict) and schema.get("not") in ({}, True))


def _is_only_a_container(schema: Schema, node: JsonObject) -> bool:
    """Tell whether it can be empty only through a part, which spares it a slow proof."""
    keywords = KEYWORDS.intersection(node)
    if keywords in ({"$ref"}, {"anyOf"}):
        return True
    return keywords <= _CONTAINER_KEYWORDS and not _may_require_too_much(schema, node)


def _may_require_too_much(schema: Schema, start: JsonObject) -> bool:
    """Tell whether its required parts lead to a forbidden or undeclared one, or back to it."""
    pending = [start]
    seen = {id(start)}
    while pending:
        node = pending.pop()
        parts = [node.get("properties", {}).get(name, False) for name in node.get("required", ())]
        if "$ref" in node:
            parts.append(schema.target(node["$ref"]))
        for part in parts:
            if part is start or _is_never(part):
                return True
            if part is not True and id(part) not in seen:
                seen.add(id(part))
                pending.append(part)
    return False
