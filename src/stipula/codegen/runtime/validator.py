"""The ways into one type."""

from contextlib import suppress
from typing import Any, Literal, NamedTuple, cast

from pydantic import ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError, SchemaValidator, from_json
from pydantic_core import core_schema as core

from ...schema.explaining.compiled import CompiledSchemas
from ...schema.explaining.definitions import Json, nodes_in
from ...schema.explaining.violations import Violation, find_violations
from . import decimals
from .annotations import members_of
from .building import Builders
from .lazy import lazy
from .novelties import mark_objects, mark_values
from .one_pass import OnePass
from .tolerance import Novelty, find_tolerantly
from .values import Destination, JsonCopier, NotJsonError

_PYDANTIC_ERRORS = {
    "required": "missing",
    "additionalProperties": "extra_forbidden",
    "unevaluatedProperties": "extra_forbidden",
}


class CheckedValue(NamedTuple):
    plain: Json
    with_objects: Any
    """The same, but for the nested instances that were given, which it holds as they are."""
    novelties: list[Novelty]


class TypeValidator:
    """Checks and builds the values of one type. It stands in for pydantic's validator.

    The schema alone decides, so options that would loosen or tighten it (`strict`, `extra`,
    `by_name`, `from_attributes`) have no effect. A value is first tried in one pass. Otherwise
    jsonschema-rs judges it, and it is then built by a core schema that checks nothing.
    """

    def __init__(self, title: str, builders: Builders) -> None:
        self.title = title
        self.builders = builders

    def validate_json(self, data: str | bytes | bytearray, **_: Any) -> Any:
        try:
            return self._from_text(data)
        except (TypeError, ValueError):
            pass  # invalid, broken or just unusual: the slower way says which
        return self.validate_python(self._parse(data))

    def validate_python(self, value: Any, *, self_instance: Any = None, **_: Any) -> Any:
        try:
            return self._from_objects(value, self_instance)
        except ValueError:
            pass
        return self.build(self.check(value, "none"), self_instance)

    validate_strings = validate_python

    def get_default_value(self, **_: Any) -> None:
        return None

    def construct(self, value: Any, instance: Any = None) -> Any:
        """As `validate_python`, but what was once read tolerantly passes again."""
        with suppress(ValueError):
            return self._from_objects(value, instance)
        return self.build(self.check(value, "read"), instance)

    def read(self, value: Any) -> Any:
        """Keeps properties, enum values and variants that are unknown, and checks the rest."""
        with suppress(ValueError):
            return self._from_objects(value)
        return self.build(self.check(value, "all"))

    def read_json(self, data: str | bytes | bytearray) -> Any:
        with suppress(TypeError, ValueError):
            return self._from_text(data)
        return self.build(self.check(self._parse(data), "all"))

    def write(self, value: Any) -> Json:
        """What was given to `value`, checked as a whole, as JSON."""
        plain = self.check(value, "read").plain
        return decimals.parse(decimals.write(plain)) if self.has_decimals else plain

    def write_json(self, value: Any) -> bytes:
        return decimals.write(self.check(value, "read").plain)

    def check(self, value: Any, tolerated: Literal["none", "read", "all"]) -> CheckedValue:
        """Raises `ValidationError`, unless all that is wrong is novelties that are `tolerated`."""
        destination = Destination(self.compiled.definitions, self.node, self.has_decimals)
        copier = JsonCopier(destination, keeps_objects=True)
        try:
            plain = with_objects = copier.copy(value)
            if copier.has_objects:
                copier = JsonCopier(destination)
                plain = copier.copy(value)
        except NotJsonError as error:
            raise self._error([error.violation]) from None
        is_strict = tolerated == "none" or (tolerated == "read" and not copier.tolerated)
        found = (find_violations if is_strict else find_tolerantly)(self.compiled, self.node, plain)
        novelties = [
            x
            for x in found
            if isinstance(x, Novelty)
            and (tolerated == "all" or (x.path, x.is_value) in copier.tolerated)
        ]
        if len(novelties) < len(found):
            raise self._error([x for x in found if x not in novelties])
        return CheckedValue(plain, with_objects, novelties)

    def build(self, checked: CheckedValue, instance: Any = None) -> Any:
        plain, with_objects, novelties = checked
        if with_objects is not plain:
            # Nested instances are kept, unless one stands where another class belongs.
            with suppress(ValidationError):
                return self._build(with_objects, novelties, instance)
        return self._build(plain, novelties, instance)

    def _build(self, value: Any, novelties: list[Novelty], instance: Any) -> Any:
        validator = self.builders.of(self.members, "tolerate" if novelties else "build").validator
        built = validator.validate_python(mark_values(value, novelties), self_instance=instance)
        mark_objects(built, novelties)
        return built

    def _from_objects(self, value: Any, instance: Any = None) -> Any:
        if self.has_decimals:
            raise ValueError("pydantic would round a decimal")
        return self._object_pass.validate_python(value, instance)

    def _from_text(self, data: Any) -> Any:
        if self.has_decimals:
            raise ValueError("pydantic would round a decimal")
        if self._text_pass.is_exact and not _may_hold_constants(data):
            return self._text_pass.validator.validate_json(data)
        return self._from_objects(from_json(data, allow_inf_nan=False))

    def _parse(self, data: str | bytes | bytearray) -> Json:
        value = self._parser.validate_json(data)
        return decimals.parse(data) if self.has_decimals else value

    def _error(self, violations: list[Violation]) -> ValidationError:
        return ValidationError.from_exception_data(self.title, list(map(_line_error, violations)))

    @lazy
    def compiled(self) -> CompiledSchemas:
        return self.builders.declarations.compiled

    @lazy
    def node(self) -> Json:
        return self.builders.declarations.schema(self.title)

    @lazy
    def members(self) -> list[Any]:
        return members_of(self.builders.declarations.annotation(self.title))

    @lazy
    def has_decimals(self) -> bool:
        """Whether some number in a value of this type may be a `Decimal`."""
        if not self.builders.declarations.is_native:
            return False
        used = self.compiled.definitions.used_by(self.node)
        return any(
            node.get("format") == "decimal" and node.get("type") != "string"
            for node in nodes_in({"allOf": [self.node, *used.values()]})
        )

    @lazy
    def _text_pass(self) -> OnePass:
        return OnePass(self.builders, self.members, [self.node], from_text=True)

    @lazy
    def _object_pass(self) -> OnePass:
        return OnePass(self.builders, self.members, [self.node], from_text=False)

    @lazy
    def _parser(self) -> SchemaValidator:
        return SchemaValidator(core.any_schema(), {"title": self.title})


def _may_hold_constants(data: Any) -> bool:
    """pydantic's parser takes `NaN` and `Infinity`, which are not JSON."""
    if isinstance(data, str):
        return "NaN" in data or "Infinity" in data
    return b"NaN" in data or b"Infinity" in data


def _line_error(violation: Violation) -> InitErrorDetails:
    keyword, message = cast(tuple[Any, Any], violation[1:3])  # pydantic wants literals
    kind = _PYDANTIC_ERRORS.get(keyword) or PydanticCustomError(keyword, message)
    return InitErrorDetails(type=kind, loc=violation.path, input=violation.value)
