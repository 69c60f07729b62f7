"""One branch of the search: what is taken to be true of a value of one kind."""

from collections.abc import Iterator
from typing import Self

from stipula.schema.logic.terms import Limit, Op, Term, Terms, multiples_within

_BEYOND_ANY_BUDGET = 2**60


class Branch:
    def __init__(self, terms: Terms, kind: int) -> None:
        self.terms = terms
        self.kind = kind
        self.atoms: list[Term] = []
        """Atoms, negated atoms and marks."""
        self.choices: dict[Term, tuple[Term, ...]] = {}
        """Each open disjunction, with the members that have not been tried."""
        self._assumed: set[Term] = set()
        self._facts: set[Term] = set()

    def copy(self) -> Self:
        twin = type(self)(self.terms, self.kind)
        twin.atoms, twin.choices = self.atoms.copy(), self.choices.copy()
        twin._assumed, twin._facts = self._assumed.copy(), self._facts.copy()
        return twin

    def literals(self, op: Op) -> Iterator[tuple[Term, bool]]:
        """The atoms of one sort, each with whether it is true."""
        for atom in self.atoms:
            if atom.op is op:
                yield atom, True
            elif atom.op is Op.NOT and atom.parts[0].op is op:
                yield atom.parts[0], False

    def limits(self) -> list[Limit]:
        return [a.data if holds else a.data.opposite() for a, holds in self.literals(Op.LIMIT)]

    def lengths(self) -> range:
        least, most = multiples_within(self.limits(), 1)
        start = max(least or 0, 0)
        return range(start, start + _BEYOND_ANY_BUDGET if most is None else most + 1)

    def assume(self, term: Term) -> bool:
        """Take `term` to be true. False if that is plainly impossible."""
        pending, kind, facts = [term], self.kind, self._facts
        for term in pending:
            unmarked = term.unmarked
            if not term.kinds & kind or unmarked.negation in facts:
                return False
            if term in self._assumed:
                continue
            self._assumed.add(term)
            facts.add(unmarked)
            if term.always_true_for & kind and unmarked is term:
                continue
            if term.op is Op.ALL:
                pending += term.parts
            elif term.op is Op.ANY:
                self.choices[term] = term.parts
            elif term.op is Op.LAZY:
                pending.append(term.data())
            elif term.op is Op.NOT and term.parts[0].op is Op.LAZY:
                pending.append(self.terms.negate(term.parts[0].data()))
            elif term.always_true_for & kind == 0 or unmarked is self.terms.true:
                self.atoms.append(term)
        return True

    def settle(self) -> bool:
        """Make every choice that has only one option left. False if one has none."""
        is_settled = False
        while not is_settled:
            is_settled = True
            for choice, members in list(self.choices.items()):
                if choice.unmarked is not choice and any(map(self.has, members)):
                    del self.choices[choice]
                elif len(options := self.options(choice, most=2)) < 2:
                    del self.choices[choice]
                    is_settled = False
                    if not options or not self.assume(options[0]):
                        return False
        return True

    def options(self, choice: Term, most: int | None = None) -> list[Term]:
        kind, facts, found = self.kind, self._facts, []
        for one in self.choices[choice]:
            if one.kinds & kind and one.unmarked.negation not in facts:
                found.append(one)
                if len(found) == most:
                    break
        return found

    def has(self, term: Term) -> bool:
        """Whether `term` is assumed already, marks and all."""
        if term in self._assumed:
            return True
        if term.op is Op.ANY:
            return any(map(self.has, term.parts))
        for part in term.conjuncts():
            is_given = part.unmarked is part and part.always_true_for & self.kind
            if not is_given and part not in self._assumed:
                return False
        return True
