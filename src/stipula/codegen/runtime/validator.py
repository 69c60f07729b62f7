"""The way into one type, and out of it."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import jsonschema_rs
from pydantic import BaseModel, GetJsonSchemaHandler, ValidationError
from pydantic_core import (
    CoreSchema,
    InitErrorDetails,
    PydanticCustomError,
    SchemaSerializer,
    SchemaValidator,
)
from pydantic_core import core_schema as core

from stipula.schema.explaining.compiled import CompiledSchemas
from stipula.schema.explaining.definitions import Json, as_object, name_in, referrers
from stipula.schema.explaining.violations import Violation, find_violations

from .annotations import Annotations
from .building import CoreSchemaBuilder
from .lazy import lazy
from .values import NotJsonError, to_json

_FILTERS = ("include", "exclude", "exclude_unset", "exclude_defaults", "exclude_none")
_PYDANTIC_ERRORS = {
    "required": "missing",
    "additionalProperties": "extra_forbidden",
    "unevaluatedProperties": "extra_forbidden",
}
_BY_VALUE = SchemaSerializer(core.any_schema())


class TypeValidator:
    """Stands in for pydantic's validator of a type.

    The schema alone decides, so options that would loosen or tighten it (`strict`, `extra`,
    `by_name`, `from_attributes`) have no effect.
    """

    def __init__(self, title: str, annotations: Annotations, compiled: CompiledSchemas) -> None:
        self.title = title
        self._annotations = annotations
        self._compiled = compiled
        self._node = annotations.schemas[title]

    def validate_json(self, data: str | bytes | bytearray, **_: Any) -> Any:
        try:
            if not isinstance(data, bytearray) and self._text_validator.is_valid(data):
                return self._builder.validate_json(data)
        except (TypeError, ValueError):
            pass  # broken text, a repeated key or an endless number: the slower way says which
        return self.validate_python(self._parser.validate_json(data))

    def validate_python(self, value: Any, *, self_instance: Any = None, **_: Any) -> Any:
        passed, plain = self.check(value)
        if passed is not plain:
            # Nested instances are kept, unless one stands where another class belongs.
            with suppress(ValidationError):
                return self._builder.validate_python(passed, self_instance=self_instance)
        return self._builder.validate_python(plain, self_instance=self_instance)

    validate_strings = validate_python

    def get_default_value(self, **_: Any) -> None:
        return None

    def check(self, value: Any) -> tuple[Any, Json]:
        """Copies of a valid value: one that keeps nested instances, and one in plain JSON."""
        instances: list[BaseModel] = []
        try:
            passed = to_json(value, instances)
            plain = to_json(passed) if instances else passed
            violations = find_violations(self._compiled, self._node, plain)
        except NotJsonError as error:
            violations = [error.violation]
        if violations:
            raise ValidationError.from_exception_data(
                self.title, list(map(_line_error, violations))
            )
        return passed, plain

    @lazy
    def serializer(self) -> SchemaSerializer:
        if not self._core.has_defaults:
            return self._writer
        return SchemaSerializer(core.any_schema(serialization=self._serialization(self._writer)))

    def core_schema(self) -> CoreSchema:
        """This validator inside someone else's model, whose unions may have it write any value."""
        return core.no_info_plain_validator_function(
            self.validate_python, serialization=self._serialization(_BY_VALUE)
        )

    def json_schema(self) -> dict[str, Json]:
        schema: dict[str, Json] = _copy(self._compiled.definitions.standalone(self._node))
        return schema

    def embed_json_schema(self, handler: GetJsonSchemaHandler) -> dict[str, Json]:
        """The source schema, with its definitions added to the document that pydantic writes."""
        node = self._compiled.definitions.unwrapped(self._node)
        schema, used = _copy([as_object(node), self._compiled.definitions.used_by(node)])
        entries = {name: handler(self._blank_definition(name)) for name in used}
        for referrer in referrers({"allOf": [schema, *used.values()]}):
            referrer["$ref"] = entries[name_in(referrer["$ref"])]["$ref"]
        for name, node in used.items():
            handler.resolve_ref_schema(entries[name]).update(as_object(node))
        return as_object(schema)

    def _blank_definition(self, definition: str) -> CoreSchema:
        """Named as its type is, so that pydantic finds the two entries equal and writes one."""
        name = self._annotations.names.get(definition, definition)
        name = "".join(letter if letter.isalnum() else "_" for letter in name)
        ref = f"{name}:{id(self._compiled)}{definition.encode().hex()}"
        reference = core.definition_reference_schema(ref)
        return core.definitions_schema(reference, [core.any_schema(ref=ref)])

    def _serialization(self, writer: SchemaSerializer) -> core.SerSchema:
        return core.plain_serializer_function_ser_schema(partial(self._dump, writer), info_arg=True)

    def _dump(self, writer: SchemaSerializer, value: Any, info: core.SerializationInfo[Any]) -> Any:
        """Defaults are left out if they would make the whole value invalid."""
        filters = {name: getattr(info, name) for name in _FILTERS}
        write = partial(writer.to_python, value, mode=info.mode, by_alias=info.by_alias, **filters)
        dumped = write()
        is_plain = info.by_alias is not False and not any(filters.values())
        with suppress(ValueError):  # not JSON, and so not a value of this type
            if (
                is_plain
                and self._core.has_defaults
                and not self._compiled.accepts(self._node, dumped)
            ):
                given = write(exclude_unset=True)
                return given if self._compiled.accepts(self._node, given) else dumped
        return dumped

    @lazy
    def _text_validator(self) -> jsonschema_rs.JsonTextValidator:
        return self._compiled.text_validator(self._node)

    @lazy
    def _parser(self) -> SchemaValidator:
        return SchemaValidator(core.any_schema(), {"title": self.title})

    @lazy
    def _core(self) -> CoreSchemaBuilder:
        return CoreSchemaBuilder(self.title, self._annotations, self._compiled)

    @lazy
    def _builder(self) -> SchemaValidator:
        return SchemaValidator(self._core.schema, {"title": self.title})

    @lazy
    def _writer(self) -> SchemaSerializer:
        return SchemaSerializer(self._core.schema)


def _copy(value: Json) -> Json:
    """Unlike with `deepcopy`, no two places in the copy hold the same object."""
    return json.loads(json.dumps(value))


def _line_error(violation: Violation) -> InitErrorDetails:
    keyword: Any = violation.keyword
    kind = _PYDANTIC_ERRORS.get(keyword) or PydanticCustomError(keyword, violation.message)
    return InitErrorDetails(type=kind, loc=violation.path, input=violation.value)
