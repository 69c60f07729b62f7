"""Finds an array."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, islice, product
from typing import NamedTuple

from stipula.documents.pointers import Json
from stipula.schema.logic.branch import Branch
from stipula.schema.logic.evaluator import TOO_LARGE
from stipula.schema.logic.goals import Found
from stipula.schema.logic.kinds import identity
from stipula.schema.logic.open_objects import mark_possible
from stipula.schema.logic.search import Search
from stipula.schema.logic.terms import Op, Term
from stipula.stack import stack_safe

_LONGEST = 120_000


class _ContainsBound(NamedTuple):
    """At least, or fewer than, `amount` of the items from `first` on satisfy `term`."""

    term: Term
    first: int
    amount: int
    is_floor: bool


class _ItemClass(NamedTuple):
    """A sort of item: what it satisfies, and towards which bounds it counts."""

    term: Term
    counts: tuple[bool, ...]


class ArraySearch:
    def __init__(self, search: Search, branch: Branch) -> None:
        self._search, self._terms = search, search.terms
        negate, lengths = self._terms.negate, branch.lengths()
        self._least, self._stop = lengths.start, lengths.stop
        self._at: list[tuple[int, Term]] = []
        self._from: list[tuple[int, Term]] = []
        self._bounds: list[_ContainsBound] = []
        for atom, is_true in branch.literals(Op.ITEM):
            self._at.append((atom.data, atom.parts[0] if is_true else negate(atom.parts[0])))
            self._least = max(self._least, 0 if is_true else atom.data + 1)
        for atom, is_true in branch.literals(Op.ITEMS):
            if is_true:
                self._from.append((atom.data, atom.parts[0]))
            else:
                self._bounds.append(_ContainsBound(negate(atom.parts[0]), atom.data, 1, True))
        for atom, is_true in branch.literals(Op.CONTAINS):
            self._bounds.append(_ContainsBound(atom.parts[0], 0, atom.data, is_true))
        for subschema in search.possible_subschemas(branch):
            for holder in subschema.holders:
                mark = mark_possible(self._terms, holder.parts[-1], subschema.is_mention)
                self._from.append((0, mark))
        self._unique = next((is_true for _, is_true in branch.literals(Op.UNIQUE)), None)
        # From this index on, all positions are alike.
        starts = [first for first, _ in self._from] + [bound.first for bound in self._bounds]
        self._tail = max([0, *starts, *(index + 1 for index, _ in self._at)])
        self._classes: dict[int, list[_ItemClass]] = {}

    def find(self) -> Found:
        floors = [bound.amount for bound in self._bounds if bound.is_floor]
        least = max([self._least, 2 * (self._unique is False), *floors])
        # A longer array stays valid without the items at its end that nothing asks for.
        most = max(least, self._tail + sum(floors) + 2 * (self._unique is False))
        for length in range(least, min(most + 1, self._stop)):
            if not all(self._classes_at(index) for index in range(min(length, self._tail + 1))):
                return None
            if length > _LONGEST:
                self._search.give_up(TOO_LARGE)
                return None
            for plan in self._plans(length):
                if found := self._build(plan):
                    return found
        return None

    def _classes_at(self, index: int) -> list[_ItemClass]:
        if index not in self._classes:
            terms = self._terms
            given = [term for at, term in self._at if at == index]
            given += [term for first, term in self._from if first <= index]
            classes = self._possible([_ItemClass(terms.all(given), ())])
            for bound in self._bounds:
                sides = [(terms.true, False)]
                if index >= bound.first and bound.is_floor:
                    sides.append((bound.term, True))
                elif index >= bound.first:
                    sides = [(terms.negate(bound.term), False), (terms.true, True)]
                classes = self._possible(
                    [
                        _ItemClass(terms.all([sort.term, term]), (*sort.counts, counts))
                        for sort, (term, counts) in product(classes, sides)
                    ]
                )
            classes.sort(key=lambda sort: len(self._bounds_met(sort)), reverse=True)
            self._classes[index] = classes if self._unique is not None else self._best(classes)
        return self._classes[index]

    def _possible(self, classes: list[_ItemClass]) -> list[_ItemClass]:
        self._search.budget.spend(len(classes))
        return [sort for sort in classes if self._search.find(sort.term)]

    def _best(self, classes: list[_ItemClass]) -> list[_ItemClass]:
        """Where items may repeat, a class is of no use if another does all that it does."""
        best: dict[frozenset[int], _ItemClass] = {}
        for sort in classes:
            self._search.budget.spend(1 + len(best) // 8)
            met = self._bounds_met(sort)
            if not any(met <= others for others in best):
                best[met] = sort
        return list(best.values())

    def _bounds_met(self, sort: _ItemClass) -> frozenset[int]:
        """The bounds that it helps to meet."""
        return frozenset(n for n, one in enumerate(self._bounds) if one.is_floor == sort.counts[n])

    def _plans(self, length: int) -> Iterator[list[Term]]:
        """Each way to give every position a class so that the bounds are met."""
        heads = [self._classes_at(index) for index in range(min(length, self._tail))]
        rest = length - len(heads)
        if not self._is_within_reach(heads, rest):
            return
        for head in product(*heads):
            classes = self._classes_at(self._tail) if rest else []
            for tail in combinations_with_replacement(classes, rest):
                self._search.budget.spend(1 + length // 8)
                plan = (*head, *tail)
                if all(
                    (sum(sort.counts[number] for sort in plan) >= bound.amount) == bound.is_floor
                    for number, bound in enumerate(self._bounds)
                ):
                    yield [sort.term for sort in plan]

    def _is_within_reach(self, heads: list[list[_ItemClass]], rest: int) -> bool:
        """Whether each bound could be met if it were the only one."""
        self._search.budget.spend(1 + len(heads))
        positions = [(classes, 1) for classes in heads]
        positions += [(self._classes_at(self._tail), rest)] if rest else []
        for number, bound in enumerate(self._bounds):
            best = max if bound.is_floor else min
            total = sum(best(c.counts[number] for c in sorts) * times for sorts, times in positions)
            if (total >= bound.amount) != bound.is_floor:
                return False
        return True

    def _build(self, plan: list[Term]) -> Found:
        if self._unique:
            return self._all_different(plan)
        for variant in [plan] if self._unique is None else self._with_twins(plan):
            values = {term: self._search.find(term) for term in dict.fromkeys(variant)}
            if all(values.values()):
                return ([found[0] for term in variant if (found := values[term])],)
        return None

    def _with_twins(self, plan: list[Term]) -> Iterator[list[Term]]:
        """The same term gets the same value, so two positions that share one are equal."""
        if len(set(plan)) < len(plan):
            yield plan
            return
        for one, other in combinations(plan, 2):
            self._search.budget.spend(len(plan))
            both = self._terms.all([one, other])
            yield [both if term in (one, other) else term for term in plan]

    def _all_different(self, plan: list[Term]) -> Found:
        supplies = {}
        for term, needed in Counter(plan).items():
            supplies[term] = list(islice(self._search.distinct(term), len(plan)))
            if len(supplies[term]) < needed:
                return None
        return _matching([supplies[term] for term in plan], self._search)


def _matching(supplies: Sequence[list[Json]], search: Search) -> Found:
    """A different value for each position, by augmenting paths."""
    takers: dict[object, int] = {}
    chosen: dict[int, Json] = {}

    @stack_safe
    def take(position: int, tried: set[object]) -> bool:
        supply = supplies[position]
        for offset in range(len(supply)):
            search.budget.spend()
            value = supply[(position + offset) % len(supply)]
            if (key := identity(value)) not in tried:
                tried.add(key)
                if key not in takers or take(takers[key], tried):
                    takers[key], chosen[position] = position, value
                    return True
        return False

    if all(take(position, set()) for position in range(len(supplies))):
        return ([chosen[position] for position in range(len(supplies))],)
    return None
