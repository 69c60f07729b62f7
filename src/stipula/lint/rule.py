"""Defines the record of one lint rule, and the decorator that makes one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from stipula.contract.kinds import TOOL, SubjectKind
from stipula.documents.json_types import JsonValue
from stipula.lint.clients import Client
from stipula.lint.nodes import Hit, Severity
from stipula.lint.target import LintTarget

MCP_TOOLS = "https://modelcontextprotocol.io/specification/2026-07-28/server/tools"
JSON_SCHEMA = "https://json-schema.org/draft/2020-12"

# Most examples go to one of these places in a tool.
INPUT = "/inputSchema"
OUTPUT = "/outputSchema"
PARAMETER = "/inputSchema/properties/x"
FIELD = "/outputSchema/properties/x"


class Example(NamedTuple):
    """What stands at `pointer` in an otherwise sound tool or document, at fault and mended."""

    pointer: str
    before: JsonValue
    after: JsonValue


Check = Callable[[LintTarget], Iterable[Hit]]


@dataclass(frozen=True)
class LintRule:
    """A check, with all that reports and the manual say about it."""

    id: str
    check: Check
    severity: Severity
    summary: str
    fix: str
    example: Example | None
    source: str
    date: str
    """When the rule was last brought in line with its source."""
    clients: tuple[Client, ...]
    kinds: tuple[SubjectKind, ...] | None
    """The kinds of subject that it looks at. None means all."""


def rule(
    id: str,
    severity: Severity,
    *clients: Client,
    summary: str,
    fix: str,
    example: Example | None,
    source: str,
    date: str,
    kinds: tuple[SubjectKind, ...] | None = (TOOL,),
) -> Callable[[Check], LintRule]:
    """Turn a check into a rule. Every rule in a module of `rules` is in force."""
    return lambda check: LintRule(
        id, check, severity, summary, fix, example, source, date, clients, kinds
    )
