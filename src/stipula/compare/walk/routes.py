"""The ways from the root of a value to each edit."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.walk.edits import ChildEdge, Edit
from stipula.compare.walk.pairs import SchemaPair
from stipula.documents.pointers import Json
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.terms import Term, Terms

_MOST_VISITS = 4
"""Of one pair of schemas. A later route matters only where the edit does no harm on the first."""
_MOST_PAIRS = 100_000


class Route(NamedTuple):
    terms: Terms
    edges: tuple[ChildEdge, ...] = ()

    @property
    def steps(self) -> list[wording.Step]:
        return [edge.step for edge in self.edges]

    @property
    def may_declare_more(self) -> bool:
        return any(edge.may_declare_more for edge in self.edges)

    def reach(self, goal: Term) -> Term:
        """A whole value of the sender, with `goal` true at the end of the route."""
        for edge in reversed(self.edges):
            goal = edge.embed(goal)
        return goal

    def rejection(self, goal: Term) -> Term:
        """The same, where no other branch of the receiver on the way accepts the value."""
        for edge in reversed(self.edges):
            goal = self.terms.all([edge.embed(goal), edge.rejected])
        return goal

    def variant(self, edit: Edit) -> tuple[list[wording.Step], Sequence[Json]]:
        """The innermost tagged branch on the way: the steps to its tag, and that tag's values."""
        tags = [*(edge.tag for edge in self.edges), edit.tag]
        for depth, tag in reversed(list(enumerate(tags))):
            if tag:
                return [*self.steps[:depth], tag.name], tag.values
        return [], ()


def routes_by_edit(
    root: SchemaPair,
    differences: Callable[[SchemaPair], list[Edit | ChildEdge]],
    is_peer: Callable[[str | None], bool],
) -> dict[Hashable, list[tuple[Route, Edit]]]:
    """The shortest first. Edges that belong to a peer are left to it."""
    found: dict[Hashable, list[tuple[Route, Edit]]] = {}
    visits = Counter([(root.old, root.new)])
    pending = [(root, Route(root.terms))]
    for pair, route in pending:
        if len(visits) > _MOST_PAIRS:
            raise OutOfBudget("the schemas are too large to walk")
        explained = route.edges[-1].explained if route.edges else ()
        for item in differences(pair):
            if isinstance(item, Edit):
                if item.aspect not in explained:
                    found.setdefault(item.key, []).append((route, item))
            elif visits[item.versions] < _MOST_VISITS and not is_peer(item.owner):
                visits[item.versions] += 1
                pending.append((item.child, Route(root.terms, (*route.edges, item))))
    return found
