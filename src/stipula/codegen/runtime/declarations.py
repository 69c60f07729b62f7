"""Reads what a package's `_schema.py` says about its types."""

import json
import sys
from typing import Any, TypedDict

from ...documents.json_types import JsonValue
from ...schema.explaining.compiled import CompiledSchemas
from ...schema.explaining.definitions import name_in
from .lazy import lazy
from .natives import compiled_for


class SchemaDocument(TypedDict):
    """The JSON document in a package's `_schema.py`."""

    formats: str
    types: str
    subjects: dict[str, dict[str, str]]
    """For each subject, the name of the type of each of its sides."""
    synonyms: dict[str, str]
    """Further names of types, each with the name under which its type is defined."""
    schemas: dict[str, list[JsonValue]]
    """For each type, what its values satisfy: schemas, and lists that are paths to more."""
    tags: dict[str, dict[str, list[str]]]
    """For a class, the values of a property by which discriminators select it."""
    undirected: dict[str, JsonValue]
    """For a type that leaves out `readOnly` or `writeOnly` properties, the schema that has them."""
    definitions: dict[str, JsonValue]


class Declarations:
    """The schemas of one package, which are parsed and compiled when they are first needed."""

    def __init__(self, package: str, text: str) -> None:
        self.package = package
        self._text = text
        self._schemas: dict[str, JsonValue] = {}

    @lazy
    def document(self) -> SchemaDocument:
        document: SchemaDocument = json.loads(self._text)
        return document

    @lazy
    def compiled(self) -> CompiledSchemas:
        document = self.document
        return compiled_for(document["definitions"], document["formats"], document["types"])

    @lazy
    def type_names(self) -> dict[str, str]:
        """For each definition, the name of the first type that is held to it and nothing else."""
        names: dict[str, str] = {}
        for name, parts in self.document["schemas"].items():
            if len(parts) == 1 and isinstance(parts[0], dict):
                names.setdefault(name_in(parts[0]["$ref"]), name)
        return names

    @property
    def is_native(self) -> bool:
        return self.document["types"] == "native"

    def load_type(self, name: str) -> Any:
        """Return the class, enum or alias of this name."""
        return getattr(sys.modules[self.package], name)

    def get_schema(self, name: str) -> JsonValue:
        """Return the schema that the values of a type satisfy. It is always the same object."""
        if name not in self._schemas:
            nodes = [self._resolve(part) for part in self.document["schemas"][name]]
            if len(nodes) == 1:
                self._schemas.setdefault(name, nodes[0])
            else:
                self._schemas.setdefault(name, {"allOf": nodes})
        return self._schemas[name]

    def get_type_name(self, subject: str, side: str | None) -> str:
        subjects = self.document["subjects"]
        if subject not in subjects:
            raise KeyError(f"no subject {subject!r}; there are: {', '.join(map(repr, subjects))}")
        sides = subjects[subject]
        name = sides.get(side or "value")
        if name is None:
            raise KeyError(f"the side of {subject!r} must be {' or '.join(map(repr, sides))}")
        return name

    def _resolve(self, part: JsonValue) -> JsonValue:
        if not isinstance(part, list):
            return part
        node: Any = self.document["definitions"]
        for step in part:
            node = node[step]
        found: JsonValue = node
        return found
