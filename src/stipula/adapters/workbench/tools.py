"""What a server declares about a tool, as far as tests depend on it."""

from dataclasses import dataclass
from functools import cached_property

from stipula.documents.pointers import Json
from stipula.schema.linker import link
from stipula.schema.validation import Validator


@dataclass(frozen=True, eq=False)
class Tool:
    listed: dict[str, Json]

    @property
    def is_read_only(self) -> bool:
        annotations = self.listed.get("annotations")
        return isinstance(annotations, dict) and annotations.get("readOnlyHint") is True

    @cached_property
    def output_validator(self) -> Validator | None:
        """Raises `InputError` if the output schema is defective."""
        schema = self.listed.get("outputSchema")
        return None if schema is None else Validator(link(schema, "outputSchema"))


def tools_by_name(listing: list[Json]) -> dict[str, Tool]:
    """Of two tools with one name, the one that is not read-only counts."""
    tools = [Tool(each) for each in listing if isinstance(each, dict) and each.get("name")]
    tools.sort(key=lambda tool: not tool.is_read_only)
    return {str(tool.listed["name"]): tool for tool in tools}
