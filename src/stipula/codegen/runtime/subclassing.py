"""A user's subclass of a generated class. pydantic builds it, so that its own validators run."""

from collections.abc import Callable
from inspect import get_annotations
from typing import Any

from pydantic import BaseModel
from pydantic_core import CoreSchema, to_jsonable_python
from pydantic_core import core_schema as core

from .building import fix_fields_set
from .natives import native_type_of
from .validator import TypeValidator
from .values import given, wire_names

_NATIVE_SCHEMAS = ("datetime", "date", "time", "timedelta", "uuid", "decimal")
_INNER = ("schema", "fields", "choices", "items_schema", "values_schema", "extras_schema")


def behind_check(
    model: type[BaseModel], built: CoreSchema, validator: TypeValidator, *, has_own_init: bool
) -> CoreSchema:
    """`built`, with the generated class's check on the way in and on the way out."""
    schema: Any = dict(built)
    reference = schema.pop("ref", None)
    inner = schema
    while inner["type"] != "model":
        inner = inner["schema"]
    # Otherwise pydantic sends wire data through our `__init__`, and so by attribute name.
    inner["custom_init"] = has_own_init
    is_native = validator.builders.declarations.is_native
    if is_native:
        _write_natives_exactly(inner["schema"])
    own_classes = model.__mro__[: model.__mro__.index(validator.members[0])]
    retyped = {name for own in own_classes for name in get_annotations(own)}

    def enter(value: Any, build: Callable[[Any], BaseModel]) -> BaseModel:
        checked = validator.check(value, "read")
        if is_native and not isinstance(value, model):  # pydantic's own parsers lose digits
            return fix_fields_set(given(validator.build(checked)), build)
        return fix_fields_set(checked.with_objects, build)

    def leave(instance: BaseModel, write: Callable[[Any], Any]) -> Any:
        values, names = given(instance), wire_names(model)
        for key in values.keys() & {names.get(name) for name in retyped}:
            values[key] = to_jsonable_python(values[key])
        validator.check(values, "read")
        return write(instance)

    serialization = core.wrap_serializer_function_ser_schema(leave, schema=schema)
    return core.no_info_wrap_validator_function(
        enter, schema, ref=reference, serialization=serialization
    )


def _write_natives_exactly(schema: Any) -> None:
    if isinstance(schema, list | tuple):
        for part in schema:
            _write_natives_exactly(part)
    elif isinstance(schema, dict) and schema.get("type") in _NATIVE_SCHEMAS:
        writer = core.plain_serializer_function_ser_schema(_text, when_used="json")
        schema.setdefault("serialization", writer)
    elif isinstance(schema, dict):
        for key in schema.keys() & _INNER:
            _write_natives_exactly([*schema[key].values()] if key == "fields" else schema[key])


def _text(value: object) -> str:
    if (native := native_type_of(value)) is None:
        raise ValueError(f"{type(value).__name__} has no format")
    return native.write(value)
