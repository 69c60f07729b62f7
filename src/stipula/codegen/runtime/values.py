"""From what Python callers pass to the JSON that the gate judges."""

from collections.abc import Mapping
from enum import Enum
from functools import cache
from math import isfinite
from typing import Any

from pydantic import MISSING, BaseModel

from .faults import Fault

MAX_DEPTH = 200  # as in pydantic's JSON parser; far deeper values overflow the gate's stack

_PLAIN = frozenset({str, int, bool, type(None)})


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
    if type(value) in _PLAIN:
        return value
    if depth > MAX_DEPTH:
        raise NotJsonError(f"Input is nested more than {MAX_DEPTH} levels deep, or cyclic", None)
    if isinstance(value, BaseModel):
        if instances is not None:
            instances.append(value)
            return value
        value = given(value)
    if not isinstance(value, dict | list | tuple | Mapping):
        return _scalar(value)
    is_array = isinstance(value, list | tuple)
    copy: Any = list(value) if is_array else dict(value)
    for key, item in enumerate(copy) if is_array else copy.items():
        try:
            if not (is_array or isinstance(key, str)):
                raise NotJsonError("Keys should be strings", key)
            if type(item) not in _PLAIN:
                copy[key] = to_json(item, instances, depth + 1)
        except NotJsonError as error:
            step = key if is_array else str(key)
            error.fault = error.fault._replace(path=(step, *error.fault.path))
            raise
    return copy


def _scalar(value: object) -> Any:
    if isinstance(value, Enum):
        return to_json(value.value)
    if isinstance(value, float):
        if not isfinite(value):
            raise NotJsonError("Input should be a finite number", value)
        return float(value)
    if isinstance(value, str | int):
        return str(value) if isinstance(value, str) else int(value)
    raise NotJsonError(f"Input should be a JSON value, not {type(value).__name__}", value)
