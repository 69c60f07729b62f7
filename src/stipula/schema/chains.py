"""The graph of references between definitions: endless loops, and chains past the limits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from stipula.documents import limits
from stipula.documents.document import Place
from stipula.schema.graphs import strongly_connected


class Edge(NamedTuple):
    """A reference from one definition to another."""

    target: str
    place: Place
    depth: int
    """How many subschemas down the reference stands."""
    in_place: bool
    """Whether it applies to the same value as the definition that holds it."""


Graph = Mapping[str, Sequence[Edge]]


class _Distance(NamedTuple):
    """The length of a chain, in references and in levels of subschemas."""

    references: int = 0
    levels: int = 0

    def through(self, edge: Edge, rest: "_Distance") -> "_Distance":
        """Extend the chain by `edge`, and then by `rest`. Refuse it if it passes a limit."""
        references = self.references + 1 + rest.references
        levels = self.levels + edge.depth + rest.levels
        if references > limits.MAX_REFERENCE_CHAIN or levels > limits.MAX_CHAIN_NESTING:
            raise edge.place.error(
                f"the chain of references from here passes the limit of "
                f"{limits.MAX_REFERENCE_CHAIN} references or {limits.MAX_CHAIN_NESTING} levels"
            )
        return _Distance(references, levels)


_NO_DISTANCE = _Distance()


def closing_edges(graph: Graph) -> Iterator[tuple[str, Edge]]:
    """Yield a reference that closes each cycle, with the definition that holds it."""
    referrers = [name for name, edges in graph.items() if edges]
    for group in _groups(graph, referrers):
        # Every cycle has an edge that leads to a definition that was entered no later.
        entered: set[str] = set()
        for name in group:
            entered.add(name)
            for edge in graph[name]:
                if edge.target in entered:
                    yield name, edge


def refuse_long_chains(graph: Graph) -> None:
    """Raise an error if one definition lies too many references below another.

    Definitions that all lead to one another can be toured at great length, though each is near
    the next. So within such a group only the shortest way to each member counts.
    """
    if _is_too_small_for_a_long_chain(graph):
        return
    longest_below: dict[str, _Distance] = {}
    for group in _groups(graph, graph):
        references = levels = 0
        distances = {group[0]: _NO_DISTANCE}
        nearest_first = [group[0]]
        for name in nearest_first:
            for edge in graph[name]:
                if edge.target in distances:
                    continue
                is_member = edge.target not in longest_below
                rest = longest_below.get(edge.target, _NO_DISTANCE)
                distance = distances[name].through(edge, rest)
                references = max(references, distance.references)
                levels = max(levels, distance.levels)
                if is_member:
                    distances[edge.target] = distance
                    nearest_first.append(edge.target)
        longest_below.update(dict.fromkeys(group, _Distance(references, levels)))


def _is_too_small_for_a_long_chain(graph: Graph) -> bool:
    if len(graph) > limits.MAX_REFERENCE_CHAIN:
        return False
    levels = 0
    for edges in graph.values():
        for edge in edges:
            levels += edge.depth
    return levels <= limits.MAX_CHAIN_NESTING


def _groups(graph: Graph, starts: Iterable[str]) -> Iterator[list[str]]:
    return strongly_connected(starts, lambda name: [edge.target for edge in graph[name]])
