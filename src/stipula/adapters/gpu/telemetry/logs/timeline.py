"""Puts the readings of one GPU in order of time, whatever the logger did to its clock."""

from itertools import groupby, pairwise
from statistics import median

from stipula.adapters.gpu.telemetry.reading import Reading

_DAY = 86_400
_DAY_NUMBERS = range(36_526, 73_051)  # the years 2000 to 2099, as spreadsheets count them


def list_steps(readings: list[Reading]) -> list[float]:
    """Return the seconds from each reading to the next."""
    return [later.seconds - earlier.seconds for earlier, later in pairwise(readings)]


def space_evenly(readings: list[Reading], interval: float) -> list[Reading]:
    return [reading._replace(seconds=step * interval) for step, reading in enumerate(readings)]


def convert_day_numbers(readings: list[Reading]) -> list[Reading]:
    """Turn a spreadsheet's day numbers into seconds.

    They are known by their steps: as seconds, they would mean over 1,000 readings a second.
    """
    first = min(reading.seconds for reading in readings)
    last = max(reading.seconds for reading in readings)
    if int(first) not in _DAY_NUMBERS or last - first > len(readings) / 1000:
        return readings
    return [reading._replace(seconds=round(reading.seconds * _DAY, 2)) for reading in readings]


def put_in_order(readings: list[Reading]) -> list[Reading]:
    """Sort rows that someone reordered, or join up the runs between which a clock was set back."""
    steps = list_steps(readings)
    forward = [step for step in steps if step > 0]
    backward = [step for step in steps if step < 0]
    if not backward:
        return readings
    if len(backward) * 4 > len(forward):
        return sorted(readings, key=lambda reading: reading.seconds)

    usual_step = median(forward)
    joined = readings[:1]
    shift = 0.0
    for step, reading in zip(steps, readings[1:], strict=True):
        if step < 0:
            shift += usual_step - step
        joined.append(reading._replace(seconds=reading.seconds + shift))
    return joined


def spread_ties(readings: list[Reading]) -> list[Reading]:
    """Share out the time among rows whose clock was too coarse to tell them apart."""
    ties = [list(tie) for _, tie in groupby(readings, lambda reading: reading.seconds)]
    if len(ties) == len(readings):
        return readings
    tick = median(list_steps([tie[0] for tie in ties]))
    step = tick / max(len(tie) for tie in ties)
    spread = []
    for tie in ties:
        for place, reading in enumerate(tie):
            spread.append(reading._replace(seconds=reading.seconds + step * place))
    return spread
