"""A short cut to a whole witness: set a part that breaks into the plainest surroundings."""

from stipula.compare.walk.edits import Link
from stipula.compare.walk.routes import Route
from stipula.documents.pointers import Json
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.goals import Found
from stipula.schema.logic.solver import Solver
from stipula.schema.logic.terms import Term


class Grafter:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._stocks: dict[Link, Found] = {}
        self._grafts: dict[tuple[int, str | int, int], Json] = {}

    def graft(self, route: Route, part: Json) -> Found:
        """A value for `route.rejection`. None only means that the search has to look for one."""
        found: Found = (part,)
        try:
            for link in reversed(route.links):
                found = found and self._step(link, found[0])
        except OutOfBudget:
            return None
        return None if found and self._solver.evaluator.is_too_large(found[0]) else found

    def _step(self, link: Link, part: Json) -> Found:
        solver, position = self._solver, link.position
        if isinstance(position, Term):
            return None
        if link not in self._stocks:
            self._stocks[link] = self._stock(link)
        if not (stock := self._stocks[link]):
            return None
        # Subjects that share a definition then share a witness, and what is known about it.
        key = (id(stock[0]), position, id(part))
        if key not in self._grafts:
            self._grafts[key] = stock[0].copy()
            self._grafts[key][position] = part
        value = self._grafts[key]
        solver.evaluator.learn(link.child.sender.term.unmarked, part, holds=True)
        solver.evaluator.learn(link.child.receiver.term.unmarked, part, holds=False)
        is_witness = solver.check(link.sent.unmarked, value) and solver.check(link.rejected, value)
        return (value,) if is_witness else None

    def _stock(self, link: Link) -> Found:
        """If possible one that both versions accept, so that the graft is its only fault."""
        solve, terms = self._solver.solve, self._solver.terms
        sent = link.embed(terms.true)
        return solve(terms.all([sent, terms.negate(link.rejected)])).found or solve(sent).found
