"""Gives clients and services the annotations of a package's types.

Their modules have keywords that the contract names, which could hide any plain name. So each name
in these annotations is qualified by a module with an underscore, as in `_models.Pet`.
"""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import MISSING

from stipula.codegen.catalog import Catalog
from stipula.codegen.expressions import (
    NONE,
    ListOf,
    Named,
    Native,
    Plain,
    TypeExpression,
    list_alternatives,
)
from stipula.codegen.hints import HintWriter
from stipula.codegen.package_types import Class, PackageTypes

QUALIFIED_IMPORTS = [
    f"import {module} as _{module}" for module in ("datetime", "decimal", "typing", "uuid")
]
"""The imports that the annotations may need, besides `_models`."""

_QUALIFIED = {
    "Any": "_typing.Any",
    "Literal": "_typing.Literal",
    "date": "_datetime.date",
    "datetime": "_datetime.datetime",
    "time": "_datetime.time",
    "timedelta": "_datetime.timedelta",
    "Decimal": "_decimal.Decimal",
    "DecimalNumber": "_decimal.Decimal",
    "UUID": "_uuid.UUID",
}


class Argument(NamedTuple):
    """An attribute of a class, as a keyword of a function."""

    name: str
    wire_name: str
    annotation: str
    is_required: bool
    description: str
    has_default: bool = False


class SpelledTypes:
    """The annotations of the sides of one package. A side that is unreadable has None."""

    def __init__(self, catalog: Catalog, types: PackageTypes) -> None:
        self._catalog = catalog
        self._types = types
        self._hints = HintWriter(_qualify)

    def side(self, subject: str, side: str) -> str | None:
        """Give the annotation of a whole side."""
        key = self._find_key(subject, side)
        if key is None:
            return None
        name = self._types.values[key]
        # `int` says more to a caller than `ListPets_QueryLimit` does.
        if key in self._catalog.inline and name in self._types.aliases:
            return self._hints.write(self._types.aliases[name].expression)
        return self._hints.write(Named(name))

    def item(self, subject: str, side: str, path: Iterable[str] = ()) -> str | None:
        """Give the annotation of an item of the list at `path`, if there is such a list."""
        key = self._find_key(subject, side)
        if key is None:
            return None
        expression = self._unwrap(Named(self._types.values[key]))
        for wire_name in path:
            member = _find_attribute_type(self._find_class(expression), wire_name)
            if member is None:
                return None
            expression = self._unwrap(member)
        if isinstance(expression, ListOf):
            return self._hints.write(expression.item)
        return None

    def arguments(self, subject: str, side: str) -> list[Argument] | None:
        """Give the attributes of a side, if it is one class."""
        key = self._find_key(subject, side)
        if key is None:
            return None
        model = self._types.classes.get(self._types.values[key])
        if model is None:
            return None
        return [
            Argument(
                attribute.name,
                attribute.wire_name,
                self._hints.write(attribute.expression),
                attribute.is_required,
                attribute.description,
                has_default=attribute.default is not MISSING,
            )
            for attribute in model.attributes
        ]

    def _find_key(self, subject: str, side: str) -> str | None:
        return self._catalog.subjects.get(subject, {}).get(side)

    def _find_class(self, expression: TypeExpression) -> Class | None:
        if isinstance(expression, Named):
            return self._types.classes.get(expression.name)
        return None

    def _unwrap(self, expression: TypeExpression) -> TypeExpression:
        """Look through aliases, and through a union with null."""
        expanded = self._types.expand_aliases(expression)
        others = [member for member in list_alternatives(expanded) if member != NONE]
        if len(others) == 1:
            return others[0]
        return expanded


def _find_attribute_type(model: Class | None, wire_name: str) -> TypeExpression | None:
    if model is not None:
        for attribute in model.attributes:
            if attribute.wire_name == wire_name:
                return attribute.expression
    return None


def _qualify(named: Plain | Native | Named) -> str:
    if isinstance(named, Named):
        return f"_models.{named.name}"
    return _QUALIFIED.get(named.name, named.name)
