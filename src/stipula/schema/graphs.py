"""Walks over a graph, such as that of the references from one definition to the next."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def reachable(
    starts: Iterable[_Node],
    edges: Callable[[_Node], Iterable[_Node]],
    stop: Callable[[_Node], bool] | None = None,
) -> list[_Node]:
    """List `starts` and all that `edges` leads to from them, each once, the nearest first.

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


def strongly_connected(
    starts: Iterable[_Node], edges: Callable[[_Node], Iterable[_Node]]
) -> Iterator[list[_Node]]:
    """Yield the groups of nodes that all lead to one another, each after those that it leads to.

    A node on no cycle is a group by itself. A group starts with the node by which it was entered.
    This is Tarjan's algorithm, with a stack of its own in place of recursion.
    """
    finished: set[_Node] = set()
    # The nodes that were entered and are in no group yet, and the position of each in that list.
    waiting: list[_Node] = []
    positions: dict[_Node, int] = {}
    # The earliest position that each of them is known to lead back to.
    earliest: dict[_Node, int] = {}
    path: list[tuple[_Node, Iterator[_Node]]] = []

    def enter(node: _Node) -> None:
        positions[node] = earliest[node] = len(waiting)
        waiting.append(node)
        path.append((node, iter(edges(node))))

    for start in starts:
        if start not in positions:
            enter(start)
        while path:
            node, targets = path[-1]
            for target in targets:
                if target not in positions:
                    enter(target)
                    break
                if target not in finished:
                    earliest[node] = min(earliest[node], positions[target])
            else:
                path.pop()
                if earliest[node] < positions[node]:
                    parent = path[-1][0]
                    earliest[parent] = min(earliest[parent], earliest[node])
                    continue
                group = waiting[positions[node] :]
                del waiting[positions[node] :]
                finished.update(group)
                yield group
