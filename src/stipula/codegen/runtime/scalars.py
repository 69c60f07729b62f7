"""Core schemas of the Python values that JSON's strings and numbers become."""

from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any

from pydantic_core import CoreSchema, PydanticKnownError, PydanticSerializationUnexpectedValue
from pydantic_core import core_schema as core

from .annotations import NATIVES, is_enum, scalar_types
from .decimals import DecimalNumber, disguise
from .natives import NativeType, Spelled, compiled_for, read_decimal_text

_STRING = core.str_schema(strict=True)
_FLOAT = core.float_schema(strict=True, allow_inf_nan=False)
_INT = core.int_schema(strict=True)
# Further out, `int` would write digits that the input did not have.
_WHOLE_FLOAT = core.no_info_after_validator_function(
    lambda number: int(number) if abs(number) <= 2**53 else number, _FLOAT
)


def string_choices(members: list[Any]) -> list[CoreSchema]:
    """Text becomes the first of these that takes it: enums, native types, and last `str`."""
    enums = [core.enum_schema(x, list(x), sub_type="str") for x in members if is_enum(x)]
    natives = [NATIVES[member] for member in members if member in NATIVES]
    is_also_number = any(member is DecimalNumber for member in members)
    return [
        *enums,
        *(_native(native, is_also_number and native.python is Decimal) for native in natives),
        *([_STRING] if str in scalar_types(members) else []),
    ]


def other_choices(members: list[Any]) -> list[CoreSchema]:
    """An integer may be written 1.0, and a number stays an `int` so that it loses no digit."""
    scalars = scalar_types(members)
    choices: list[CoreSchema] = [core.bool_schema(strict=True)] if bool in scalars else []
    choices += [_INT] if scalars & {int, float} else []
    if any(member is DecimalNumber for member in members):
        writer = _writer(Decimal, disguise)
        choices.append(core.no_info_plain_validator_function(_decimal, serialization=writer))
    return choices + ([_FLOAT] if float in scalars else [_WHOLE_FLOAT] if int in scalars else [])


def requiring(accepts: Callable[[Any], bool], schema: CoreSchema) -> CoreSchema:
    def check(value: Any) -> Any:
        if not accepts(value):
            raise ValueError("Input does not match the schema")
        return value

    return core.no_info_after_validator_function(check, schema)


@cache
def _native(native: NativeType, is_also_number: bool) -> CoreSchema:
    """It takes text of its format only, and so can stand in a union."""
    has_format = compiled_for({}, "annotate", "native").validator({"format": native.format})
    read = read_decimal_text if is_also_number else native.read
    choices = [core.no_info_after_validator_function(read, requiring(has_format.is_valid, _STRING))]
    if native.quick:
        pattern, parse = native.quick
        text = core.str_schema(strict=True, pattern=pattern)
        choices.insert(0, core.no_info_after_validator_function(parse, text))

    def write(value: Any) -> str:
        if is_also_number and not isinstance(value, Spelled):
            return disguise(value)
        return native.write(value)

    writer = _writer(native.python, write)
    return core.union_schema(
        [*choices], auto_collapse=False, mode="left_to_right", serialization=writer
    )


def _writer(kind: type, write: Callable[[Any], str]) -> core.SerSchema:
    def write_own(value: Any, info: core.SerializationInfo[Any]) -> Any:
        if next((x for x in NATIVES if isinstance(value, x)), None) is not kind:
            raise PydanticSerializationUnexpectedValue(f"Expected {kind.__name__}")
        return write(value) if info.mode_is_json() else value

    return core.plain_serializer_function_ser_schema(write_own, info_arg=True)


def _decimal(number: object) -> Decimal:
    if isinstance(number, bool) or not isinstance(number, int | float | Decimal):
        raise PydanticKnownError("decimal_type")
    return Decimal(str(number))
