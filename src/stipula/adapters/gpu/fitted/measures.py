"""Measures the work in a run of readings, before any fitted parameter is applied."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from statistics import median
from typing import NamedTuple

from stipula.adapters.gpu.evidence.load import LIGHTEST_WORK_PCT, is_at_rest
from stipula.adapters.gpu.fitted.signals import SIGNALS, Point, Stretch
from stipula.adapters.gpu.telemetry.reading import RESTING_PCT, Reading

WINDOW_SECONDS = 30
WINDOW_READINGS = 6  # A window grows until it holds this many readings of a slow stream.
_CLOSEST_SECONDS = 0.9
_SATURATED_PCT = 98.0
_BURSTY_PCT = 25.0
_BRIEF_POINTS = 20
_REST_READINGS = 3
_LONG_REST_SECONDS = 9.0
_FEWEST_BURSTS = 3
_RECURRING_STRETCHES = 4


class View(NamedTuple):
    """How much a run of readings can show. Each view has a score and margins of its own."""

    power: str
    """How power moves in the log: "fine", "whole" for whole watts, or "no"."""
    is_saturated: bool
    is_brief: bool

    @property
    def name(self) -> str:
        """The key of this view in a saved classifier."""
        load = "saturated" if self.is_saturated else "varying"
        length = "brief" if self.is_brief else "long"
        return f"{self.power} power, {load}, {length}"

    @property
    def signals(self) -> list[str]:
        """The signals that have a vote in this view."""
        names = []
        if self.power == "fine" or (self.power == "whole" and not self.is_brief):
            names.append("power_jitter_pct")
        # Any large job keeps a kernel running, so utilisation says nothing at saturation.
        if not self.is_saturated:
            names += ["util_wobble_pct", "rest_pct", "util_swing_points"]
        return names


VIEWS = [View(*each) for each in product(("fine", "whole", "no"), (False, True), (False, True))]


@dataclass(frozen=True)
class Measures:
    """The figures of a GPU at work. Of a long log, only the stretches with work count."""

    seconds: float
    spacing: float
    median_utilization: float
    peak_utilization: float
    working_watts: float | None
    """The median of the power at work."""
    resting_watts: float | None
    """The median of the power at rest."""
    is_interrupted: bool
    """Whether it has rests that are too few, or too long, to be the gaps between requests."""
    view: View
    signals: Mapping[str, float]


def measure_work(readings: Sequence[Reading]) -> Measures:
    """Measure readings that all have a utilisation, and that are not at rest."""
    thinned = _thin(readings)
    parts = _cut(thinned)
    busy_parts = [part for part in parts if not is_at_rest(part)]
    stretches = [_make_stretch(part) for part in busy_parts or parts]
    points = [point for stretch in stretches for point in stretch.points]
    working = [point for point in points if point.utilization > RESTING_PCT]
    resting = [point for point in points if point.utilization <= RESTING_PCT]
    steps = [later.seconds - earlier.seconds for earlier, later in pairwise(thinned)]
    usual = median(point.utilization for point in points)

    signals = _measure_signals(stretches)
    is_saturated = usual >= _SATURATED_PCT and signals.get("rest_pct", 0) < _BURSTY_PCT
    view = View(_describe_power(stretches, signals), is_saturated, len(points) < _BRIEF_POINTS)
    # Rests that recur for minutes are the gaps between requests, however long they are.
    interrupted = [stretch for stretch in stretches if _is_interrupted(stretch)]
    is_short = len(stretches) < _RECURRING_STRETCHES
    return Measures(
        seconds=thinned[-1].seconds - thinned[0].seconds,
        spacing=_find_median(steps) or 0.0,
        median_utilization=usual,
        peak_utilization=max(point.utilization for point in points),
        working_watts=_find_median(point.watts for point in working),
        resting_watts=_find_median(point.watts for point in resting),
        is_interrupted=is_short and len(interrupted) * 2 >= len(stretches),
        view=view,
        signals=signals,
    )


def _thin(readings: Sequence[Reading]) -> list[Reading]:
    """Keep at most one reading a second, so that a fast logger gives what a slow one would."""
    kept = [readings[0]]
    for reading in readings:
        if reading.seconds - kept[-1].seconds >= _CLOSEST_SECONDS:
            kept.append(reading)
    return kept


def _cut(readings: list[Reading]) -> list[list[Reading]]:
    count = max(1, len(readings) // WINDOW_SECONDS)
    edges = [len(readings) * part // count for part in range(count + 1)]
    return [readings[start:end] for start, end in pairwise(edges)]


def _make_stretch(readings: list[Reading]) -> Stretch:
    return Stretch([Point(each.seconds, each.utilization or 0.0, each.watts) for each in readings])


def _is_interrupted(stretch: Stretch) -> bool:
    """Tell whether a stretch rests as training does, to compile, evaluate or save.

    Requests, by contrast, leave short and frequent gaps.
    """
    bursts = 0
    rests = []
    for is_light, run in groupby(stretch.points, lambda p: p.utilization < LIGHTEST_WORK_PCT):
        points = list(run)
        if not is_light:
            bursts += 1
        elif len(points) >= _REST_READINGS:
            rests.append(points[-1].seconds - points[0].seconds)
    if not rests:
        return False
    return bursts < _FEWEST_BURSTS or max(rests) >= _LONG_REST_SECONDS


def _describe_power(stretches: list[Stretch], signals: Mapping[str, float]) -> str:
    if "power_jitter_pct" not in signals:
        return "no"
    if any(stretch.has_fine_power for stretch in stretches):
        return "fine"
    return "whole"


def _measure_signals(stretches: list[Stretch]) -> dict[str, float]:
    values = {}
    for name, signal in SIGNALS.items():
        value = _find_median(signal.measure(stretch) for stretch in stretches)
        if value is not None:
            values[name] = value
    return values


def _find_median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    return median(known)
