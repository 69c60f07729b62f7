"""Holds what one generated package shares: its schemas, and the validator of each of its types."""

import logging
import sys
from typing import Annotated, Any, Literal

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter
from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

from ...documents.json_types import JsonObject
from .annotations import is_model
from .building import Builders
from .declarations import Declarations
from .embedding import embed, make_standalone
from .linking import link, load
from .validator import JsonText, LenientValue, TypeValidator

Reading = Literal["exact", "tolerant", "lenient"]


class Package:
    """The schemas and validators of one package. Nothing is parsed or built until it is used."""

    def __init__(self, module: str, text: str) -> None:
        self._declarations = Declarations(module, text)
        self._builders = Builders(self._declarations)
        self._types: dict[str, CheckedType] = {}
        self._adapters: dict[tuple[str, Reading], TypeAdapter[Any]] = {}

    def checked(self, name: str) -> "CheckedType":
        """Return the check of a type. As `Annotated` metadata, it holds an alias to its schema."""
        if name not in self._types:
            self._types.setdefault(name, CheckedType(TypeValidator(name, self._builders)))
        return self._types[name]

    def side(self, subject: str, side: str | None) -> TypeValidator:
        return self.checked(self._declarations.get_type_name(subject, side)).validator

    def adapter(
        self, subject: str, side: str | None, *, tolerant: bool = False, lenient: bool = False
    ) -> TypeAdapter[Any]:
        reading: Reading = "exact"
        if lenient:
            reading = "lenient"
        elif tolerant:
            reading = "tolerant"
        name = self._declarations.get_type_name(subject, side)
        if (name, reading) not in self._adapters:
            self._adapters.setdefault((name, reading), self.checked(name).make_adapter(reading))
        return self._adapters[name, reading]

    def complete_classes(self) -> None:
        """Resolve the annotations of a small package's classes, once all of them are defined."""
        for declared in list(vars(sys.modules[self._declarations.package]).values()):
            if is_model(declared):
                declared.model_rebuild()

    def export(self, name: str) -> Any:
        """Load a type of a large package. This is the package's `__getattr__`."""
        package = self._declarations.package
        missing = AttributeError(f"module {package!r} has no attribute {name!r}")
        if name.startswith("_"):  # Tools that look for `__path__` and the like parse nothing.
            raise missing
        document = self._declarations.document
        original = document["synonyms"].get(name, name)
        if original not in document["schemas"]:
            raise missing
        declared = load(package, original)
        if is_model(declared):
            declared.model_rebuild()
        else:
            link(declared)
        return vars(sys.modules[package]).setdefault(name, declared)


class CheckedType:
    """One class or alias, as pydantic's models and adapters meet it."""

    def __init__(self, validator: TypeValidator) -> None:
        self.name = validator.title
        self.validator = validator

    def __repr__(self) -> str:
        return f"checked({self.name!r})"

    def make_adapter(self, reading: Reading) -> TypeAdapter[Any]:
        """Make an adapter that goes straight to the validator, so that text is checked as text."""
        adapter = TypeAdapter[Any](Annotated[Any, self])
        embed_schema = adapter.json_schema

        def json_schema(**options: Any) -> JsonObject:
            if "ref_template" in options or "schema_generator" in options:
                return embed_schema(**options)
            return make_standalone(self.validator)

        reader: object = self.validator
        if reading == "tolerant":
            reader = _TolerantReader(self.validator)
        elif reading == "lenient":
            reader = _LenientReader(self.validator)
        vars(adapter).update(
            validator=reader, serializer=self.validator.serializer, json_schema=json_schema
        )
        return adapter

    def __get_pydantic_core_schema__(self, source: Any, _: GetCoreSchemaHandler) -> CoreSchema:
        dump = self.validator.serializer.dump_nested
        return core.no_info_plain_validator_function(
            self.validator.validate_field,
            serialization=core.plain_serializer_function_ser_schema(dump, info_arg=True),
        )

    def __get_pydantic_json_schema__(
        self, _: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonObject:
        return embed(self.validator, handler)


class _TolerantReader:
    """Stands in for pydantic's validator in a tolerant adapter."""

    def __init__(self, validator: TypeValidator) -> None:
        self._validator = validator

    def validate_python(self, value: Any, **_: Any) -> Any:
        return self._validator.read(value)

    def validate_json(self, data: JsonText, **_: Any) -> Any:
        return self._validator.read_json(data)

    def validate_strings(self, value: Any, **_: Any) -> Any:
        return self.validate_python(self._validator.convert_texts(value))

    def get_default_value(self, **_: Any) -> None:
        return None


class _LenientReader(_TolerantReader):
    """Stands in for pydantic's validator in a lenient adapter, and logs what does not fit."""

    def validate_python(self, value: Any, **_: Any) -> Any:
        return self._log_misfits(self._validator.read_leniently(value))

    def validate_json(self, data: JsonText, **_: Any) -> Any:
        return self._log_misfits(self._validator.read_json_leniently(data))

    def _log_misfits(self, read: LenientValue) -> Any:
        logger = logging.getLogger(self._validator.builders.declarations.package)
        title = self._validator.title
        for misfit in read.misfits:
            # The value itself is left out, since it may be secret.
            logger.warning("%s does not fit at %r: %s", title, misfit.pointer, misfit.message)
        return read.value
