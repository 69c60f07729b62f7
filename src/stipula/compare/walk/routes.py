"""The ways from the root of a value to each edit, and witnesses built along them."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.walk.edits import ChildEdge, Edit
from stipula.compare.walk.pairs import SchemaPair
from stipula.documents.pointers import Json
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.goals import Found
from stipula.schema.logic.solver import Solver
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
    expansions: Counter[SchemaPair] = Counter()
    only_edits: dict[SchemaPair, list[Edit]] = {}
    pending = [(root, Route(root.terms))]
    for pair, route in pending:
        if len(visits) > _MOST_PAIRS:
            raise OutOfBudget("the schemas are too large to walk")
        explained = route.edges[-1].explained if route.edges else ()
        expansions[pair] += 1
        if expansions[pair] == _MOST_VISITS + 1:  # its edges have had all their visits
            only_edits[pair] = [item for item in differences(pair) if isinstance(item, Edit)]
        for item in only_edits[pair] if pair in only_edits else differences(pair):
            if isinstance(item, Edit):
                if item.aspect not in explained:
                    found.setdefault(item.key, []).append((route, item))
            elif visits[item.versions] < _MOST_VISITS and not is_peer(item.owner):
                visits[item.versions] += 1
                pending.append((item.child, Route(root.terms, (*route.edges, item))))
    return found


class WitnessBuilder:
    """A short cut to a whole witness: set a part that breaks into the plainest surroundings."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._parents: dict[ChildEdge, Found] = {}
        self._built: dict[tuple[int, str | int, int], Json] = {}

    def build(self, route: Route, part: Json) -> Found:
        """A value for `route.rejection`. None only means that the search has to look for one."""
        found: Found = (part,)
        try:
            for edge in reversed(route.edges):
                found = found and self._step(edge, found[0])
        except OutOfBudget:
            return None
        return None if found and self._solver.evaluator.is_too_large(found[0]) else found

    def _step(self, edge: ChildEdge, part: Json) -> Found:
        solver, position = self._solver, edge.position
        if isinstance(position, Term):
            return None
        if edge not in self._parents:
            self._parents[edge] = self._valid_parent(edge)
        if not (parent := self._parents[edge]):
            return None
        # Subjects that share a definition then share a witness, and what is known about it.
        key = (id(parent[0]), position, id(part))
        if key not in self._built:
            self._built[key] = parent[0].copy()
            self._built[key][position] = part
        value = self._built[key]
        solver.evaluator.learn(edge.child.sender.term.unmarked, part, holds=True)
        solver.evaluator.learn(edge.child.receiver.term.unmarked, part, holds=False)
        is_witness = solver.check(edge.sent.unmarked, value) and solver.check(edge.rejected, value)
        return (value,) if is_witness else None

    def _valid_parent(self, edge: ChildEdge) -> Found:
        """If possible one that both versions accept, so that the part is its only fault."""
        solve, terms = self._solver.solve, self._solver.terms
        sent = edge.embed(terms.true)
        return solve(terms.all([sent, terms.negate(edge.rejected)])).found or solve(sent).found
