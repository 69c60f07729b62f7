"""Reading the type annotations of generated classes."""

from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, ForwardRef, Literal, Union, get_args, get_origin

from pydantic import MISSING, BaseModel

from stipula.schema.explaining.definitions import Json, name_in

from .lazy import lazy

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


def is_model(member: Any) -> bool:
    return isinstance(member, type) and issubclass(member, BaseModel)


def is_array(member: Any) -> bool:
    return get_origin(member) in (list, tuple)


def is_object(member: Any) -> bool:
    return is_model(member) or get_origin(member) is dict


def scalar_types(member: Any) -> set[type]:
    if get_origin(member) is Literal:
        return {type(value) for value in get_args(member)}
    return {member} & _JSON_TYPES.keys()


class Annotations:
    """The types of one package: its module's names, and the source schema of each."""

    def __init__(self, schemas: Mapping[str, Json]) -> None:
        self.namespace: dict[str, Any] = {}
        self.schemas = schemas

    @lazy
    def names(self) -> dict[str, str]:
        """For each definition, the first type that stands for all of it."""
        entries = reversed(list(self.schemas.items()))
        return {name_in(node["$ref"]): name for name, node in entries if list(node) == ["$ref"]}

    def members(self, annotation: Any) -> list[Any]:
        """The alternatives of `annotation`, with aliases and unions unfolded."""
        found: dict[int, Any] = {}
        seen: dict[int, Any] = {}
        pending = [annotation]
        while pending:
            current = self._resolved(pending.pop())
            if id(current) in seen or current is MISSING:
                continue
            seen[id(current)] = current
            if get_origin(current) in (Union, UnionType):
                pending += reversed(get_args(current))
            elif get_origin(current) is Annotated:
                pending.append(get_args(current)[0])
            elif hasattr(current, "__value__"):
                pending.append(current.__value__)
            else:
                found[id(current)] = NoneType if current is None else current
        return list(found.values())

    def schema(self, annotation: Any) -> Json:
        """A JSON Schema for the values that belong in `annotation`."""
        annotation = self._resolved(annotation)
        if is_model(annotation) or hasattr(annotation, "__value__"):
            return self.schemas[annotation.__name__]
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Literal:
            return {"enum": list(arguments)}
        if origin in (Union, UnionType):
            return {"anyOf": [self.schema(argument) for argument in arguments]}
        if origin is dict:
            return {"type": "object", "additionalProperties": self.schema(arguments[1])}
        if origin is list:
            return {"type": "array", "items": self.schema(arguments[0])}
        if origin is tuple:
            items = [self.schema(argument) for argument in arguments]
            return {"type": "array", "prefixItems": items, "minItems": len(items), "items": False}
        return True if annotation is Any else {"type": _JSON_TYPES[annotation or NoneType]}

    def _resolved(self, annotation: Any) -> Any:
        if isinstance(annotation, ForwardRef):
            annotation = annotation.__forward_arg__
        # Recursive aliases quote their own names. The text is code of the package itself.
        return eval(annotation, self.namespace) if isinstance(annotation, str) else annotation
