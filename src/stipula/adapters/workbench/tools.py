"""What a server declares about a tool, as far as tests depend on it."""

from dataclasses import dataclass
from functools import cached_property

from stipula.documents import Json
from stipula.schema import link
from stipula.schema.validation import Validator
from stipula_models.workbench import ExecutionEffect


@dataclass(frozen=True, eq=False)
class Tool:
    listed: dict[str, Json]

    @property
    def effect(self) -> ExecutionEffect:
        match self.listed.get("annotations"):
            case {"readOnlyHint": True}:
                return "read_only"
            case {"readOnlyHint": False} | {"destructiveHint": bool()}:
                return "consequential"
        return "unknown"

    @cached_property
    def output_validator(self) -> Validator | None:
        """Raises `InputError` if the output schema is defective."""
        schema = self.listed.get("outputSchema")
        return None if schema is None else Validator(link(schema, "outputSchema"))


def tools_by_name(listing: list[Json]) -> dict[str, Tool]:
    """Of two tools with one name, the one that is not read-only counts."""
    tools = [Tool(each) for each in listing if isinstance(each, dict) and each.get("name")]
    tools.sort(key=lambda tool: tool.effect != "read_only")
    return {str(tool.listed["name"]): tool for tool in tools}
