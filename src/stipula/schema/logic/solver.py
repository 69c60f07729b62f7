"""Finds a value that satisfies a term, or proves that there is none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, repeat

from stipula.documents.pointers import Json
from stipula.schema.budget import Budget, OutOfBudget
from stipula.schema.logic import arrays, numbers, objects, open_objects, strings
from stipula.schema.logic.branch import Branch
from stipula.schema.logic.compiler import Compiler
from stipula.schema.logic.evaluator import TOO_LARGE, Evaluator
from stipula.schema.logic.goals import Answer, Found, Goals
from stipula.schema.logic.kinds import (
    ARRAY,
    BOOLEAN,
    CONTAINERS,
    NULL,
    NUMBER,
    OBJECT,
    STRING,
    each_kind,
    kind_of,
)
from stipula.schema.logic.search import Search
from stipula.schema.logic.summaries import ExclusionIndex
from stipula.schema.logic.terms import Op, Term
from stipula.stack import stack_safe

STEPS = 400_000
_STEPS_PER_CHARACTER = 2
_FEWEST_STEPS = 10_000
_MOST_MISSES = 20
_WIDE = 16


@dataclass(frozen=True)
class _Theory:
    """How to find a value of one kind from atoms alone."""

    find: Callable[[Search, Branch], Found] | None = None
    candidates: Callable[[], Iterator[Json]] = lambda: iter(())


_THEORIES = {
    STRING: _Theory(strings.find, strings.short_words),
    NUMBER: _Theory(numbers.find, count),
    BOOLEAN: _Theory(candidates=lambda: iter((True, False))),
    NULL: _Theory(candidates=lambda: iter((None,))),
    OBJECT: _Theory(lambda search, branch: objects.ObjectSearch(search, branch).find()),
    ARRAY: _Theory(lambda search, branch: arrays.ArraySearch(search, branch).find()),
}


class Solver(Search):
    """Answers whether any value satisfies a term: with a value, a proof of none, or neither.

    It takes one kind of value at a time, lets that kind's theory build a value from the atoms
    alone, and splits on a disjunction only if that value gets it wrong. Each question has a budget
    of steps, so every machine gives the same answer. Answers are kept for later questions, which
    ties a solver to one thread.
    """

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self.terms = compiler.terms
        self.budget = Budget(STEPS)
        self.evaluator = Evaluator(self.budget)
        self.holds = self.evaluator.holds
        self._exclusions = ExclusionIndex(compiler.summaries)
        self._failures = 0
        self._solved: dict[Term, Answer] = {}
        self._goals = Goals(self._search_kinds)
        self._possible_subschemas: dict[tuple[Term, bool], open_objects.PossibleSubschema] = {}
        self._built: dict[tuple[int, ...], Found] = {}

    def solve(self, term: Term) -> Answer:
        """One question, with a budget of its own."""
        if (answer := self._solved.get(term)) is None:
            answer = self._ask(term)
            # Marks only rule values out, and a proof without them may be much shorter.
            if answer.unknown_reason and self._ask(term.unmarked).is_empty:
                answer = Answer()
            self._solved[term] = answer
        return answer

    def _ask(self, term: Term) -> Answer:
        self._refill()
        try:
            answer = self._goals.answer(term)
        except (OutOfBudget, RecursionError) as error:
            self._failures += 1
            reason = str(error) if isinstance(error, OutOfBudget) else "the search went too deep"
            return self._goals.abandon(term, reason)
        is_too_large = answer.found and self.evaluator.is_too_large(answer.found[0])
        return Answer(unknown_reason=TOO_LARGE) if is_too_large else answer

    def check(self, term: Term, value: Json) -> bool:
        """`holds` as a question of its own. May raise `OutOfBudget`."""
        self._refill()
        return self.holds(term, value)

    def _refill(self) -> None:
        """Large schemas get more. Each failure halves it, so hard questions cannot add up."""
        steps = STEPS + _STEPS_PER_CHARACTER * self.compiler.pool.characters
        self.budget.left = max(steps >> self._failures, _FEWEST_STEPS)

    def find(self, term: Term) -> Found:
        return self._goals.find(term) if term.kinds else None

    def give_up(self, reason: str) -> None:
        self._goals.give_up(reason)

    def distinct(self, term: Term) -> Iterator[Json]:
        terms, seen = self.terms, list[Json]()
        unseen = term
        while found := self.find(unseen):
            seen.append(self.evaluator.comparable(found[0]))
            yield found[0]
            misses, known = 0, terms.enum(seen)
            for candidate in _THEORIES[kind_of(found[0])].candidates():
                self.budget.spend()
                if self.holds(term, candidate) and not self.holds(known, candidate):
                    seen.append(candidate)
                    yield candidate
                elif (misses := misses + 1) > _MOST_MISSES:
                    break
            self.budget.spend(len(seen) // 4)
            unseen = terms.all([term, terms.negate(terms.enum(seen))])

    def satisfies(self, branch: Branch, value: Json) -> bool:
        return all(map(self.holds, branch.atoms, repeat(value)))

    def possible_subschemas(self, branch: Branch) -> list[open_objects.PossibleSubschema]:
        keys = [(choice, True) for choice in branch.choices if choice.unmarked is not choice]
        if marks := branch.true(Op.MAY):
            known = self.terms.all([self.terms.kind(branch.kind), *branch.atoms])
            are_apart = self.compiler.summaries.are_apart
            keys += [
                (m.parts[0], m.data) for m in marks if m.data or not are_apart(known, *m.parts)
            ]
        for key in keys:
            if key not in self._possible_subschemas:
                self._possible_subschemas[key] = open_objects.possible_subschema(*key)
        return [self._possible_subschemas[key] for key in keys]

    def _search_kinds(self, term: Term) -> Found:
        for kind in each_kind(term.kinds):
            branch = Branch(self.terms, kind)
            if branch.assume(term) and (found := self._search(branch, {})):
                return found
        return None

    @stack_safe
    def _search(self, branch: Branch, failures: dict[Term, int]) -> Found:
        """Build a value from the atoms alone, and split only on a choice that it gets wrong."""
        found, atoms = None, -1
        while True:
            self.budget.spend(2 + len(branch.atoms) // 4 + len(branch.choices))
            if not branch.settle():
                return None
            if enums := branch.true(Op.ENUM):
                return self._pick(branch, min(enums, key=lambda enum: len(enum.data)))
            if atoms != len(branch.atoms) or found is None:
                found, atoms = self._from_atoms(branch), len(branch.atoms)
            if found is None:
                return None
            if choice := self._next_choice(branch, found[0], failures):
                if result := self._try_option(branch, choice, found[0], failures):
                    return result
            elif demand := self._demand(branch, found[0]):
                found = None
                if not branch.assume(demand):
                    return None
            else:
                return found

    def _next_choice(self, branch: Branch, value: Json, failures: dict[Term, int]) -> Term | None:
        choices = branch.choices
        if wrong := [choice for choice in choices if not self.holds(choice.unmarked, value)]:
            return min(wrong, key=lambda one: len(branch.options(one)) / (1 + failures.get(one, 0)))
        return next((choice for choice in choices if choice.unmarked is not choice), None)

    def _try_option(
        self, branch: Branch, choice: Term, value: Json, failures: dict[Term, int]
    ) -> Found:
        """Follow one option of `choice`, or all of a wide one, and strike those from `branch`."""
        options = branch.options(choice)
        first = next((one for one in options if self.holds(one.unmarked, value)), options[0])
        others = [other for other in options if other is not first]
        tried = [first, *others] if len(options) > _WIDE else [first]
        branch.choices[choice] = [] if len(options) > _WIDE else others
        for option in tried:
            inner = branch.copy()
            del inner.choices[choice]
            if branch.kind == OBJECT and len(inner.choices) > _WIDE:
                left = self._exclusions.not_met_by(option, inner.choices)
                inner.choices = {one: inner.choices[one] for one in left}
            if inner.assume(option) and (found := self._search(inner, failures)):
                return found
            self.budget.spend(len(branch.choices) // 64)
        failures[choice] = failures.get(choice, 0) + 1
        return None

    def _demand(self, branch: Branch, value: Json) -> Term | None:
        """What the atoms ask of a container that its theory leaves until it matters."""
        if not branch.kind & CONTAINERS:
            return None
        if any(self.holds(enum, value) for enum, _ in branch.literals(Op.ENUM)):
            return self.terms.negate(self.terms.spelled_out(value))
        if branch.kind != OBJECT:
            return None
        return objects.undeclared_name_constraint(self, branch, value)

    def _pick(self, branch: Branch, enum: Term) -> Found:
        for value in (*_hints(branch), *enum.data.values()):
            self.budget.spend()
            fits = kind_of(value) == branch.kind and self.satisfies(branch, value)
            if fits and all(self.holds(choice.unmarked, value) for choice in branch.choices):
                return (value,)
        return None

    def _from_atoms(self, branch: Branch) -> Found:
        # Goals that differ only in their choices share this value, and all that is known of it.
        marked = [choice for choice in branch.choices if choice.unmarked is not choice]
        key = (branch.kind, *[term.number for term in branch.atoms + marked])
        if key not in self._built and (found := self._build(branch)):
            self._built[key] = found
        return self._built.get(key)

    def _build(self, branch: Branch) -> Found:
        theory = _THEORIES[branch.kind]
        for value in (*_hints(branch), *(() if theory.find else theory.candidates())):
            if self.satisfies(branch, value):
                return (value,)
        return theory.find(self, branch) if theory.find else None


def _hints(branch: Branch) -> list[Json]:
    return [hint.data[1] for hint in branch.true(Op.HINT) if hint.data[0] == branch.kind]
