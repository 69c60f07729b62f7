"""What a run of readings shows, before any fitted parameter is applied."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median

from stipula.adapters.gpu.classifier.signals import RESTING_PCT, SIGNALS, Point, Stretch
from stipula.adapters.gpu.telemetry.reading import Reading

WINDOW_SECONDS = 30
WINDOW_READINGS = 6  # a window grows to hold as many of a slow stream
BURST_PCT = 25.0
BURST_WATTS = 40.0  # above the usual draw: more than waking up for a display takes
_CLOSEST_SECONDS = 0.9
_STRAY_WORK = 0.2  # the share of its stretches that may be busy in a log that is idle on average


@dataclass(frozen=True)
class Evidence:
    """A long log is cut into stretches. Figures are of those with work, or of all if it is idle."""

    stretches: int
    busy_stretches: int
    is_idle: bool
    seconds: float
    spacing: float
    readings: int
    distinct_readings: int
    mean_utilization: float
    peak_utilization: float
    working_watts: float | None
    """The median of the power at work."""
    resting_watts: float | None
    """The upper quartile of the power at rest."""
    signals: Mapping[str, float]


def gather(readings: Sequence[Reading]) -> Evidence | None:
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
    return Evidence(
        stretches=len(stretches),
        busy_stretches=len(busy),
        is_idle=is_idle,
        seconds=points[-1].seconds - points[0].seconds,
        spacing=_median(b.seconds - a.seconds for a, b in pairwise(points)) or 0.0,
        readings=len(known),
        distinct_readings=sum(len(stretch.runs) for stretch in busy),
        mean_utilization=fmean(point.utilization for point in judged),
        peak_utilization=max(point.utilization for point in (known if is_idle else judged)),
        working_watts=_median(p.watts for p in judged if p.utilization > RESTING_PCT),
        resting_watts=sorted(resting)[(len(resting) - 1) * 3 // 4] if resting else None,
        signals={} if is_idle else _signals(busy),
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


def _signals(stretches: list[Stretch]) -> dict[str, float]:
    values = {name: _median(map(signal.measure, stretches)) for name, signal in SIGNALS.items()}
    return {name: value for name, value in values.items() if value is not None}


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None
