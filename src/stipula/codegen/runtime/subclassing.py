"""Holds a user's subclass of a generated class to the schema.

pydantic builds such a class, so that the user's own validators run. The check goes around that.
"""

from collections.abc import Callable
from inspect import get_annotations
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import CoreSchema, to_jsonable_python
from pydantic_core import core_schema as core

from .checking import CheckedValue, Passing
from .classes import fix_fields_set
from .natives import find_native_type
from .texts import is_fastapi_reading_text
from .validator import TypeValidator
from .values import collect_given, wire_names

_NATIVE_SCHEMAS = ("datetime", "date", "time", "timedelta", "uuid", "decimal")
# The keys under which a core schema holds others, besides `fields`.
_INNER_KEYS = ("schema", "choices", "items_schema", "values_schema", "extras_schema")


def add_check(
    model: type[BaseModel], built: CoreSchema, validator: TypeValidator, *, has_own_init: bool
) -> CoreSchema:
    """Return pydantic's schema of a subclass, with our check on the way in and on the way out."""
    schema: Any = dict(built)
    reference = schema.pop("ref", None)  # It moves to the schema that goes around this one.
    inner = schema
    while inner["type"] != "model":
        inner = inner["schema"]
    # Otherwise pydantic sends wire data through our `__init__`, and so by attribute name.
    inner["custom_init"] = has_own_init
    is_native = validator.builders.declarations.is_native
    if is_native:
        _write_natives_exactly(inner["schema"])
    retyped = _find_own_annotations(model, generated=validator.members[0])

    def enter(value: Any, build: Callable[[Any], BaseModel]) -> BaseModel:
        checked = _check_input(validator, value)
        if is_native and not isinstance(value, model):  # pydantic's own parsers lose digits.
            return fix_fields_set(collect_given(validator.build(checked)), build)
        return fix_fields_set(checked.with_objects, build)

    def leave(instance: BaseModel, write: Callable[[Any], Any]) -> Any:
        values = collect_given(instance)
        for name, wire_name in wire_names(model).items():
            if name in retyped and wire_name in values:
                values[wire_name] = to_jsonable_python(values[wire_name])
        validator.check(values, Passing.EXCUSED)
        return write(instance)

    serialization = core.wrap_serializer_function_ser_schema(leave, schema=schema)
    return core.no_info_wrap_validator_function(
        enter, schema, ref=reference, serialization=serialization
    )


def _check_input(validator: TypeValidator, value: Any) -> CheckedValue:
    try:
        return validator.check(value, Passing.EXCUSED)
    except ValidationError:
        if not is_fastapi_reading_text():
            raise
    return validator.check(validator.convert_texts(value), Passing.EXCUSED)


def _find_own_annotations(model: type, generated: type) -> set[str]:
    """Find the attributes to which the user's classes give a type, which only pydantic knows."""
    names: set[str] = set()
    for ancestor in model.__mro__:
        if ancestor is generated:
            break
        names.update(get_annotations(ancestor))
    return names


def _write_natives_exactly(schema: CoreSchema) -> None:
    """Have each native type in a schema of pydantic's write the text that it was read from."""
    writer = core.plain_serializer_function_ser_schema(_write_native, when_used="json")
    pending: list[Any] = [schema]
    while pending:
        part = pending.pop()
        if isinstance(part, list | tuple):
            pending += part
        elif isinstance(part, dict):
            if part.get("type") in _NATIVE_SCHEMAS:
                part.setdefault("serialization", writer)
            pending += part.get("fields", {}).values()
            pending += [part[key] for key in _INNER_KEYS if key in part]


def _write_native(value: object) -> str:
    native = find_native_type(value)
    if native is None:
        raise ValueError(f"{type(value).__name__} has no format")
    return native.write(value)
