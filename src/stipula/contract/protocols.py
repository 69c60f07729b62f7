"""The protocols that a contract may describe."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Protocol:
    """How a contract's subjects are reached. A layer that cares keeps a table of its own."""

    name: str
    tolerates_defects: bool
    """Whether a defect spoils only its subject, as in a server's list, and not the whole."""


JSON_SCHEMA = Protocol("JSON Schema", tolerates_defects=False)
MCP = Protocol("MCP", tolerates_defects=True)
HTTP = Protocol("HTTP", tolerates_defects=True)
