"""The objects of an OpenAPI document as written: any of them may be a reference, or malformed."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from stipula.contract.model import Defect
from stipula.documents.document import Document, Place
from stipula.documents.pointers import escape_token
from stipula.schema.resources import Resources, UnresolvedError, is_web_address, path_from
from stipula.sources.source_files import SourceFiles

_T = TypeVar("_T")

INVALID_OPERATION = "invalid-operation"

_NOUNS = {dict: "an object", list: "an array", str: "a string", bool: "true or false"}


class MalformedError(Exception):
    """A part of an operation cannot be read. The other parts still can."""

    def __init__(
        self, place: Place, message: str, rule: str = INVALID_OPERATION, outside: str | None = None
    ) -> None:
        self.defect = Defect(rule, message, place, outside_reference=outside)


class Located(NamedTuple):
    """A value, and the place where it is written. The methods take the value to be an object."""

    value: Any
    place: Place

    def get(self, key: str, kind: type[_T], default: _T) -> _T:
        """Read a field that bears on the wire. Null counts as absent."""
        value = self.value.get(key)
        if value is None:
            return default
        if not isinstance(value, kind):
            raise MalformedError(self.place.child(key), f"{key} must be {_NOUNS[kind]}")
        return value

    def text(self, key: str) -> str:
        """Read a field that only documents, and so is ignored where it is malformed."""
        value = self.value.get(key)
        if isinstance(value, str):
            return value
        return ""

    def refuse(self, key: str, advice: str) -> None:
        """Refuse a field of another version, which would be passed over with every edit to it."""
        if self.value.get(key):
            raise MalformedError(self.place.child(key), f"{key} means nothing here; {advice}")

    def child(self, key: str) -> "Located":
        document, pointer = self.place
        return Located(self.value.get(key), Place(document, f"{pointer}/{escape_token(key)}"))

    def members(self, key: str) -> Iterator[tuple[str, "Located"]]:
        """Yield the name and the value of each member of the object under `key`."""
        names = self.get(key, dict, {})
        if names:
            parent = self.child(key)
            for name in names:
                yield name, parent.child(name)

    def items(self, key: str) -> Iterator["Located"]:
        """Yield each item of the array under `key`."""
        document, pointer = self.place
        for index, item in enumerate(self.get(key, list, [])):
            yield Located(item, Place(document, f"{pointer}/{key}/{index}"))


class References:
    """Follows the references that stand for a path item, a parameter, a response or the like."""

    def __init__(self, resources: Resources, source: SourceFiles) -> None:
        self._resources = resources
        self._source = source
        self._targets: dict[tuple[Document, str], Located] = {}

    def target(self, referrer: Located) -> Located:
        """Follow one `$ref`."""
        reference = referrer.get("$ref", str, "")
        key = (referrer.place.document, reference)
        if key not in self._targets:
            try:
                place = self._resources.resolve(reference, self._resources.around(referrer.place))
            except UnresolvedError as error:
                raise MalformedError(
                    referrer.place.child("$ref"),
                    error.describe(reference),
                    "dangling-reference",
                    error.outside_reference,
                ) from error
            self._targets[key] = Located(place.value, place)
        return self._targets[key]

    def chain(self, start: Located, noun: str) -> list[Located]:
        """List `start`, and each object that the one before refers to."""
        chain = [start]
        while True:
            last = chain[-1]
            if not isinstance(last.value, dict):
                raise MalformedError(last.place, f"{noun} must be an object")
            if "$ref" not in last.value:
                return chain
            target = self.target(last)
            if any(target.place == earlier.place for earlier in chain):
                message = "this reference leads back to itself"
                raise MalformedError(last.place.child("$ref"), message)
            chain.append(target)

    def follow(self, start: Located, noun: str) -> Located:
        """Find the object that `start` is or stands for. `noun` names it in an error."""
        return self.chain(start, noun)[-1]

    def read_file(self, address: str, referrer: Place) -> bytes | None:
        """Read a file that is no part of the contract, such as an example, if it is at hand."""
        if is_web_address(address):
            return self._source.read_bytes(address)
        file = self._resources.around(referrer).file
        if file is None:
            return None
        return self._source.read_bytes(path_from(file, address))
