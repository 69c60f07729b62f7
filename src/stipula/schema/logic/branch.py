"""One branch of the search: what is taken to be true of a value of one kind."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from stipula.schema.logic.terms import Limit, Op, Term, Terms, multiples_within

_BEYOND_ANY_BUDGET = 2**60


class Literal(NamedTuple):
    """An atom that a branch takes to be true, or to be false."""

    atom: Term
    is_true: bool


class Branch:
    """Splits the terms that it is told to assume into atoms, and choices that are still open."""

    def __init__(self, terms: Terms, kind: int) -> None:
        self.terms = terms
        self.kind = kind
        self.atoms: list[Term] = []
        """Atoms, negated atoms and marks."""
        self.choices: dict[Term, Sequence[Term]] = {}
        """Each open disjunction, with the members that have not been tried."""
        self._assumed: set[Term] = set()
        # The same terms without their marks, which is how contradictions are found.
        self._facts: set[Term] = set()
        # The ops of the atoms, negated or not. Most questions about an op end here.
        self._ops: set[str] = set()

    def copy(self) -> Self:
        twin = type(self)(self.terms, self.kind)
        twin.atoms = self.atoms.copy()
        twin.choices = self.choices.copy()
        twin._assumed = self._assumed.copy()
        twin._facts = self._facts.copy()
        twin._ops = self._ops.copy()
        return twin

    def true_atoms(self, op: str) -> list[Term]:
        """List the atoms or marks of one sort that are not negated."""
        if op not in self._ops:
            return []
        return [atom for atom in self.atoms if atom.op is op]

    def literals(self, op: str) -> list[Literal]:
        """List the atoms of one sort, negated or not."""
        found: list[Literal] = []
        if op not in self._ops:
            return found
        for atom in self.atoms:
            if atom.op is op:
                found.append(Literal(atom, True))
            elif atom.op is Op.NOT and atom.parts[0].op is op:
                found.append(Literal(atom.parts[0], False))
        return found

    def limits(self) -> list[Limit]:
        """List the limits on the number, or on the length."""
        found = []
        for atom, is_true in self.literals(Op.LIMIT):
            if is_true:
                found.append(atom.data)
            else:
                found.append(atom.data.opposite())
        return found

    def lengths(self) -> range:
        """Give the lengths that the limits allow a string, an array or an object."""
        least, most = multiples_within(self.limits(), 1)
        start = max(least or 0, 0)
        if most is None:
            return range(start, start + _BEYOND_ANY_BUDGET)
        return range(start, most + 1)

    def assume(self, term: Term) -> bool:
        """Take `term` to be true. Return False if that is plainly impossible."""
        pending = [term]
        for term in pending:
            unmarked = term.unmarked
            if not term.kinds & self.kind or unmarked.negation in self._facts:
                return False
            if term in self._assumed:
                continue
            self._assumed.add(term)
            self._facts.add(unmarked)
            # Such a term adds nothing but the marks that it may carry.
            is_given = term.always_true_for & self.kind
            if is_given and unmarked is term:
                continue
            op = term.op
            if op is Op.ALL:
                pending += term.parts
            elif op is Op.ANY:
                self.choices[term] = term.parts
            elif op is Op.LAZY:
                pending.append(term.data())
            elif op is Op.NOT and term.parts[0].op is Op.LAZY:
                pending.append(self.terms.negate(term.parts[0].data()))
            elif not is_given or unmarked is self.terms.true:
                self.atoms.append(term)
                if op is Op.NOT:
                    op = term.parts[0].op
                self._ops.add(op)
        return True

    def settle(self) -> bool:
        """Make every choice that has only one option left. Return False if one has none."""
        is_settled = not self.choices
        while not is_settled:
            is_settled = True
            for choice, members in list(self.choices.items()):
                if choice.is_marked and any(map(self.has, members)):
                    del self.choices[choice]
                    continue
                if self._starts_with_two_options(members):
                    continue
                options = self.options(choice)
                if len(options) < 2:
                    del self.choices[choice]
                    is_settled = False
                    if not options or not self.assume(options[0]):
                        return False
        return True

    def options(self, choice: Term) -> list[Term]:
        """List the members of `choice` that are not plainly false, and strike the others."""
        options = [
            member
            for member in self.choices[choice]
            if member.kinds & self.kind and member.unmarked.negation not in self._facts
        ]
        self.choices[choice] = options
        return options

    def has(self, term: Term) -> bool:
        """Tell whether `term` is assumed already, marks and all."""
        if term in self._assumed:
            return True
        if term.op is Op.ANY:
            return any(map(self.has, term.parts))
        for part in term.conjuncts():
            is_given = not part.is_marked and part.always_true_for & self.kind
            if not is_given and part not in self._assumed:
                return False
        return True

    def _starts_with_two_options(self, members: Sequence[Term]) -> bool:
        """Look at the first two members, which mostly spares a look at the rest."""
        if len(members) < 2:
            return False
        first = members[0]
        second = members[1]
        if not first.kinds & second.kinds & self.kind:
            return False
        return self._facts.isdisjoint((first.unmarked.negation, second.unmarked.negation))
