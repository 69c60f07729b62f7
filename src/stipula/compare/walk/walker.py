"""Lists what differs between the two versions of one path in a value."""

from collections.abc import Callable, Iterable, Sequence

from stipula.compare.walk import (
    annotations,
    arrays,
    blind_spots,
    conditions,
    framework_edits,
    keywords,
    objects,
    remainder,
    unions,
    values,
)
from stipula.compare.walk.branch_pairs import BranchPair
from stipula.compare.walk.edits import Difference
from stipula.compare.walk.pairs import SchemaPair

Aspect = Callable[[BranchPair], Iterable[Difference]]
"""Looks at a pair of branches, and finds one sort of difference."""

_ASPECTS: tuple[Aspect, ...] = (
    values.find_edits,
    keywords.find_edits,
    objects.find_differences,
    arrays.find_edges,
    annotations.find_format_edits,
)


class Walker:
    """Finds the differences of each pair once, however many subjects share the pair."""

    def __init__(self, protocol_aspects: Sequence[Aspect]) -> None:
        """`protocol_aspects` look at whole schemas, for keywords that only one protocol has."""
        self._protocol_aspects = protocol_aspects
        self._known: dict[SchemaPair, list[Difference]] = {}

    def differences_of(self, pair: SchemaPair) -> list[Difference]:
        if pair not in self._known:
            self._known[pair] = self._find_differences(pair)
        return self._known[pair]

    def _find_differences(self, pair: SchemaPair) -> list[Difference]:
        whole = BranchPair.of_whole(pair)
        of_values = values.compare_whole(whole)
        of_unions = unions.compare_unions(whole, of_values.kinds_left)

        found: list[Difference] = list(of_values.edits)
        found += annotations.find_whole_edits(whole)
        for aspect in self._protocol_aspects:
            found += aspect(whole)
        found += annotations.find_listed_format_edits(whole, of_values.kinds_left)
        found += of_unions.edits
        found += _compare_branches(of_unions.matches)

        # These ask what the differences so far leave unexplained.
        return [
            *found,
            *remainder.find_edits(whole, found),
            *framework_edits.find_other_edits(whole, found),
            *blind_spots.find_empty_schema_edits(whole, of_unions.matches, found),
            *blind_spots.find_unread_edits(whole),
        ]


def _compare_branches(matches: list[BranchPair]) -> list[Difference]:
    """Compare each pair of branches, and then the cases of the conditions in it."""
    found: list[Difference] = []
    pending = matches[::-1]
    while pending:
        match = pending.pop()
        of_conditions = conditions.compare_conditions(match)
        own: list[Difference] = []
        for aspect in _ASPECTS:
            own += aspect(match)
        own += of_conditions.edits
        for difference in own:
            difference.is_shadowed = match.is_shadowed
        found += own
        pending += reversed(of_conditions.cases)
    return found
