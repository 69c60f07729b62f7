"""One generated package: its schemas, its entrances and its adapters."""

import json
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter
from pydantic_core import CoreSchema

from .annotations import Annotations
from .entrance import Entrance
from .gate import Gate
from .schemas import Json


class Package:
    """Nothing is compiled until it is used."""

    def __init__(self, text: str) -> None:
        document = json.loads(text)
        self._subjects: dict[str, dict[str, str]] = document["subjects"]
        self._gate = Gate(document["definitions"], assert_formats=document["formats"] == "assert")
        self._annotations = Annotations(document["types"])
        self._entrances: dict[str, Entrance] = {}
        self._adapters: dict[str, TypeAdapter[Any]] = {}

    def bind(self, namespace: dict[str, Any]) -> None:
        """Take note of the module that holds the types."""
        self._annotations.namespace = namespace

    def declares(self, model: type) -> bool:
        """Whether `model` was generated, and is not a user's subclass."""
        return model.__module__ == self._annotations.namespace.get("__name__")

    def gate(self, name: str) -> "_Gated":
        """`Annotated` metadata that holds an alias to its schema wherever it is used."""
        return _Gated(self, name)

    def entrance(self, name: str) -> Entrance:
        if name not in self._entrances:
            self._entrances.setdefault(name, Entrance(name, self._annotations, self._gate))
        return self._entrances[name]

    def adapter(self, subject: str, side: str | None) -> TypeAdapter[Any]:
        name = self._type_of(subject, side)
        if name not in self._adapters:
            self._adapters.setdefault(name, _Adapter(self.gate(name)))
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
class _Gated:
    package: Package
    name: str

    def __repr__(self) -> str:
        return f"gate({self.name!r})"

    @property
    def entrance(self) -> Entrance:
        return self.package.entrance(self.name)

    def __get_pydantic_core_schema__(self, source: Any, _: GetCoreSchemaHandler) -> CoreSchema:
        return self.entrance.core_schema()

    def __get_pydantic_json_schema__(self, _: CoreSchema, handler: GetJsonSchemaHandler) -> Json:
        return self.entrance.embed_json_schema(handler)


class _Adapter(TypeAdapter[Any]):  # type: ignore[misc]
    """Goes straight to the entrance, so that JSON text is gated as text."""

    def __init__(self, gated: _Gated) -> None:
        super().__init__(Annotated[Any, gated])
        self._entrance = gated.entrance
        vars(self).update(validator=gated.entrance, serializer=gated.entrance.serializer)

    def json_schema(self, **options: Any) -> dict[str, Any]:
        if "ref_template" in options or "schema_generator" in options:
            return super().json_schema(**options)
        return self._entrance.json_schema()
