"""The basis of a defective side: its text, and that of all it refers to, without prose.

Such a side cannot be compared by its meaning. But if its basis is the same, then so is the side.
"""

from typing import NamedTuple

from stipula.contract.model import Defect
from stipula.documents.document import Document, Place
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.dialects import DEFINITION_KEYWORDS
from stipula.schema.resources import Resources
from stipula.schema.traversal import MAP_KEYWORDS
from stipula.sources.openapi.objects import Located, MalformedError, References

_PROSE = {"title", "summary", "description", "example", "examples", "externalDocs", "$comment"}
# The keys of these objects are names that the author chose, so `description` is no prose there.
_NAMED = MAP_KEYWORDS | {*DEFINITION_KEYWORDS, "headers", "encoding", "dependentRequired"}
_VERBATIM = {"const", "enum", "default", "discriminator", "security"}


class Basis(NamedTuple):
    texts: JsonObject
    """Each text by its file and pointer. That of the side itself has the key `""`."""
    outside: Defect | None
    """The first reference among them that leads to something that is not at hand."""


class _Stripped(NamedTuple):
    text: JsonValue
    referrers: list[Located]


class BasisReader:
    def __init__(self, resources: Resources, references: References, own: Document) -> None:
        self._resources = resources
        self._references = references
        self._own = own
        self._stripped: dict[Place, _Stripped] = {}

    def read(self, start: Located) -> Basis:
        text, referrers = _strip_prose(start)
        texts = {"": text}
        outside = None
        seen: set[Place] = set()
        for referrer in referrers:
            try:
                target = self._references.target(referrer)
            except MalformedError as error:
                if error.defect.is_outside:
                    outside = outside or error.defect
                continue
            if target.place in seen:
                continue
            seen.add(target.place)
            if target.place not in self._stripped:
                self._stripped[target.place] = _strip_prose(target)
            stripped = self._stripped[target.place]
            texts[self._address(target.place)] = stripped.text
            referrers += stripped.referrers
        return Basis(texts, outside)

    def _address(self, place: Place) -> str:
        if place.document is self._own:
            return f"#{place.pointer}"
        return f"{self._resources.around(place).file}#{place.pointer}"


def _strip_prose(written: Located) -> _Stripped:
    referrers: list[Located] = []

    def strip(value: JsonValue, key: str = "") -> JsonValue:
        if key in _VERBATIM or not isinstance(value, dict | list):
            return value
        if isinstance(value, list):
            return [strip(item) for item in value]
        if key in _NAMED:
            return {name: strip(part) for name, part in value.items()}
        if isinstance(value.get("$ref"), str):
            referrers.append(Located(value, written.place))
        return {name: strip(part, name) for name, part in value.items() if name not in _PROSE}

    return _Stripped(strip(written.value), referrers)
