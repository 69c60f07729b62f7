"""Keeps the named parts of one core schema, so that types may refer to each other."""

from collections import deque
from collections.abc import Callable, Hashable, Sized
from typing import Any, NamedTuple

from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

# In a large contract a type may reach every other. Past this many, each is built on its first use.
_MOST_EAGER_PARTS = 64


def is_wide(members: Sized) -> bool:
    """Each member of a wide union may hold it again, so each is built on its first use."""
    return len(members) > _MOST_EAGER_PARTS


class _PendingPart(NamedTuple):
    reference: str
    build: Callable[[], CoreSchema]


class SchemaGraph:
    """Builds each part once, nearest first. It does so in a loop, as chains can be very long."""

    def __init__(self) -> None:
        self._references: dict[Hashable, str] = {}
        self._pending: deque[_PendingPart] = deque()

    def has_room_for(self, key: Hashable) -> bool:
        return key in self._references or len(self._references) < _MOST_EAGER_PARTS

    def should_defer(self, members: Sized) -> bool:
        """A wide union inside a part is built on its first use, once for all that hold it."""
        return is_wide(members) and bool(self._references)

    def refer_to(self, key: Hashable, build: Callable[[], CoreSchema]) -> CoreSchema:
        """Return a reference to the part for `key`. If it is new, `finish` will call `build`."""
        if key not in self._references:
            self._references[key] = f"part-{len(self._references)}"
            self._pending.append(_PendingPart(self._references[key], build))
        return core.definition_reference_schema(self._references[key])

    def finish(self, root: CoreSchema, *more_parts: CoreSchema) -> CoreSchema:
        """Return `root` with all the parts that it refers to."""
        parts = list(more_parts)
        while self._pending:
            pending = self._pending.popleft()
            part: Any = {**pending.build(), "ref": pending.reference}
            parts.append(part)
        return core.definitions_schema(root, parts)
