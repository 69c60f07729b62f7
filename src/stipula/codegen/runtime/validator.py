"""Validates values for one generated type, in each of the ways that they can enter it."""

from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import SchemaValidator, from_json
from pydantic_core import core_schema as core

from ...schema.explaining.violations import Violation
from ...wire.reading.expected import ExpectedValue
from . import decimals
from .checking import Passing, TypeChecker
from .dumping import TypeSerializer, Written
from .lazy import lazy
from .natives import read_number
from .one_pass import OnePass
from .texts import is_fastapi_reading_text, read_texts

JsonText = str | bytes | bytearray


class LenientValue(NamedTuple):
    """What the lenient reader made of a value, and where the value does not fit its schema."""

    value: Any
    misfits: list[Violation]


class TypeValidator(TypeChecker):
    """Stands in for pydantic's validator of one type, and reads and writes for clients and servers.

    The schema alone decides, so pydantic's options that would loosen or tighten it (`strict`,
    `extra`, `by_name`, `from_attributes`) have no effect. Each value is first tried in one pass.
    Whatever that refuses, be it invalid, broken or just unusual, goes the slower way.
    """

    # pydantic calls these.

    def validate_json(self, data: JsonText, **_: Any) -> Any:
        try:
            return self._pass_text(data)
        except (TypeError, ValueError):
            pass
        return self.validate_python(self._parse(data))

    def validate_python(self, value: Any, *, self_instance: Any = None, **_: Any) -> Any:
        try:
            return self._pass_objects(value, self_instance)
        except ValueError:
            pass
        return self.build(self.check(value, Passing.NONE), self_instance)

    def validate_strings(self, value: Any, **_: Any) -> Any:
        return self.validate_python(self.convert_texts(value))

    def get_default_value(self, **_: Any) -> None:
        return None

    def validate_field(self, value: Any) -> Any:
        """Validate a field of a user's model, or a parameter or body of a FastAPI route."""
        try:
            return self.validate_python(value)
        except ValidationError:
            if not is_fastapi_reading_text():
                raise
        return self.validate_strings(value)

    def construct(self, value: Any, instance: Any = None) -> Any:
        """Validate a constructor's values. What a reader once let pass in them passes again."""
        with suppress(ValueError):
            return self._pass_objects(value, instance)
        return self.build(self.check(value, Passing.EXCUSED), instance)

    def convert_texts(self, value: Any) -> Any:
        """Turn the texts of a query, header or form into the JSON types that are expected."""
        return read_texts(value, self.expected)

    # Clients and services call these.

    def read(self, value: Any) -> Any:
        """Keep the properties, enum values and variants that are unknown, and check the rest."""
        with suppress(ValueError):
            return self._pass_objects(value)
        return self.build(self.check(value, Passing.NOVELTIES))

    def read_json(self, data: JsonText) -> Any:
        with suppress(TypeError, ValueError):
            return self._pass_text(data)
        return self.build(self.check(self._parse(data), Passing.NOVELTIES))

    def read_leniently(self, value: Any) -> LenientValue:
        """Give its types to what fits, and keep the rest as it is. Only what is no JSON raises."""
        with suppress(ValueError):
            return LenientValue(self._pass_objects(value), [])
        checked = self.check(value, Passing.ALL)
        return LenientValue(self.build(checked), checked.misfits)

    def read_json_leniently(self, data: JsonText) -> LenientValue:
        with suppress(TypeError, ValueError):
            return LenientValue(self._pass_text(data), [])
        return self.read_leniently(self._parse(data))

    def write(self, value: Any) -> Any:
        """Check what was given to `value` as a whole, and return it as JSON, without defaults."""
        plain = self.check_for_sending(value, Passing.EXCUSED).plain
        if self.has_decimals:
            return decimals.parse(decimals.write(plain))
        return plain

    def write_json(self, value: Any) -> bytes:
        return decimals.write(self.check_for_sending(value, Passing.EXCUSED).plain)

    def dump(self, value: Any) -> Written:
        """Write instances or plain data with their defaults. Nothing that is invalid is excused."""
        if self.undirected_node is None:
            written = self.serializer.write_if_valid(value)
            if written is not None:
                return written
        text = self.serializer.to_json(self._build_for_sending(value))
        return Written(text, from_json(text))

    def dump_json(self, value: Any) -> bytes:
        return self.dump(value).text

    def _build_for_sending(self, value: Any) -> Any:
        if self.undirected_node is None:
            with suppress(ValueError):
                return self._pass_objects(value)
        return self.build(self.check_for_sending(value, Passing.NONE))

    @lazy
    def serializer(self) -> TypeSerializer:
        return TypeSerializer(self)

    def _pass_objects(self, value: Any, instance: Any = None) -> Any:
        if self.has_decimals:
            raise ValueError("pydantic would round a decimal")
        return self._object_pass.validate_python(value, instance)

    def _pass_text(self, data: JsonText) -> Any:
        if self.has_decimals:
            raise ValueError("pydantic would round a decimal")
        if self._text_pass.is_exact and not _may_hold_constants(data):
            return self._text_pass.validator.validate_json(data)
        return self._object_pass.validate_python(
            from_json(data, allow_inf_nan=False, cache_strings="keys")
        )

    def _parse(self, data: JsonText) -> Any:
        # pydantic's parser comes first in any case, since it gives the errors that users know.
        value = self._parser.validate_json(data)
        if self.has_decimals:
            return decimals.parse(data)
        return value

    @lazy
    def _text_pass(self) -> OnePass:
        return OnePass(self.builders, self.members, [self.node], from_text=True)

    @lazy
    def _object_pass(self) -> OnePass:
        return OnePass(self.builders, self.members, [self.node], from_text=False)

    @lazy
    def _parser(self) -> SchemaValidator:
        return SchemaValidator(core.any_schema(), {"title": self.title})

    @lazy
    def expected(self) -> ExpectedValue:
        """It gives texts the JSON types of this schema."""
        compiled = self.compiled
        return ExpectedValue(
            self.node,
            compiled.definitions,
            lambda node: compiled.validator(node).is_valid,
            # A float would round what is to become a `Decimal`.
            read_number if self.has_decimals else float,
        )


def _may_hold_constants(data: JsonText) -> bool:
    """pydantic's parser takes `NaN` and `Infinity`, which are not JSON."""
    if isinstance(data, str):
        return "NaN" in data or "Infinity" in data
    return b"NaN" in data or b"Infinity" in data
