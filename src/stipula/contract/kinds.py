"""The kinds of subject, and the lists in which an MCP server offers four of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from stipula.documents.json_types import JsonValue


@dataclass(frozen=True, eq=False)
class SubjectKind:
    """What a subject is. A layer that treats kinds differently keeps a table of its own."""

    name: str
    """The kind as reports spell it."""
    noun: str
    """The kind as sentences spell it."""
    schema_fields: Mapping[str, str] = field(default_factory=dict)
    """For each side's name, the field of the subject that holds its schema."""
    holds_schemas_in_metadata: bool = False
    """Whether its sides are written somewhere within its other fields, as an operation's are."""


DEFINITION = SubjectKind("definition", "definition")
TOOL = SubjectKind("tool", "tool", {"input": "inputSchema", "output": "outputSchema"})
PROMPT = SubjectKind("prompt", "prompt")
RESOURCE = SubjectKind("resource", "resource")
TEMPLATE = SubjectKind("template", "resource template")
OPERATION = SubjectKind("operation", "operation", holds_schemas_in_metadata=True)
WEBHOOK = SubjectKind("webhook", "webhook", holds_schemas_in_metadata=True)
CALLBACK = SubjectKind("callback", "callback", holds_schemas_in_metadata=True)


class Listing(NamedTuple):
    """One of the lists of an MCP server."""

    kind: SubjectKind
    method: str
    capability: str
    identifier: str

    def name_of(self, entry: JsonValue) -> str:
        """Return what an entry is known by, or an empty string for a defective one."""
        if not isinstance(entry, dict):
            return ""
        name = entry.get(self.identifier)
        if not isinstance(name, str):
            return ""
        return name


LISTINGS = {
    "tools": Listing(TOOL, "tools/list", "tools", "name"),
    "prompts": Listing(PROMPT, "prompts/list", "prompts", "name"),
    "resources": Listing(RESOURCE, "resources/list", "resources", "uri"),
    "resourceTemplates": Listing(TEMPLATE, "resources/templates/list", "resources", "uriTemplate"),
}
