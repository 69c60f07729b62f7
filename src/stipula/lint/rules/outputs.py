"""Finds output schemas that clients refuse or misread."""

from collections.abc import Iterator

from stipula.connections.server import HANDSHAKE_REVISIONS
from stipula.lint.clients import Client
from stipula.lint.nodes import Hit, Severity
from stipula.lint.rule import FIELD, OUTPUT, Example, rule
from stipula.lint.target import LintTarget
from stipula.schema.dialects import DRAFT_7, DRAFT_2020

_COUNT = {"type": "integer"}


@rule(
    "output-root-not-object",
    "warning",
    Client.TYPESCRIPT_SDK,
    Client.CLAUDE_CODE,
    Client.CURSOR,
    summary="An output schema is not an object, so clients older than revision 2026-07-28 list no"
    " tool at all. An error in a snapshot of an older revision, which forbids it.",
    fix='Set "type": "object" at the root, and wrap any other result in a property.',
    example=Example(OUTPUT, _COUNT, {"type": "object", "properties": {"count": _COUNT}}),
    source="https://github.com/kenn-io/msgvault/issues/626",
    date="2026-12-25",
)
def output_root_not_object(target: LintTarget) -> Iterator[Hit]:
    if "output" in target.subject.written and not target.is_object("output"):
        severity: Severity = "warning"
        if target.contract.frozen.get("protocolVersion") in HANDSHAKE_REVISIONS:
            severity = "error"
        yield target.hit('outputSchema lacks "type": "object"', "outputSchema", severity=severity)


@rule(
    "output-draft-07",
    "warning",
    Client.TYPESCRIPT_SDK,
    Client.CLAUDE_DESKTOP,
    Client.CLAUDE_CODE,
    summary="An output schema names an older draft. Each call then fails inside the client.",
    fix="Write it in draft 2020-12, and leave $schema out.",
    example=Example("/outputSchema/$schema", f"{DRAFT_7.uri}#", DRAFT_2020.uri),
    source="https://github.com/modelcontextprotocol/typescript-sdk/issues/2532",
    date="2026-12-25",
)
def output_draft_07(target: LintTarget) -> Iterator[Hit]:
    dialect = target.dialect_of("output")
    if dialect and dialect is not DRAFT_2020:
        yield target.hit(f"outputSchema is written in {dialect.name}", "outputSchema", "$schema")


@rule(
    "output-prefix-items-closed",
    "warning",
    Client.CURSOR,
    Client.TYPESCRIPT_SDK,
    summary="A draft 7 validator skips prefixItems, and so takes items: false to ban every"
    " element. The evidence is thin.",
    fix="Close the tuple with maxItems in place of items: false.",
    example=Example(
        FIELD,
        {"type": "array", "prefixItems": [_COUNT], "items": False},
        {"type": "array", "prefixItems": [_COUNT], "maxItems": 1},
    ),
    source="https://github.com/ScriptedAlchemy/agent-bundle/pull/580",
    date="2026-12-25",
)
def output_prefix_items_closed(target: LintTarget) -> Iterator[Hit]:
    for node in target.outputs:
        if node.listed("prefixItems") and node.get("items") in (False, {"not": {}}):
            yield node.hit("closes a tuple of prefixItems", "items")
