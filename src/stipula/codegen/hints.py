"""Has datamodel-code-generator write the text of type annotations.

It is given finished types and none of the user's keywords. So extensions such as `customTypePath`,
which would make it import or emit code, never reach it.
"""

import ast
import json
import re
from collections.abc import Callable
from typing import Any

from datamodel_code_generator.types import DataType

from stipula.codegen.expressions import (
    Listed,
    ListOf,
    MapOf,
    Named,
    Native,
    Plain,
    TupleOf,
    TypeExpression,
    UnionOf,
)
from stipula.codegen.text import literal

# `A | B | C` nests once for each member, and Python and its type checkers recurse into it.
_WIDEST_UNION = 64
_STRING_OR_LITERAL = re.compile(r"""(?P<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|Literal""")


class HintWriter:
    """Writes annotations for one sort of place, and each distinct one only once."""

    def __init__(self, spell_name: Callable[[Plain | Native | Named], str]) -> None:
        """`spell_name` gives the name that a type has there, such as `date` or `_datetime.date`."""
        self._spell_name = spell_name
        self._texts: dict[TypeExpression, str] = {}

    def write(self, expression: TypeExpression) -> str:
        text = self._texts.get(expression)
        if text is None:
            text = self._write_new(expression)
            self._texts[expression] = text
        return text

    def _write_new(self, expression: TypeExpression) -> str:
        match expression:
            case Plain() | Native() | Named():
                return self._spell_name(expression)
            case Listed(texts):
                hint = _write_hint(literals=[json.loads(text) for text in texts])
                return _STRING_OR_LITERAL.sub(self._respell, hint)
            case ListOf(item):
                return _write_hint(self.write(item), is_list=True)
            case MapOf(value):
                return _write_hint(self.write(value), is_dict=True)
            case TupleOf(items):
                return _write_hint(*map(self.write, items), is_tuple=True)
            case UnionOf(members) if len(members) > _WIDEST_UNION:
                return _write_hint(*self._write_groups(members))
            case UnionOf(members):
                return _write_hint(*map(self.write, members))

    def _write_groups(self, members: tuple[TypeExpression, ...]) -> list[str]:
        """Write a wide union as several in parentheses, which keeps its syntax tree shallow."""
        size = max(_WIDEST_UNION, len(members) // _WIDEST_UNION)
        groups = [members[start : start + size] for start in range(0, len(members), size)]
        return [f"({self.write(UnionOf(group))})" for group in groups]

    def _respell(self, token: re.Match[str]) -> str:
        """Give strings the double quotes of all our other code, and `Literal` its name here."""
        if token["string"]:
            return literal(ast.literal_eval(token["string"]))
        return self._spell_name(Plain("Literal"))


def _write_hint(*inner: str, **form: Any) -> str:
    """Write a container of the `inner` types or, if `form` names none, their union."""
    data_type = DataType(
        data_types=[DataType(type=text) for text in inner],
        use_union_operator=True,
        use_standard_collections=True,
        **form,
    )
    return data_type.type_hint
