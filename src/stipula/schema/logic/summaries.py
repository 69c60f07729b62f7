"""What can be told about a term at a glance: its few values, its tags, whom it cannot meet."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import NamedTuple

from stipula.documents.json_types import JsonValue
from stipula.schema.logic.kinds import OBJECT
from stipula.schema.logic.terms import Op, Term, Values
from stipula.stack import stack_safe


class TermSummary(NamedTuple):
    """Some facts about all the values of a term. They may leave out anything, but are true."""

    kinds: int
    values: Values | None
    """If it has only a few values, it is false of all but these."""
    tags: dict[str, Values]
    """The properties that have only a few values."""
    required: frozenset[str]


class Summaries:
    """Tells cheaply, and without a search, that two terms have no value in common.

    Most branches of real unions differ in their type, a constant or a tag. So most pairs need
    never reach the solver. Each term is summarised once.
    """

    def __init__(self) -> None:
        self._known: dict[Term, TermSummary] = {}

    def of(self, term: Term) -> TermSummary:
        term = term.unmarked
        if term not in self._known:
            self._known[term] = self._summarise(term)
        return self._known[term]

    def are_apart(self, one: Term, other: Term) -> bool:
        """Return True only if no value satisfies both. False proves nothing."""
        first = self.of(one)
        second = self.of(other)
        if first.values is not None and second.values is not None:
            return first.values.keys().isdisjoint(second.values)
        shared_kinds = one.kinds & other.kinds
        if shared_kinds != OBJECT:
            return not shared_kinds
        for name in first.tags.keys() & second.tags.keys():
            is_required = name in first.required or name in second.required
            if is_required and first.tags[name].keys().isdisjoint(second.tags[name]):
                return True
        return False

    def overlapping(self, terms: Sequence[Term]) -> Iterator[tuple[Term, Term]]:
        """Yield the pairs of terms that one value might satisfy."""
        if len(terms) < 2:
            return
        summaries = [self.of(term) for term in terms]
        # The usual large unions are of constants or of tagged objects, and need no pair tried.
        if _are_disjoint([summary.values for summary in summaries]):
            return
        labelled = _find_labelled(summaries)
        positions = range(len(terms))
        unlabelled = [position for position in positions if position not in labelled]
        for position, one in enumerate(terms):
            rivals: Sequence[int] = positions
            if position in labelled:
                rivals = unlabelled
            for rival in rivals:
                if rival > position and not self.are_apart(one, terms[rival]):
                    yield one, terms[rival]

    @stack_safe
    def _summarise(self, term: Term) -> TermSummary:
        tags = {}
        required = []
        for part in term.conjuncts():
            if part.op is Op.REQUIRED:
                required.append(part.data)
            elif part.op is Op.PROPERTY:
                values = self.of(part.parts[0]).values
                if values is not None:
                    tags[part.data] = values
        return TermSummary(term.kinds, self._list_values(term), tags, frozenset(required))

    def _list_values(self, term: Term) -> Values | None:
        if term.op is Op.ENUM:
            listed: Values = term.data
            return listed
        if term.op not in (Op.ALL, Op.ANY):
            return None
        of_parts = [self.of(part).values for part in term.parts]
        tables = [table for table in of_parts if table is not None]
        if term.op is Op.ALL:
            return min(tables, key=len, default=None)
        if len(tables) < len(term.parts):
            return None
        union: dict[Hashable, JsonValue] = {}
        for table in tables:
            union.update(table)
        return union


def _find_labelled(summaries: list[TermSummary]) -> set[int]:
    """Find the positions of as many objects as possible that one required tag tells apart."""
    labels: dict[str, set[Hashable]] = defaultdict(set)
    bearers: dict[str, set[int]] = defaultdict(set)
    for position, summary in enumerate(summaries):
        if summary.kinds != OBJECT:
            continue
        for name, values in summary.tags.items():
            if name in summary.required and labels[name].isdisjoint(values):
                labels[name].update(values)
                bearers[name].add(position)
    return max(bearers.values(), key=len, default=set())


def _are_disjoint(tables: list[Values | None]) -> bool:
    seen: set[Hashable] = set()
    for table in tables:
        if table is None or not seen.isdisjoint(table):
            return False
        seen.update(table)
    return True


class ExclusionIndex:
    """Terms of the form "not this variant", by the variant's tags.

    "One of the old variants and none of the new" has as many of those as options. Each option
    meets nearly all by its tag alone, and this finds the rest without a look at each.
    """

    def __init__(self, summaries: Summaries) -> None:
        self._summaries = summaries
        self._indexed: set[Term] = set()
        self._by_tag: dict[str, set[Term]] = defaultdict(set)
        self._by_tag_value: dict[tuple[str, Hashable], set[Term]] = defaultdict(set)

    def not_met_by(self, option: Term, terms: Collection[Term]) -> list[Term]:
        """List `terms`, less some that are true of every object that satisfies `option`."""
        if not self._indexed.issuperset(terms):
            for term in terms:
                self._index(term)
        summary = self._summaries.of(option)
        unmet = list(terms)
        for name, values in summary.tags.items():
            if name not in summary.required or name not in self._by_tag:
                continue
            # The option is certainly not a variant whose tag has only other values.
            met = self._by_tag[name].copy()
            for value in values:
                met -= self._by_tag_value[name, value]
            unmet = [term for term in unmet if term not in met]
        return unmet

    def _index(self, term: Term) -> None:
        if term in self._indexed:
            return
        self._indexed.add(term)
        if term.is_marked or term.negation is None:
            return
        for name, values in self._summaries.of(term.negation).tags.items():
            self._by_tag[name].add(term)
            for value in values:
                self._by_tag_value[name, value].add(term)
