"""Reading and replacing the parts of a value, without changing the value."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from stipula.documents.json_types import JsonValue
from stipula.schema.traversal import Path


@dataclass(frozen=True)
class Leaf:
    """A text, number, boolean or null, and where it lies."""

    path: Path
    value: JsonValue

    @property
    def name(self) -> str:
        return name_at(self.path)


def name_at(path: Path) -> str:
    """Give the nearest property name. The items of a list go by the list's name."""
    for step in reversed(path):
        if isinstance(step, str):
            return step
    return ""


def leaves_of(value: JsonValue) -> Iterator[Leaf]:
    """Yield the leaves of a value, the outermost first."""
    pending: deque[tuple[Path, JsonValue]] = deque([((), value)])
    while pending:
        path, part = pending.popleft()
        if isinstance(part, dict):
            pending += [((*path, name), member) for name, member in part.items()]
        elif isinstance(part, list):
            pending += [((*path, index), item) for index, item in enumerate(part)]
        else:
            yield Leaf(path, part)


def with_part(value: JsonValue, path: Path, part: JsonValue) -> Any:
    """Give a copy with `part` at `path`. Only the containers on the way there are copied."""
    if not path:
        return part
    whole, holder = _copy_down_to(value, path)
    holder[path[-1]] = part
    return whole


def without_part(value: JsonValue, path: Path) -> JsonValue:
    """Give a copy that lacks the property at `path`."""
    whole, holder = _copy_down_to(value, path)
    holder.pop(path[-1], None)
    return whole


def _copy_down_to(value: Any, path: Path) -> tuple[JsonValue, Any]:
    whole = value.copy()
    holder = whole
    for step in path[:-1]:
        holder[step] = holder[step].copy()
        holder = holder[step]
    return whole, holder
