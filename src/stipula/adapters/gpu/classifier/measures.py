"""What a run of readings shows, before any fitted parameter is applied."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from statistics import fmean, median
from typing import NamedTuple

from stipula.adapters.gpu.classifier.clues import Clue, clues_in
from stipula.adapters.gpu.classifier.signals import RESTING_PCT, SIGNALS, Point, Stretch
from stipula.adapters.gpu.telemetry.reading import Reading

WINDOW_SECONDS = 30
WINDOW_READINGS = 6  # a window grows to hold as many of a slow stream
BURST_PCT = 25.0
BURST_WATTS = 40.0  # above the usual draw: more than waking up for a display takes
_CLOSEST_SECONDS = 0.9
_STRAY_WORK = 0.2  # the share of its stretches that may be busy in a log that is idle on average
_SATURATED_PCT = 98.0
LIGHTEST_WORK_PCT = 15.0
_BURSTY_PCT = 25.0
_BRIEF_POINTS = 20
_REST_READINGS = 3
_LONG_REST_SECONDS = 9.0
_FEWEST_BURSTS = 3
_RECURRING_STRETCHES = 4


class View(NamedTuple):
    """How much a run of readings can show. Each view has a score and margins of its own."""

    power: str
    """As it moves in the log: "fine", "whole" for whole watts, or "no"."""
    is_saturated: bool
    is_brief: bool

    @property
    def name(self) -> str:
        load = "saturated" if self.is_saturated else "varying"
        return f"{self.power} power, {load}, {'brief' if self.is_brief else 'long'}"

    @property
    def signals(self) -> list[str]:
        """Any large job keeps a kernel running, so at saturation utilisation has no vote."""
        shows_power = self.power == "fine" or (self.power == "whole" and not self.is_brief)
        return [
            name
            for name in SIGNALS
            if (shows_power if name == "power_jitter_pct" else not self.is_saturated)
        ]


VIEWS = [View(*each) for each in product(("fine", "whole", "no"), (False, True), (False, True))]


@dataclass(frozen=True)
class Measures:
    """A long log is cut into stretches. Figures are of those with work, or of all if it is idle."""

    stretches: int
    busy_stretches: int
    is_idle: bool
    seconds: float
    spacing: float
    readings: int
    mean_utilization: float
    median_utilization: float
    peak_utilization: float
    working_watts: float | None
    """The median of the power at work."""
    resting_watts: float | None
    """The upper quartile of the power at rest."""
    is_interrupted: bool
    """Whether it has rests that are too few, or too long, to be the gaps between requests."""
    view: View
    signals: Mapping[str, float]
    clues: Sequence[Clue]


def measure(readings: Sequence[Reading]) -> Measures | None:
    """None if utilisation was never reported."""
    known = [Point(seconds, use, watts) for seconds, use, watts, *_ in readings if use is not None]
    if not known:
        return None
    points = _thinned(known)
    stretches = _cut(points)
    busy = [stretch for stretch in stretches if not _is_idle(stretch.points)]
    is_idle = not busy or (_is_quiet(points) and len(busy) <= _STRAY_WORK * len(stretches))
    judged = points if is_idle else [point for stretch in busy for point in stretch.points]
    resting = [p.watts for p in judged if p.utilization <= RESTING_PCT and p.watts is not None]
    signals = {} if is_idle else _signals(busy)
    usual = median(point.utilization for point in judged)
    return Measures(
        stretches=len(stretches),
        busy_stretches=len(busy),
        is_idle=is_idle,
        seconds=points[-1].seconds - points[0].seconds,
        spacing=_median(b.seconds - a.seconds for a, b in pairwise(points)) or 0.0,
        readings=len(known),
        mean_utilization=fmean(point.utilization for point in judged),
        median_utilization=usual,
        peak_utilization=max(point.utilization for point in (known if is_idle else judged)),
        working_watts=_median(p.watts for p in judged if p.utilization > RESTING_PCT),
        resting_watts=sorted(resting)[(len(resting) - 1) * 3 // 4] if resting else None,
        is_interrupted=len(busy) < _RECURRING_STRETCHES
        and sum(map(_is_interrupted, busy)) * 2 >= len(busy) > 0,
        view=View(
            _power(busy) if "power_jitter_pct" in signals else "no",
            is_saturated=usual >= _SATURATED_PCT and signals.get("rest_pct", 0) < _BURSTY_PCT,
            is_brief=len(judged) < _BRIEF_POINTS,
        ),
        signals=signals,
        clues=list(clues_in(readings)),
    )


def _thinned(points: list[Point]) -> list[Point]:
    """At most one a second, so that a fast logger gives what a slow one would."""
    kept = points[:1]
    for point in points:
        if point.seconds - kept[-1].seconds >= _CLOSEST_SECONDS:
            kept.append(point)
    return kept


def _cut(points: list[Point]) -> list[Stretch]:
    count = max(1, len(points) // WINDOW_SECONDS)
    edges = (len(points) * part // count for part in range(count + 1))
    return [Stretch(points[start:end]) for start, end in pairwise(edges)]


def _is_quiet(points: Sequence[Point]) -> bool:
    return fmean(point.utilization for point in points) <= RESTING_PCT


def _is_idle(points: Sequence[Point]) -> bool:
    """Power is left out, since cards idle at 10 to over 100 W, unless it confirms a burst."""
    if not _is_quiet(points):
        return False
    raised = (_median(point.watts for point in points) or 0.0) + BURST_WATTS
    return not any(p.utilization >= BURST_PCT and (p.watts or raised) >= raised for p in points)


def _is_interrupted(stretch: Stretch) -> bool:
    """Training also rests, to compile, evaluate or save. Requests leave short, frequent gaps."""
    runs = groupby(stretch.points, lambda point: point.utilization < LIGHTEST_WORK_PCT)
    spells = [(is_light, list(run)) for is_light, run in runs]
    rests = [
        run[-1].seconds - run[0].seconds
        for is_light, run in spells
        if is_light and len(run) >= _REST_READINGS
    ]
    bursts = sum(not is_light for is_light, _ in spells)
    return bool(rests) and (bursts < _FEWEST_BURSTS or max(rests) >= _LONG_REST_SECONDS)


def _power(stretches: list[Stretch]) -> str:
    return "fine" if any(stretch.has_fine_power for stretch in stretches) else "whole"


def _signals(stretches: list[Stretch]) -> dict[str, float]:
    values = {name: _median(map(signal.measure, stretches)) for name, signal in SIGNALS.items()}
    return {name: value for name, value in values.items() if value is not None}


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None
