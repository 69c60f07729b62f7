"""From what Python callers pass to the JSON that the check judges."""

from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cache
from math import isfinite
from typing import Any

from pydantic import MISSING, BaseModel

from stipula.schema.explaining.violations import Violation

MAX_DEPTH = 200  # as in pydantic's JSON parser; far deeper values overflow the check's stack

_TEXT = frozenset({str})
_PLAIN = frozenset({str, int, bool, type(None)})
_SUBSTITUTES: dict[type, type] = {Mapping: dict, list: list, tuple: list, str: str, int: int}


class NotJsonError(Exception):
    def __init__(self, message: str, value: object) -> None:
        self.violation = Violation((), "json_value", message, value)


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
        if name in names
        and value is not MISSING
        and (name in is_set or _is_edited(value, type(instance), name))
    }
    return values | (instance.model_extra or {})


def _is_edited(value: Any, model: type[BaseModel], name: str) -> bool:
    """Whether a default list, dict or object has been changed in place."""
    if type(value) in _PLAIN:
        return False
    default = model.model_fields[name].default
    try:
        return isinstance(default, list | dict) and to_json(value) != default
    except NotJsonError:
        return True


def to_json(value: Any, instances: list[BaseModel] | None = None, depth: int = 0) -> Any:
    """A copy in plain JSON types. Given a list, models stay in the copy and are added to it."""
    if depth > MAX_DEPTH:
        raise NotJsonError(f"Input is nested more than {MAX_DEPTH} levels deep, or cyclic", None)
    copy: Any
    entries: Iterable[tuple[Any, Any]]
    if type(value) is dict:
        if not _TEXT.issuperset(map(type, value)):
            value = _with_plain_keys(value)
        copy, entries = value.copy(), value.items()
    elif type(value) is list:
        copy, entries = value.copy(), enumerate(value)
    else:
        return _converted(value, instances, depth)
    for key, item in entries:
        if type(item) not in _PLAIN:
            try:
                copy[key] = to_json(item, instances, depth + 1)
            except NotJsonError as error:
                error.violation = error.violation._replace(path=(key, *error.violation.path))
                raise
    return copy


def _with_plain_keys(value: dict[Any, Any]) -> dict[str, Any]:
    if not all(isinstance(key, str) for key in value):
        raise NotJsonError("Keys should be strings", value)
    return {str.__str__(key): item for key, item in value.items()}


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
