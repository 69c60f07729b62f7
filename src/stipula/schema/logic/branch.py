"""One branch of the search: what is taken to be true of a value of one kind."""

from collections.abc import Sequence
from typing import Self

from stipula.schema.logic.terms import Limit, Op, Term, Terms, multiples_within

_BEYOND_ANY_BUDGET = 2**60


class Branch:
    def __init__(self, terms: Terms, kind: int) -> None:
        self.terms = terms
        self.kind = kind
        self.atoms: list[Term] = []
        """Atoms, negated atoms and marks."""
        self.choices: dict[Term, Sequence[Term]] = {}
        """Each open disjunction, with the members that have not been tried."""
        self._assumed: set[Term] = set()
        self._facts: set[Term] = set()
        self._sorts: set[str] = set()
        """Those of the atoms, negated or not. Most questions about a sort end here."""

    def copy(self) -> Self:
        twin = type(self)(self.terms, self.kind)
        twin.atoms, twin.choices = self.atoms.copy(), self.choices.copy()
        twin._assumed, twin._facts = self._assumed.copy(), self._facts.copy()
        twin._sorts = self._sorts.copy()
        return twin

    def true(self, op: str) -> list[Term]:
        """The atoms or marks of one sort that are not negated."""
        return [atom for atom in self.atoms if atom.op is op] if op in self._sorts else []

    def literals(self, op: str) -> list[tuple[Term, bool]]:
        """The atoms of one sort, each with whether it is true."""
        if op not in self._sorts:
            return []
        return [
            (atom, True) if atom.op is op else (atom.parts[0], False)
            for atom in self.atoms
            if atom.op is op or (atom.op is Op.NOT and atom.parts[0].op is op)
        ]

    def limits(self) -> list[Limit]:
        return [a.data if holds else a.data.opposite() for a, holds in self.literals(Op.LIMIT)]

    def lengths(self) -> range:
        least, most = multiples_within(self.limits(), 1)
        start = max(least or 0, 0)
        return range(start, start + _BEYOND_ANY_BUDGET if most is None else most + 1)

    def assume(self, term: Term) -> bool:
        """Take `term` to be true. False if that is plainly impossible."""
        pending, kind, facts, assumed = [term], self.kind, self._facts, self._assumed
        for term in pending:
            unmarked = term.unmarked
            if not term.kinds & kind or unmarked.negation in facts:
                return False
            if term in assumed:
                continue
            assumed.add(term)
            facts.add(unmarked)
            is_given = term.always_true_for & kind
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
                self._sorts.add(term.parts[0].op if op is Op.NOT else op)
        return True

    def settle(self) -> bool:
        """Make every choice that has only one option left. False if one has none."""
        is_settled = not self.choices
        while not is_settled:
            is_settled = True
            for choice, members in list(self.choices.items()):
                if choice.unmarked is not choice and any(map(self.has, members)):
                    del self.choices[choice]
                elif not self._are_open(members) and len(options := self.options(choice)) < 2:
                    del self.choices[choice]
                    is_settled = False
                    if not options or not self.assume(options[0]):
                        return False
        return True

    def options(self, choice: Term) -> list[Term]:
        """The members of `choice` that are not plainly false. The others are struck from it."""
        kind, facts = self.kind, self._facts
        members = self.choices[choice]
        options = [m for m in members if m.kinds & kind and m.unmarked.negation not in facts]
        self.choices[choice] = options
        return options

    def _are_open(self, members: Sequence[Term]) -> bool:
        """Whether the first two are options, which spares a look at the rest."""
        if len(members) < 2 or not members[0].kinds & members[1].kinds & self.kind:
            return False
        return self._facts.isdisjoint((members[0].unmarked.negation, members[1].unmarked.negation))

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
