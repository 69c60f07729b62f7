"""Evidence beside the score: processes, memory, traffic and the period of a training step.

Too few labelled traces hold these to fit on. So each is a fixed rule, and none decides alone.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import StatisticsError, correlation, fmean, median
from typing import Literal

from stipula.adapters.gpu.classifier.signals import RESTING_PCT
from stipula.adapters.gpu.telemetry.programs import SERVING_WORDS, TRAINING_WORDS
from stipula.adapters.gpu.telemetry.reading import Reading

Workload = Literal["TRAINING", "INFERENCE", "IDLE", "UNKNOWN"]
PROCESS_SIGNAL = "processes"

_FEWEST_VALUES = 5
_CHURN_MIB = 64.0
_CHURN_SHARE = 0.1
_BANDWIDTH_BOUND = 0.8
_HEAVY_PCIE_MB, _HEAVY_NVLINK_MB = 1000.0, 10_000.0
_PERIOD_READINGS = 240
_FEWEST_STEPS = 4
_STEP_CORRELATION = 0.8
_STEP_SWING = 0.03  # of the mean; a regulator at a power cap hunts by less


@dataclass(frozen=True)
class Clue:
    """One thing that the readings show, and the class that it speaks for, if any."""

    signal: str
    supports: Workload
    detail: str
    decided: bool = False


def clues_in(readings: Sequence[Reading]) -> Iterator[Clue]:
    working = [r for r in readings if (r.utilization or 0) > RESTING_PCT]
    found = [_processes(working or readings), *(rule(working) for rule in _RULES)]
    return filter(None, [*found, _step_period(readings)])


def _processes(readings: Sequence[Reading]) -> Clue | None:
    words = {word for reading in readings for word in reading.programs}
    if not words:
        return None
    detail = f"command lines name {', '.join(sorted(words))}"
    if words & TRAINING_WORDS and words & SERVING_WORDS:
        return Clue(PROCESS_SIGNAL, "UNKNOWN", f"{detail}: both kinds of work")
    supports: Workload = "TRAINING" if words & TRAINING_WORDS else "INFERENCE"
    return Clue(PROCESS_SIGNAL, supports, f"{detail}, which suggests {supports.lower()}")


def _memory_course(working: Sequence[Reading]) -> Clue | None:
    """Training keeps its buffers from step to step. Requests take memory and give it back."""
    used = [reading.memory_mib for reading in working if reading.memory_mib is not None]
    if len(used) < _FEWEST_VALUES:
        return None
    steps = [later - earlier for earlier, later in pairwise(used)]
    turns = min(sum(s >= _CHURN_MIB for s in steps), sum(s <= -_CHURN_MIB for s in steps))
    if turns >= max(2, _CHURN_SHARE * len(steps)):
        detail = f"memory was taken and given back {turns} times, as for requests"
        return Clue("memory_course", "INFERENCE", detail)
    detail = f"memory changed by {used[-1] - used[0]:+.0f} MiB, as it may in either kind of work"
    return Clue("memory_course", "UNKNOWN", detail)


def _memory_bandwidth(working: Sequence[Reading]) -> Clue | None:
    """Decoding reads every weight for each token, so its kernels mostly wait for memory."""
    shares = [
        reading.memory_utilization / reading.utilization
        for reading in working
        if reading.memory_utilization is not None and reading.utilization
    ]
    if len(shares) < _FEWEST_VALUES:
        return None
    detail = f"memory was busy for {median(shares):.0%} of the time at work"
    if median(shares) >= _BANDWIDTH_BOUND:
        return Clue("memory_bandwidth", "INFERENCE", f"{detail}, as in decoding")
    return Clue("memory_bandwidth", "UNKNOWN", detail)


def _pcie(working: Sequence[Reading]) -> Clue | None:
    """Batches only flow in. Gradients and offloaded state flow out as well."""
    both_ways = [
        min(reading.pcie_rx, reading.pcie_tx)
        for reading in working
        if reading.pcie_rx is not None and reading.pcie_tx is not None
    ]
    return _traffic("pcie_traffic", "PCIe carried {:.0f} MB/s each way", both_ways, _HEAVY_PCIE_MB)


def _nvlink(working: Sequence[Reading]) -> Clue | None:
    """Gradients are as large as the model; a sharded server exchanges only activations."""
    sent = [reading.nvlink_tx for reading in working if reading.nvlink_tx is not None]
    return _traffic("nvlink_traffic", "NVLink sent {:.0f} MB/s", sent, _HEAVY_NVLINK_MB)


def _traffic(signal: str, wording: str, rates: list[float], heavy: float) -> Clue | None:
    if len(rates) < _FEWEST_VALUES:
        return None
    detail = wording.format(fmean(rates))
    if fmean(rates) >= heavy:
        return Clue(signal, "TRAINING", f"{detail}, as for gradients")
    return Clue(signal, "UNKNOWN", detail)


def _step_period(readings: Sequence[Reading]) -> Clue | None:
    """A signal that repeats on a GPU that never rests. Requests leave gaps between them."""
    start = max(0, (len(readings) - _PERIOD_READINGS) // 2)
    middle = readings[start : start + _PERIOD_READINGS]
    utilization = [reading.utilization or 0.0 for reading in middle]
    if min(utilization) <= RESTING_PCT:
        return None
    watts = [reading.watts or 0.0 for reading in middle]
    for name, values in (("power", watts), ("utilisation", utilization)):
        if lag := _period(values):
            seconds = lag * (middle[-1].seconds - middle[0].seconds) / (len(middle) - 1)
            detail = f"{name} repeats every {seconds:.3g} s with no rest, as in training steps"
            return Clue("step_period", "TRAINING", detail)
    return None


def _period(values: list[float]) -> int | None:
    """The first peak of the autocorrelation that is high and follows a trough."""
    if not min(values) or max(values) - min(values) < _STEP_SWING * fmean(values):
        return None
    has_fallen = False
    likenesses = (_likeness(values, lag) for lag in range(1, len(values) // _FEWEST_STEPS + 2))
    for lag, (likeness, following) in enumerate(pairwise(likenesses), 1):
        has_fallen = has_fallen or likeness < 0
        if has_fallen and likeness >= max(_STEP_CORRELATION, following):
            return lag
    return None


def _likeness(values: list[float], lag: int) -> float:
    try:
        return correlation(values[:-lag], values[lag:])
    except StatisticsError:  # one side never moves
        return 0.0


_RULES: tuple[Callable[[Sequence[Reading]], Clue | None], ...] = (
    _memory_course,
    _memory_bandwidth,
    _pcie,
    _nvlink,
)
