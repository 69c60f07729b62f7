"""Checks what the protocol asks of the fields around a schema."""

from collections.abc import Iterator

from stipula.contract.kinds import PROMPT, RESOURCE, TEMPLATE, TOOL, SubjectKind
from stipula.documents.json_types import JsonObject
from stipula.documents.pointers import from_pointer, value_at
from stipula.lint.clients import Client
from stipula.lint.nodes import Hit
from stipula.lint.rule import MCP_TOOLS, PARAMETER, Example, rule
from stipula.lint.target import LintTarget
from stipula.schema.linked import Schema
from stipula.schema.validation import Validator

BEHAVIOUR_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")

_APPROVAL = "anthropic/requiresUserInteraction"
_TEXT = {"type": "string"}
_FLAG = {"type": "boolean"}


def _object(*required: str, **properties: JsonObject) -> JsonObject:
    return {"type": "object", "required": list(required), "properties": properties}


def _entry(*required: str, **properties: JsonObject) -> Schema:
    icons = {"type": "array", "items": _object("src", src=_TEXT)}
    common: dict[str, JsonObject] = {
        "title": _TEXT,
        "description": _TEXT,
        "icons": icons,
        "_meta": _object(),
    }
    return Schema(_object(*required, **common, **properties))


_FIELDS: dict[SubjectKind, Schema] = {
    TOOL: _entry(annotations=_object(title=_TEXT, **dict.fromkeys(BEHAVIOUR_HINTS, _FLAG))),
    PROMPT: _entry(
        arguments={"type": "array", "items": _object("name", name=_TEXT, required=_FLAG)}
    ),
    RESOURCE: _entry("name", name=_TEXT, mimeType=_TEXT),
    TEMPLATE: _entry("name", name=_TEXT, mimeType=_TEXT),
}


@rule(
    "invalid-field",
    "error",
    summary="A field of a tool, prompt or resource is missing or has the wrong type.",
    fix="Give the field the type that the protocol asks for. Leave out one that would be null.",
    example=Example("/annotations/readOnlyHint", "yes", True),
    source=MCP_TOOLS,
    date="2026-12-25",
    kinds=tuple(_FIELDS),
)
def invalid_field(target: LintTarget) -> Iterator[Hit]:
    for violation in Validator(_FIELDS[target.subject.kind]).errors(dict(target.metadata)):
        message = violation.message
        if violation.pointer:
            message = f"{violation.pointer.removeprefix('/')}: {message}"
        yield target.hit(message, *from_pointer(violation.pointer))
    place = target.subject.place
    if target.subject.kind is TOOL:
        match value_at(place.document.data, place.pointer):
            case {"outputSchema": None}:  # loading takes it as absent; strict clients do not
                yield target.hit("outputSchema is null", "outputSchema")


@rule(
    "invalid-header-annotation",
    "error",
    Client.PYTHON_SDK,
    summary="An x-mcp-header is malformed or misplaced, so a client must drop the tool.",
    fix="Use each header name once, on a string, integer or boolean reached through properties.",
    example=Example(
        PARAMETER,
        {"type": "number", "x-mcp-header": "Shard"},
        {"type": "integer", "x-mcp-header": "Shard"},
    ),
    source=MCP_TOOLS,
    date="2026-12-25",
)
def invalid_header_annotation(target: LintTarget) -> Iterator[Hit]:
    if not any("x-mcp-header" in node.keywords for node in target.inputs):
        return
    from mcp.shared.inbound import find_invalid_x_mcp_header  # slow, and seldom needed

    reason = find_invalid_x_mcp_header(target.subject.written["input"])
    if reason:
        yield target.hit(reason, "inputSchema")


@rule(
    "approval-flag-ignored",
    "warning",
    Client.CLAUDE_CODE,
    summary="The request for a person's approval is no boolean, so the tool may run without one.",
    fix="Write true, without quotes.",
    example=Example("/_meta", {_APPROVAL: "true"}, {_APPROVAL: True}),
    source="https://code.claude.com/docs/en/mcp#require-approval-for-a-specific-tool",
    date="2026-12-29",
)
def approval_flag_ignored(target: LintTarget) -> Iterator[Hit]:
    meta = target.metadata.get("_meta")
    if isinstance(meta, dict) and not isinstance(meta.get(_APPROVAL, False), bool):
        yield target.hit(f"{_APPROVAL} is not a boolean", "_meta", _APPROVAL)
