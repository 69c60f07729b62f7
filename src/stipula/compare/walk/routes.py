"""The ways from the root of a value to each edit."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.walk.edits import Edit, Link
from stipula.compare.walk.walker import Pair
from stipula.documents.pointers import Json
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.terms import Term, Terms

_MOST_VISITS = 4
"""Of one pair of slots. A later route matters only where the edit does no harm on the first."""
_MOST_PAIRS = 100_000


class Route(NamedTuple):
    terms: Terms
    links: tuple[Link, ...] = ()

    @property
    def steps(self) -> list[wording.Step]:
        return [link.step for link in self.links]

    @property
    def has_companions(self) -> bool:
        return any(link.has_companions for link in self.links)

    def reach(self, goal: Term) -> Term:
        """A whole value of the sender, with `goal` true at the end of the route."""
        for link in reversed(self.links):
            goal = link.embed(goal)
        return goal

    def rejection(self, goal: Term) -> Term:
        """The same, where no other branch of the receiver on the way accepts the value."""
        for link in reversed(self.links):
            goal = self.terms.all([link.embed(goal), link.rejected])
        return goal

    def variant(self, edit: Edit) -> tuple[list[wording.Step], Sequence[Json]]:
        """The innermost tagged branch on the way: the steps to its tag, and that tag's values."""
        tags = [*(link.tag for link in self.links), edit.tag]
        for depth, tag in reversed(list(enumerate(tags))):
            if tag:
                return [*self.steps[:depth], tag.name], tag.values
        return [], ()


def routes_by_edit(
    root: Pair, is_borrowed: Callable[[str | None], bool]
) -> dict[Hashable, list[tuple[Route, Edit]]]:
    """The shortest first. Links that belong to a borrowed definition are left to it."""
    found: dict[Hashable, list[tuple[Route, Edit]]] = {}
    visits = Counter([(root.old, root.new)])
    pending = [(root, Route(root.terms))]
    for pair, route in pending:
        if len(visits) > _MOST_PAIRS:
            raise OutOfBudget("the schemas are too large to walk")
        explained = route.links[-1].explained if route.links else ()
        for item in pair.differences:
            if isinstance(item, Edit):
                if item.aspect not in explained:
                    found.setdefault(item.key, []).append((route, item))
            elif visits[item.slots] < _MOST_VISITS and not is_borrowed(item.owner):
                visits[item.slots] += 1
                pending.append((item.child, Route(root.terms, (*route.links, item))))
    return found
