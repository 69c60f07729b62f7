"""One generated package: its schemas, its validators and its adapters."""

import json
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter
from pydantic_core import CoreSchema

from stipula.schema.explaining.compiled import CompiledSchemas
from stipula.schema.explaining.definitions import Json

from .annotations import Annotations
from .validator import TypeValidator


class Package:
    """Nothing is compiled until it is used."""

    def __init__(self, text: str) -> None:
        document = json.loads(text)
        self._subjects: dict[str, dict[str, str]] = document["subjects"]
        self._compiled = CompiledSchemas(
            document["definitions"], assert_formats=document["formats"] == "assert"
        )
        self._annotations = Annotations(document["types"])
        self._validators: dict[str, TypeValidator] = {}
        self._adapters: dict[str, TypeAdapter[Any]] = {}

    def bind(self, namespace: dict[str, Any]) -> None:
        """Take note of the module that holds the types."""
        self._annotations.namespace = namespace

    def declares(self, model: type) -> bool:
        """Whether `model` was generated, and is not a user's subclass."""
        return model.__module__ == self._annotations.namespace.get("__name__")

    def checked(self, name: str) -> "_Checked":
        """`Annotated` metadata that holds an alias to its schema wherever it is used."""
        return _Checked(self, name)

    def validator(self, name: str) -> TypeValidator:
        if name not in self._validators:
            self._validators.setdefault(
                name, TypeValidator(name, self._annotations, self._compiled)
            )
        return self._validators[name]

    def adapter(self, subject: str, side: str | None) -> TypeAdapter[Any]:
        name = self._type_of(subject, side)
        if name not in self._adapters:
            self._adapters.setdefault(name, _adapter(self.checked(name)))
        return self._adapters[name]

    def _type_of(self, subject: str, side: str | None) -> str:
        subjects = self._subjects
        if subject not in subjects:
            raise KeyError(f"no subject {subject!r}; there are: {', '.join(map(repr, subjects))}")
        sides = subjects[subject]
        if (name := sides.get(side or "value")) is None:
            raise KeyError(f"the side of {subject!r} must be {' or '.join(map(repr, sides))}")
        return name


@dataclass(frozen=True, repr=False)
class _Checked:
    package: Package
    name: str

    def __repr__(self) -> str:
        return f"checked({self.name!r})"

    @property
    def validator(self) -> TypeValidator:
        return self.package.validator(self.name)

    def __get_pydantic_core_schema__(self, source: Any, _: GetCoreSchemaHandler) -> CoreSchema:
        return self.validator.core_schema()

    def __get_pydantic_json_schema__(self, _: CoreSchema, handler: GetJsonSchemaHandler) -> Json:
        return self.validator.embed_json_schema(handler)


def _adapter(checked: _Checked) -> TypeAdapter[Any]:
    """It goes straight to the validator, so that JSON text is checked as text."""
    validator, adapter = checked.validator, TypeAdapter[Any](Annotated[Any, checked])
    embedded = adapter.json_schema

    def json_schema(**options: Any) -> dict[str, Json]:
        is_embedded = "ref_template" in options or "schema_generator" in options
        return embedded(**options) if is_embedded else validator.json_schema()

    vars(adapter).update(
        validator=validator, serializer=validator.serializer, json_schema=json_schema
    )
    return adapter
