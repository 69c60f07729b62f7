"""One generated package: its schemas, and the validator and serializer of each of its types."""

import sys
from types import SimpleNamespace
from typing import Annotated, Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter
from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

from ...schema.explaining.definitions import Json
from .annotations import is_model
from .building import Builders
from .declarations import Declarations
from .dumping import TypeSerializer
from .embedding import embed, standalone
from .linking import link, load
from .validator import TypeValidator


class Package:
    """Nothing is parsed, compiled or built until it is used."""

    def __init__(self, module: str, text: str) -> None:
        self._declarations = Declarations(module, text)
        self._builders = Builders(self._declarations)
        self._types: dict[str, CheckedType] = {}
        self._adapters: dict[tuple[str, bool], TypeAdapter[Any]] = {}

    def checked(self, name: str) -> "CheckedType":
        """As `Annotated` metadata, it holds an alias to its schema wherever that is used."""
        if name not in self._types:
            self._types.setdefault(name, CheckedType(TypeValidator(name, self._builders)))
        return self._types[name]

    def side(self, subject: str, side: str | None) -> TypeValidator:
        return self.checked(self._declarations.type_of(subject, side)).validator

    def adapter(self, subject: str, side: str | None, tolerant: bool) -> TypeAdapter[Any]:
        key = (self._declarations.type_of(subject, side), tolerant)
        if key not in self._adapters:
            self._adapters.setdefault(key, self.checked(key[0]).adapter(tolerant))
        return self._adapters[key]

    def export(self, name: str) -> Any:
        """A type of a large package, which is loaded when it is first asked for."""
        package, original = self._declarations.package, ""
        if not name.startswith("_"):  # tools that look for `__path__` and the like parse nothing
            original = self._declarations.document["synonyms"].get(name, name)
        if not original or original not in self._declarations.document["schemas"]:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        declared = load(package, original)
        if is_model(declared):
            declared.model_rebuild()
        else:
            link(declared)
        return vars(sys.modules[package]).setdefault(name, declared)


class CheckedType:
    """One class or alias, as pydantic's models and adapters meet it."""

    def __init__(self, validator: TypeValidator) -> None:
        self.validator = validator
        self.serializer = TypeSerializer(validator)

    def __repr__(self) -> str:
        return f"checked({self.validator.title!r})"

    def json_schema(self) -> dict[str, Json]:
        return standalone(self.validator)

    def adapter(self, tolerant: bool) -> TypeAdapter[Any]:
        """It goes straight to the validator, so that JSON text is checked as text."""
        validator, adapter = self.validator, TypeAdapter[Any](Annotated[Any, self])
        embedded = adapter.json_schema

        def json_schema(**options: Any) -> dict[str, Json]:
            is_embedded = "ref_template" in options or "schema_generator" in options
            return embedded(**options) if is_embedded else self.json_schema()

        reader = SimpleNamespace(
            validate_python=lambda value, **_: validator.read(value),
            validate_strings=lambda value, **_: validator.read(value),
            validate_json=lambda data, **_: validator.read_json(data),
            get_default_value=validator.get_default_value,
        )
        vars(adapter).update(
            validator=reader if tolerant else validator,
            serializer=self.serializer,
            json_schema=json_schema,
        )
        return adapter

    def __get_pydantic_core_schema__(self, source: Any, _: GetCoreSchemaHandler) -> CoreSchema:
        writer = core.plain_serializer_function_ser_schema(self.serializer.nested, info_arg=True)
        validate = self.validator.validate_python
        return core.no_info_plain_validator_function(validate, serialization=writer)

    def __get_pydantic_json_schema__(self, _: CoreSchema, handler: GetJsonSchemaHandler) -> Json:
        return embed(self.validator, handler)
