"""Reads the type annotations of generated classes and aliases.

An annotation is read as a list of members: the alternatives that are left once aliases and unions
are unfolded. Each member is a class, an enum, a container, a `Literal` or a scalar type.
"""

from collections.abc import Callable
from enum import Enum
from inspect import get_annotations
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, Union, get_args, get_origin

from pydantic import MISSING, BaseModel

from ...documents.json_types import JsonValue
from .decimals import DecimalNumber
from .linking import evaluate, is_alias, resolve_alias
from .natives import NATIVE_TYPES, NativeType
from .values import wire_names

Members: TypeAlias = list[Any]

_NATIVES = {native.python: native for native in NATIVE_TYPES}
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_DECIMAL_NOTE = get_args(DecimalNumber)[1]


class UnionTag(NamedTuple):
    """The one property that tells the classes of a union apart."""

    name: str
    wire_name: str
    classes: dict[str | bool, type[BaseModel]]
    """The class for each value of the property."""


def is_model(member: Any) -> bool:
    return isinstance(member, type) and issubclass(member, BaseModel)


def is_enum(member: Any) -> bool:
    return isinstance(member, type) and issubclass(member, Enum)


def is_literal(member: Any) -> bool:
    return get_origin(member) is Literal


def is_container(member: Any) -> bool:
    return get_origin(member) in (list, tuple, dict)


def is_array(member: Any) -> bool:
    return get_origin(member) in (list, tuple)


def is_object(member: Any) -> bool:
    return is_model(member) or get_origin(member) is dict


def find_enums(members: Members, kind: type) -> Members:
    """Find the enums whose values are of `kind`, which is `str` or `int`."""
    return [member for member in members if is_enum(member) and issubclass(member, kind)]


def has_decimal_number(members: Members) -> bool:
    return DecimalNumber in members


def find_natives(members: Members) -> list[NativeType]:
    return [_NATIVES[member] for member in members if member in _NATIVES]


def find_scalar_types(members: Members) -> set[type]:
    """Find which of `str`, `int`, `float`, `bool` and `NoneType` the members take as they are."""
    found: set[type] = set()
    for member in members:
        if is_literal(member):
            found.update(type(value) for value in get_args(member))
        elif isinstance(member, type) and member in _JSON_TYPES:
            found.add(member)
    return found


def holds_containers(member: Any) -> bool:
    """Tell whether a list, tuple or dict holds others directly, and so may hold itself."""
    for argument in get_args(member):
        if any(is_container(inner) for inner in list_members(argument)):
            return True
    return False


def list_members(annotation: Any) -> Members:
    """List the alternatives of `annotation`, with aliases and unions unfolded."""
    members: Members = []
    # Each annotation is held here, so that no other object can come to have its id.
    seen: dict[int, Any] = {}
    pending = [annotation]
    while pending:
        current = pending.pop()
        if id(current) in seen or current is MISSING:
            continue
        seen[id(current)] = current
        origin = get_origin(current)
        if origin in (Union, UnionType):
            pending += reversed(get_args(current))
        elif _is_decimal_number(current):
            members.append(DecimalNumber)
        elif origin is Annotated:
            pending.append(get_args(current)[0])
        elif is_alias(current):
            pending += reversed(resolve_alias(current))
        elif current is None:
            members.append(NoneType)
        else:
            members.append(current)
    return list(dict.fromkeys(members))


def list_field_members(model: type[BaseModel], name: str) -> Members:
    return list_members(model.model_fields[name].rebuild_annotation())


def list_extra_members(model: type[BaseModel]) -> Members:
    """List the alternatives for the value of a key that the class does not declare."""
    text = get_annotations(model).get("__pydantic_extra__")
    if not text:
        return [Any]
    _, values = get_args(evaluate(text, model))
    return list_members(values)


def find_union_tag(members: Members) -> UnionTag | None:
    """Find a property that every member requires, and whose values no two members share."""
    if not all(is_model(member) for member in members):
        return None
    for name, wire_name in wire_names(members[0]).items():
        classes: dict[str | bool, type[BaseModel]] = {}
        for member in members:
            values = _list_tag_values(member, name, wire_name)
            if not values or not classes.keys().isdisjoint(values):
                break
            for value in values:
                classes[value] = member
        else:
            return UnionTag(name, wire_name, classes)
    return None


def make_schema(annotation: Any, get_declared: Callable[[str], JsonValue]) -> JsonValue:
    """Make a JSON Schema for the values that belong in `annotation`.

    `get_declared` returns the schema of a type of the package, by its name.
    """
    if is_model(annotation) or is_enum(annotation) or is_alias(annotation):
        return get_declared(annotation.__name__)
    if annotation is Any:
        return True
    if _is_decimal_number(annotation):
        return {"type": "number"}
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is Annotated:  # The alias of a flat list ends in its check, which has its name.
        return get_declared(arguments[-1].name)
    parts = [make_schema(argument, get_declared) for argument in arguments]
    if origin in (Union, UnionType):
        return {"anyOf": parts}
    if origin is dict:
        return {"type": "object", "additionalProperties": parts[1]}
    if origin is list:
        return {"type": "array", "items": parts[0]}
    if origin is tuple:
        return {"type": "array", "prefixItems": parts, "minItems": len(parts), "items": False}
    if annotation in _NATIVES:
        return {"type": "string", "format": _NATIVES[annotation].format}
    return {"type": _JSON_TYPES[annotation or NoneType]}


def _is_decimal_number(annotation: Any) -> bool:
    if get_origin(annotation) is not Annotated:
        return False
    # `typing` may hand out an equal annotation that another generated package made first.
    return _DECIMAL_NOTE in get_args(annotation)


def _list_tag_values(model: type[BaseModel], name: str, wire_name: str) -> list[str | bool]:
    """List the values that a class allows for a property, or none if it cannot serve as a tag."""
    if wire_names(model).get(name) != wire_name or not model.model_fields[name].is_required():
        return []
    values: list[Any] = []
    for member in list_field_members(model, name):
        if is_enum(member):
            values += [each.value for each in member]
        elif is_literal(member):
            values += get_args(member)
        else:
            return []
    # A number may be written as 1 or as 1.0, and pydantic would look up only one of them.
    if all(isinstance(value, str | bool) for value in values):
        return values
    return []
