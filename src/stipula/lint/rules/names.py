"""Limits on names, descriptions and the number of tools."""

import re
from collections.abc import Iterator
from itertools import islice

from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract, Subject
from stipula.lint.clients import Client
from stipula.lint.nodes import Hit
from stipula.lint.rule import Example, rule
from stipula.lint.target import LintTarget

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]+")
_PROPERTY_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
# Of 64 characters, this leaves 16 for a prefix such as mcp__inventory__.
_LONGEST_TOOL_NAME = 48
_LONGEST_DESCRIPTION = 2048
_MOST_TOOLS = 128


@rule(
    "tool-name-charset",
    "warning",
    Client.ANTHROPIC_API,
    Client.CLAUDE_DESKTOP,
    Client.OPENAI,
    summary="A tool's name holds a character that model APIs refuse. MCP allows dots; they do not.",
    fix="Use only ASCII letters, digits, _ and -.",
    example=Example("/name", "stock.count", "stock_count"),
    source="https://github.com/github/copilot-cli/issues/2581",
    date="2026-12-25",
)
def tool_name_charset(target: LintTarget) -> Iterator[Hit]:
    name = target.metadata.get("name")
    if name == "":
        yield target.hit("the name is empty", "name")
    elif isinstance(name, str) and not _TOOL_NAME.fullmatch(name):
        others = "".join(dict.fromkeys(_TOOL_NAME.sub("", name)))
        yield target.hit(f"the name holds {others!r}", "name")


@rule(
    "tool-name-too-long-with-prefix",
    "warning",
    Client.CLAUDE_CODE,
    Client.OPENAI,
    Client.CURSOR,
    summary="With the server's name in front, a tool's name passes 64 characters (60 in Cursor)."
    " Current versions of Claude Code take 128.",
    fix=f"Keep the name to {_LONGEST_TOOL_NAME} characters, and the server's name short.",
    example=Example("/name", "count_the_stock_of_one_product_in_every_warehouse", "count_stock"),
    source="https://github.com/anthropics/claude-code/issues/21050",
    date="2026-12-29",
)
def tool_name_too_long(target: LintTarget) -> Iterator[Hit]:
    name = target.metadata.get("name")
    if isinstance(name, str) and len(name) > _LONGEST_TOOL_NAME:
        yield target.hit(f"the name has {len(name)} characters before any prefix", "name")


@rule(
    "property-name-charset",
    "warning",
    Client.ANTHROPIC_API,
    Client.CLAUDE_CODE,
    summary="A top-level parameter's name is refused. The API's error names the tool only by its"
    " position, and Claude Code leaves the tool out.",
    fix="Use 1 to 64 ASCII letters, digits, _, . and -.",
    example=Example(
        "/inputSchema/properties", {"$top": {"type": "integer"}}, {"top": {"type": "integer"}}
    ),
    source="https://github.com/twilio-labs/mcp/issues/56",
    date="2026-12-29",
)
def property_name_charset(target: LintTarget) -> Iterator[Hit]:
    for node in target.inputs[:1]:
        for name in node.properties:
            if not _PROPERTY_NAME.fullmatch(name):
                yield node.hit("has a name that is refused", "properties", name)


@rule(
    "description-too-long",
    "warning",
    Client.CLAUDE_CODE,
    summary=f"The model sees only the first {_LONGEST_DESCRIPTION:,} characters of a description,"
    " or 4,096 since version 2.1.296.",
    fix="Shorten it, and move what concerns one parameter to that parameter's description.",
    example=Example("/description", "Counts stock. " * 150, "Counts stock."),
    source="https://github.com/anthropics/claude-code/issues/87650",
    date="2026-12-29",
)
def description_too_long(target: LintTarget) -> Iterator[Hit]:
    text = target.metadata.get("description")
    if isinstance(text, str) and len(text) > _LONGEST_DESCRIPTION:
        message = f"the description has {len(text):,} characters"
        yield Hit(target.subject.place.child("description"), message, facts=("too long",))


@rule(
    "too-many-tools",
    "warning",
    Client.OPENAI,
    Client.VSCODE_COPILOT,
    summary=f"A server has more than {_MOST_TOOLS} tools, which is all that one request may hold.",
    fix="Split the server, or let users choose sets of tools.",
    example=None,
    source="https://github.com/postmanlabs/postman-mcp-server/pull/26",
    date="2026-12-29",
)
def too_many_tools(target: LintTarget) -> Iterator[Hit]:
    is_old = target.baseline and _first_too_many(target.baseline)
    if _first_too_many(target.contract) is target.subject and not is_old:
        yield target.hit(f"this is tool number {_MOST_TOOLS + 1}")


def _first_too_many(contract: Contract) -> Subject | None:
    tools = (subject for subject in contract.subjects.values() if subject.kind is TOOL)
    return next(islice(tools, _MOST_TOOLS, None), None)
