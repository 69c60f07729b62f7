"""Finds a value that satisfies a term, or proves that there is none."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NamedTuple

from stipula.documents.json_types import JsonArray, JsonValue
from stipula.schema.budget import Budget, OutOfBudget
from stipula.schema.logic.arrays import ArraySearch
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
    Exact,
    each_kind,
    kind_of,
)
from stipula.schema.logic.numbers import find_number
from stipula.schema.logic.objects import ObjectSearch, undeclared_name_constraint
from stipula.schema.logic.open_objects import PossibleSubschema, read_possible_subschema
from stipula.schema.logic.search import Search
from stipula.schema.logic.strings import find_string, short_words
from stipula.schema.logic.summaries import ExclusionIndex
from stipula.schema.logic.terms import Op, Term
from stipula.stack import stack_safe

STEPS = 400_000
_STEPS_PER_CHARACTER = 2
_FEWEST_STEPS = 10_000
_MOST_MISSES = 20
_WIDE = 16  # options of a choice, or open choices of a branch

_Failures = dict[Term, int]
"""How often trying each choice has led nowhere. Those that fail often are tried first."""


class _Theory(NamedTuple):
    """How to find a value of one kind from atoms alone."""

    find: Callable[[Search, Branch], Found | None] | None = None
    """A kind that has only a few values needs none: its candidates are all tried."""
    candidates: Callable[[], Iterator[JsonValue]] = lambda: iter(())
    """Yields plain values of the kind, all different."""


_THEORIES = {
    STRING: _Theory(find_string, short_words),
    NUMBER: _Theory(find_number, count),
    BOOLEAN: _Theory(candidates=lambda: iter((True, False))),
    NULL: _Theory(candidates=lambda: iter((None,))),
    OBJECT: _Theory(lambda search, branch: ObjectSearch(search, branch).find()),
    ARRAY: _Theory(lambda search, branch: ArraySearch(search, branch).find()),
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
        self._exhausted_budgets = 0
        self._solved: dict[Term, Answer] = {}
        self._goals = Goals(self._search_kinds)
        self._possible_subschemas: dict[tuple[Term, bool], PossibleSubschema] = {}
        self._built: dict[tuple[int, ...], Found] = {}

    def solve(self, term: Term) -> Answer:
        """Answer one question, with a budget of its own."""
        answer = self._solved.get(term)
        if answer is None:
            answer = self._ask(term)
            # Marks only rule values out, and a proof without them may be much shorter.
            if answer.unknown_reason and self._ask(term.unmarked).is_empty:
                answer = Answer()
            self._solved[term] = answer
        return answer

    def check(self, term: Term, value: JsonValue) -> bool:
        """Tell whether `term` is true of `value`, with a new budget. May raise `OutOfBudget`."""
        self._refill()
        return self.holds(term, value)

    def find(self, term: Term) -> Found | None:
        if not term.kinds:
            return None
        return self._goals.find(term)

    def give_up(self, reason: str) -> None:
        self._goals.give_up(reason)

    def distinct(self, term: Term) -> Iterator[Any]:
        terms = self.terms
        seen: JsonArray = []
        found = self.find(term)
        while found:
            seen.append(self.evaluator.require_small(found.value))
            yield found.value
            # Trying plain values is far cheaper than a search for each.
            for value in self._try_candidates(term, kind_of(found.value), terms.enum(seen)):
                seen.append(value)
                yield value
            self.budget.spend(len(seen) // 4)
            found = self.find(terms.all([term, terms.negate(terms.enum(seen))]))

    def satisfies(self, branch: Branch, value: JsonValue | Exact) -> bool:
        for atom in branch.atoms:  # noqa: SIM110 - a generator would slow the innermost loop
            if not self.holds(atom, value):
                return False
        return True

    def possible_subschemas(self, branch: Branch) -> list[PossibleSubschema]:
        found = [self._read_possible(one, True) for one in branch.choices if one.is_marked]
        marks = branch.true_atoms(Op.MAY)
        if not marks:
            return found
        known = self.terms.all([self.terms.kind(branch.kind), *branch.atoms])
        for mark in marks:
            is_mention = mark.data
            if is_mention or not self.compiler.summaries.are_apart(known, mark.parts[0]):
                found.append(self._read_possible(mark.parts[0], is_mention))
        return found

    def _ask(self, term: Term) -> Answer:
        self._refill()
        try:
            answer = self._goals.answer(term)
        except OutOfBudget as error:
            return self._abandon(term, str(error))
        except RecursionError:
            return self._abandon(term, "the search went too deep")
        if answer.found and self.evaluator.is_too_large(answer.found.value):
            return Answer(unknown_reason=TOO_LARGE)
        return answer

    def _abandon(self, term: Term, reason: str) -> Answer:
        self._exhausted_budgets += 1
        return self._goals.abandon(term, reason)

    def _refill(self) -> None:
        # Large schemas get more. Each failure halves it, so hard questions cannot add up.
        steps = STEPS + _STEPS_PER_CHARACTER * self.compiler.pool.characters
        self.budget.left = max(steps >> self._exhausted_budgets, _FEWEST_STEPS)

    def _try_candidates(self, term: Term, kind: int, known: Term) -> Iterator[JsonValue]:
        misses = 0
        for candidate in _THEORIES[kind].candidates():
            self.budget.spend()
            if self.holds(term, candidate) and not self.holds(known, candidate):
                yield candidate
                continue
            misses += 1
            if misses > _MOST_MISSES:
                return

    def _read_possible(self, term: Term, is_mention: bool) -> PossibleSubschema:
        key = (term, is_mention)
        if key not in self._possible_subschemas:
            self._possible_subschemas[key] = read_possible_subschema(term, is_mention)
        return self._possible_subschemas[key]

    def _search_kinds(self, term: Term) -> Found | None:
        for kind in each_kind(term.kinds):
            branch = Branch(self.terms, kind)
            if not branch.assume(term):
                continue
            found = self._search(branch, {})
            if found:
                return found
        return None

    @stack_safe
    def _search(self, branch: Branch, failures: _Failures) -> Found | None:
        """Build a value from the atoms alone, and split only on a choice that it gets wrong."""
        candidate = None
        atoms_built_from = 0
        while True:
            self.budget.spend(2 + len(branch.atoms) // 4 + len(branch.choices))
            if not branch.settle():
                return None
            enums = branch.true_atoms(Op.ENUM)
            if enums:
                shortest = min(enums, key=lambda enum: len(enum.data))
                return self._pick_from_enum(branch, shortest)
            if candidate is None or atoms_built_from != len(branch.atoms):
                candidate = self._build_from_atoms(branch)
                atoms_built_from = len(branch.atoms)
            if candidate is None:
                return None
            choice = self._next_choice(branch, candidate.value, failures)
            if choice:
                found = self._try_options(branch, choice, candidate.value, failures)
                if found:
                    return found
                continue
            demand = self._late_demand(branch, candidate.value)
            if demand is None:
                return candidate
            if not branch.assume(demand):
                return None
            candidate = None

    def _next_choice(self, branch: Branch, value: JsonValue, failures: _Failures) -> Term | None:
        """Find the choice to split on: one that `value` gets wrong, or else one with marks."""

        def cost(choice: Term) -> float:
            return len(branch.options(choice)) / (1 + failures.get(choice, 0))

        wrong = [choice for choice in branch.choices if not self.holds(choice.unmarked, value)]
        if wrong:
            return min(wrong, key=cost)
        return next((choice for choice in branch.choices if choice.is_marked), None)

    def _try_options(
        self, branch: Branch, choice: Term, value: JsonValue, failures: _Failures
    ) -> Found | None:
        """Follow one option of `choice`, or all of a wide one, and strike those from `branch`."""
        options = branch.options(choice)
        first = next((one for one in options if self.holds(one.unmarked, value)), options[0])
        others = [option for option in options if option is not first]
        if len(options) > _WIDE:
            to_try = [first, *others]
            branch.choices[choice] = []
        else:
            to_try = [first]
            branch.choices[choice] = others
        for option in to_try:
            inner = branch.copy()
            del inner.choices[choice]
            if branch.kind == OBJECT and len(inner.choices) > _WIDE:
                still_open = self._exclusions.not_met_by(option, inner.choices)
                inner.choices = {one: inner.choices[one] for one in still_open}
            if inner.assume(option):
                found = self._search(inner, failures)
                if found:
                    return found
            self.budget.spend(len(branch.choices) // 64)
        failures[choice] = failures.get(choice, 0) + 1
        return None

    def _late_demand(self, branch: Branch, value: Any) -> Term | None:
        """Find what the atoms ask of a container that its theory leaves until it matters."""
        if not branch.kind & CONTAINERS:
            return None
        # Only negated enums are left here, so a value that is in one must be ruled out.
        if any(self.holds(literal.atom, value) for literal in branch.literals(Op.ENUM)):
            return self.terms.negate(self.terms.spelled_out(value))
        if branch.kind != OBJECT:
            return None
        return undeclared_name_constraint(self, branch, value)

    def _pick_from_enum(self, branch: Branch, enum: Term) -> Found | None:
        for value in (*_hinted_values(branch), *enum.data.values()):
            self.budget.spend()
            if kind_of(value) != branch.kind or not self.satisfies(branch, value):
                continue
            if all(self.holds(choice.unmarked, value) for choice in branch.choices):
                return Found(value)
        return None

    def _build_from_atoms(self, branch: Branch) -> Found | None:
        # Goals that differ only in their choices share this value, and all that is known of it.
        marked = [choice for choice in branch.choices if choice.is_marked]
        key = (branch.kind, *[term.number for term in branch.atoms + marked])
        if key in self._built:
            return self._built[key]
        found = self._ask_theory(branch)
        if found:  # a failure may rest on goals that are only assumed, and so is not kept
            self._built[key] = found
        return found or self._built.get(key)

    def _ask_theory(self, branch: Branch) -> Found | None:
        theory = _THEORIES[branch.kind]
        candidates = _hinted_values(branch)
        if theory.find is None:
            candidates += theory.candidates()
        for value in candidates:
            if self.satisfies(branch, value):
                return Found(value)
        if theory.find is None:
            return None
        return theory.find(self, branch)


def _hinted_values(branch: Branch) -> JsonArray:
    hints = [mark.data for mark in branch.true_atoms(Op.HINT)]
    return [hint.value for hint in hints if hint.kind == branch.kind]
