"""The text of a client's methods, whichever protocol they speak."""

import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from stipula.codegen.naming import attribute_names
from stipula.codegen.spelling import Argument
from stipula.codegen.text import docstring, literal
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema

OTHERS = "others"
"""The name of the keywords that an object does not declare."""

# What the clients define, and the builtins that annotations use.
_RESERVED = frozenset(
    {"aclose", "base_url", "bytes", "close", "http", "mcp", "object", "options", "self", "super"}
    | {"with_options", OTHERS}
)
_OPEN_KEYWORDS = ("additionalProperties", "patternProperties", "unevaluatedProperties")
_INDENT = "    "

# The generic classes that the methods which are not awaited return.
_BLOCKING_RETURNS = {"stream": "_abc.Iterator", "pages": "Pages"}
_ASYNC_RETURNS = {"stream": "_abc.AsyncIterator", "pages": "AsyncPages"}


@dataclass(frozen=True)
class Method:
    """One method of a client, which passes its arguments on to the runtime."""

    name: str
    arguments: Sequence[Argument]
    returns: str
    """For a stream, the type of an item. For pages, the types of a page and of an item."""
    call: str
    """The arguments of the runtime's method, as code."""
    description: str
    kind: Literal["call", "stream", "pages"] = "call"
    takes_others: bool = False
    deprecated: bool = False

    def write(self, *, is_async: bool) -> str:
        """Write the method, indented for the body of a class."""
        lines = []
        if self.deprecated:
            lines.append('@_deprecated("The contract marks this as deprecated.", category=None)')
        lines += self._write_signature(is_async)
        documentation = docstring(describe_method(self.description, self.arguments), _INDENT)
        if documentation:
            lines.append(_INDENT + documentation)
        lines += [_INDENT + statement for statement in self._write_statements(is_async)]
        return textwrap.indent("\n".join(lines), _INDENT)

    def _write_signature(self, is_async: bool) -> list[str]:
        start = "def"
        returns = self.returns
        if self.kind == "call" and is_async:
            start = "async def"
        elif self.kind != "call" and is_async:
            returns = f"{_ASYNC_RETURNS[self.kind]}[{returns}]"
        elif self.kind != "call":
            returns = f"{_BLOCKING_RETURNS[self.kind]}[{returns}]"
        parameters = [f"{_INDENT}{parameter}," for parameter in self._list_parameters()]
        return [f"{start} {self.name}(", *parameters, f") -> {returns}:"]

    def _list_parameters(self) -> list[str]:
        parameters = ["self"]
        if self.arguments:
            parameters.append("*")
        for each in self.arguments:
            if each.is_required:
                parameters.append(f"{each.name}: {each.annotation}")
        for each in self.arguments:
            if not each.is_required:
                parameters.append(f"{each.name}: {each.annotation} | _MISSING = _MISSING")
        if self.takes_others:
            parameters.append(f"**{OTHERS}: _typing.Any")
        return parameters

    def _write_statements(self, is_async: bool) -> list[str]:
        call = f"self._{self.kind}({self.call})"
        if self.kind != "call":
            return [f"return {call}"]
        if is_async:
            call = f"await {call}"
        if self.returns == "None":
            return [call]
        # The runtime gives `Any`, which strict type checkers do not let a method return.
        return [f"_result: {self.returns} = {call}", "return _result"]


def describe_method(description: str, arguments: Sequence[Argument]) -> str:
    """Write the text of a method's docstring, with its described arguments."""
    lines = [description.strip()]
    described = [each for each in arguments if each.description.strip()]
    if described:
        lines.append("\nArgs:")
    for each in described:
        lines.append(f"{_INDENT}{each.name}: {' '.join(each.description.split())}")
    return "\n".join(lines)


def python_names(labels: Iterable[str], also_reserved: Collection[str] = ()) -> dict[str, str]:
    """Give each label a distinct name, and none that a client needs for itself."""
    names = attribute_names(labels)
    for label, name in names.items():
        # No other name ends in an underscore, but for those that pydantic and Python reserve.
        if name in _RESERVED or name in also_reserved:
            names[label] = f"{name}_"
    return names


def write_dict(values: Mapping[str, str], *, with_others: bool = False) -> str:
    """Write the code of a dict, from its keys and the code of their values."""
    entries = [f"{literal(key)}: {code}" for key, code in values.items()]
    if with_others:
        entries.append(f"**{OTHERS}")
    return "{" + ", ".join(entries) + "}"


def invites_others(schema: Schema, declared: Collection[str]) -> bool:
    """Tell whether an object asks for keys beside `declared`. One merely left open does not."""
    for part in in_place_subschemas(schema.root, schema.definitions):
        if any(name not in declared for name in part.get("required", ())):
            return True
        if any(part.get(keyword, False) is not False for keyword in _OPEN_KEYWORDS):
            return True
    return False
