"""Measures the shapes of utilisation and power that a fitted classifier weighs.

None of them uses watts, memory or the GPU's name, which tell more about the machine than about the
work. Saved classifiers hold weights for these by name, so their meaning must never change.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean, quantiles
from typing import NamedTuple

from stipula.adapters.gpu.telemetry.reading import RESTING_PCT
from stipula.stack import cached_property

_LAG_SECONDS = 1.8  # Two seconds, less a logger's jitter, is longer than the sensors' averaging.
_LEAST_WOBBLE_POINTS = 0.5
_MOST_WOBBLE_POINTS = 10.5
_FULL_PCT = 99.0  # Any busy GPU flickers between this and 100.
_FEWEST_PAIRS = 3


class Point(NamedTuple):
    """A reading whose utilisation is known."""

    seconds: float
    utilization: float
    watts: float | None


class Pair(NamedTuple):
    """Two points that lie about two seconds apart."""

    earlier: Point
    later: Point

    @property
    def utilization_move(self) -> float:
        return abs(self.later.utilization - self.earlier.utilization)

    @property
    def lower_utilization(self) -> float:
        return min(self.earlier.utilization, self.later.utilization)


@dataclass(frozen=True)
class Stretch:
    """About half a minute of points, at most one a second."""

    points: Sequence[Point]

    @cached_property
    def has_fine_power(self) -> bool:
        """Whether power moves by fractions of a watt. If not, equal readings come by chance."""
        watts = {point.watts for point in self.points if point.watts is not None}
        return len(watts) > 1 and any(value % 1 for value in watts)

    @cached_property
    def fresh_points(self) -> Sequence[Point]:
        """The points that are no repeats of the one before, which would make a GPU seem calm."""
        groups = groupby(self.points, lambda point: (point.utilization, point.watts))
        runs = [list(run) for _, run in groups]
        if self.has_fine_power:
            return [run[0] for run in runs]
        whole_runs = runs[1:-1]  # Either end may be cut.
        held_for = min((len(run) for run in whole_runs), default=1)
        return self.points[::held_for]

    @cached_property
    def pairs(self) -> list[Pair]:
        """Each fresh point, with the first one that is two seconds younger."""
        pairs = []
        for place, earlier in enumerate(self.fresh_points):
            for later in self.fresh_points[place:]:
                if later.seconds >= earlier.seconds + _LAG_SECONDS:
                    pairs.append(Pair(earlier, later))
                    break
        return pairs

    @cached_property
    def working_pairs(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.lower_utilization > RESTING_PCT]


def _measure_power_jitter(stretch: Stretch) -> float | None:
    """Return the lower quartile of the change in power, in percent: how calm the work can get."""
    before = []
    after = []
    for earlier, later in stretch.working_pairs:
        if earlier.watts and later.watts:
            before.append(earlier.watts)
            after.append(later.watts)
    # A sensor that never moves may be stuck.
    if len(before) < _FEWEST_PAIRS or len({*before, *after}) == 1:
        return None
    pairs = list(zip(before, after, strict=True))
    if stretch.has_fine_power:
        percentages = [200 * abs(old - new) / (old + new) for old, new in pairs]
        return quantiles(percentages, method="inclusive")[0]
    moves = sorted(abs(old - new) for old, new in pairs)
    return 100 * _estimate_unrounded_quartile(moves) / fmean(before)


def _estimate_unrounded_quartile(moves: list[float]) -> float:
    """Return the lower quartile, with each whole watt spread over the changes that round to it."""
    rank = len(moves) / 4
    move = moves[int(rank)]
    low = max(move - 0.5, 0.0)
    high = move + 0.5
    return low + (high - low) * (rank - moves.index(move)) / moves.count(move)


def _measure_wobble(stretch: Stretch) -> float | None:
    """Return the percentage of pairs at work in which utilisation moves, but only a little."""
    if len(stretch.working_pairs) < _FEWEST_PAIRS:
        return None
    wobbles = []
    for pair in stretch.working_pairs:
        is_small = _LEAST_WOBBLE_POINTS <= pair.utilization_move < _MOST_WOBBLE_POINTS
        wobbles.append(is_small and pair.lower_utilization < _FULL_PCT)
    return 100 * fmean(wobbles)


def _measure_rest(stretch: Stretch) -> float | None:
    """Return the percentage of points at rest."""
    return 100 * fmean(point.utilization <= RESTING_PCT for point in stretch.points)


def _measure_swing(stretch: Stretch) -> float | None:
    """Return the mean change in utilisation."""
    if len(stretch.pairs) < _FEWEST_PAIRS:
        return None
    return fmean(pair.utilization_move for pair in stretch.pairs)


@dataclass(frozen=True)
class Signal:
    """One figure that the classifier weighs: how it is measured, and how it is scaled."""

    title: str
    unit: str
    measure: Callable[[Stretch], float | None]
    leaning: int
    """What a high value suggests before any recording is seen: 1 is training, -1 is serving."""
    low: float
    high: float
    """Beyond these two a value counts no further, so that no one signal can outvote the rest."""
    logarithmic: bool = False

    def to_level(self, value: float) -> float:
        """Put a value on a scale from -1 at `low` to 1 at `high`."""
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return 2 * math.log(value / self.low) / math.log(self.high / self.low) - 1
        return 2 * (value - self.low) / (self.high - self.low) - 1

    def to_value(self, level: float) -> float:
        share = (level + 1) / 2
        if self.logarithmic:
            return self.low * math.pow(self.high / self.low, share)
        return self.low + (self.high - self.low) * share


SIGNALS = {
    "power_jitter_pct": Signal(
        "power jitter", "%", _measure_power_jitter, leaning=1, low=0.03, high=0.6, logarithmic=True
    ),
    "util_wobble_pct": Signal(
        "utilisation wobble", "%", _measure_wobble, leaning=1, low=0, high=100
    ),
    "rest_pct": Signal("time at rest", "%", _measure_rest, leaning=-1, low=0, high=40),
    "util_swing_points": Signal(
        "utilisation swing", " points", _measure_swing, leaning=-1, low=5, high=25
    ),
}
