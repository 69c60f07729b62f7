"""Finds an array."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, islice, product
from typing import TYPE_CHECKING, NamedTuple

from stipula.documents.pointers import Json
from stipula.schema.logic import senders
from stipula.schema.logic.branch import Branch
from stipula.schema.logic.goals import Found
from stipula.schema.logic.kinds import identity
from stipula.schema.logic.limits import lengths_of
from stipula.schema.logic.terms import Op, Term

if TYPE_CHECKING:
    from stipula.schema.logic.solver import Solver

_LONGEST = 120_000


class _Quota(NamedTuple):
    """At least, or fewer than, `amount` of the items from `first` on satisfy `term`."""

    term: Term
    first: int
    amount: int
    is_floor: bool


class _Cell(NamedTuple):
    """A sort of item: what it satisfies, and towards which quotas it counts."""

    term: Term
    counts: tuple[bool, ...]


def find(solver: "Solver", branch: Branch) -> Found:
    return _Arrays(solver, branch).find()


class _Arrays:
    def __init__(self, solver: "Solver", branch: Branch) -> None:
        self._solver, self._terms = solver, solver.terms
        negate, lengths = self._terms.negate, lengths_of(branch)
        self._least, self._stop = lengths.start, lengths.stop
        self._at: list[tuple[int, Term]] = []
        self._from: list[tuple[int, Term]] = []
        self._quotas: list[_Quota] = []
        for atom, is_true in branch.literals(Op.ITEM):
            self._at.append((atom.data, atom.parts[0] if is_true else negate(atom.parts[0])))
            self._least = max(self._least, 0 if is_true else atom.data + 1)
        for atom, is_true in branch.literals(Op.ITEMS):
            if is_true:
                self._from.append((atom.data, atom.parts[0]))
            else:
                self._quotas.append(_Quota(negate(atom.parts[0]), atom.data, 1, True))
        for atom, is_true in branch.literals(Op.CONTAINS):
            self._quotas.append(_Quota(atom.parts[0], 0, atom.data, is_true))
        for companion in solver.companions(branch):
            for holder in companion.holders:
                self._from.append(
                    (0, senders.may(self._terms, holder.parts[-1], companion.is_mention))
                )
        self._unique = next((is_true for _, is_true in branch.literals(Op.UNIQUE)), None)
        # From this index on, all positions are alike.
        starts = [first for first, _ in self._from] + [quota.first for quota in self._quotas]
        self._tail = max([0, *starts, *(index + 1 for index, _ in self._at)])
        self._cells: dict[int, list[_Cell]] = {}

    def find(self) -> Found:
        floors = [quota.amount for quota in self._quotas if quota.is_floor]
        least = max([self._least, 2 * (self._unique is False), *floors])
        # A longer array stays valid without the items at its end that nothing asks for.
        most = max(least, self._tail + sum(floors) + 2 * (self._unique is False))
        for length in range(least, min(most + 1, self._stop)):
            if not all(self._cells_at(index) for index in range(min(length, self._tail + 1))):
                return None
            if length > _LONGEST:
                return self._solver.too_large()
            for plan in self._plans(length):
                if found := self._build(plan):
                    return found
        return None

    def _cells_at(self, index: int) -> list[_Cell]:
        if index not in self._cells:
            terms = self._terms
            given = [term for at, term in self._at if at == index]
            given += [term for first, term in self._from if first <= index]
            cells = self._possible([_Cell(terms.all(given), ())])
            for quota in self._quotas:
                sides = [(terms.true, False)]
                if index >= quota.first and quota.is_floor:
                    sides.append((quota.term, True))
                elif index >= quota.first:
                    sides = [(terms.negate(quota.term), False), (terms.true, True)]
                cells = self._possible(
                    [
                        _Cell(terms.all([cell.term, term]), (*cell.counts, counts))
                        for cell, (term, counts) in product(cells, sides)
                    ]
                )
            cells.sort(key=lambda cell: len(self._merits(cell)), reverse=True)
            self._cells[index] = cells if self._unique is not None else self._best(cells)
        return self._cells[index]

    def _possible(self, cells: list[_Cell]) -> list[_Cell]:
        self._solver.budget.spend(len(cells))
        return [cell for cell in cells if self._solver.find(cell.term)]

    def _best(self, cells: list[_Cell]) -> list[_Cell]:
        """Where items may repeat, a cell is of no use if another does all that it does."""
        best: dict[frozenset[int], _Cell] = {}
        for cell in cells:
            self._solver.budget.spend(1 + len(best) // 8)
            merits = self._merits(cell)
            if not any(merits <= others for others in best):
                best[merits] = cell
        return list(best.values())

    def _merits(self, cell: _Cell) -> frozenset[int]:
        """The quotas that it helps to meet."""
        return frozenset(n for n, one in enumerate(self._quotas) if one.is_floor == cell.counts[n])

    def _plans(self, length: int) -> Iterator[list[Term]]:
        """Each way to give every position a cell so that the quotas are met."""
        heads = [self._cells_at(index) for index in range(min(length, self._tail))]
        rest = length - len(heads)
        if not self._is_within_reach(heads, rest):
            return
        for head in product(*heads):
            cells = self._cells_at(self._tail) if rest else []
            for tail in combinations_with_replacement(cells, rest):
                self._solver.budget.spend(1 + length // 8)
                plan = (*head, *tail)
                if all(
                    (sum(cell.counts[number] for cell in plan) >= quota.amount) == quota.is_floor
                    for number, quota in enumerate(self._quotas)
                ):
                    yield [cell.term for cell in plan]

    def _is_within_reach(self, heads: list[list[_Cell]], rest: int) -> bool:
        """Whether each quota could be met if it were the only one."""
        self._solver.budget.spend(1 + len(heads))
        positions = [(cells, 1) for cells in heads]
        positions += [(self._cells_at(self._tail), rest)] if rest else []
        for number, quota in enumerate(self._quotas):
            best = max if quota.is_floor else min
            total = sum(best(c.counts[number] for c in cells) * times for cells, times in positions)
            if (total >= quota.amount) != quota.is_floor:
                return False
        return True

    def _build(self, plan: list[Term]) -> Found:
        if self._unique:
            return self._all_different(plan)
        for variant in [plan] if self._unique is None else self._with_twins(plan):
            values = {term: self._solver.find(term) for term in dict.fromkeys(variant)}
            if all(values.values()):
                return ([found[0] for term in variant if (found := values[term])],)
        return None

    def _with_twins(self, plan: list[Term]) -> Iterator[list[Term]]:
        """The same term gets the same value, so two positions that share one are equal."""
        if len(set(plan)) < len(plan):
            yield plan
            return
        for one, other in combinations(plan, 2):
            self._solver.budget.spend(len(plan))
            both = self._terms.all([one, other])
            yield [both if term in (one, other) else term for term in plan]

    def _all_different(self, plan: list[Term]) -> Found:
        supplies = {}
        for term, needed in Counter(plan).items():
            supplies[term] = list(islice(self._solver.distinct(term), len(plan)))
            if len(supplies[term]) < needed:
                return None
        return _matching([supplies[term] for term in plan], self._solver)


def _matching(supplies: Sequence[list[Json]], solver: "Solver") -> Found:
    """A different value for each position, by augmenting paths."""
    takers: dict[object, int] = {}
    chosen: dict[int, Json] = {}

    def take(position: int, tried: set[object]) -> bool:
        supply = supplies[position]
        for offset in range(len(supply)):
            solver.budget.spend()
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
