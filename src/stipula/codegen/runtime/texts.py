"""Reads values from queries, headers and forms, where a number or a boolean arrives as text."""

import inspect
import sys
from contextlib import suppress
from typing import Any

from pydantic import MISSING
from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as core

from ...wire.reading.expected import ExpectedValue

# It also reads `True`, `1` and the `on` of a checkbox, as FastAPI's users expect.
_BOOLEAN = SchemaValidator(core.bool_schema())


def read_texts(value: Any, expected: ExpectedValue) -> Any:
    """Give the JSON type that the schema expects to a text, a list of texts or a dict of those."""
    if isinstance(value, dict):
        # Some releases of FastAPI put in the default of each parameter that is absent.
        given = {name: part for name, part in value.items() if part is not MISSING}
        return {name: _read_field(part, expected.member(name)) for name, part in given.items()}
    return _read_field(value, expected)


def is_fastapi_reading_text() -> bool:
    """Tell whether FastAPI is now validating a parameter or a form, and not a JSON body.

    FastAPI hands both to pydantic alike, and counts on its coercion, which would let `"5"` into a
    JSON body as well. Only the field that it is working on tells them apart, and that is found on
    the stack. Where it is not found, the answer is no, and no text is converted.
    """
    params = sys.modules.get("fastapi.params")
    if params is None:
        return False
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_globals.get("__name__", "").startswith("fastapi."):
            field_info = getattr(frame.f_locals.get("self"), "field_info", None)
            return isinstance(field_info, params.Param | params.Form)
        frame = frame.f_back
    return False


def _read_field(value: Any, expected: ExpectedValue) -> Any:
    if isinstance(value, list):
        return [_read_text(item, expected.item(index)) for index, item in enumerate(value)]
    converted = _read_text(value, expected)
    if isinstance(converted, str) and "array" in expected.types and not expected.may_be_scalar:
        return [_read_text(value, expected.item(0))]
    return converted


def _read_text(value: Any, expected: ExpectedValue) -> Any:
    if not isinstance(value, str):
        return value
    converted = expected.convert(value)
    if isinstance(converted, str) and "boolean" in expected.types and not expected.accepts(value):
        with suppress(ValidationError):
            return _BOOLEAN.validate_python(value)
    return converted
