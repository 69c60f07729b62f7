"""The text of a service's abstract methods, whichever protocol they answer."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from stipula.codegen.clients.methods import OTHERS, describe_method
from stipula.codegen.spelling import Argument
from stipula.codegen.text import docstring

_INDENT = "    "


@dataclass(frozen=True)
class AbstractMethod:
    """A method that the user must write.

    Its keywords have no defaults. A type checker then accepts an override with or without its own,
    and points at one that still takes a keyword which the contract has dropped.
    """

    name: str
    arguments: Sequence[Argument]
    returns: str
    description: str
    takes_others: bool = False

    def write(self) -> str:
        """Write the method, indented for the body of a class."""
        parameters = ["self"]
        if self.arguments:
            parameters.append("*")
        parameters += [f"{each.name}: {annotate_keyword(each)}" for each in self.arguments]
        if self.takes_others:
            parameters.append(f"**{OTHERS}: _typing.Any")

        body = docstring(describe_method(self.description, self.arguments), _INDENT) or "..."
        lines = ["@_abstractmethod", f"def {self.name}("]
        lines += [f"{_INDENT}{parameter}," for parameter in parameters]
        lines += [f") -> {self.returns}:", _INDENT + body]
        return textwrap.indent("\n".join(lines), _INDENT)


def annotate_keyword(argument: Argument) -> str:
    """A value that was not sent is `MISSING`, unless the contract has a default for it."""
    if argument.is_required or argument.has_default:
        return argument.annotation
    return f"{argument.annotation} | _MISSING"


def claim_name(wanted: str, taken: set[str]) -> str:
    """Return a name for a method that no operation or tool has, and note it as taken."""
    while wanted in taken:
        wanted += "_"
    taken.add(wanted)
    return wanted
