"""Has datamodel-code-generator write the classes and aliases.

It is given widened types under our names, and none of the user's keywords. So extensions such as
`customTypePath`, which make it import or emit code, never reach it.
"""

import ast
import json
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from datamodel_code_generator import DataModelType, PythonVersion
from datamodel_code_generator.model import get_data_model_types
from datamodel_code_generator.parser.jsonschema import JsonSchemaParser
from pydantic import MISSING

from stipula.codegen.expressions import (
    ANY,
    Attribute,
    Class,
    TypeExpression,
    Types,
    map_of,
    named,
    record_of,
    scalar,
)
from stipula.codegen.text import docstring, literal

_INDENT = "    "
_MODELS = get_data_model_types(
    DataModelType.PydanticV2BaseModel, PythonVersion.PY_311, use_type_alias=True
)
_OPTIONS: dict[str, Any] = {
    "data_model_type": _MODELS.data_model,
    "data_model_root_type": _MODELS.root_model,
    "data_model_field_type": _MODELS.field_model,
    "data_type_manager_type": _MODELS.data_type_manager,
    "target_python_version": "3.11",
    "use_union_operator": True,
    "use_standard_collections": True,
    "target_pydantic_version": "2.14",
    "base_class": "schema._Model",
    "custom_class_name_generator": str,
    "custom_template_dir": Path(__file__).with_name("templates"),
    "skip_root_model": True,
    "class_name": "Skipped__Root",  # or the root, although skipped, takes the name Model
    "treat_dot_as_module": False,
    "enum_field_as_literal": "all",
    "use_type_alias": True,
    "keep_self_referencing_array_items": True,
    "use_tuple_for_fixed_items": True,
    "use_double_quotes": True,
    "formatters": ["builtin"],
    "builtin_format_line_length": 100,
}


class _ExpressionParser(JsonSchemaParser):
    def _ref_branch_takes_no_site_parts(self, obj: object, branch: object) -> bool:
        """Nothing stands beside our unions. To find that out, it would mute all warnings."""
        return True


class _Line(NamedTuple):
    """A field's line, around its type."""

    before: str
    after: str
    expression: TypeExpression
    summary: str = ""


def emit(types: Types) -> str:
    """The definitions, each after those that it uses, without their imports."""
    definitions: dict[str, TypeExpression] = {}
    template_data: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for name, alias in types.aliases.items():
        definitions[name] = alias.expression
        template_data[named(name)["$ref"]] = {"summary": docstring(alias.description)}
    for name, model in types.classes.items():
        lines = _lines(model)
        # Its time goes by the field, so it spells each type of a class only once.
        distinct = {json.dumps(line.expression): line.expression for line in lines}
        definitions[name] = record_of({f"field_{n}": x for n, x in enumerate(distinct.values())})
        numbers = {text: number for number, text in enumerate(distinct)}
        summary = docstring(model.description, _INDENT)
        numbered = [(line, numbers[json.dumps(line.expression)]) for line in lines]
        data = {"summary": summary, "lines": numbered, "is_closed": model.is_closed}
        template_data[named(name)["$ref"]] = data
    if not definitions:
        return ""
    widened = {"$defs": dict(sorted(definitions.items()))}
    # Its `generate` would tune the garbage collector of the whole process.
    parser = _ExpressionParser(json.dumps(widened), extra_template_data=template_data, **_OPTIONS)
    return _without_imports(str(parser.parse()))


def _lines(model: Class) -> list[_Line]:
    lines = [_line(attribute) for attribute in model.attributes]
    if model.extra_values != ANY:
        extras = map_of(model.extra_values)
        lines.append(_Line("__pydantic_extra__: ", " = Field(init=False)", extras))
    return lines


def _line(attribute: Attribute) -> _Line:
    before, after, default = f"{attribute.name}: ", "", attribute.default
    if (
        isinstance(default, float)
        and default.is_integer()
        and attribute.expression != scalar("number")
    ):
        default = int(default)
    if not attribute.is_required and default is MISSING and attribute.expression != ANY:
        after = " | MISSING"
    if attribute.name != attribute.wire_name:
        # Inside `Annotated`, type checkers keep the attribute's name for the constructor.
        before += "Annotated["
        after += f", Field(alias={literal(attribute.wire_name)})]"
    if isinstance(default, list | dict):
        after += f" = Field(default={literal(default)}, validate_default=True)"
    elif not attribute.is_required:
        after += " = MISSING" if default is MISSING else f" = {literal(default)}"
    return _Line(before, after, attribute.expression, docstring(attribute.description, _INDENT))


def _without_imports(code: str) -> str:
    first = next(x for x in ast.parse(code).body if not isinstance(x, ast.Import | ast.ImportFrom))
    return code.split("\n", first.lineno - 1)[-1].rstrip() + "\n"
