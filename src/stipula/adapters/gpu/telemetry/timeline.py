"""Puts the rows of a log in order of time, and tells apart GPUs that the log does not name."""

from itertools import groupby, pairwise
from statistics import median

from stipula.adapters.gpu.telemetry.reading import Reading

_MOST_GPUS = 16
_QUERY_SECONDS = 0.25  # nvidia-smi asks one GPU after the other, each well within this


def evenly_spaced(readings: list[Reading], interval: float) -> list[Reading]:
    return [reading._replace(seconds=step * interval) for step, reading in enumerate(readings)]


def in_order(readings: list[Reading]) -> list[Reading]:
    """Sorts rows that someone reordered, and joins up runs where the clock was set back."""
    steps = [later.seconds - earlier.seconds for earlier, later in pairwise(readings)]
    forward = [step for step in steps if step > 0]
    backward = sum(step < 0 for step in steps)
    if not backward:
        return readings
    if backward * 4 > len(forward):
        return sorted(readings, key=lambda reading: reading.seconds)
    joined, shift, usual = readings[:1], 0.0, median(forward)
    for step, reading in zip(steps, readings[1:], strict=True):
        shift += usual - step if step < 0 else 0
        joined.append(reading._replace(seconds=reading.seconds + shift))
    return joined


def spread_ties(readings: list[Reading]) -> list[Reading]:
    """Shares out the time among rows whose clock was too coarse to tell them apart."""
    ties = [list(tie) for _, tie in groupby(readings, lambda reading: reading.seconds)]
    if len(ties) == len(readings):
        return readings
    tick = median(later[0].seconds - earlier[0].seconds for earlier, later in pairwise(ties))
    step = tick / max(map(len, ties))
    return [
        reading._replace(seconds=reading.seconds + step * place)
        for tie in ties
        for place, reading in enumerate(tie)
    ]


def gpus_per_round(readings: list[Reading]) -> int:
    """How many GPUs take turns in these rows: the size of their tight, equal clusters in time."""
    steps = [later.seconds - earlier.seconds for earlier, later in pairwise(readings)]
    for size in range(2, min(_MOST_GPUS, len(readings) // 2) + 1):
        between = steps[size - 1 :: size]
        tight = min(_QUERY_SECONDS, min(between) / 3)
        within = sum(step <= tight for step in steps)
        if tight > 0 and within >= 0.9 * (len(steps) - len(between)):
            if not any(reading.seconds % 1 for reading in readings):
                raise ValueError(
                    f"every time stands on {size} rows, which may be {size} GPUs or one GPU read "
                    f"{size} times; add an index column to say which"
                )
            return size
    return 1
