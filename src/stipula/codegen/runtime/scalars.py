"""Makes the core schemas that turn JSON's strings and numbers into Python values, and back."""

from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any

from pydantic_core import CoreSchema, PydanticKnownError, PydanticSerializationUnexpectedValue
from pydantic_core import core_schema as core

from .annotations import Members, find_enums, find_natives, find_scalar_types, has_decimal_number
from .decimals import disguise
from .natives import (
    NATIVE_TYPES,
    NativeType,
    Spelled,
    compiled_for,
    find_native_type,
    read_decimal_text,
)
from .unknown import UnknownString

EXACT_IN_A_FLOAT = 2**53

_STRING = core.str_schema(strict=True)
_INTEGER = core.int_schema(strict=True)
_FLOAT = core.float_schema(strict=True, allow_inf_nan=False)


def make_union(choices: list[CoreSchema], *, is_nullable: bool = False) -> CoreSchema:
    """Make a union of choices that each refuse at once what is meant for another."""
    if not choices:
        return core.none_schema()
    schema = core.union_schema([*choices], mode="left_to_right")
    if is_nullable:
        return core.nullable_schema(schema)
    return schema


def require(accepts: Callable[[Any], bool], schema: CoreSchema) -> CoreSchema:
    """Make a schema that refuses what `schema` builds, unless `accepts` is true of it."""

    def check(value: Any) -> Any:
        if not accepts(value):
            raise ValueError("Input does not match the schema")
        return value

    return core.no_info_after_validator_function(check, schema)


def list_string_choices(members: Members) -> list[CoreSchema]:
    """Text becomes the first of these that takes it: enums, native types, and last `str`."""
    choices: list[CoreSchema] = []
    for enum in find_enums(members, str):
        choices.append(core.enum_schema(enum, list(enum), sub_type="str"))
    for native in find_natives(members):
        may_be_number = native.python is Decimal and has_decimal_number(members)
        choices.append(_make_native_schema(native, may_be_number))
    if str in find_scalar_types(members):
        choices.append(_STRING)
    return choices


def list_loose_choices(members: Members) -> list[CoreSchema]:
    """List the choices for text that the tolerant reader let pass although it breaks its format."""
    natives = find_natives(members)
    choices: list[CoreSchema] = []
    # In this order a time of day is kept, where both a `datetime` and a `date` may stand.
    for native in NATIVE_TYPES:
        if native in natives:
            is_marked = core.is_instance_schema(UnknownString)
            choices.append(core.no_info_after_validator_function(native.read_loosely, is_marked))
    return choices


def list_other_choices(members: Members) -> list[CoreSchema]:
    """List the choices for booleans and numbers."""
    scalars = find_scalar_types(members)
    choices: list[CoreSchema] = []
    if bool in scalars:
        choices.append(core.bool_schema(strict=True))
    whole_float = core.no_info_after_validator_function(_read_whole_float, _FLOAT)
    for enum in find_enums(members, int):
        # On its own, pydantic's enum would also take `True` and `"1"`.
        number = make_union([_INTEGER, whole_float])
        choices.append(
            core.chain_schema([number, core.enum_schema(enum, list(enum), sub_type="int")])
        )
    if int in scalars or float in scalars:
        # An integer stays an `int` even where any number may stand, so that it loses no digit.
        choices.append(_INTEGER)
    if has_decimal_number(members):
        writer = _make_writer(Decimal, disguise)
        choices.append(core.no_info_plain_validator_function(_read_decimal, serialization=writer))
    if float in scalars:
        choices.append(_FLOAT)
    elif int in scalars:
        choices.append(whole_float)
    return choices


@cache
def _make_native_schema(native: NativeType, may_be_number: bool) -> CoreSchema:
    """The schema takes only text of its format, and so can stand in a union."""
    has_format = compiled_for({}, "annotate", "native").validator({"format": native.format})
    choices: list[CoreSchema] = []
    if native.quick:
        usual_text = core.str_schema(strict=True, pattern=native.quick.pattern)
        choices.append(core.no_info_after_validator_function(native.quick.parse, usual_text))
    read: Callable[[str], Any] = native.read
    if may_be_number:
        read = read_decimal_text
    valid_text = require(has_format.is_valid, _STRING)
    choices.append(core.no_info_after_validator_function(read, valid_text))

    def write(value: Any) -> str:
        if may_be_number and not isinstance(value, Spelled):
            return disguise(value)
        return native.write(value)

    writer = _make_writer(native.python, write)
    return core.union_schema(
        [*choices], auto_collapse=False, mode="left_to_right", serialization=writer
    )


def _make_writer(kind: type, write: Callable[[Any], str]) -> core.SerSchema:
    def write_own(value: Any, info: core.SerializationInfo[Any]) -> Any:
        native = find_native_type(value)
        if native is None or native.python is not kind:
            # In a union, pydantic then tries the next choice.
            raise PydanticSerializationUnexpectedValue(f"Expected {kind.__name__}")
        if info.mode_is_json():
            return write(value)
        return value

    return core.plain_serializer_function_ser_schema(write_own, info_arg=True)


def _read_whole_float(number: float) -> float:
    """An integer may be written as 1.0. Far out, `int` would add digits that the text lacked."""
    if number.is_integer() and abs(number) <= EXACT_IN_A_FLOAT:
        return int(number)
    return number


def _read_decimal(number: object) -> Decimal:
    if isinstance(number, bool) or not isinstance(number, int | float | Decimal):
        raise PydanticKnownError("decimal_type")
    return Decimal(str(number))
