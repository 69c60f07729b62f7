"""Packs the options of a value's parts into few values, which meet every pair of choices."""

import random
from collections.abc import Collection, Iterable, Sequence

from stipula.schema.values.options import Option, Part, Row, agrees_with, row_of
from stipula.schema.values.space import ValueSpace

_MOST_CHOICES_PAIRED = 250


class PairCover:
    """Gives rows until each option has been taken, and each two choices have met in one.

    A choice is absence, null, emptiness, zero, a bound, an enum value, a boolean or a variant. The
    other edges of a part are all taken, but count as one choice. Rows are made one at a time, so
    that a caller can strike out the options that a server has refused.
    """

    def __init__(self, space: ValueSpace, options: Iterable[Option], seed: int = 0) -> None:
        self._space = space
        self._generator = random.Random(seed)
        self._options: dict[Part, list[Option]] = {}
        # Dictionaries stand for sets here, since their order is the same in every run.
        self._untried: dict[Option, None] = {}
        for option in options:
            self._options.setdefault(option.part, []).append(option)
            self._untried[option] = None
        self._unmet: dict[Option, dict[Option, None]] = {}
        """For each choice, those that it has yet to meet."""
        self._struck: set[Option] = set()
        self._apart: list[frozenset[Option]] = []
        self._list_pairs()

    @property
    def has_untried_options(self) -> bool:
        return bool(self._untried)

    def _list_pairs(self) -> None:
        choices: list[Option] = []
        for options in self._options.values():
            own = [option for option in options if option.choice is option]
            if len(own) > 1:
                choices += own
        choices = choices[:_MOST_CHOICES_PAIRED]
        for choice in choices:
            self._unmet[choice] = {}
        for index, first in enumerate(choices):
            taken = row_of([first])
            for second in choices[index + 1 :]:
                if agrees_with(taken, second):
                    self._unmet[first][second] = None
                    self._unmet[second][first] = None

    def next_row(self) -> list[Option] | None:
        """Give the options of the next valid value, or None once all is covered.

        Call `mark_covered`, `strike` or `keep_apart` next, or the same ground is offered again.
        """
        while True:
            seeds = self._next_seeds()
            if not seeds:
                return None
            if self._space.can_take(seeds) and not self._has_clash(row_of(seeds).values()):
                return self._fill(row_of(seeds))
            self.mark_covered(seeds)  # The schema or the server forbids these together.

    def mark_covered(self, options: Sequence[Option]) -> None:
        choices = {option.choice for option in options}
        for option in options:
            self._untried.pop(option, None)
            unmet = self._unmet.get(option.choice, {})
            for other in choices:
                unmet.pop(other, None)

    def strike(self, option: Option) -> None:
        """Take this option no more, nor its edges, nor the parts within it."""
        for options in self._options.values():
            for other in options:
                if other.like is option or option in other.lineage():
                    self._struck.add(other)
                    self._untried.pop(other, None)
                    for partner in self._unmet.pop(other, {}):
                        self._unmet[partner].pop(other, None)

    def keep_apart(self, options: Sequence[Option]) -> None:
        """Take these options no more in one row, since a server has refused them together."""
        self._apart.append(frozenset(options))

    def _has_clash(self, options: Iterable[Option]) -> bool:
        taken = set(options)
        return any(clash <= taken for clash in self._apart)

    def is_struck(self, option: Option) -> bool:
        return option in self._struck

    def _next_seeds(self) -> list[Option]:
        """Choose what the next row is certain to cover."""
        for option in self._untried:
            return [option]
        for first, unmet in self._unmet.items():
            for second in unmet:
                return [first, second]
        return []

    def _fill(self, seeds: Row) -> list[Option]:
        row = dict(seeds)
        wanted = self._options_leading_to_uncovered()
        for part, options in self._options.items():
            is_reached = part.holder is None or row.get(part.holder.part) is part.holder
            if not is_reached or part in row:
                continue
            left = [option for option in options if option not in self._struck]
            if self._apart:
                left = [option for option in left if not self._has_clash([*row.values(), option])]
            if left:
                row[part] = self._choose(left, row, wanted)
        options = sorted(row.values(), key=lambda option: len(option.part.path))
        if self._space.is_valid(self._space.build(options)):
            return options
        # Some properties depend on each other, so keep only those that leave the value valid.
        kept = list(seeds.values())
        for option in options:
            if option not in kept and self._space.is_valid(self._space.build([*kept, option])):
                kept.append(option)
        return kept

    def _choose(self, options: list[Option], row: Row, wanted: Collection[Option]) -> Option:
        taken = {option.choice for option in row.values()}

        def gain(option: Option) -> tuple[bool, int, int, float]:
            unmet = self._unmet.get(option.choice, {})
            met = len(taken.intersection(unmet))
            is_new = option in self._untried or option in wanted
            return is_new, met, len(unmet), self._generator.random()

        # An edge that has been tried adds nothing, and may have made a name that is now taken.
        useful = [
            option for option in options if option.choice is option or option in self._untried
        ]
        return max(useful or options, key=gain)

    def _options_leading_to_uncovered(self) -> set[Option]:
        """Find the containers that must be present for what is still uncovered to be reached."""
        uncovered = list(self._untried) or [one for one, unmet in self._unmet.items() if unmet]
        leading = set()
        for option in uncovered:
            leading.update(option.lineage()[:-1])
        return leading
