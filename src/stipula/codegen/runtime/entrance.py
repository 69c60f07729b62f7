"""The way into one type, and out of it: the gate, then the shape."""

import json
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import jsonschema_rs
from pydantic import BaseModel, GetJsonSchemaHandler, ValidationError
from pydantic.json_schema import CoreRef
from pydantic_core import (
    CoreSchema,
    InitErrorDetails,
    PydanticCustomError,
    SchemaSerializer,
    SchemaValidator,
)
from pydantic_core import core_schema as core

from .annotations import Annotations
from .faults import Fault, find_faults
from .gate import Gate
from .schemas import Json, as_object, name_in, referrers
from .shape import Shape
from .values import NotJsonError, to_json

_FILTERS = ("include", "exclude", "exclude_unset", "exclude_defaults", "exclude_none")
_BY_VALUE = SchemaSerializer(core.any_schema())


class Entrance:
    """Stands in for pydantic's validator of a type.

    The schema alone decides, so options that would loosen or tighten it (`strict`, `extra`,
    `by_name`, `from_attributes`) have no effect.
    """

    def __init__(self, title: str, annotations: Annotations, gate: Gate) -> None:
        self.title = title
        self._annotations = annotations
        self._gate = gate
        self._node = annotations.schemas[title]

    def validate_json(self, data: str | bytes | bytearray, **_: Any) -> Any:
        try:
            if not isinstance(data, bytearray) and self._text_gate.is_valid(data):
                return self._builder.validate_json(data)
        except (TypeError, ValueError):
            pass  # broken text, a repeated key or an endless number: the slower way says which
        return self.validate_python(self._parser.validate_json(data))

    def validate_python(self, value: Any, *, self_instance: Any = None, **_: Any) -> Any:
        passed, plain = self.admit(value)
        if passed is not plain:
            # Nested instances are kept, unless one stands where another class belongs.
            with suppress(ValidationError):
                return self._builder.validate_python(passed, self_instance=self_instance)
        return self._builder.validate_python(plain, self_instance=self_instance)

    validate_strings = validate_python

    def get_default_value(self, **_: Any) -> None:
        return None

    def admit(self, value: Any) -> tuple[Any, Json]:
        """Copies of a valid value: one that keeps nested instances, and one in plain JSON."""
        instances: list[BaseModel] = []
        try:
            passed = to_json(value, instances)
            plain = to_json(passed) if instances else passed
            faults = find_faults(self._gate, self._node, plain)
        except NotJsonError as error:
            faults = [error.fault]
        if faults:
            raise ValidationError.from_exception_data(self.title, list(map(_line_error, faults)))
        return passed, plain

    @cached_property
    def serializer(self) -> SchemaSerializer:
        if not self._shape.has_defaults:
            return self._writer
        return SchemaSerializer(core.any_schema(serialization=self._serialization(self._writer)))

    def core_schema(self) -> CoreSchema:
        """This entrance inside someone else's model, whose unions may have it write any value."""
        return core.no_info_plain_validator_function(
            self.validate_python, serialization=self._serialization(_BY_VALUE)
        )

    def json_schema(self) -> dict[str, Json]:
        schema: dict[str, Json] = _copy(self._gate.definitions.standalone(self._node))
        return schema

    def embed_json_schema(self, handler: GetJsonSchemaHandler) -> dict[str, Json]:
        """The source schema, with its definitions added to the document that pydantic writes."""
        document = getattr(handler, "generate_json_schema")  # noqa: B009
        node = self._gate.definitions.unwrapped(self._node)
        schema, used = _copy([as_object(node), self._gate.definitions.used_by(node)])
        entries = {name: document.get_cache_defs_ref_schema(self._core_ref(name)) for name in used}
        for referrer in referrers({"allOf": [schema, *used.values()]}):
            referrer.update(entries[name_in(referrer["$ref"])][1])
        for name, node in used.items():
            document.definitions[entries[name][0]] = as_object(node)
        return as_object(schema)

    def _core_ref(self, definition: str) -> CoreRef:
        """Named as its type is, so that pydantic finds the two entries equal and writes one."""
        name = self._annotations.names.get(definition, definition)
        name = "".join(letter if letter.isalnum() else "_" for letter in name)
        return CoreRef(f"{name}:{id(self._gate)}{definition.encode().hex()}")

    def _serialization(self, writer: SchemaSerializer) -> core.SerSchema:
        return core.plain_serializer_function_ser_schema(partial(self._dump, writer), info_arg=True)

    def _dump(self, writer: SchemaSerializer, value: Any, info: core.SerializationInfo[Any]) -> Any:
        """Defaults are left out if they would make the whole value invalid."""
        filters = {name: getattr(info, name) for name in _FILTERS}
        write = partial(writer.to_python, value, mode=info.mode, by_alias=info.by_alias, **filters)
        dumped = write()
        is_plain = info.by_alias is not False and not any(filters.values())
        with suppress(ValueError):  # not JSON, and so not a value of this type
            if is_plain and self._shape.has_defaults and not self._gate.accepts(self._node, dumped):
                given = write(exclude_unset=True)
                return given if self._gate.accepts(self._node, given) else dumped
        return dumped

    @cached_property
    def _text_gate(self) -> jsonschema_rs.JsonTextValidator:
        return self._gate.text_validator(self._node)

    @cached_property
    def _parser(self) -> SchemaValidator:
        return SchemaValidator(core.any_schema(), {"title": self.title})

    @cached_property
    def _shape(self) -> Shape:
        return Shape(self.title, self._annotations, self._gate)

    # A class's own validator and serializer are entrances too: nested values must not use them.
    @cached_property
    def _builder(self) -> SchemaValidator:
        return SchemaValidator(self._shape.schema, {"title": self.title}, _use_prebuilt=False)

    @cached_property
    def _writer(self) -> SchemaSerializer:
        return SchemaSerializer(self._shape.schema, _use_prebuilt=False)


def _copy(value: Json) -> Json:
    """Unlike with `deepcopy`, no two places in the copy hold the same object."""
    return json.loads(json.dumps(value))


def _line_error(fault: Fault) -> InitErrorDetails:
    kind: Any = fault.kind
    if kind not in ("missing", "extra_forbidden"):  # pydantic's own kinds
        kind = PydanticCustomError(kind, fault.message)
    return InitErrorDetails(type=kind, loc=fault.path, input=fault.value)
