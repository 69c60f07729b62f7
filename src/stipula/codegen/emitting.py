"""Writes the statements that define a package's classes, enums and aliases."""

from collections.abc import Container

from pydantic import MISSING

from stipula.codegen.expressions import (
    ANY,
    FLOAT,
    NONE,
    Listed,
    ListOf,
    MapOf,
    Named,
    Native,
    Plain,
    TupleOf,
    TypeExpression,
    list_alternatives,
    list_parts,
    make_union,
    walk_names,
)
from stipula.codegen.hints import HintWriter
from stipula.codegen.package_types import Attribute, PackageTypes
from stipula.codegen.text import docstring, literal
from stipula.schema.graphs import reachable

_INDENT = "    "
# An attribute may have one of these names too, and would then hide the type within its class.
_LOWER_CASE_TYPES = frozenset({"date", "datetime", "time", "timedelta"})


class StatementWriter:
    """Writes the definition of each type of one package."""

    def __init__(self, types: PackageTypes) -> None:
        self._types = types
        self._hints = HintWriter(self._spell_name)
        self._guarded_hints = HintWriter(self._spell_guarded_name)

    def spell_import(self, name: str) -> str:
        """Give the name of an import. It has an underscore if one of the types is so named."""
        if name in self._types:
            return f"_{name}"
        return name

    def write_class(self, name: str) -> str:
        model = self._types.classes[name]
        hints = self._hints
        if any(attribute.name in _LOWER_CASE_TYPES for attribute in model.attributes):
            hints = self._guarded_hints
        body = []
        for attribute in model.attributes:
            body.append(self._write_attribute(attribute, hints))
            if attribute.description.strip():
                body.append(docstring(attribute.description, _INDENT))
        if model.extra_values != ANY:
            body.append(
                f"__pydantic_extra__: {hints.write(MapOf(model.extra_values))} = Field(init=False)"
                "  # pyright: ignore[reportIncompatibleVariableOverride]"
            )
        bases = "_Model"
        if model.is_closed:
            bases += ', extra="forbid"'
        return _write_class_statement(name, bases, model.description, body)

    def write_enum(self, name: str) -> str:
        enum = self._types.enums[name]
        base = "StrEnum"
        if all(isinstance(value, int) for value in enum.members.values()):
            base = "IntEnum"
        body = [f"{member} = {literal(value)}" for member, value in enum.members.items()]
        return _write_class_statement(name, self.spell_import(base), enum.description, body)

    def write_alias(self, name: str, defined: Container[str]) -> str:
        """Write an alias. It quotes those of the package's types that are not `defined` yet."""
        alias = self._types.aliases[name]
        check = f'_PACKAGE.checked("{name}")'
        flat_list = self.find_flat_list(name)
        if flat_list is not None:
            lines = [f"{name} = Annotated[{self._hints.write(flat_list)}, {check}]"]
            return _join_lines([*lines, docstring(alias.description)])

        is_recursive = self._is_recursive(name)
        value = self._write_quoting(alias.expression, defined, is_recursive)
        definition = f'{name} = TypeAliasType("{name}", Annotated[{value}, {check}])'
        if not is_recursive:
            return _join_lines([definition, docstring(alias.description)])

        # pyright cannot follow a `TypeAliasType` into itself, once something above has used it.
        lines = [
            "if TYPE_CHECKING:",
            f"{_INDENT}{name}: {self.spell_import('TypeAlias')} = {value}",
        ]
        if alias.description.strip():
            lines.append(_INDENT + docstring(alias.description, _INDENT))
        return _join_lines([*lines, "else:", _INDENT + definition])

    def find_flat_list(self, name: str) -> TypeExpression | None:
        """If an alias is a list of scalars, perhaps nullable, return it without any alias inside.

        Such an alias is a plain `Annotated`. FastAPI does not look into a `TypeAliasType`, and
        would pass on only the last value of a query parameter that is repeated.
        """
        alternatives = list_alternatives(self._types.aliases[name].expression)
        array, *others = alternatives
        if not isinstance(array, ListOf) or others not in ([], [NONE]):
            return None
        item = self._types.expand_aliases(array.item)
        if item == ANY or not all(self._is_scalar(member) for member in list_alternatives(item)):
            return None
        return make_union([ListOf(item), *others])

    def _is_scalar(self, expression: TypeExpression) -> bool:
        if isinstance(expression, Named):
            return expression.name in self._types.enums
        return isinstance(expression, Plain | Native | Listed)

    def _is_recursive(self, alias: str) -> bool:
        def list_used_aliases(name: str) -> list[str]:
            used = walk_names(self._types.aliases[name].expression)
            return [each for each in used if each in self._types.aliases]

        return alias in reachable(list_used_aliases(alias), list_used_aliases)

    def _write_quoting(
        self, expression: TypeExpression, defined: Container[str], is_recursive: bool
    ) -> str:
        """Write the value of an alias, which Python evaluates at once."""
        if _is_defined(expression, defined):
            return self._hints.write(expression)
        texts = []
        for alternative in list_alternatives(expression):
            # mypy needs an alias that holds itself to be quoted by whole alternatives.
            if not is_recursive:
                alternative = self._quote_parts(alternative, defined)
            texts.append(self._hints.write(self._quote(alternative, defined)))
        # The whole is never one quotation, which FastAPI would look up in the wrong module.
        if len(texts) == 1 and texts[0].startswith(("'", '"')):
            texts.append(self.spell_import("Never"))
        if len(texts) == 1:
            return texts[0]
        return f"Union[{', '.join(texts)}]"

    def _quote_parts(self, expression: TypeExpression, defined: Container[str]) -> TypeExpression:
        """Quote what stands in a container, so that the container itself need not be quoted."""
        parts = [self._quote(part, defined) for part in list_parts(expression)]
        if isinstance(expression, ListOf):
            return ListOf(parts[0])
        if isinstance(expression, MapOf):
            return MapOf(parts[0])
        if isinstance(expression, TupleOf):
            return TupleOf(tuple(parts))
        return expression

    def _quote(self, expression: TypeExpression, defined: Container[str]) -> TypeExpression:
        if _is_defined(expression, defined):
            return expression
        return Plain(literal(self._hints.write(expression)))

    def _write_attribute(self, attribute: Attribute, hints: HintWriter) -> str:
        annotation = hints.write(attribute.expression)
        may_be_absent = not attribute.is_required and attribute.default is MISSING
        if may_be_absent and attribute.expression != ANY:
            annotation += " | MISSING"
        if attribute.name != attribute.wire_name:
            # Inside `Annotated`, type checkers keep the attribute's name for the constructor.
            annotation = f"Annotated[{annotation}, Field(alias={literal(attribute.wire_name)})]"
        if attribute.is_required:
            return f"{attribute.name}: {annotation}"
        return f"{attribute.name}: {annotation} = {self._write_default(attribute)}"

    def _write_default(self, attribute: Attribute) -> str:
        default = attribute.default
        if default is MISSING:
            return "MISSING"
        if isinstance(default, float) and default.is_integer() and attribute.expression != FLOAT:
            default = int(default)
        is_built = isinstance(default, list | dict) or self._types.converts(attribute.expression)
        if is_built and default is not None:
            return f"Field(default={literal(default)}, validate_default=True)"
        return literal(default)

    def _spell_name(self, named: Plain | Native | Named) -> str:
        if isinstance(named, Native):
            return self.spell_import(named.name)
        return named.name

    def _spell_guarded_name(self, named: Plain | Native | Named) -> str:
        if isinstance(named, Native) and named.name in _LOWER_CASE_TYPES:
            return f"_datetime.{named.name}"
        return self._spell_name(named)


def _is_defined(expression: TypeExpression, defined: Container[str]) -> bool:
    return all(name in defined for name in walk_names(expression))


def _join_lines(lines: list[str]) -> str:
    return "\n".join(line for line in lines if line)


def _write_class_statement(name: str, bases: str, description: str, body: list[str]) -> str:
    blocks = []
    if description.strip():
        blocks.append(_INDENT + docstring(description, _INDENT))
    if body:
        blocks.append(_INDENT + f"\n{_INDENT}".join(body))
    text = "\n\n".join(blocks) or f"{_INDENT}pass"
    return f"class {name}({bases}):\n{text}"
