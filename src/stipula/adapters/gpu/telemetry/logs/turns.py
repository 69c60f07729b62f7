"""Tells apart several GPUs that take turns in a log which does not name them."""

from itertools import pairwise
from math import inf
from statistics import fmean, mode

from stipula.adapters.gpu.telemetry.logs.columns import SIGNALS
from stipula.adapters.gpu.telemetry.logs.timeline import list_steps
from stipula.adapters.gpu.telemetry.reading import Reading

_MOST_GPUS = 16
_QUERY_SECONDS = 0.4  # nvidia-smi asks one GPU after the other, each within this time.
_REGULAR_SHARE = 0.8
_FEWEST_ROUNDS = 3  # Two equal clusters show only one pause, which any logger may make.
_ROWS_SEARCHED = 10_000
_LEAST_F_RATIO = 25.0  # This is far past what chance gives the rows of one GPU.
_LEAST_EXPLAINED = 0.25


def split_turns(readings: list[Reading]) -> list[list[Reading]]:
    """Return the readings of each GPU. Several GPUs show as tight, equal clusters in time."""
    rounds = _cluster(readings)
    size = mode(len(rows) for rows in rounds)
    # A round that was cut short does not say whose rows it holds.
    whole_rounds = [rows for rows in rounds if len(rows) == size]
    inner_rounds = len(rounds) - 2  # Either end of the log may be cut.
    is_regular = len(whole_rounds) >= max(_FEWEST_ROUNDS, _REGULAR_SHARE * inner_rounds)
    if not is_regular or not 1 < size <= _MOST_GPUS:
        return [readings]

    has_fine_clock = any(reading.seconds % 1 for reading in readings)
    if has_fine_clock:
        return [list(rows) for rows in zip(*whole_rounds, strict=True)]
    if all(len(set(rows)) == 1 for rows in whole_rounds):
        return [readings]  # Each row was written several times.
    raise ValueError(
        f"every time stands on {size} rows, which may be {size} GPUs or one GPU read "
        f"{size} times; add an index column to say which"
    )


def _cluster(readings: list[Reading]) -> list[list[Reading]]:
    steps = list_steps(readings)
    # With the most GPUs, one step in 16 lies between rounds. Rarer long steps are the logger's.
    pause = sorted(steps, reverse=True)[len(steps) // (2 * _MOST_GPUS)]
    rounds = [readings[:1]]
    for step, reading in zip(steps, readings[1:], strict=True):
        if step > min(_QUERY_SECONDS, pause / 2):
            rounds.append([])
        rounds[-1].append(reading)
    return rounds


def refuse_turns(readings: list[Reading]) -> None:
    """Raise ValueError if rows with no time repeat in rounds, as those of several GPUs do."""
    sizes = range(2, min(_MOST_GPUS, len(readings) // _FEWEST_ROUNDS) + 1)
    best_ratio = _LEAST_F_RATIO
    best_size = None
    for signal in SIGNALS:
        values = [_get_value(reading, signal) for reading in readings[:_ROWS_SEARCHED]]
        if len(set(values)) == 1:
            continue
        steps = _list_clipped_steps(values)
        for size in sizes:
            ratio = _compute_f_ratio(steps, size)
            if ratio > best_ratio:
                best_ratio = ratio
                best_size = size
    if best_size is not None:
        raise ValueError(
            f"has no time and no index column, and its values repeat every {best_size} rows, as "
            "those of several GPUs do; add an index column to say which GPU each row is of"
        )


def _get_value(reading: Reading, signal: str) -> float:
    value: float | None = getattr(reading, signal)
    if value is None:
        return -1.0  # A value that one GPU lacks sets it apart as well as any other.
    return value


def _list_clipped_steps(values: list[float]) -> list[float]:
    """List the steps from each value to the next, with the largest cut down.

    The rare large ones, where a job starts or stops, would drown the small regular ones.
    """
    steps = [later - earlier for earlier, later in pairwise(values)]
    sizes = sorted(abs(step) for step in steps)
    limit = sizes[len(steps) * 7 // 8] or inf
    return [max(-limit, min(step, limit)) for step in steps]


def _compute_f_ratio(steps: list[float], size: int) -> float:
    """Measure, by analysis of variance, how well a row's place in its round explains its step."""
    mean = fmean(steps)
    total = sum((step - mean) ** 2 for step in steps) + 1e-6  # The noise must never be zero.
    places = [steps[place::size] for place in range(size)]
    explained = sum(len(place) * (fmean(place) - mean) ** 2 for place in places) / total
    if explained < _LEAST_EXPLAINED:
        return 0.0
    freedom = len(steps) - size
    noise = max(1 - explained, 1e-9) / freedom
    noise *= 1 + 20 / freedom  # A few rows understate the noise.
    return explained / (size - 1) / noise
