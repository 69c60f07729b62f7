"""The graph of references between definitions: endless loops, and chains past the limits."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from stipula.documents import limits
from stipula.documents.document import Place
from stipula.schema.graphs import reachable


class Edge(NamedTuple):
    target: str
    place: Place
    depth: int
    """How many subschemas down the reference stands."""
    in_place: bool
    """Whether it applies to the same value as the definition that holds it."""


Graph = Mapping[str, Sequence[Edge]]


def _finished(graph: Graph) -> Iterator[str]:
    """Depth first, each definition after those that it leads to, except around a cycle."""
    seen: set[str] = set()
    for start in graph:
        if start in seen:
            continue
        seen.add(start)
        stack = [(start, iter(graph[start]))]
        while stack:
            name, edges = stack[-1]
            edge = next((edge for edge in edges if edge.target not in seen), None)
            if edge is None:
                stack.pop()
                yield name
            else:
                seen.add(edge.target)
                stack.append((edge.target, iter(graph[edge.target])))


def closing_edges(graph: Graph) -> Iterator[tuple[str, Edge]]:
    """A reference that closes each cycle, with the definition that holds it."""
    done: set[str] = set()
    for name in _finished(graph):
        yield from ((name, edge) for edge in graph[name] if edge.target not in done)
        done.add(name)


def refuse_long_chains(graph: Graph) -> None:
    lengths: dict[str, int] = {}
    depths: dict[str, int] = {}
    for name in _finished(graph):
        length = depth = 0
        for edge in graph[name]:
            length = max(length, 1 + lengths.get(edge.target, 0))
            depth = max(depth, edge.depth + depths.get(edge.target, 0))
            if length > limits.MAX_REFERENCE_CHAIN or depth > limits.MAX_CHAIN_NESTING:
                raise edge.place.error(
                    f"the chain of references from here passes the limit of "
                    f"{limits.MAX_REFERENCE_CHAIN} references or {limits.MAX_CHAIN_NESTING} levels"
                )
        lengths[name], depths[name] = length, depth


def users_of(graph: Graph, names: set[str]) -> set[str]:
    """`names` and every definition that leads to one of them."""
    users: dict[str, list[str]] = {}
    for name, edges in graph.items() if names else ():
        for edge in edges:
            users.setdefault(edge.target, []).append(name)
    return set(reachable(names, lambda name: users.get(name, ())))
