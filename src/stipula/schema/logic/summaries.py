"""What can be told about a term at a glance: its few values, its tags, whom it cannot meet."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import combinations, filterfalse
from typing import NamedTuple

from stipula.schema.logic.kinds import OBJECT
from stipula.schema.logic.terms import Op, Term, Values
from stipula.stack import stack_safe


class TermSummary(NamedTuple):
    kinds: int
    values: Values | None
    """It is false of all other values."""
    tags: dict[str, Values]
    """The properties that have only a few values."""
    required: frozenset[str]


class Summaries:
    def __init__(self) -> None:
        self._known: dict[Term, TermSummary] = {}

    def of(self, term: Term) -> TermSummary:
        term = term.unmarked
        return self._known.get(term) or self._known.setdefault(term, self._summarise(term))

    @stack_safe
    def _summarise(self, term: Term) -> TermSummary:
        parts = term.conjuncts()
        tags = {
            part.data: values
            for part in parts
            if part.op is Op.PROPERTY and (values := self.of(part.parts[0]).values) is not None
        }
        required = frozenset([part.data for part in parts if part.op is Op.REQUIRED])
        return TermSummary(term.kinds, self._values(term), tags, required)

    def are_apart(self, one: Term, other: Term) -> bool:
        """True only if no value satisfies both."""
        shared = one.kinds & other.kinds
        first, second = self.of(one), self.of(other)
        if first.values is not None and second.values is not None:
            return first.values.keys().isdisjoint(second.values)
        if shared != OBJECT:
            return not shared
        return any(
            first.tags[name].keys().isdisjoint(second.tags[name])
            for name in first.tags.keys() & second.tags.keys()
            if name in first.required or name in second.required
        )

    def overlapping(self, terms: Sequence[Term]) -> Iterator[tuple[Term, Term]]:
        """The pairs of terms that one value might satisfy."""
        if not self._have_own_labels([self.of(term) for term in terms]):
            yield from (pair for pair in combinations(terms, 2) if not self.are_apart(*pair))

    def _values(self, term: Term) -> Values | None:
        if term.op not in (Op.ALL, Op.ANY):
            return term.data if term.op is Op.ENUM else None
        tables = [table for part in term.parts if (table := self.of(part).values) is not None]
        if term.op is Op.ALL:
            return min(tables, key=len, default=None)
        if len(tables) < len(term.parts):
            return None
        return {key: value for table in tables for key, value in table.items()}

    def _have_own_labels(self, summaries: list[TermSummary]) -> bool:
        """Spares the usual large unions, of constants or of tagged objects, a test of each pair."""
        labellings = [[summary.values for summary in summaries]]
        if summaries and all(summary.kinds == OBJECT for summary in summaries):
            names = frozenset.intersection(*(summary.required for summary in summaries))
            labellings += [[summary.tags.get(name) for summary in summaries] for name in names]
        for labels in labellings:
            keys = [key for label in labels for key in label or ()]
            if None not in labels and len(set(keys)) == len(keys):
                return True
        return False


class ExclusionIndex:
    """Terms of the form "not this variant", by the variant's tags.

    "One of the old variants and none of the new" has as many of those as options. Each option
    meets nearly all by its tag alone, and this finds the rest without a look at each.
    """

    def __init__(self, summaries: Summaries) -> None:
        self._summaries = summaries
        self._indexed: set[Term] = set()
        self._tagged: dict[str, set[Term]] = defaultdict(set)
        self._labelled: dict[tuple[str, Hashable], set[Term]] = defaultdict(set)

    def not_met_by(self, option: Term, terms: Collection[Term]) -> list[Term]:
        """`terms`, less some that are true of every object that satisfies `option`."""
        for term in filterfalse(self._indexed.__contains__, terms):
            self._index(term)
        summary, left = self._summaries.of(option), list(terms)
        for name, labels in summary.tags.items():
            if name in summary.required and name in self._tagged:
                alike = set[Term]().union(*(self._labelled[name, label] for label in labels))
                left = list(filterfalse((self._tagged[name] - alike).__contains__, left))
        return left

    def _index(self, term: Term) -> None:
        self._indexed.add(term)
        if term.unmarked is term and term.negation:
            for name, labels in self._summaries.of(term.negation).tags.items():
                self._tagged[name].add(term)
                for label in labels:
                    self._labelled[name, label].add(term)
