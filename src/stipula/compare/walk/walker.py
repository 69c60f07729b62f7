"""Lists what differs between the two versions of one path in a value."""

from collections.abc import Iterator

from stipula.compare.walk import annotations, arrays, conditions, keywords, objects, unions, values
from stipula.compare.walk.branch_pairs import BranchPair
from stipula.compare.walk.edits import ChildEdge, Edit
from stipula.compare.walk.pairs import SchemaPair
from stipula.compare.walk.remainder import unexplained

# Each looks at one pair of branches. To see another sort of edit, add one.
_ASPECTS = (
    values.differences,
    keywords.differences,
    objects.differences,
    arrays.differences,
    annotations.of_branches,
)


def differences(pair: SchemaPair) -> list[Edit | ChildEdge]:
    whole = BranchPair.of_whole(pair)
    edits, kinds = values.of_whole(whole)
    variants, matches = unions.pair_up(whole, kinds)
    found: list[Edit | ChildEdge] = [*edits, *annotations.of_whole(whole, kinds), *variants]
    for match in matches:
        found += _of_branches(match)
    return [*found, *unexplained(whole, found)]


def _of_branches(match: BranchPair) -> Iterator[Edit | ChildEdge]:
    for aspect in _ASPECTS:
        yield from aspect(match)
    edits, cases = conditions.split(match)
    yield from edits
    for case in cases:
        yield from _of_branches(case)
