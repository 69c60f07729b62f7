"""Works out the `Basis` of each defective side, in time that is linear in the document."""

import hashlib
import json
from functools import partial
from typing import NamedTuple

from stipula.contract.http import Basis
from stipula.documents.document import Document, Place
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.dialects import DEFINITION_KEYWORDS
from stipula.schema.graphs import reachable, strongly_connected
from stipula.schema.resources import Resources
from stipula.schema.traversal import MAP_KEYWORDS
from stipula.sources.openapi.objects import Located, MalformedError, References

_PROSE = {"title", "summary", "description", "example", "examples", "externalDocs", "$comment"}
# The keys of these objects are names that the author chose, so `description` is no prose there.
_NAMED = MAP_KEYWORDS | {*DEFINITION_KEYWORDS, "headers", "encoding", "dependentRequired"}
_VERBATIM = {"const", "enum", "default", "discriminator", "security"}


class _Text(NamedTuple):
    """A part of a document without its prose, and where its references lead."""

    stripped: JsonValue
    targets: list[Place]
    outside_reference: str | None


class BasisReader:
    """Digests what a side is written as, together with all that it refers to."""

    def __init__(self, resources: Resources, references: References, own: Document) -> None:
        self._resources = resources
        self._references = references
        self._own = own
        self._texts: dict[Place, _Text] = {}
        # Each digest covers the text at its place, and all that this leads to.
        self._digests: dict[Place, str] = {}

    def read(self, start: Located) -> Basis:
        text = self._read_text(start)
        self._digest_places(text.targets)
        digest = _digest([text.stripped, [self._digests[target] for target in text.targets]])
        return Basis(digest, partial(self._spell_out, text))

    def find_outside_reference(self, start: Located) -> str | None:
        """Find a reference to a URL or a file that is not at hand, in `start` or what it uses."""
        own = self._read_text(start)
        used = [self._texts[place] for place in reachable(own.targets, self._targets_of)]
        for text in (own, *used):
            if text.outside_reference:
                return text.outside_reference
        return None

    def _spell_out(self, text: _Text) -> JsonObject:
        texts = {"": text.stripped}
        for place in reachable(text.targets, self._targets_of):
            texts[self._address(place)] = self._texts[place].stripped
        return texts

    def _digest_places(self, starts: list[Place]) -> None:
        def new_targets(place: Place) -> list[Place]:
            return [target for target in self._targets_of(place) if target not in self._digests]

        starts = [place for place in starts if place not in self._digests]
        # Places that all lead to one another rest on the same texts, and so share a digest.
        for group in strongly_connected(starts, new_targets):
            texts = {self._address(place): self._texts[place].stripped for place in group}
            below: set[str] = set()
            for place in group:
                below.update(self._digests.get(one, "") for one in self._texts[place].targets)
            self._digests.update(dict.fromkeys(group, _digest([texts, sorted(below)])))

    def _targets_of(self, place: Place) -> list[Place]:
        if place not in self._texts:
            self._texts[place] = self._read_text(Located(place.value, place))
        return self._texts[place].targets

    def _read_text(self, written: Located) -> _Text:
        referrers: list[JsonObject] = []
        stripped = _strip_prose(written.value, referrers)
        targets = []
        outside_reference = None
        for referrer in referrers:
            try:
                targets.append(self._references.target(Located(referrer, written.place)).place)
            except MalformedError as error:
                outside_reference = outside_reference or error.defect.outside_reference
        # In a fixed order, since that of an object's members must not count.
        targets.sort(key=self._address)
        return _Text(stripped, targets, outside_reference)

    def _address(self, place: Place) -> str:
        if place.document is self._own:
            return f"#{place.pointer}"
        return f"{self._resources.around(place).file}#{place.pointer}"


def _strip_prose(value: JsonValue, referrers: list[JsonObject], key: str = "") -> JsonValue:
    """Copy the value under `key` without prose. Each object with a `$ref` joins `referrers`."""
    if key in _VERBATIM or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [_strip_prose(item, referrers) for item in value]
    if key in _NAMED:
        return {name: _strip_prose(part, referrers) for name, part in value.items()}
    if isinstance(value.get("$ref"), str):
        referrers.append(value)
    names = [name for name in value if name not in _PROSE]
    return {name: _strip_prose(value[name], referrers, name) for name in names}


def _digest(value: JsonValue) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
