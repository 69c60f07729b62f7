"""The kinds of subject, and the lists in which an MCP server offers four of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from stipula.documents.pointers import Json


@dataclass(frozen=True, eq=False)
class SubjectKind:
    """What a subject is. A layer that treats kinds differently keeps a table of its own."""

    name: str
    """As reports spell it."""
    noun: str
    """As sentences spell it."""
    schema_fields: Mapping[str, str] = field(default_factory=dict)
    """For each side's name, the field of the subject that holds its schema."""


DEFINITION = SubjectKind("definition", "definition")
TOOL = SubjectKind("tool", "tool", {"input": "inputSchema", "output": "outputSchema"})
PROMPT = SubjectKind("prompt", "prompt")
RESOURCE = SubjectKind("resource", "resource")
TEMPLATE = SubjectKind("template", "resource template")
OPERATION = SubjectKind("operation", "operation")
WEBHOOK = SubjectKind("webhook", "webhook")
CALLBACK = SubjectKind("callback", "callback")


class Listing(NamedTuple):
    """One of the lists of an MCP server."""

    kind: SubjectKind
    method: str
    capability: str
    identifier: str

    def name_of(self, entry: Json) -> str:
        """What an entry is known by; empty for a defective one."""
        name = entry.get(self.identifier) if isinstance(entry, dict) else None
        return name if isinstance(name, str) else ""


LISTINGS = {
    "tools": Listing(TOOL, "tools/list", "tools", "name"),
    "prompts": Listing(PROMPT, "prompts/list", "prompts", "name"),
    "resources": Listing(RESOURCE, "resources/list", "resources", "uri"),
    "resourceTemplates": Listing(TEMPLATE, "resources/templates/list", "resources", "uriTemplate"),
}
