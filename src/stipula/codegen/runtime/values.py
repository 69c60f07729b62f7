"""Turns what Python callers pass into the plain JSON that a schema judges."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum
from functools import cache
from math import isfinite
from typing import Any, NamedTuple

from pydantic import MISSING, BaseModel

from ...documents.json_types import JsonObject, JsonValue
from ...schema.explaining.cursor import Cursor
from ...schema.explaining.definitions import Definitions, list_types
from ...schema.explaining.violations import Violation
from .natives import Spelled, SpelledFloat, find_native_type
from .unknown import Excuse, ExcusedFields, ExcusedValues, Unknown

MAX_DEPTH = 200  # as in pydantic's JSON parser; far deeper values overflow jsonschema-rs's stack

_LARGEST_EXPONENT = 4300  # as many digits as Python and pydantic allow an integer
_ONLY_STRINGS = frozenset({str})
# A value of exactly one of these types is JSON as it is. A float may yet be NaN.
_PLAIN = frozenset({str, int, bool, type(None)})
_OBJECTS = (BaseModel, Unknown)


class NotJsonError(ValueError):
    """A value holds something that JSON cannot say."""

    def __init__(self, violation: Violation) -> None:
        super().__init__(violation.message)
        self.violation = violation


class Destination(NamedTuple):
    """The schema that a value is for. Its formats say where a `datetime` and the like may stand."""

    definitions: Definitions
    node: JsonValue
    has_decimals: bool
    """Whether a number may stay a `Decimal`."""


@cache
def wire_names(model: type[BaseModel]) -> dict[str, str]:
    """Return each attribute's name on the wire, by the attribute's name."""
    model.model_rebuild()
    names = {}
    for name, field in model.model_fields.items():
        names[name] = name
        if field.alias is not None:  # An alias may be the empty string.
            names[name] = field.alias
    return names


def collect_given(instance: BaseModel) -> dict[str, Any]:
    """Return the values that were put into `instance`, by wire name. Defaults are left out."""
    model = type(instance)
    names = wire_names(model)
    set_names = instance.model_fields_set
    values = {}
    for name, value in vars(instance).items():
        if name not in names or value is MISSING:
            continue
        if name in set_names or _is_edited_default(value, model, name):
            values[names[name]] = value
    return values | (instance.model_extra or {})


def get_excuses(instance: BaseModel) -> frozenset[Excuse]:
    """Return the places in `instance` where a reader let a violation pass."""
    fields = instance.model_fields_set
    if isinstance(fields, ExcusedFields):
        return fields.excuses
    return frozenset()


def copy_as_json(value: object) -> Any:
    return JsonCopier().copy(value)


def _is_edited_default(value: object, model: type[BaseModel], name: str) -> bool:
    """Tell whether a default list, dict or object has been changed in place."""
    if type(value) in _PLAIN:
        return False
    default = model.model_fields[name].default
    if not isinstance(default, list | dict):
        return False
    try:
        return bool(copy_as_json(value) != default)
    except NotJsonError:
        return True


class JsonCopier:
    """Copies one value into plain JSON types, or raises `NotJsonError`.

    With `keeps_objects`, models and unknown values stay in the copy as they are.
    """

    def __init__(self, destination: Destination | None = None, keeps_objects: bool = False) -> None:
        self._destination = destination
        self._cursor: Cursor | None = None
        self._has_decimals = destination is not None and destination.has_decimals
        self._keeps_objects = keeps_objects
        self._path: list[str | int] = []
        self.has_objects = False
        """Whether the value holds a model or an unknown value."""
        self.excuses: set[Excuse] = set()
        """Where a reader has let a violation pass in the value."""

    def copy(self, value: Any) -> Any:
        if len(self._path) > MAX_DEPTH:
            raise self._error(f"Input is nested more than {MAX_DEPTH} levels deep, or cyclic", None)
        if type(value) is dict:
            return self._copy_object(value)
        if type(value) is list:
            return self._replace_parts(value.copy(), enumerate(value))
        if type(value) in _PLAIN:
            return value
        if isinstance(value, _OBJECTS):
            self.has_objects = True
            if self._keeps_objects:
                return value
        self._note_excuses(value)
        if isinstance(value, BaseModel):
            return self._copy_object(collect_given(value))
        if isinstance(value, Enum):
            return self.copy(value.value)
        if isinstance(value, Mapping):
            return self._copy_object(dict(value))
        if isinstance(value, list | tuple):
            return self._replace_parts(list(value), enumerate(value))
        return self._copy_scalar(value)

    def _copy_object(self, value: dict[Any, Any]) -> Any:
        if not _ONLY_STRINGS.issuperset(map(type, value)):
            if not all(isinstance(key, str) for key in value):
                raise self._error("Keys should be strings", value)
            value = {str.__str__(key): part for key, part in value.items()}
        return self._replace_parts(value.copy(), value.items())

    def _replace_parts(self, container: Any, entries: Iterable[tuple[str | int, Any]]) -> Any:
        """Replace each entry of a shallow copy that is not JSON as it is."""
        path = self._path
        for key, part in entries:
            if type(part) not in _PLAIN:
                path.append(key)
                container[key] = self.copy(part)
                path.pop()
        return container

    def _note_excuses(self, value: object) -> None:
        if isinstance(value, BaseModel):
            self.excuses.update(excuse.below(self._path) for excuse in get_excuses(value))
        elif isinstance(value, ExcusedValues):
            self.excuses.update(value.excuses)
        elif isinstance(value, Unknown) or (isinstance(value, Spelled) and value.is_loose):
            self.excuses.add(Excuse(tuple(self._path), "new value"))

    def _copy_scalar(self, value: object) -> JsonValue | Decimal:
        if isinstance(value, float):
            return self._copy_float(value)
        if isinstance(value, str):
            return str(value)
        if isinstance(value, int):
            return int(value)
        return self._copy_native(value)

    def _copy_float(self, value: float) -> float | Decimal:
        has_more_digits = isinstance(value, SpelledFloat) and self._has_decimals
        if has_more_digits and "number" in self._find_types_with_format("decimal"):
            return self._copy_decimal_number(value)
        if not isfinite(value):
            raise self._error("Input should be a finite number", None)
        return float.__float__(value)

    def _copy_native(self, value: object) -> JsonValue | Decimal:
        native = find_native_type(value)
        types: set[str] = set()
        if native is not None:
            types = self._find_types_with_format(native.format)
        if native is None or not types:
            raise self._error(f"Input should be a JSON value, not {type(value).__name__}", value)
        was_text = isinstance(value, Spelled) and "string" in types
        if isinstance(value, Decimal) and "number" in types and not was_text:
            return self._copy_decimal_number(value)
        try:
            return native.write(value)
        except ValueError as error:
            raise self._error(str(error), value) from None

    def _copy_decimal_number(self, value: float | Decimal) -> float | Decimal:
        try:
            number = Decimal(str(value))
        except ArithmeticError:
            number = Decimal("NaN")
        if not number.is_finite() or abs(number.adjusted()) > _LARGEST_EXPONENT:
            raise self._error("Input should be a finite number", None)
        if number.as_tuple().exponent == 0:
            return int(number)
        if self._has_decimals:
            return number
        if Decimal(repr(float(number))) != number:
            raise self._error("Input has more digits than a float holds", value)
        return float(number)

    def _find_types_with_format(self, name: str) -> set[str]:
        """Find the JSON types as which a value of this format may stand at the present place."""
        if self._destination is None:
            return {"string"}
        if self._cursor is None:
            self._cursor = Cursor(self._destination.definitions, [self._destination.node])
        parts = self._cursor.at(self._path).nodes
        formatted = [part for part in parts if part.get("format") == name]
        if not formatted:
            return set()
        return _collect_types(formatted) or _collect_types(parts) or {"string"}

    def _error(self, message: str, value: object) -> NotJsonError:
        return NotJsonError(Violation(tuple(self._path), "json_value", message, value))


def _collect_types(parts: list[JsonObject]) -> set[str]:
    types: set[str] = set()
    for part in parts:
        types.update(list_types(part))
    if "integer" in types:
        types.add("number")
    return types
