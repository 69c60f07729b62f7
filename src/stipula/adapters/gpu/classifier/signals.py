"""The signals that tell training from serving.

Each is a shape of utilisation or of relative power. None uses watts, memory or the GPU's name,
which tell more about the machine, and about who logged it, than about the work.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean, quantiles
from typing import NamedTuple

from stipula.stack import cached_property

RESTING_PCT = 5.0
_LAG_SECONDS = 1.8  # two seconds, less a logger's jitter: longer than the sensors' averaging
_WOBBLE_POINTS = (0.5, 10.5)
_FULL_PCT = 99.0  # any busy GPU flickers between this and 100
_FEWEST_PAIRS = 3


class Point(NamedTuple):
    """A reading whose utilisation is known."""

    seconds: float
    utilization: float
    watts: float | None


@dataclass(frozen=True)
class Stretch:
    """About half a minute of points, at most one a second."""

    points: Sequence[Point]

    @cached_property
    def has_fine_power(self) -> bool:
        """Whether power moves, by fractions of a watt. If not, equal readings come by chance."""
        watts = {point.watts for point in self.points if point.watts is not None}
        return len(watts) > 1 and any(value % 1 for value in watts)

    @cached_property
    def runs(self) -> list[list[Point]]:
        """The points, in runs of equal readings."""
        return [list(run) for _, run in groupby(self.points, lambda p: (p.utilization, p.watts))]

    @cached_property
    def fresh(self) -> Sequence[Point]:
        """Without the rows that only repeat a reading, so that a slow sensor does not seem calm."""
        if self.has_fine_power:
            return [run[0] for run in self.runs]
        held_for = min(map(len, self.runs[1:-1]), default=1)  # either end may be cut
        return self.points[::held_for]

    @cached_property
    def pairs(self) -> list[tuple[Point, Point]]:
        """Each fresh point with the first that is two seconds younger."""
        pairs = []
        for place, point in enumerate(self.fresh):
            due = point.seconds + _LAG_SECONDS
            if later := next((p for p in self.fresh[place:] if p.seconds >= due), None):
                pairs.append((point, later))
        return pairs

    @cached_property
    def working_pairs(self) -> list[tuple[Point, Point]]:
        return [(a, b) for a, b in self.pairs if min(a.utilization, b.utilization) > RESTING_PCT]


def _power_jitter(stretch: Stretch) -> float | None:
    """Forward, backward and update draw different power, so training is never calm for long.

    Decoding repeats one short step, and is calm between its events: hence the lower quartile.
    """
    pairs = [(a.watts, b.watts) for a, b in stretch.working_pairs if a.watts and b.watts]
    if len(pairs) < _FEWEST_PAIRS or len({watts for pair in pairs for watts in pair}) == 1:
        return None  # a sensor that never moves may be stuck
    if stretch.has_fine_power:
        return quantiles((200 * abs(a - b) / (a + b) for a, b in pairs), method="inclusive")[0]
    moves = sorted(abs(a - b) for a, b in pairs)
    return 100 * _unrounded_quartile(moves) / fmean(a for a, _ in pairs)


def _unrounded_quartile(moves: list[float]) -> float:
    """The lower quartile, with each whole watt spread over the changes that round to it."""
    rank = len(moves) / 4
    move = moves[int(rank)]
    low, high = max(move - 0.5, 0.0), move + 0.5
    return low + (high - low) * (rank - moves.index(move)) / moves.count(move)


def _wobble(stretch: Stretch) -> float | None:
    """Each training step waits briefly for its batch, so utilisation keeps moving a little."""
    low, high = _WOBBLE_POINTS
    uses = [(a.utilization, b.utilization) for a, b in stretch.working_pairs]
    moves = [low <= abs(a - b) < high and min(a, b) < _FULL_PCT for a, b in uses]
    return 100 * fmean(moves) if len(moves) >= _FEWEST_PAIRS else None


def _rest(stretch: Stretch) -> float | None:
    """A server waits for requests; a training job always has a next batch."""
    return 100 * fmean(point.utilization <= RESTING_PCT for point in stretch.points)


def _swing(stretch: Stretch) -> float | None:
    """Requests come and go, and take the load with them."""
    moves = [abs(a.utilization - b.utilization) for a, b in stretch.pairs]
    return fmean(moves) if len(moves) >= _FEWEST_PAIRS else None


@dataclass(frozen=True)
class Signal:
    title: str
    unit: str
    measure: Callable[[Stretch], float | None]
    leaning: int
    """What physics expects of a high value: 1 for training, -1 for serving."""
    low: float
    high: float
    """Beyond these a value counts no further, so that no one signal can outvote the rest."""
    logarithmic: bool = False

    def level(self, value: float) -> float:
        """The value on a scale from -1 at `low` to 1 at `high`."""
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return 2 * math.log(value / self.low) / math.log(self.high / self.low) - 1
        return 2 * (value - self.low) / (self.high - self.low) - 1

    def value_at(self, level: float) -> float:
        share = (level + 1) / 2
        if self.logarithmic:
            return self.low * math.pow(self.high / self.low, share)
        return self.low + (self.high - self.low) * share


SIGNALS = {
    "power_jitter_pct": Signal("power jitter", "%", _power_jitter, 1, 0.03, 0.6, logarithmic=True),
    "util_wobble_pct": Signal("utilisation wobble", "%", _wobble, 1, 0, 100),
    "rest_pct": Signal("time at rest", "%", _rest, -1, 0, 40),
    "util_swing_points": Signal("utilisation swing", " points", _swing, -1, 5, 25),
}
