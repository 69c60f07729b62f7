"""Puts the rows of a log in order of time, and tells apart GPUs that the log does not name."""

from itertools import groupby, pairwise
from math import inf
from statistics import fmean, median, mode

from stipula.adapters.gpu.telemetry.reading import Reading

_MOST_GPUS = 16
_QUERY_SECONDS = 0.4  # nvidia-smi asks one GPU after the other, each within this
_REGULAR_SHARE = 0.8
_FEWEST_ROUNDS = 3  # two equal clusters are only one pause, which any logger may make
_DAY_NUMBERS = range(36_526, 73_051)  # the years 2000 to 2099
_ROWS_SEARCHED = 10_000
_LEAST_F_RATIO = 25.0  # far past what chance gives the rows of one GPU
_LEAST_EXPLAINED = 0.25


def evenly_spaced(readings: list[Reading], interval: float) -> list[Reading]:
    return [reading._replace(seconds=step * interval) for step, reading in enumerate(readings)]


def in_seconds(readings: list[Reading]) -> list[Reading]:
    """Converts a spreadsheet's day numbers, whose steps as seconds no logger could keep up."""
    first, last = min(r.seconds for r in readings), max(r.seconds for r in readings)
    if int(first) not in _DAY_NUMBERS or last - first > len(readings) / 1000:
        return readings
    return [r._replace(seconds=round(r.seconds * 86_400, 2)) for r in readings]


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


def split_turns(readings: list[Reading]) -> list[list[Reading]]:
    """The rows of each GPU, if several take turns in them: in tight, equal clusters in time."""
    rounds = _rounds(readings)
    size = mode(map(len, rounds))
    # A round that was cut short does not say whose rows it holds.
    whole = [rows for rows in rounds if len(rows) == size]
    enough = max(_FEWEST_ROUNDS, _REGULAR_SHARE * (len(rounds) - 2))  # either end may be cut
    if len(whole) < enough or not 1 < size <= _MOST_GPUS:
        return [readings]
    if not any(reading.seconds % 1 for reading in readings):
        if all(len(set(rows)) == 1 for rows in whole):
            return [readings]  # each row was written several times
        raise ValueError(
            f"every time stands on {size} rows, which may be {size} GPUs or one GPU read "
            f"{size} times; add an index column to say which"
        )
    return [list(rows) for rows in zip(*whole, strict=True)]


def refuse_turns(readings: list[Reading]) -> None:
    """Refuses rows with no time whose values repeat in rounds, as those of several GPUs do."""
    _, *columns, _ = zip(*readings[:_ROWS_SEARCHED], strict=True)
    # A value that one GPU lacks sets it apart as well as any other.
    series = [[-1.0 if value is None else value for value in column] for column in columns]
    steps = [_clipped_steps(values) for values in series if len(set(values)) > 1]
    sizes = range(2, min(_MOST_GPUS, len(readings) // _FEWEST_ROUNDS) + 1)
    ratio, size = max(((_f_ratio(s, size), size) for s in steps for size in sizes), default=(0, 1))
    if ratio > _LEAST_F_RATIO:
        raise ValueError(
            f"has no time and no index column, and its values repeat every {size} rows, as "
            "those of several GPUs do; add an index column to say which GPU each row is of"
        )


def _clipped_steps(values: list[float]) -> list[float]:
    """The rare large steps, where a job starts or stops, would drown the small regular ones."""
    steps = [later - earlier for earlier, later in pairwise(values)]
    most = sorted(map(abs, steps))[len(steps) * 7 // 8] or inf
    return [max(-most, min(step, most)) for step in steps]


def _f_ratio(steps: list[float], size: int) -> float:
    """An analysis of variance: how well a row's place in its round explains the step to it."""
    mean = fmean(steps)
    places = [steps[place::size] for place in range(size)]
    total = sum((step - mean) ** 2 for step in steps) + 1e-6  # so that the noise is never 0
    explained = sum(len(place) * (fmean(place) - mean) ** 2 for place in places) / total
    if explained < _LEAST_EXPLAINED:
        return 0.0
    freedom = len(steps) - size
    noise = max(1 - explained, 1e-9) / freedom * (1 + 20 / freedom)  # few rows understate it
    return explained / (size - 1) / noise


def _rounds(readings: list[Reading]) -> list[list[Reading]]:
    steps = [later.seconds - earlier.seconds for earlier, later in pairwise(readings)]
    # With the most GPUs, one step in 16 lies between rounds. Rarer long steps are the logger's.
    pause = sorted(steps, reverse=True)[len(steps) // (2 * _MOST_GPUS)]
    rounds = [readings[:1]]
    for step, reading in zip(steps, readings[1:], strict=True):
        if step > min(_QUERY_SECONDS, pause / 2):
            rounds.append([])
        rounds[-1].append(reading)
    return rounds
