"""From what Python callers pass to the JSON that a schema judges."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum
from functools import cache
from math import isfinite
from typing import Any, NamedTuple

from pydantic import MISSING, BaseModel

from ...schema.explaining.definitions import Definitions, Json
from ...schema.explaining.violations import Path, Violation
from .natives import NativeType, Spelled, SpelledFloat, native_type_of
from .unknown import ToleratedFields, ToleratedState, Unknown

MAX_DEPTH = 200  # as in pydantic's JSON parser; far deeper values overflow jsonschema-rs's stack

_LARGEST_EXPONENT = 4300  # as many digits as Python and pydantic allow an integer
_TEXT = frozenset({str})
_PLAIN = frozenset({str, int, bool, type(None)})
_SUBSTITUTES: dict[type, type] = {Mapping: dict, list: list, tuple: list, str: str, int: int}


class NotJsonError(ValueError):
    def __init__(self, violation: Violation) -> None:
        super().__init__(violation.message)
        self.violation = violation


class Destination(NamedTuple):
    """The schema that a value is for. Its formats say where a `datetime` and the like may stand."""

    definitions: Definitions
    node: Json
    has_decimals: bool
    """Whether a number may stay a `Decimal`."""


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


def to_json(value: Any) -> Json:
    return JsonCopier().copy(value)


class JsonCopier:
    """Copies one value into plain JSON types, or raises `NotJsonError`.

    With `keeps_objects`, models and unknown values stay in the copy as they are.
    """

    def __init__(self, destination: Destination | None = None, keeps_objects: bool = False) -> None:
        self._destination = destination
        self._keeps_objects = keeps_objects
        self._path: list[str | int] = []
        self.has_objects = False
        self.tolerated: set[tuple[Path, bool]] = set()
        """Where the tolerant reader has let something pass, and whether that is a value."""

    def copy(self, value: Any) -> Any:
        path = self._path
        if len(path) > MAX_DEPTH:
            message = f"Input is nested more than {MAX_DEPTH} levels deep, or cyclic"
            raise self._error(message, None)
        copy: Any
        entries: Iterable[tuple[Any, Any]]
        if type(value) is not dict and type(value) is not list:
            value, is_done = self._converted(value)
            if is_done:
                return value
        if type(value) is dict:
            if not _TEXT.issuperset(map(type, value)):
                value = self._with_plain_keys(value)
            copy, entries = value.copy(), value.items()
        else:
            copy, entries = value.copy(), enumerate(value)
        for key, item in entries:
            if type(item) not in _PLAIN:
                path.append(key)
                copy[key] = self.copy(item)
                path.pop()
        return copy

    def _error(self, message: str, value: object) -> NotJsonError:
        return NotJsonError(Violation(tuple(self._path), "json_value", message, value))

    def _with_plain_keys(self, value: dict[Any, Any]) -> dict[str, Any]:
        if not all(isinstance(key, str) for key in value):
            raise self._error("Keys should be strings", value)
        return {str.__str__(key): item for key, item in value.items()}

    def _converted(self, value: Any) -> tuple[Any, bool]:
        """The value as a plain type, and False if it is a container that is yet to be copied."""
        if type(value) in _PLAIN:
            return value, True
        if isinstance(value, ToleratedState):
            self.tolerated.update((path, False) for path in value.paths)
        if isinstance(value, BaseModel | Unknown):
            self.has_objects = True
            if self._keeps_objects:
                return value, True
            if isinstance(value, BaseModel):
                if isinstance(fields := value.model_fields_set, ToleratedFields):
                    self.tolerated.update(((*self._path, *path), False) for path in fields.paths)
                return given(value), False
            self.tolerated.add((tuple(self._path), True))
        if isinstance(value, float):
            return self._number(value), True
        if isinstance(value, Enum):
            return self.copy(value.value), True
        for accepted, plain in _SUBSTITUTES.items():
            if isinstance(value, accepted):
                return plain(value), plain in _PLAIN
        return self._native(value), True

    def _number(self, value: float) -> float | Decimal:
        is_long = isinstance(value, SpelledFloat) and self._has_decimals
        if is_long and "number" in self._types_with_format("decimal"):
            return self._decimal_number(value)
        if not isfinite(value):
            raise self._error("Input should be a finite number", None)
        return float.__float__(value)

    def _native(self, value: object) -> Json:
        native = native_type_of(value)
        types = self._types_with_format(native.format) if native else set()
        if native is None or not types:
            raise self._error(f"Input should be a JSON value, not {type(value).__name__}", value)
        is_text = isinstance(value, Spelled) and "string" in types
        if isinstance(value, Decimal) and "number" in types and not is_text:
            return self._decimal_number(value)
        return self._text(native, value)

    def _text(self, native: NativeType, value: object) -> str:
        try:
            return native.write(value)
        except ValueError as error:
            raise self._error(str(error), value) from None

    def _decimal_number(self, value: float | Decimal) -> float | Decimal:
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

    @property
    def _has_decimals(self) -> bool:
        return self._destination is not None and self._destination.has_decimals

    def _types_with_format(self, name: str) -> set[str]:
        """The JSON types as which a value of this format may stand at the present place."""
        if self._destination is None:
            return {"string"}
        definitions, node, _ = self._destination
        parts = definitions.applying_at(node, self._path)
        formatted = [part for part in parts if part.get("format") == name]
        return (_types_in(formatted) or _types_in(parts) or {"string"}) if formatted else set()


def _types_in(parts: list[Json]) -> set[str]:
    named = (part.get("type", ()) for part in parts)
    types = {name for names in named for name in ([names] if isinstance(names, str) else names)}
    return {"number" if name == "integer" else name for name in types}
