"""Types, spelled as the few forms of JSON Schema that the class generator is given."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic import MISSING

from stipula.documents.pointers import Json
from stipula.schema.graphs import reachable

TypeExpression = dict[str, Json]

ANY: TypeExpression = {}


@dataclass
class Attribute:
    name: str
    wire_name: str
    expression: TypeExpression
    is_required: bool
    description: str
    default: Json = MISSING


@dataclass
class Class:
    nodes: list[Json]
    """The subschemas that its instances are held to."""
    description: str
    attributes: list[Attribute] = field(default_factory=list)
    is_closed: bool = False
    extra_values: TypeExpression = field(default_factory=dict)


@dataclass(frozen=True)
class Enumeration:
    nodes: list[Json]
    description: str
    values: list[str]


@dataclass(frozen=True)
class Alias:
    nodes: list[Json]
    description: str
    expression: TypeExpression


@dataclass
class Types:
    """Everything that one package defines, by Python name."""

    classes: dict[str, Class] = field(default_factory=dict)
    enums: dict[str, Enumeration] = field(default_factory=dict)
    aliases: dict[str, Alias] = field(default_factory=dict)
    synonyms: dict[str, str] = field(default_factory=dict)
    """Further names of a class or an alias."""
    values: dict[str, str] = field(default_factory=dict)
    """For each definition's key, the class or alias that holds all its values."""
    inside: dict[str, list[str]] = field(default_factory=dict)
    """For each definition's key, the types that are named after it."""

    def __contains__(self, name: str) -> bool:
        return any(name in x for x in (self.classes, self.enums, self.aliases, self.synonyms))

    def names(self) -> dict[str, Class | Enumeration | Alias]:
        return {**self.classes, **self.enums, **self.aliases}

    def expressions_of(self, name: str) -> list[TypeExpression]:
        if (model := self.classes.get(name)) is not None:
            return [*(x.expression for x in model.attributes), map_of(model.extra_values)]
        return [self.aliases[name].expression] if name in self.aliases else []

    def converts(self, expression: TypeExpression) -> bool:
        """Whether a string or a number may become an enum's member or a native type here."""
        names = reachable(
            named_in(expression),
            lambda name: named_in(self.aliases[name].expression) if name in self.aliases else (),
        )
        return any(name in self.enums or name.startswith("_") for name in names)

    def original(self, name: str) -> str:
        return self.synonyms.get(name, name)


def named(name: str) -> TypeExpression:
    return {"$ref": name}


def named_in(expression: TypeExpression) -> list[str]:
    """Those of its alternatives that are names."""
    return [member["$ref"] for member in expression.get("anyOf", [expression]) if "$ref" in member]


def array_of(item: TypeExpression) -> TypeExpression:
    return {"type": "array", "items": item}


def tuple_of(items: list[TypeExpression]) -> TypeExpression:
    # For a bare tuple inside a tuple, the class generator would invent an alias.
    items = [{"anyOf": [item]} if "prefixItems" in item else item for item in items]
    length = len(items)
    return {"type": "array", "prefixItems": items, "minItems": length, "maxItems": length}


def record_of(fields: dict[str, TypeExpression]) -> TypeExpression:
    closed = {"type": "object", "additionalProperties": False}
    return {**closed, "properties": fields, "required": list(fields)}


def map_of(value: TypeExpression) -> TypeExpression:
    return {"type": "object", "additionalProperties": value or True}


def union_of(expressions: Iterable[TypeExpression]) -> TypeExpression:
    """No type says "nothing", so an empty union is `ANY`, and is left to the check."""
    members = [
        member for expression in expressions for member in expression.get("anyOf", [expression])
    ]
    if not members or ANY in members:
        return ANY
    literals = {json.dumps(value): value for x in members for value in x.get("enum", ())}
    by_text = {"enum" if "enum" in x else json.dumps(x): x for x in members}
    if "enum" in by_text:
        by_text["enum"] = {"enum": list(literals.values())}
    distinct = list(by_text.values())
    distinct.sort(key=lambda member: member == {"type": "null"})
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def scalar(json_type: str) -> TypeExpression:
    return {"type": json_type}


def listed(value: Json) -> TypeExpression:
    """The narrowest type of one listed value. `Literal` holds no float, list or dict."""
    if isinstance(value, float):
        return {"enum": [int(value)]} if value.is_integer() else scalar("number")
    if isinstance(value, list | dict):
        return array_of(ANY) if isinstance(value, list) else map_of(ANY)
    return scalar("null") if value is None else {"enum": [value]}
