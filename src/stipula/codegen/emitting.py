"""The statements that define a package's classes, enums and aliases."""

import ast
from collections.abc import Container
from typing import NamedTuple

from pydantic import MISSING

from stipula.codegen.expressions import ANY, Alias, Attribute, Class, Enumeration, map_of, scalar
from stipula.codegen.naming import NATIVE_IMPORTS, member_names
from stipula.codegen.runtime.linking import list_names
from stipula.codegen.spelling import SpelledTypes, renamed
from stipula.codegen.text import docstring, literal
from stipula.schema.graphs import reachable

_INDENT = "    "


class Statement(NamedTuple):
    code: str
    names: set[str]
    """All that it uses, of the package and from outside."""


def emit(name: str, spelled: SpelledTypes, defined: Container[str]) -> Statement:
    """An alias quotes the package's types that are not `defined` when it is."""
    writer, types = _StatementWriter(spelled, defined), spelled.types
    if name in types.classes:
        lines = writer.model(name, types.classes[name])
    elif name in types.enums:
        lines = writer.enum(name, types.enums[name])
    else:
        lines = writer.alias(name, types.aliases[name])
    return Statement("\n".join(lines), writer.names)


class _StatementWriter:
    def __init__(self, spelled: SpelledTypes, defined: Container[str]) -> None:
        self._defined = defined
        self._spelled = spelled
        self._types = spelled.types
        self.names: set[str] = set()

    def model(self, name: str, model: Class) -> list[str]:
        attributes = {attribute.name for attribute in model.attributes}
        body = []
        for attribute in model.attributes:
            body.append(self._attribute(attribute, attributes))
            body += filter(None, [docstring(attribute.description, _INDENT)])
        if model.extra_values != ANY:
            extras = self._annotation(self._spelled.text(map_of(model.extra_values)), attributes)
            line = f"__pydantic_extra__: {extras} = {self._use('Field')}(init=False)"
            body.append(f"{line}  # pyright: ignore[reportIncompatibleVariableOverride]")
        bases = self._use("_Model") + (', extra="forbid"' if model.is_closed else "")
        return _class(name, bases, model.description, body)

    def enum(self, name: str, enum: Enumeration) -> list[str]:
        members = [f"{member} = {literal(x)}" for x, member in member_names(enum.values).items()]
        return _class(name, self._annotation("_StrEnum"), enum.description, members)

    def alias(self, name: str, alias: Alias) -> list[str]:
        value = self._annotation(self._spelled.text(alias.expression))
        is_recursive = self._is_recursive(name)
        if self._looks_ahead(value):
            value = self._with_forward_references(value, is_recursive)
        checked = f'{self._use("Annotated")}[{value}, {self._use("_PACKAGE")}.checked("{name}")]'
        line = f'{name} = {self._use("TypeAliasType")}("{name}", {checked})'
        if not is_recursive:
            return [line, *filter(None, [docstring(alias.description)])]
        # pyright cannot follow a `TypeAliasType` into itself, once something above has used it.
        declaration = f"{name}: {self._annotation('_TypeAlias')} = {value}"
        for_checkers = filter(None, [declaration, docstring(alias.description, _INDENT)])
        condition = f"if {self._use('TYPE_CHECKING')}:"
        return [condition, *(_INDENT + x for x in for_checkers), "else:", _INDENT + line]

    def _with_forward_references(self, text: str, is_recursive: bool) -> str:
        """The whole is never one quotation, which FastAPI would look up in the wrong module.

        An alias that holds itself is quoted by whole alternatives, as mypy needs it.
        """
        line = text.encode()  # `ast.get_source_segment` would split it again for each member

        def quoted(node: ast.expr) -> str:
            part = line[node.col_offset : node.end_col_offset].decode()
            return literal(part) if self._looks_ahead(part) else part

        def alternatives(node: ast.expr) -> list[str]:
            match node:
                case ast.BinOp(left, _, right):
                    return [*alternatives(left), *alternatives(right)]
                case ast.Subscript(ast.Name(generic), inside) if (
                    generic != "Literal" and not is_recursive
                ):
                    parts = inside.elts if isinstance(inside, ast.Tuple) else [inside]
                    return [f"{generic}[{', '.join(map(quoted, parts))}]"]
            return [quoted(node)]

        parts = alternatives(ast.parse(text, mode="eval").body)
        parts += [self._annotation("_Never")] if parts == [literal(text)] else []
        return f"{self._use('Union')}[{', '.join(parts)}]" if len(parts) > 1 else parts[0]

    def _is_recursive(self, alias: str) -> bool:
        def uses(name: str) -> list[str]:
            text = self._spelled.text(self._types.aliases[name].expression)
            return [used for used in list_names(text) if used in self._types.aliases]

        return alias in reachable(uses(alias), uses)

    def _looks_ahead(self, text: str) -> bool:
        return any(x in self._types and x not in self._defined for x in list_names(text))

    def _attribute(self, attribute: Attribute, attributes: set[str]) -> str:
        text, default = self._spelled.text(attribute.expression), attribute.default
        is_built = isinstance(default, list | dict) or self._types.converts(attribute.expression)
        text = self._annotation(text, attributes)
        is_whole = isinstance(default, float) and default.is_integer()
        default = int(default) if is_whole and attribute.expression != scalar("number") else default
        if not attribute.is_required and default is MISSING and attribute.expression != ANY:
            text += " | MISSING"
        if attribute.name != attribute.wire_name:
            # Inside `Annotated`, type checkers keep the attribute's name for the constructor.
            alias = f"{self._use('Field')}(alias={literal(attribute.wire_name)})"
            text = f"{self._use('Annotated')}[{text}, {alias}]"
        if default is MISSING:
            text += "" if attribute.is_required else f" = {self._use('MISSING')}"
        elif is_built and default is not None:
            text += f" = {self._use('Field')}(default={literal(default)}, validate_default=True)"
        else:
            text += f" = {literal(default)}"
        return f"{attribute.name}: {text}"

    def _annotation(self, text: str, attributes: Container[str] = ()) -> str:
        """A native type loses its underscore, unless a type or an attribute would hide it."""

        def spell(name: str) -> str:
            plain = name.removeprefix("_")
            is_free = plain in NATIVE_IMPORTS and plain not in self._types
            return self._use(plain if is_free and plain not in attributes else name)

        return renamed(text, spell)

    def _use(self, name: str) -> str:
        self.names.add(name)
        return name


def _class(name: str, bases: str, description: str, body: list[str]) -> list[str]:
    summary = docstring(description, _INDENT)
    lines = [summary, *([""] if body else []), *body] if summary else body or ["pass"]
    return [f"class {name}({bases}):", *(_INDENT + line if line else "" for line in lines)]
