"""From what Python callers pass to the JSON that the gate judges."""

from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cache
from math import isfinite
from typing import Any

from pydantic import MISSING, BaseModel

from .faults import Fault

MAX_DEPTH = 200  # as in pydantic's JSON parser; far deeper values overflow the gate's stack

_PLAIN = frozenset({str, int, bool, type(None)})
_SUBSTITUTES: dict[type, type] = {Mapping: dict, list: list, tuple: list, str: str, int: int}


class NotJsonError(Exception):
    def __init__(self, message: str, value: object) -> None:
        self.fault = Fault((), "json_value", message, value)


@cache
def wire_names(model: type[BaseModel]) -> dict[str, str]:
    """Each attribute's name on the wire."""
    model.model_rebuild()
    fields = model.model_fields.items()
    return {name: name if field.alias is None else field.alias for name, field in fields}


def given(instance: BaseModel) -> dict[str, Any]:
    """The values that were put into `instance`, by wire name."""
    names, is_set = wire_names(type(instance)), instance.model_fields_set
    values = {
        names[name]: value
        for name, value in vars(instance).items()
        if name in is_set and name in names and value is not MISSING
    }
    return values | (instance.model_extra or {})


def to_json(value: Any, instances: list[BaseModel] | None = None, depth: int = 0) -> Any:
    """A copy in plain JSON types. Given a list, models stay in the copy and are added to it."""
    if depth > MAX_DEPTH:
        raise NotJsonError(f"Input is nested more than {MAX_DEPTH} levels deep, or cyclic", None)
    copy: Any
    entries: Iterable[tuple[Any, Any]]
    if type(value) is dict:
        copy, entries = value.copy(), value.items()
        try:
            "".join(value)  # the quickest check of all keys
        except TypeError:
            raise NotJsonError("Keys should be strings", value) from None
    elif type(value) is list:
        copy, entries = value.copy(), enumerate(value)
    else:
        return _converted(value, instances, depth)
    for key, item in entries:
        if type(item) not in _PLAIN:
            try:
                copy[key] = to_json(item, instances, depth + 1)
            except NotJsonError as error:
                error.fault = error.fault._replace(path=(key, *error.fault.path))
                raise
    return copy


def _converted(value: object, instances: list[BaseModel] | None, depth: int) -> Any:
    if isinstance(value, float):
        if not isfinite(value):
            raise NotJsonError("Input should be a finite number", None)
        return float(value)
    if type(value) in _PLAIN:
        return value
    if isinstance(value, BaseModel):
        if instances is None:
            return to_json(given(value), None, depth)
        instances.append(value)
        return value
    if isinstance(value, Enum):
        return to_json(value.value, instances, depth)
    for accepted, plain in _SUBSTITUTES.items():
        if isinstance(value, accepted):
            return to_json(plain(value), instances, depth)
    raise NotJsonError(f"Input should be a JSON value, not {type(value).__name__}", value)
