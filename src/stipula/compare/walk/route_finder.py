"""Finds the routes from the root of a value to each edit."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from stipula.compare.places import EditKey
from stipula.compare.walk.edits import ChildEdge, Difference, Edit
from stipula.compare.walk.pairs import SchemaPair
from stipula.compare.walk.routes import Route
from stipula.compare.walk.walker import Walker
from stipula.schema.budget import OutOfBudget

MOST_PAIRS = 100_000
_FEW_PAIRS = 300
# A later route to a pair matters only where an edit does no harm on the earlier ones.
_MOST_VISITS = 4
_TOO_LARGE = "the schemas are too large to walk"

Routes = dict[EditKey, list[Route]]
"""The routes to each edit, the shortest first."""


class _Link(NamedTuple):
    parent: SchemaPair
    edge: ChildEdge


class _Signpost(NamedTuple):
    """The way from some pair to one that has edits."""

    distance: int
    edge: ChildEdge | None


class RouteFinder:
    """Searches from each root, or from each edit where that is less work.

    Where all schemas refer to each other, every root leads to thousands of pairs. A search from
    each root would then take time in the square of the document's size.
    """

    def __init__(self, walker: Walker) -> None:
        self._walker = walker
        self._large_roots = 0
        self._links_to: dict[SchemaPair, list[_Link]] = defaultdict(list)
        self._explored: set[SchemaPair] = set()
        self._edits: dict[SchemaPair, list[Edit]] = {}
        self._signposts: dict[SchemaPair, dict[SchemaPair, _Signpost]] = {}

    def find_own_routes(self, root: SchemaPair, is_peer: Callable[[str | None], bool]) -> Routes:
        """Find routes without following the edges that belong to a peer."""
        return self._search_forward(root, MOST_PAIRS, is_peer)

    def find_routes(self, root: SchemaPair) -> Routes:
        with suppress(_TooManyPairsError):
            return self._search_forward(root, _FEW_PAIRS)
        self._explore(root)
        self._large_roots += 1
        if self._large_roots < len(self._edits):
            return self._search_forward(root, MOST_PAIRS)
        routes: Routes = {}
        for target, edits in self._edits.items():
            edges = self._follow_signposts(root, target)
            if edges is not None:
                for edit in edits:
                    _add_route(routes, edges, edit)
        return routes

    def _search_forward(
        self,
        root: SchemaPair,
        most_pairs: int,
        is_peer: Callable[[str | None], bool] = lambda owner: False,
    ) -> Routes:
        """Find the routes to each edit, breadth first. A pair is visited only a few times."""
        routes: Routes = {}
        arrivals = Counter([root.versions])
        departures: Counter[SchemaPair] = Counter()
        exhausted: dict[SchemaPair, list[Difference]] = {}
        pending: list[tuple[SchemaPair, tuple[ChildEdge, ...]]] = [(root, ())]
        for pair, edges in pending:
            if len(arrivals) > most_pairs:
                raise _TooManyPairsError(_TOO_LARGE)
            differences = self._walker.differences_of(pair)
            departures[pair] += 1
            if departures[pair] == _MOST_VISITS + 1:
                # Its edges have had all their visits, and a wide union has many of them.
                exhausted[pair] = [one for one in differences if isinstance(one, Edit)]
            for difference in exhausted.get(pair, differences):
                if isinstance(difference, Edit):
                    _add_route(routes, edges, difference)
                elif arrivals[difference.versions] < _MOST_VISITS and not is_peer(difference.owner):
                    arrivals[difference.versions] += 1
                    pending.append((difference.child, (*edges, difference)))
        return routes

    def _explore(self, root: SchemaPair) -> None:
        """Note the edits and edges of the pairs that no earlier root has led to."""
        new_pairs = {root: None}
        new_links = []
        pending = [root]
        for pair in pending:
            if len(pending) > MOST_PAIRS:
                raise OutOfBudget(_TOO_LARGE)
            if pair in self._explored:
                continue
            for difference in self._walker.differences_of(pair):
                if isinstance(difference, Edit):
                    continue
                new_links.append(_Link(pair, difference))
                if difference.child not in new_pairs:
                    new_pairs[difference.child] = None
                    pending.append(difference.child)

        # Nothing is noted until here, since a walk that runs out of steps would leave gaps.
        for pair in pending:
            if pair not in self._explored:
                differences = self._walker.differences_of(pair)
                edits = [one for one in differences if isinstance(one, Edit)]
                if edits:
                    self._edits[pair] = edits
        self._explored.update(pending)
        for link in new_links:
            self._links_to[link.edge.child].append(link)
        for signposts in self._signposts.values():
            self._set_signposts(signposts, new_links)

    def _follow_signposts(
        self, root: SchemaPair, target: SchemaPair
    ) -> tuple[ChildEdge, ...] | None:
        if target not in self._signposts:
            self._signposts[target] = {target: _Signpost(0, None)}
            self._set_signposts(self._signposts[target], self._links_to[target])
        signposts = self._signposts[target]
        if root not in signposts:
            return None
        edges = []
        edge = signposts[root].edge
        while edge:
            edges.append(edge)
            edge = signposts[edge.child].edge
        return tuple(edges)

    def _set_signposts(
        self, signposts: dict[SchemaPair, _Signpost], links: Iterable[_Link]
    ) -> None:
        """Search backward from those links that lead to a pair with a signpost."""
        pending = [link for link in links if link.edge.child in signposts]
        pending.sort(key=lambda link: signposts[link.edge.child].distance)
        for parent, edge in pending:
            if parent not in signposts:
                signposts[parent] = _Signpost(signposts[edge.child].distance + 1, edge)
                pending += self._links_to[parent]


class _TooManyPairsError(OutOfBudget):
    """A search from a root has met more pairs than it was allowed."""


def _add_route(routes: Routes, edges: tuple[ChildEdge, ...], edit: Edit) -> None:
    if not edges or edit.aspect not in edges[-1].explained:
        routes.setdefault(edit.key, []).append(Route(edges, edit))
