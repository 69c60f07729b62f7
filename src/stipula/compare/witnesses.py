"""A short cut to a whole witness: set a part that breaks into the plainest surroundings."""

from stipula.compare.walk.edits import ChildEdge
from stipula.compare.walk.routes import Route
from stipula.documents.pointers import Json
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.goals import Found
from stipula.schema.logic.solver import Solver
from stipula.schema.logic.terms import Term


class WitnessBuilder:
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
