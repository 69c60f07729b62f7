"""Reports the schemas that loading has found to be invalid."""

from collections.abc import Iterator

from stipula.contract.kinds import TOOL
from stipula.contract.model import Defect
from stipula.lint.clients import Client
from stipula.lint.nodes import Hit, Severity
from stipula.lint.rule import FIELD, JSON_SCHEMA, MCP_TOOLS, PARAMETER, Example, rule
from stipula.lint.target import LintTarget
from stipula.schema.dialects import DRAFT_4, DRAFT_2020
from stipula.sources.openapi.objects import INVALID_OPERATION

_EXCLUSIVE_BOUNDS = ("exclusiveMinimum", "exclusiveMaximum")
# Any other defect, such as one that loading learns to find later, is an invalid schema.
_WITH_OWN_RULE = (
    "dangling-reference",
    "duplicate-name",
    "duplicate-id",
    "missing-name",
    INVALID_OPERATION,
)


def _make_hit(target: LintTarget, defect: Defect) -> Hit:
    """Name the defect's place from the subject down, so that it reads the same in a release."""
    start = target.subject.place
    pointer = defect.place.pointer
    spot = ""
    if defect.place.document is start.document and pointer.startswith(f"{start.pointer}/"):
        spot = pointer.removeprefix(f"{start.pointer}/")
    elif pointer != start.pointer:
        spot = target.subject.kind.schema_fields.get(defect.side or "", "")
    if spot:
        return Hit(defect.place, f"{spot}: {defect.message}")
    return Hit(defect.place, defect.message)


def _list_defects(target: LintTarget, *rules: str) -> Iterator[Defect]:
    return (defect for defect in target.subject.defects if defect.rule in rules)


def report_defects(target: LintTarget, rule: str) -> Iterator[Hit]:
    return (_make_hit(target, defect) for defect in _list_defects(target, rule))


@rule(
    "invalid-schema",
    "error",
    summary="A schema is missing, breaks its draft's metaschema or refers to itself without end.",
    fix="Mend the schema, or name the draft that it is written in with $schema.",
    example=Example(PARAMETER, {"type": "int"}, {"type": "integer"}),
    source=JSON_SCHEMA,
    date="2026-12-25",
    kinds=None,
)
def invalid_schema(target: LintTarget) -> Iterator[Hit]:
    others = [defect for defect in target.subject.defects if defect.rule not in _WITH_OWN_RULE]
    if others and target.subject.kind is TOOL:
        # The spellings of older drafts have rules of their own, which say more.
        older = (*tuple_items_array.check(target), *boolean_exclusive_bound.check(target))
        told = {hit.place for hit in older}
        others = [defect for defect in others if defect.place not in told]
    return (_make_hit(target, defect) for defect in others)


@rule(
    "dangling-ref",
    "error",
    Client.TYPESCRIPT_SDK,
    Client.CLAUDE_CODE,
    Client.CURSOR,
    summary="A $ref leads nowhere. One in an output schema hides all the server's tools.",
    fix="Put the definition under this schema's own $defs, or write it in place.",
    example=Example(FIELD, {"$ref": "#/$defs/Sku"}, {"type": "string"}),
    source="https://github.com/google-labs-code/stitch-sdk/issues/367",
    date="2026-12-25",
    kinds=None,
)
def dangling_ref(target: LintTarget) -> Iterator[Hit]:
    return report_defects(target, "dangling-reference")


@rule(
    "duplicate-name",
    "error",
    summary="Two entries of a list have one name, or two files one $id.",
    fix="Rename or remove one of them.",
    example=None,
    source=MCP_TOOLS,
    date="2026-12-25",
    kinds=None,
)
def duplicate_name(target: LintTarget) -> Iterator[Hit]:
    for defect in _list_defects(target, "duplicate-name", "duplicate-id"):
        yield Hit(defect.place, defect.message, facts=(defect.rule,))


@rule(
    "missing-name",
    "error",
    summary="A tool or prompt has no name, or a resource no URI.",
    fix="Give it one, as a string.",
    example=Example("/name", 7, "step_7"),
    source=MCP_TOOLS,
    date="2026-12-25",
    kinds=None,
)
def missing_name(target: LintTarget) -> Iterator[Hit]:
    return report_defects(target, "missing-name")


@rule(
    "tuple-items-array",
    "error",
    Client.ANTHROPIC_API,
    summary="items is a list, which draft 2020-12 forbids. A warning if $schema is an older draft.",
    fix="Give items one schema, with minItems and maxItems, or use an object with named fields.",
    example=Example(
        PARAMETER,
        {"type": "array", "items": [{"type": "integer"}]},
        {"type": "array", "items": {"type": "integer"}, "maxItems": 1},
    ),
    source="https://github.com/hyperdxio/hyperdx/pull/2925",
    date="2026-12-25",
)
def tuple_items_array(target: LintTarget) -> Iterator[Hit]:
    severity: Severity = "warning"
    if target.dialect_of("input") is DRAFT_2020:
        severity = "error"
    for node in target.inputs:
        if isinstance(node.get("items"), list):
            yield node.hit("is a list of schemas", "items", severity=severity)


@rule(
    "boolean-exclusive-bound",
    "error",
    Client.ANTHROPIC_API,
    Client.CLAUDE_CODE,
    summary="An exclusive bound is a flag, as in draft 4. A warning if $schema names that draft.",
    fix="Write the bound itself as the keyword's value.",
    example=Example(
        PARAMETER,
        {"type": "number", "maximum": 1, "exclusiveMaximum": True},
        {"type": "number", "exclusiveMaximum": 1},
    ),
    source="https://github.com/Dokploy/mcp/issues/74",
    date="2026-12-25",
)
def boolean_exclusive_bound(target: LintTarget) -> Iterator[Hit]:
    severity: Severity = "error"
    if target.dialect_of("input") is DRAFT_4:
        severity = "warning"
    for node in target.inputs:
        for keyword in _EXCLUSIVE_BOUNDS:
            if isinstance(node.get(keyword), bool):
                yield node.hit("is a flag, not a number", keyword, severity=severity)
