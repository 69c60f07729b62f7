"""The classes, enums and aliases that one generated package defines."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import MISSING

from stipula.codegen.expressions import (
    ANY,
    Named,
    Native,
    TypeExpression,
    list_alternatives,
    make_union,
)
from stipula.documents.json_types import JsonArray
from stipula.schema.graphs import reachable


@dataclass
class Attribute:
    name: str
    wire_name: str
    expression: TypeExpression
    is_required: bool
    description: str
    default: Any = MISSING


@dataclass
class Class:
    nodes: JsonArray
    """The subschemas that its instances are held to."""
    description: str
    attributes: list[Attribute] = field(default_factory=list)
    is_closed: bool = False
    extra_values: TypeExpression = ANY
    """The type of the value of a key that it does not declare."""
    tags: dict[str, list[str]] = field(default_factory=dict)
    """The values by which discriminators select it, where its own schema does not list them."""


@dataclass(frozen=True)
class Enumeration:
    nodes: JsonArray
    description: str
    members: dict[str, str | int]
    """The values by their names. They are all strings, or all integers."""


@dataclass(frozen=True)
class Alias:
    nodes: JsonArray
    description: str
    expression: TypeExpression


@dataclass
class PackageTypes:
    """Everything that one package defines, by Python name."""

    classes: dict[str, Class] = field(default_factory=dict)
    enums: dict[str, Enumeration] = field(default_factory=dict)
    aliases: dict[str, Alias] = field(default_factory=dict)
    synonyms: dict[str, str] = field(default_factory=dict)
    """Further names of types, each with the name under which its type is defined."""
    values: dict[str, str] = field(default_factory=dict)
    """For each definition's key, the name of the type that holds all its values."""
    inside: dict[str, list[str]] = field(default_factory=dict)
    """For each definition's key, the types that are named after it."""

    def __contains__(self, name: str) -> bool:
        is_class = name in self.classes or name in self.enums
        return is_class or name in self.aliases or name in self.synonyms

    def collect_defined(self) -> dict[str, Class | Enumeration | Alias]:
        """Return every type under the name with which it is defined, and so without synonyms."""
        return {**self.classes, **self.enums, **self.aliases}

    def get_original(self, name: str) -> str:
        return self.synonyms.get(name, name)

    def expand_aliases(self, expression: TypeExpression) -> TypeExpression:
        """Replace each alias among the alternatives of a type by what it stands for."""
        found = reachable(list_alternatives(expression), self._list_aliased)
        return make_union(member for member in found if not self._list_aliased(member))

    def converts(self, expression: TypeExpression) -> bool:
        """Tell whether a string or a number may become an enum's member or a native type here."""
        for member in reachable(list_alternatives(expression), self._list_aliased):
            if isinstance(member, Native):
                return True
            if isinstance(member, Named) and member.name in self.enums:
                return True
        return False

    def _list_aliased(self, expression: TypeExpression) -> tuple[TypeExpression, ...]:
        if isinstance(expression, Named) and expression.name in self.aliases:
            return list_alternatives(self.aliases[expression.name].expression)
        return ()
