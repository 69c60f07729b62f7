"""A parsed file that still knows its lines."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from stipula.documents.pointers import Json, to_pointer
from stipula.errors import InputError, Location


def _no_line(pointer: str) -> None:
    return None


@dataclass(frozen=True, eq=False)
class Document:
    name: str
    data: Json = field(repr=False)
    line: Callable[[str], int | None] = field(default=_no_line, repr=False)
    """The line of a pointer, or of its nearest parent that exists."""
    origin: Callable[[str], Location | None] = field(default=_no_line, repr=False)
    """For a compiled document: where people wrote what became this pointer."""


class Place(NamedTuple):
    """A spot in a document. Its line is worked out only when someone asks."""

    document: Document
    pointer: str = ""

    def child(self, *parts: str | int) -> "Place":
        return Place(self.document, self.pointer + to_pointer(parts))

    def location(self) -> Location:
        document, pointer = self.document, self.pointer
        return document.origin(pointer) or Location(
            document.name, document.line(pointer), pointer=pointer
        )

    def error(self, reason: str) -> InputError:
        return InputError(self.location(), reason)
