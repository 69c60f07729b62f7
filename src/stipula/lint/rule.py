"""What a rule is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from stipula.documents.document import Place
from stipula.documents.pointers import Json
from stipula.lint.clients import Client

if TYPE_CHECKING:
    from stipula.lint.target import Target

Severity = Literal["error", "warning", "hint"]

MCP_TOOLS = "https://modelcontextprotocol.io/specification/2026-07-28/server/tools"
JSON_SCHEMA = "https://json-schema.org/draft/2020-12"

# Where most examples go in a tool.
INPUT, OUTPUT = "/inputSchema", "/outputSchema"
PARAMETER, FIELD = "/inputSchema/properties/x", "/outputSchema/properties/x"


@dataclass(frozen=True)
class Hit:
    """One place where a rule is broken."""

    place: Place
    message: str
    severity: Severity | None = None
    """Where it is not the rule's usual one."""
    facts: tuple[str, ...] = ()
    """For a message that sums up several: it is new since a baseline if one of them is."""


class Example(NamedTuple):
    """What stands at `pointer` in an otherwise sound tool, at fault and mended."""

    pointer: str
    before: Json
    after: Json


Check = Callable[["Target"], Iterable[Hit]]


@dataclass(frozen=True)
class Rule:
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
    tools_only: bool


def rule(
    id: str,
    severity: Severity,
    *clients: Client,
    summary: str,
    fix: str,
    example: Example | None,
    source: str,
    date: str,
    tools_only: bool = True,
) -> Callable[[Check], Rule]:
    """Makes a rule of its check. Any in a module of `rules` is in force."""
    return lambda check: Rule(
        id, check, severity, summary, fix, example, source, date, clients, tools_only
    )
