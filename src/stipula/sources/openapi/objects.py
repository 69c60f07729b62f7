"""The objects of an OpenAPI document as written: any of them may be a reference, or malformed."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from stipula.contract.model import Defect
from stipula.documents.document import Place
from stipula.documents.pointers import Json, escape_token, value_at
from stipula.schema.resources import Resources, UnresolvedError

_T = TypeVar("_T")

INVALID_OPERATION = "invalid-operation"

_NOUNS = {dict: "an object", list: "an array", str: "a string", bool: "true or false"}


class MalformedError(Exception):
    """A part of an operation cannot be read. The other parts still can."""

    def __init__(self, place: Place, message: str, rule: str = INVALID_OPERATION) -> None:
        self.defect = Defect(rule, message, place)


class Located(NamedTuple):
    """A value, and the place where it is written."""

    value: Json
    place: Place

    def get(self, key: str, kind: type[_T], default: _T) -> _T:
        """A field that bears on the wire. Null counts as absent."""
        value = self.value.get(key)
        if value is None:
            return default
        if not isinstance(value, kind):
            raise MalformedError(self.place.child(key), f"{key} must be {_NOUNS[kind]}")
        return value

    def text(self, key: str) -> str:
        """A field that only documents, and so is ignored where it is malformed."""
        value = self.value.get(key)
        return value if isinstance(value, str) else ""

    def refuse(self, key: str, advice: str) -> None:
        """A field of another version would be passed over, and every edit to it with it."""
        if self.value.get(key):
            raise MalformedError(self.place.child(key), f"{key} means nothing here; {advice}")

    def child(self, key: str) -> "Located":
        document, pointer = self.place
        return Located(self.value.get(key), Place(document, f"{pointer}/{escape_token(key)}"))

    def members(self, key: str) -> Iterator[tuple[str, "Located"]]:
        if names := self.get(key, dict, {}):
            parent = self.child(key)
            yield from ((name, parent.child(name)) for name in names)

    def items(self, key: str) -> Iterator["Located"]:
        document, pointer = self.place
        for index, item in enumerate(self.get(key, list, [])):
            yield Located(item, Place(document, f"{pointer}/{key}/{index}"))


class References:
    """Follows the references that stand for a path item, a parameter, a response or the like."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._targets: dict[tuple[object, str], Located] = {}

    def target(self, referrer: Located) -> Located:
        reference = referrer.get("$ref", str, "")
        if (key := (referrer.place.document, reference)) not in self._targets:
            try:
                place = self._resources.resolve(reference, self._resources.around(referrer.place))
            except UnresolvedError as error:
                message = f"the reference {reference!r} leads nowhere: {error}"
                where = referrer.place.child("$ref")
                raise MalformedError(where, message, "dangling-reference") from error
            self._targets[key] = Located(value_at(place.document.data, place.pointer), place)
        return self._targets[key]

    def chain(self, start: Located, noun: str) -> list[Located]:
        """`start`, and each object that the one before refers to."""
        chain = [start]
        while isinstance((last := chain[-1]).value, dict):
            if "$ref" not in last.value:
                return chain
            target = self.target(last)
            if any(target.place == earlier.place for earlier in chain):
                raise MalformedError(
                    last.place.child("$ref"), "this reference leads back to itself"
                )
            chain.append(target)
        raise MalformedError(last.place, f"{noun} must be an object")

    def follow(self, start: Located, noun: str) -> Located:
        return self.chain(start, noun)[-1]
