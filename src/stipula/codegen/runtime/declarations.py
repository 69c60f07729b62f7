"""What a package's `_schema.py` says of its types."""

import json
import sys
from functools import reduce
from operator import getitem
from typing import Any

from ...schema.explaining.compiled import CompiledSchemas
from ...schema.explaining.definitions import Json, name_in
from .lazy import lazy
from .natives import compiled_for


class Declarations:
    """The schemas of one package, which are parsed and compiled when they are first needed."""

    def __init__(self, package: str, text: str) -> None:
        self.package = package
        self._text = text
        self._schemas: dict[str, Json] = {}

    @lazy
    def document(self) -> Json:
        return json.loads(self._text)

    @lazy
    def compiled(self) -> CompiledSchemas:
        return compiled_for(*(self.document[key] for key in ("definitions", "formats", "types")))

    @lazy
    def names(self) -> dict[str, str]:
        """For each definition, the first type that stands for all of it."""
        entries = reversed(list(self.document["schemas"].items()))
        whole = ((name, *parts) for name, parts in entries if len(parts) == 1)
        return {name_in(part["$ref"]): name for name, part in whole if isinstance(part, dict)}

    @property
    def is_native(self) -> bool:
        return bool(self.document["types"] == "native")

    def annotation(self, name: str) -> Any:
        return getattr(sys.modules[self.package], name)

    def schema(self, name: str) -> Json:
        """All of a type's parts, each a reference or the path of a subschema of a definition."""
        if name not in self._schemas:
            definitions = self.document["definitions"]
            nodes = [
                reduce(getitem, part, definitions) if isinstance(part, list) else part
                for part in self.document["schemas"][name]
            ]
            self._schemas.setdefault(name, nodes[0] if len(nodes) == 1 else {"allOf": nodes})
        return self._schemas[name]

    def type_of(self, subject: str, side: str | None) -> str:
        subjects: dict[str, dict[str, str]] = self.document["subjects"]
        if subject not in subjects:
            raise KeyError(f"no subject {subject!r}; there are: {', '.join(map(repr, subjects))}")
        sides = subjects[subject]
        if (name := sides.get(side or "value")) is None:
            raise KeyError(f"the side of {subject!r} must be {' or '.join(map(repr, sides))}")
        return name
