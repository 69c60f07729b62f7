"""Reading the type annotations of generated classes and aliases."""

from collections.abc import Callable
from enum import StrEnum
from inspect import get_annotations
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic import MISSING, BaseModel

from ...schema.explaining.definitions import Json
from .decimals import DecimalNumber
from .linking import evaluate, is_alias, resolved_value
from .natives import NATIVE_TYPES
from .values import wire_names

NATIVES = {native.python: native for native in NATIVE_TYPES}

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


class Tags(NamedTuple):
    """The one property that tells the classes of a union apart."""

    name: str
    wire_name: str
    classes: dict[str | bool, type[BaseModel]]


def is_model(member: Any) -> bool:
    return isinstance(member, type) and issubclass(member, BaseModel)


def is_enum(member: Any) -> bool:
    return isinstance(member, type) and issubclass(member, StrEnum)


def is_array(member: Any) -> bool:
    return get_origin(member) in (list, tuple)


def is_object(member: Any) -> bool:
    return is_model(member) or get_origin(member) is dict


def scalar_types(members: list[Any]) -> set[type]:
    """Those of `str`, `int`, `float`, `bool` and `NoneType` that stand as they are in JSON."""
    literals = (get_args(member) for member in members if get_origin(member) is Literal)
    found = {type(value) for values in literals for value in values}
    return found | {kind for kind in _JSON_TYPES if any(kind is member for member in members)}


def members_of(annotation: Any) -> list[Any]:
    """The alternatives of `annotation`, with aliases and unions unfolded."""
    found: dict[int, Any] = {}
    seen: dict[int, Any] = {}
    pending = [annotation]
    while pending:
        current = pending.pop()
        if id(current) in seen or current is MISSING:
            continue
        seen[id(current)] = current
        if get_origin(current) in (Union, UnionType):
            pending += reversed(get_args(current))
        elif get_origin(current) is Annotated:
            if _is_decimal_number(current):
                found[id(DecimalNumber)] = DecimalNumber
            else:
                pending.append(get_args(current)[0])
        elif is_alias(current):
            pending += reversed(resolved_value(current))
        else:
            found[id(current)] = NoneType if current is None else current
    return list(dict.fromkeys(found.values()))


def _is_decimal_number(annotated: Any) -> bool:
    return any(note is get_args(DecimalNumber)[1] for note in get_args(annotated))


def field_members(model: type[BaseModel], name: str) -> list[Any]:
    return members_of(model.model_fields[name].rebuild_annotation())


def extra_members(model: type[BaseModel]) -> list[Any]:
    """The alternatives of the value of an undeclared key."""
    text = get_annotations(model).get("__pydantic_extra__")
    return members_of(get_args(evaluate(text, model))[1]) if text else [Any]


def tags_of_classes(members: list[Any]) -> Tags | None:
    if not all(map(is_model, members)):
        return None
    for name, wire_name in wire_names(members[0]).items():
        tags = [_tags(member, name, wire_name) for member in members]
        classes = {tag: x for x, values in zip(members, tags, strict=True) for tag in values}
        if all(tags) and len(classes) == sum(map(len, tags)):
            return Tags(name, wire_name, classes)
    return None


def _tags(model: type[BaseModel], name: str, wire_name: str) -> list[str | bool]:
    if wire_names(model).get(name) != wire_name or not model.model_fields[name].is_required():
        return []
    members = field_members(model, name)
    if not all(get_origin(member) is Literal or is_enum(member) for member in members):
        return []
    values = [value for x in members for value in (map(str, x) if is_enum(x) else get_args(x))]
    return values if all(isinstance(value, str | bool) for value in values) else []


def schema_of(annotation: Any, declared: Callable[[str], Json]) -> Json:
    """A JSON Schema for the values that belong in `annotation`. `declared` has those of names."""
    if is_model(annotation) or is_enum(annotation) or is_alias(annotation):
        return declared(annotation.__name__)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is Annotated:
        return {"type": "number"}  # a decimal
    parts = [schema_of(argument, declared) for argument in arguments]
    if origin in (Union, UnionType):
        return {"anyOf": parts}
    if origin is dict:
        return {"type": "object", "additionalProperties": parts[1]}
    if origin is list:
        return {"type": "array", "items": parts[0]}
    if origin is tuple:
        return {"type": "array", "prefixItems": parts, "minItems": len(parts), "items": False}
    if annotation in NATIVES:
        return {"type": "string", "format": NATIVES[annotation].format}
    return True if annotation is Any else {"type": _JSON_TYPES[annotation or NoneType]}
