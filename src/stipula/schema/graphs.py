"""Following references from one definition to the next."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def reachable(
    starts: Iterable[_Node],
    edges: Callable[[_Node], Iterable[_Node]],
    stop: Callable[[_Node], bool] | None = None,
) -> list[_Node]:
    """`starts` and all that `edges` leads to from them, each once, the nearest first.

    No edge is followed to a node for which `stop` is true. A start is always kept.
    """
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        for target in edges(node):
            if target not in seen:
                seen.add(target)
                if not (stop and stop(target)):
                    found.append(target)
    return found
