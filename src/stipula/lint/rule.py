"""What a rule is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from stipula.contract.kinds import TOOL, SubjectKind
from stipula.documents.pointers import Json
from stipula.lint.clients import Client
from stipula.lint.target import Hit, LintTarget, Severity

MCP_TOOLS = "https://modelcontextprotocol.io/specification/2026-07-28/server/tools"
JSON_SCHEMA = "https://json-schema.org/draft/2020-12"

# Where most examples go in a tool.
INPUT, OUTPUT = "/inputSchema", "/outputSchema"
PARAMETER, FIELD = "/inputSchema/properties/x", "/outputSchema/properties/x"


class Example(NamedTuple):
    """What stands at `pointer` in an otherwise sound tool or document, at fault and mended."""

    pointer: str
    before: Json
    after: Json


Check = Callable[[LintTarget], Iterable[Hit]]


@dataclass(frozen=True)
class LintRule:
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
    """Makes a rule of its check. Any in a module of `rules` is in force."""
    return lambda check: LintRule(
        id, check, severity, summary, fix, example, source, date, clients, kinds
    )
