"""A parsed file that still knows its lines."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from stipula.documents.pointers import to_pointer, value_at
from stipula.errors import InputError, Location


def _unknown(pointer: str) -> None:
    return None


@dataclass(frozen=True, eq=False)
class Document:
    """The content of a file as a JSON value, and the way from a pointer back to its line."""

    name: str
    data: Any = field(repr=False)
    line: Callable[[str], int | None] = field(default=_unknown, repr=False)
    """Finds the line of a pointer, or of its nearest parent that exists."""
    origin: Callable[[str], Location | None] = field(default=_unknown, repr=False)
    """In a document that was made from others, finds where people wrote what a pointer names."""


class Place(NamedTuple):
    """A spot in a document. Its line is worked out only when someone asks."""

    document: Document
    pointer: str = ""

    @property
    def value(self) -> Any:
        """What is written here. Raises `LookupError` if nothing is."""
        return value_at(self.document.data, self.pointer)

    def child(self, *parts: str | int) -> "Place":
        return Place(self.document, self.pointer + to_pointer(parts))

    def location(self) -> Location:
        origin = self.document.origin(self.pointer)
        if origin:
            return origin
        return Location(self.document.name, self.document.line(self.pointer), pointer=self.pointer)

    def error(self, reason: str) -> InputError:
        return InputError(self.location(), reason)
