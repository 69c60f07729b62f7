"""A short cut to a whole witness: the part that breaks is set into the plainest surroundings."""

from typing import Any

from stipula.compare.pending import Witness
from stipula.compare.walk.edits import ChildEdge
from stipula.compare.walk.routes import Route
from stipula.documents.json_types import JsonValue
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.goals import Answer
from stipula.schema.logic.solver import Solver
from stipula.schema.logic.terms import Term


def witness_in(answer: Answer) -> Witness | None:
    """Return the value that the solver found, if it found one."""
    if answer.found is None:
        return None
    return Witness(answer.found.value)


class WitnessLifter:
    """Lifts a part to a whole value. Subjects that share a definition share most of the work."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._parents: dict[ChildEdge, Witness | None] = {}
        self._built: dict[tuple[int, str | int, int], JsonValue] = {}

    def lift(self, route: Route, part: Witness) -> Witness | None:
        """Return a whole value that the receiver rejects. Without one, the solver has to search."""
        witness = part
        try:
            for edge in reversed(route.edges):
                parent = self._set_into_parent(edge, witness.value)
                if parent is None:
                    return None
                witness = parent
        except OutOfBudget:
            return None
        if self._solver.evaluator.is_too_large(witness.value):
            return None
        return witness

    def _set_into_parent(self, edge: ChildEdge, part: JsonValue) -> Witness | None:
        """Put a witness for a part into a valid parent. Return None if that proves nothing."""
        solver = self._solver
        if isinstance(edge.position, Term):
            return None
        if edge not in self._parents:
            self._parents[edge] = self._find_parent(edge)
        parent = self._parents[edge]
        if parent is None:
            return None

        # The evaluator and the validators remember their verdicts by the id of a value.
        key = (id(parent.value), edge.position, id(part))
        if key not in self._built:
            container: Any = parent.value
            container = container.copy()
            container[edge.position] = part
            self._built[key] = container
        value = self._built[key]
        solver.evaluator.learn(edge.child.sender.term.unmarked, part, holds=True)
        solver.evaluator.learn(edge.child.receiver.term.unmarked, part, holds=False)
        if solver.check(edge.sent.unmarked, value) and solver.check(edge.rejected, value):
            return Witness(value)
        return None

    def _find_parent(self, edge: ChildEdge) -> Witness | None:
        """Find a parent that both versions accept if there is one, so that it adds no fault."""
        solver = self._solver
        terms = solver.terms
        sent = edge.embed(terms.true)
        agreed = terms.all([sent, terms.negate(edge.rejected)])
        return witness_in(solver.solve(agreed)) or witness_in(solver.solve(sent))
