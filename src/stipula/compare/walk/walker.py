"""Pairs the two versions of each spot in a value."""

from collections.abc import Iterator
from functools import cached_property

from stipula.compare.policy import Direction
from stipula.compare.walk import (
    annotations,
    arrays,
    conditions,
    keywords,
    objects,
    remainder,
    unions,
    values,
)
from stipula.compare.walk.edits import Edit, Link
from stipula.compare.walk.match import Match
from stipula.compare.walk.shapes import Shapes, Slot
from stipula.schema.logic.solver import Solver
from stipula.schema.pool import Definition

# Each looks at one pair of shapes. To see another sort of edit, add one.
_ASPECTS = (
    values.differences,
    keywords.differences,
    objects.differences,
    arrays.differences,
    annotations.of_shapes,
)


class Walker:
    """Remembers every pair, so that what many subjects share is walked once."""

    def __init__(self, solver: Solver, direction: Direction) -> None:
        self.compiler = solver.compiler
        self.holds = solver.check
        self.direction = direction
        self.shapes = Shapes(solver.compiler)
        self._pairs: dict[tuple[Slot, Slot], Pair] = {}

    def start(self, old: Definition, new: Definition) -> "Pair":
        return self.pair(self.shapes.of_definition(old), self.shapes.of_definition(new))

    def pair(self, old: Slot, new: Slot) -> "Pair":
        old, new = self.shapes.behind(old, new)
        if (old, new) not in self._pairs:
            self._pairs[old, new] = Pair(self, old, new)
        return self._pairs[old, new]


class Pair:
    def __init__(self, walker: Walker, old: Slot, new: Slot) -> None:
        self.walker = walker
        self.terms = walker.compiler.terms
        self.old, self.new = old, new
        self.sender, self.receiver = (old, new) if walker.direction == "input" else (new, old)

    @cached_property
    def differences(self) -> list[Edit | Link]:
        whole = Match.of_slots(self)
        edits, kinds = values.of_slots(whole)
        variants, matches = unions.pair_up(whole, kinds)
        found: list[Edit | Link] = [*edits, *annotations.of_slots(whole, kinds), *variants]
        for match in matches:
            found += _of_match(match)
        return [*found, *remainder.differences(whole, found)]


def _of_match(match: Match) -> Iterator[Edit | Link]:
    for aspect in _ASPECTS:
        yield from aspect(match)
    edits, cases = conditions.split(match)
    yield from edits
    for case in cases:
        yield from _of_match(case)
