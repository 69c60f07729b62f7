"""The method that a client has for each tool of an MCP contract."""

from typing import NamedTuple

from stipula.codegen.clients.methods import Method, invites_others, python_names, write_dict
from stipula.codegen.spelling import Argument, SpelledTypes
from stipula.codegen.text import literal
from stipula.contract.model import Subject
from stipula.schema.applicators import in_place_subschemas


class _ToolInput(NamedTuple):
    arguments: list[Argument]
    code: str
    """The expression that gathers the arguments into the tool's input."""
    takes_others: bool


def tool_methods(tools: list[Subject], spelled: SpelledTypes) -> list[Method]:
    names = python_names([tool.name for tool in tools])
    methods = []
    for tool in tools:
        tool_input = _plan_input(tool, spelled)
        output = spelled.side(tool.name, "output")
        description = tool.metadata.get("description")
        if not isinstance(description, str):
            description = ""
        method = Method(
            names[tool.name],
            tool_input.arguments,
            returns=output or "_CallToolResult",
            call=f"{literal(tool.name)}, {tool_input.code}, has_output={output is not None}",
            description=description,
            takes_others=tool_input.takes_others,
        )
        methods.append(method)
    return methods


def _plan_input(tool: Subject, spelled: SpelledTypes) -> _ToolInput:
    """Each property is a keyword, but an input that is a union of objects is one argument."""
    side = tool.sides["input"]
    schema = side.readable_schema
    attributes = spelled.arguments(tool.name, "input")
    if attributes is None:
        parts = in_place_subschemas(schema.root, schema.definitions)
        if any(part.get("properties") for part in parts):
            annotation = spelled.side(tool.name, "input") or "_typing.Any"
            return _ToolInput([Argument("arguments", "", annotation, True, "")], "arguments", False)
        attributes = []

    names = python_names([each.wire_name for each in attributes])
    arguments = [each._replace(name=names[each.wire_name]) for each in attributes]
    takes_others = invites_others(schema, names)
    code = f"_given({write_dict(names, with_others=takes_others)})"
    return _ToolInput(arguments, code, takes_others)
