"""Checks what clients ask of the root of an input schema."""

import re
from collections.abc import Iterator

from stipula.contract.model import Contract, Subject
from stipula.lint.clients import Client
from stipula.lint.nodes import Hit, Severity, parts_of, properties_of
from stipula.lint.rule import INPUT, Example, rule
from stipula.lint.target import LintTarget

_NO_PARAMETERS = {"type": "object", "properties": {}}
_ONE_PARAMETER = {"type": "object", "properties": {"sku": {"type": "string"}}}
_QUOTED = r"""[`'"](\w[\w.-]{0,63})[`'"]"""
_NOUN = r"(?:arg(?:ument)?|param(?:eter)?)s?"
_NOT_ANOTHER_TOOLS = r"(?! (?:of|to|for|in|on)\b)"
_MENTION = re.compile(
    rf"(?:{_QUOTED} {_NOUN}\b|\b{_NOUN}:? {_QUOTED}){_NOT_ANOTHER_TOOLS}"
    rf"|^[ \t]*{_NOUN}:[ \t]*\r?\n[ \t]*(?:[-*] )?(\w+)(?: \(|:)",  # a docstring's section
    re.IGNORECASE | re.MULTILINE,
)


@rule(
    "input-root-not-object",
    "error",
    Client.TYPESCRIPT_SDK,
    Client.CURSOR,
    summary="An input schema does not say that it is an object. Clients then list no tool at all.",
    fix='Set "type": "object" at the root. If the schema came out empty, check its generator.',
    example=Example(INPUT, {"properties": {}}, _NO_PARAMETERS),
    source="https://github.com/zereight/gitlab-mcp/issues/286",
    date="2026-12-25",
)
def input_root_not_object(target: LintTarget) -> Iterator[Hit]:
    if "input" in target.subject.written and not target.is_object("input"):
        yield target.hit('inputSchema lacks "type": "object"', "inputSchema")


@rule(
    "root-combinator",
    "warning",
    Client.ANTHROPIC_API,
    Client.CLAUDE_CODE,
    Client.OPENAI,
    summary="An input schema has anyOf, oneOf or allOf at its root. The APIs then refuse every"
    " request; Claude Code merges the branches, or leaves the tool out.",
    fix="Merge the branches into one object and explain the choice in words, or split the tool.",
    example=Example(INPUT, {**_ONE_PARAMETER, "oneOf": [{"required": ["sku"]}]}, _ONE_PARAMETER),
    source="https://github.com/makenotion/notion-mcp-server/issues/340",
    date="2026-12-29",
)
def root_combinator(target: LintTarget) -> Iterator[Hit]:
    for root in target.inputs[:1]:
        for keyword in ("allOf", "anyOf", "oneOf"):
            if keyword in root.keywords:
                yield root.hit("stands at the root", keyword)


@rule(
    "root-keyword-refused",
    "warning",
    Client.OPENAI,
    summary="An input schema has not, enum or const at its root. Every request is then refused.",
    fix="Move the keyword into a property, or check it in the server.",
    example=Example(INPUT, {**_ONE_PARAMETER, "not": {"required": ["id"]}}, _ONE_PARAMETER),
    source="https://github.com/goruck/home-generative-agent/pull/545",
    date="2026-12-29",
)
def root_keyword_refused(target: LintTarget) -> Iterator[Hit]:
    for root in target.inputs[:1]:
        for keyword in ("not", "enum", "const"):
            if keyword in root.keywords:
                yield root.hit("stands at the root", keyword)


@rule(
    "object-without-properties",
    "warning",
    Client.OPENAI,
    summary="An input schema has no properties key. Every request is then refused.",
    fix='Add "properties": {}, even to a tool that takes nothing.',
    example=Example(INPUT, {"type": "object"}, _NO_PARAMETERS),
    source="https://github.com/github/github-mcp-server/issues/1548",
    date="2026-12-25",
)
def object_without_properties(target: LintTarget) -> Iterator[Hit]:
    if target.is_object("input") and "properties" not in target.inputs[0].keywords:
        yield target.inputs[0].hit("has no properties key")


@rule(
    "empty-input-schema",
    "warning",
    Client.TYPESCRIPT_SDK,
    Client.CLAUDE_AGENT_SDK,
    summary="A tool declares no parameters, yet its description names one or its baseline had some."
    " An error if it lost one that the description still names, or other tools lost theirs too.",
    fix="Declare the parameters. zod 4 under a converter made for zod 3 empties schemas like this.",
    example=Example(
        "",
        {"description": "Counts by the `sku` argument.", "inputSchema": _NO_PARAMETERS},
        {"description": "Counts by the `sku` argument.", "inputSchema": _ONE_PARAMETER},
    ),
    source="https://github.com/vercel/mcp-handler/issues/107",
    date="2026-12-25",
)
def empty_input_schema(target: LintTarget) -> Iterator[Hit]:
    if not _declares_nothing(target.subject):
        return
    description = str(target.metadata.get("description", ""))
    mentioned = ["".join(groups) for groups in _MENTION.findall(description)]
    lost = _list_lost_parameters(target.subject, target.baseline)
    if lost:
        severity: Severity = "warning"
        if not set(lost).isdisjoint(mentioned) or _have_others_lost_theirs(target):
            severity = "error"  # it looks like an accident
        message = f"inputSchema has lost all its parameters: {', '.join(lost)}"
        yield target.hit(message, "inputSchema", severity=severity)
    elif mentioned:
        message = f"inputSchema is empty, but the description names the parameter {mentioned[0]}"
        yield target.hit(message, "inputSchema")


def _declares_nothing(tool: Subject) -> bool:
    schema = tool.schemas.get("input")
    if schema is None:
        return False
    for part in parts_of(schema, schema.root):
        extras = part.get("additionalProperties")
        is_map = isinstance(extras, dict) and extras != {}
        if is_map or part.get("properties") or part.get("patternProperties"):
            return False
    return True


def _list_lost_parameters(tool: Subject, baseline: Contract | None) -> list[str]:
    """List the parameters that a tool had in the baseline, if it has none now."""
    if baseline is None or tool.name not in baseline.subjects:
        return []
    before = baseline.subjects[tool.name].schemas.get("input")
    if before and _declares_nothing(tool):
        return sorted(properties_of(before))
    return []


def _have_others_lost_theirs(target: LintTarget) -> bool:
    others = (tool for tool in target.contract.subjects.values() if tool is not target.subject)
    return any(_list_lost_parameters(tool, target.baseline) for tool in others)
