"""A method for each tool of an MCP contract."""

from collections.abc import Iterator

from stipula.codegen.clients.methods import Method, dict_of, invites_others, python_names
from stipula.codegen.spelling import Argument, SpelledTypes
from stipula.codegen.text import literal
from stipula.contract.model import Subject
from stipula.schema.applicators import in_place_subschemas


def tool_methods(tools: list[Subject], spelled: SpelledTypes) -> Iterator[Method]:
    names = python_names(tool.name for tool in tools)
    for tool in tools:
        arguments, values, takes_others = _input(tool, spelled)
        output = spelled.side(tool.name, "output")
        description = tool.metadata.get("description")
        yield Method(
            names[tool.name],
            arguments,
            returns=output or "_CallToolResult",
            call=f"{literal(tool.name)}, {values}, has_output={output is not None}",
            description=description if isinstance(description, str) else "",
            takes_others=takes_others,
        )


def _input(tool: Subject, spelled: SpelledTypes) -> tuple[list[Argument], str, bool]:
    """A keyword for each property. An input that is a union of objects is one argument."""
    schema = tool.schemas["input"]
    if (attributes := spelled.arguments(tool.name, "input")) is None:
        if any(
            part.get("properties") for part in in_place_subschemas(schema.root, schema.definitions)
        ):
            annotation = spelled.side(tool.name, "input") or "_typing.Any"
            return [Argument("arguments", "", annotation, True, "")], "arguments", False
        attributes = []
    names = python_names(each.wire_name for each in attributes)
    arguments = [each._replace(name=names[each.wire_name]) for each in attributes]
    takes_others = invites_others(schema, names)
    return arguments, f"_given({dict_of(names.items(), with_others=takes_others)})", takes_others
