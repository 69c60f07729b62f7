"""Types as the text of annotations, which datamodel-code-generator writes.

It is given widened types with numbered names, and none of the user's keywords. So extensions such
as `customTypePath`, which make it import or emit code, never reach it.
"""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from datamodel_code_generator import DataModelType, PythonVersion
from datamodel_code_generator.model import get_data_model_types
from datamodel_code_generator.parser.jsonschema import JsonSchemaParser
from pydantic import MISSING

from stipula.codegen.catalog import Catalog
from stipula.codegen.expressions import TypeExpression, Types, record_of
from stipula.codegen.naming import NATIVE_IMPORTS
from stipula.codegen.runtime.linking import list_names
from stipula.codegen.text import literal
from stipula.documents.pointers import Json

TOKEN = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|([^\s\[\](),|="']+)""")
_MODELS = get_data_model_types(DataModelType.PydanticV2BaseModel, PythonVersion.PY_311)
_OPTIONS: dict[str, Any] = {
    "data_model_type": _MODELS.data_model,
    "data_model_root_type": _MODELS.root_model,
    "data_model_field_type": _MODELS.field_model,
    "data_type_manager_type": _MODELS.data_type_manager,
    "target_python_version": "3.11",
    "use_union_operator": True,
    "use_standard_collections": True,
    "enum_field_as_literal": "all",
    "use_tuple_for_fixed_items": True,
    "formatters": [],
}
_QUALIFIED = {
    "Any": "_typing.Any",
    "Literal": "_typing.Literal",
    **{f"_{name}": f"_{module}.{name}" for name, module in NATIVE_IMPORTS.items()},
    "_DecimalNumber": "_decimal.Decimal",
}
# `A | B | C` nests once for each member, and Python and its type checkers recurse into it.
_WIDEST_UNION = 64

_Part = str | TypeExpression
"""The name of a type, or some members of a wide union, which stand in parentheses."""


class Argument(NamedTuple):
    """An attribute of a class, as a keyword of a function."""

    name: str
    wire_name: str
    annotation: str
    is_required: bool
    description: str
    has_default: bool = False


class SpelledTypes:
    """The types of one package, with the text of each of their expressions.

    In that text a native type has an underscore in front, which no name from a contract has.
    """

    def __init__(self, catalog: Catalog, types: Types) -> None:
        self.types = types
        self._catalog = catalog
        pending = [x for name in types.names() for x in types.expressions_of(name)]
        shapes = set()
        for expression in pending:
            parts: list[_Part] = []
            shapes.add(json.dumps(_numbered(expression, parts)))
            pending += [part for part in parts if not isinstance(part, str)]
        self._texts = _spell(shapes)

    def text(self, expression: TypeExpression) -> str:
        parts: list[_Part] = []
        text = self._texts[json.dumps(_numbered(expression, parts))]
        names = [part if isinstance(part, str) else f"({self.text(part)})" for part in parts]
        return renamed(text, lambda x: names[int(x[1:])] if re.fullmatch("T[0-9]+", x) else x)

    def side(self, subject: str, side: str) -> str | None:
        """The qualified annotation of a side, or None if it is defective."""
        if (name := self._type_of(subject, side)) is None:
            return None
        alias = self.types.aliases.get(name)
        is_inline = self._catalog.subjects[subject][side] in self._catalog.inline
        return self._qualified(self.text(alias.expression) if alias and is_inline else name)

    def item(self, subject: str, side: str, path: Iterable[str] = ()) -> str | None:
        """Give the qualified annotation of an item of the list at `path`, if there is one."""
        expression = self._unwrap({"$ref": self._type_of(subject, side) or ""})
        for wire_name in path:
            model = self.types.classes.get(self.types.original(expression.get("$ref", "")))
            if model is None:
                return None
            members = {each.wire_name: each.expression for each in model.attributes}
            expression = self._unwrap(members.get(wire_name, {}))
        item = expression.get("items")
        if not isinstance(item, dict):
            return None
        return self._qualified(self.text(item))

    def _unwrap(self, expression: TypeExpression) -> TypeExpression:
        """Look through an alias, and through a union with null."""
        alias = self.types.aliases.get(self.types.original(expression.get("$ref", "")))
        if alias is not None:
            expression = alias.expression
        members = [each for each in expression.get("anyOf", ()) if each != {"type": "null"}]
        if len(members) == 1:
            return dict(members[0])
        return expression

    def arguments(self, subject: str, side: str) -> list[Argument] | None:
        """The attributes of a side, with qualified annotations, if it is one class."""
        model = self.types.classes.get(self._type_of(subject, side) or "")
        if model is None:
            return None
        return [
            Argument(
                x.name,
                x.wire_name,
                self._qualified(self.text(x.expression)),
                x.is_required,
                x.description,
                has_default=x.default is not MISSING,
            )
            for x in model.attributes
        ]

    def _type_of(self, subject: str, side: str) -> str | None:
        key = self._catalog.subjects.get(subject, {}).get(side)
        return None if key is None else self.types.values[key]

    def _qualified(self, text: str) -> str:
        return renamed(text, lambda x: f"_models.{x}" if x in self.types else _QUALIFIED.get(x, x))


def qualified_imports(code: str) -> list[str]:
    """The import lines that the qualified annotations in `code` need, but for `_models`."""
    modules = {name.partition(".")[0] for name in _QUALIFIED.values()}
    used = {name.lstrip("*").partition(".")[0] for name in list_names(code) if "." in name}
    return [f"import {module[1:]} as {module}" for module in sorted(modules & used)]


def renamed(annotation: str, rename: Callable[[str], str]) -> str:
    """Every name in an annotation changed, and the text of its literals left alone."""
    return TOKEN.sub(lambda token: token[1] or rename(token[2]), annotation)


def _numbered(expression: Json, parts: list[_Part]) -> Json:
    """With `T0`, `T1` and so on for its parts, so that like expressions are spelled once."""

    def number(part: _Part) -> Json:
        parts.append(part)
        return {"type": "string", "x-python-type": f"T{len(parts) - 1}"}

    if "$ref" in expression:
        return number(expression["$ref"])
    if (width := len(members := expression.get("anyOf", ()))) > _WIDEST_UNION:
        size = max(_WIDEST_UNION, width // _WIDEST_UNION)
        return {"anyOf": [number({"anyOf": members[n : n + size]}) for n in range(0, width, size)]}
    numbered = dict(expression)
    for key in ("items", "additionalProperties", "anyOf", "prefixItems"):
        if isinstance(inner := expression.get(key), dict):
            numbered[key] = _numbered(inner, parts)
        elif isinstance(inner, list):
            numbered[key] = [_numbered(part, parts) for part in inner]
    return numbered


def _spell(distinct: Iterable[str]) -> dict[str, str]:
    texts = sorted(distinct)
    record = record_of({f"field_{n}": json.loads(text) for n, text in enumerate(texts)})
    # Its `generate` would tune the garbage collector of the whole process.
    code = JsonSchemaParser(json.dumps(record), **_OPTIONS).parse(with_import=False, format_=False)
    return dict(zip(texts, _annotations_in(str(code)), strict=True))


def _annotations_in(code: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.AnnAssign):
            text = ast.unparse(node.annotation)
            yield TOKEN.sub(lambda x: x[2] or literal(ast.literal_eval(x[1])), text)
