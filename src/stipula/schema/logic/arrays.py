"""Finds an array."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations, combinations_with_replacement, islice, product
from typing import NamedTuple

from stipula.documents.json_types import JsonArray, JsonValue
from stipula.schema.budget import Budget
from stipula.schema.logic.branch import Branch
from stipula.schema.logic.evaluator import TOO_LARGE
from stipula.schema.logic.goals import Found
from stipula.schema.logic.kinds import identity
from stipula.schema.logic.open_objects import mark_possible
from stipula.schema.logic.search import Search
from stipula.schema.logic.terms import Op, Term
from stipula.stack import stack_safe

_LONGEST = 120_000

_Plan = list[Term]
"""What the item at each position must satisfy."""


class _ItemRule(NamedTuple):
    """A term for the item at one position, or for all items from that position on."""

    position: int
    term: Term


class _ContainsBound(NamedTuple):
    """At least, or fewer than, `amount` of the items from `first` on satisfy `term`."""

    term: Term
    first: int
    amount: int
    is_floor: bool

    def is_met_by(self, count: int) -> bool:
        return (count >= self.amount) == self.is_floor


class _ItemClass(NamedTuple):
    """A sort of item: what it satisfies, and whether it counts towards each of the bounds."""

    term: Term
    counts: tuple[bool, ...]


class ArraySearch:
    """Builds the shortest array that satisfies the atoms of a branch.

    For each length it plans a class for every position, such that the `contains` bounds are met.
    Then it finds a value for each class.
    """

    def __init__(self, search: Search, branch: Branch) -> None:
        self._search = search
        self._terms = search.terms
        lengths = branch.lengths()
        self._least_length = lengths.start
        self._length_stop = lengths.stop
        self._rules_at: list[_ItemRule] = []
        self._rules_from: list[_ItemRule] = []
        self._bounds: list[_ContainsBound] = []
        self._classes: dict[int, list[_ItemClass]] = {}
        # True if the items must all differ, False if two must be equal, and None if neither.
        self._is_unique = next((one.is_true for one in branch.literals(Op.UNIQUE)), None)
        self._note_atoms(branch)
        starts = [rule.position for rule in self._rules_from]
        starts += [bound.first for bound in self._bounds]
        starts += [rule.position + 1 for rule in self._rules_at]
        # From this index on, all positions are alike.
        self._tail = max([0, *starts])

    def _note_atoms(self, branch: Branch) -> None:
        negate = self._terms.negate
        for atom, is_true in branch.literals(Op.ITEM):
            if is_true:
                self._rules_at.append(_ItemRule(atom.data, atom.parts[0]))
            else:  # the item must be there, and be wrong
                self._rules_at.append(_ItemRule(atom.data, negate(atom.parts[0])))
                self._least_length = max(self._least_length, atom.data + 1)
        for atom, is_true in branch.literals(Op.ITEMS):
            if is_true:
                self._rules_from.append(_ItemRule(atom.data, atom.parts[0]))
            else:  # some item must be wrong
                self._bounds.append(_ContainsBound(negate(atom.parts[0]), atom.data, 1, True))
        for atom, is_true in branch.literals(Op.CONTAINS):
            self._bounds.append(_ContainsBound(atom.parts[0], 0, atom.data, is_true))
        for subschema in self._search.possible_subschemas(branch):
            for holder in subschema.holders:
                mark = mark_possible(self._terms, holder.parts[-1], subschema.is_mention)
                self._rules_from.append(_ItemRule(0, mark))

    def find(self) -> Found | None:
        floors = [bound.amount for bound in self._bounds if bound.is_floor]
        twins = 0
        if self._is_unique is False:
            twins = 2
        least = max([self._least_length, twins, *floors])
        # A longer array stays valid without the items at its end that nothing asks for.
        most = max(least, self._tail + sum(floors) + twins)
        for length in range(least, min(most + 1, self._length_stop)):
            if not all(self._classes_at(index) for index in range(min(length, self._tail + 1))):
                return None
            if length > _LONGEST:
                self._search.give_up(TOO_LARGE)
                return None
            for plan in self._list_plans(length):
                found = self._build(plan)
                if found:
                    return found
        return None

    def _classes_at(self, index: int) -> list[_ItemClass]:
        """List the classes that the item at `index` can be of, the most helpful first."""
        if index in self._classes:
            return self._classes[index]
        required = [rule.term for rule in self._rules_at if rule.position == index]
        required += [rule.term for rule in self._rules_from if rule.position <= index]
        classes = self._keep_possible([_ItemClass(self._terms.all(required), ())])
        for bound in self._bounds:
            refined = []
            for sort, side in product(classes, self._sides_of(bound, index)):
                term = self._terms.all([sort.term, side.term])
                refined.append(_ItemClass(term, sort.counts + side.counts))
            classes = self._keep_possible(refined)
        classes.sort(key=lambda sort: len(self._bounds_helped_by(sort)), reverse=True)
        if self._is_unique is None:
            classes = self._keep_best(classes)
        self._classes[index] = classes
        return classes

    def _sides_of(self, bound: _ContainsBound, index: int) -> list[_ItemClass]:
        """Split the items at `index` into those that count towards a bound, and the others.

        Only the side that helps to meet the bound needs a term. Any item may stand on the other.
        """
        anything = self._terms.true
        if index < bound.first:
            return [_ItemClass(anything, (False,))]
        if bound.is_floor:
            return [_ItemClass(anything, (False,)), _ItemClass(bound.term, (True,))]
        return [_ItemClass(self._terms.negate(bound.term), (False,)), _ItemClass(anything, (True,))]

    def _keep_possible(self, classes: list[_ItemClass]) -> list[_ItemClass]:
        self._search.budget.spend(len(classes))
        return [sort for sort in classes if self._search.find(sort.term)]

    def _keep_best(self, classes: list[_ItemClass]) -> list[_ItemClass]:
        """Drop each class whose work another does too. That is safe only if items may repeat."""
        best: dict[frozenset[int], _ItemClass] = {}
        for sort in classes:
            self._search.budget.spend(1 + len(best) // 8)
            helped = self._bounds_helped_by(sort)
            if not any(helped <= others for others in best):
                best[helped] = sort
        return list(best.values())

    def _bounds_helped_by(self, sort: _ItemClass) -> frozenset[int]:
        numbered = enumerate(self._bounds)
        return frozenset(number for number, one in numbered if one.is_floor == sort.counts[number])

    def _list_plans(self, length: int) -> Iterator[_Plan]:
        """Yield each way to give every position a class so that the bounds are met."""
        head_classes = [self._classes_at(index) for index in range(min(length, self._tail))]
        tail_length = length - len(head_classes)
        tail_classes = []
        if tail_length:
            tail_classes = self._classes_at(self._tail)
        if not self._is_within_reach(head_classes, tail_classes, tail_length):
            return
        for head in product(*head_classes):
            for tail in combinations_with_replacement(tail_classes, tail_length):
                self._search.budget.spend(1 + length // 8)
                classes = head + tail
                if self._meets_bounds(classes):
                    yield [sort.term for sort in classes]

    def _meets_bounds(self, classes: Sequence[_ItemClass]) -> bool:
        for number, bound in enumerate(self._bounds):
            if not bound.is_met_by(sum(sort.counts[number] for sort in classes)):
                return False
        return True

    def _is_within_reach(
        self, head_classes: list[list[_ItemClass]], tail_classes: list[_ItemClass], tail_length: int
    ) -> bool:
        """Tell whether each bound could be met if it were the only one."""
        self._search.budget.spend(1 + len(head_classes))
        for number, bound in enumerate(self._bounds):
            count = sum(_best_count(classes, number, bound) for classes in head_classes)
            if tail_length:
                count += tail_length * _best_count(tail_classes, number, bound)
            if not bound.is_met_by(count):
                return False
        return True

    def _build(self, plan: _Plan) -> Found | None:
        if self._is_unique is None:
            return self._build_with_repeats(plan)
        if self._is_unique:
            return self._build_all_different(plan)
        for variant in self._with_twins(plan):
            found = self._build_with_repeats(variant)
            if found:
                return found
        return None

    def _build_with_repeats(self, plan: _Plan) -> Found | None:
        """Give all the positions that have the same term the same value."""
        results = {term: self._search.find(term) for term in dict.fromkeys(plan)}
        values = {term: found.value for term, found in results.items() if found}
        if len(values) < len(results):
            return None
        return Found([values[term] for term in plan])

    def _with_twins(self, plan: _Plan) -> Iterator[_Plan]:
        """Yield the variants of a plan in which two positions share a term, and so a value."""
        if len(set(plan)) < len(plan):
            yield plan
            return
        for one, other in combinations(plan, 2):
            self._search.budget.spend(len(plan))
            both = self._terms.all([one, other])
            replacements = {one: both, other: both}
            yield [replacements.get(term, term) for term in plan]

    def _build_all_different(self, plan: _Plan) -> Found | None:
        supplies = {}
        for term, needed in Counter(plan).items():
            supplies[term] = list(islice(self._search.distinct(term), len(plan)))
            if len(supplies[term]) < needed:
                return None
        return _choose_different([supplies[term] for term in plan], self._search.budget)


def _best_count(classes: list[_ItemClass], number: int, bound: _ContainsBound) -> int:
    """Give what one item of these classes adds to a bound's count, at best."""
    counts = [sort.counts[number] for sort in classes]
    if bound.is_floor:
        return max(counts)
    return min(counts)


def _choose_different(supplies: Sequence[JsonArray], budget: Budget) -> Found | None:
    """Choose a different value from each position's supply, by augmenting paths."""
    takers: dict[Hashable, int] = {}
    chosen: dict[int, JsonValue] = {}

    @stack_safe
    def take(position: int, tried: set[Hashable]) -> bool:
        supply = supplies[position]
        for offset in range(len(supply)):
            budget.spend()
            # Positions that share a supply start at different values, and so rarely compete.
            value = supply[(position + offset) % len(supply)]
            key = identity(value)
            if key in tried:
                continue
            tried.add(key)
            if key not in takers or take(takers[key], tried):
                takers[key] = position
                chosen[position] = value
                return True
        return False

    positions = range(len(supplies))
    if all(take(position, set()) for position in positions):
        return Found([chosen[position] for position in positions])
    return None
