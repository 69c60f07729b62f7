"""The named parts of one core schema."""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Any

from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

# In a large contract a type may reach every other. Past this many, each is built on its first use.
_MOST_EAGER_PARTS = 64


def is_wide(members: list[Any]) -> bool:
    """Each member of a wide union may hold it again, so each is built on its first use."""
    return len(members) > _MOST_EAGER_PARTS


class SchemaGraph:
    """Builds each part once, nearest first, and in a loop: chains can outgrow Python's stack."""

    def __init__(self) -> None:
        self._references: dict[Hashable, str] = {}
        self._pending: deque[tuple[str, Callable[[], CoreSchema]]] = deque()

    def has_room_for(self, key: Hashable) -> bool:
        return key in self._references or len(self._references) < _MOST_EAGER_PARTS

    def defers(self, members: list[Any]) -> bool:
        """A wide union inside a part is built on its first use, once for all that hold it."""
        return is_wide(members) and bool(self._references)

    def reference(self, key: Hashable, build: Callable[[], CoreSchema]) -> CoreSchema:
        if key not in self._references:
            self._references[key] = f"part-{len(self._references)}"
            self._pending.append((self._references[key], build))
        return core.definition_reference_schema(self._references[key])

    def finish(self, root: CoreSchema, *more: CoreSchema) -> CoreSchema:
        definitions = list(more)
        while self._pending:
            name, build = self._pending.popleft()
            part: Any = {**build(), "ref": name}
            definitions.append(part)
        return core.definitions_schema(root, definitions)
