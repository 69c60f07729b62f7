"""Sums up what each process on a GPU did over a run of readings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from stipula.adapters.gpu.telemetry.host.runtimes import RUNTIMES, Runtime
from stipula.adapters.gpu.telemetry.reading import Access, Autograd, ProcessSample, Reading

_STEADY_INTERVALS = 3
_STEADY_WITHIN_SECONDS = 30.0
_LONGEST_SINGLE_PASS_SECONDS = 1.8  # two readings, less their jitter
_FEWEST_CONNECTIONS = 2.0  # a second; health checks and metrics scrapers make fewer


class Interval(NamedTuple):
    """The time between two readings, known by its place and its end."""

    place: int
    seconds: float
    sample: ProcessSample


@dataclass(frozen=True)
class ProcessHistory:
    """One process over a run of readings."""

    pid: int
    access: Access
    runtimes: Sequence[Runtime]
    autograd: Autograd
    is_listening: bool
    intervals: Sequence[Interval]
    """Only those in which its activity could be measured."""

    @property
    def name(self) -> str:
        if not self.runtimes:
            return f"process {self.pid}"
        titles = ", ".join(runtime.title for runtime in self.runtimes)
        return f"process {self.pid} ({titles})"

    @property
    def cores(self) -> float:
        return self._compute_mean("cores")

    @property
    def written_mb(self) -> float:
        return self._compute_mean("written_mb")

    @property
    def connections(self) -> float:
        return self._compute_mean("connections")

    @property
    def backward_intervals(self) -> list[Interval]:
        return [interval for interval in self.intervals if interval.sample.backward_gpus]

    def has_steady_backward_passes(self) -> bool:
        """Tell passes that recur from a single one, such as a warm-up or one saliency map."""
        backward = self.backward_intervals
        if len(backward) < _STEADY_INTERVALS:
            return False
        # With fast readings, one pass may fill several intervals in a row.
        window = self.intervals[-1].seconds - self.intervals[0].seconds
        if backward[-1].seconds - backward[0].seconds < min(
            _LONGEST_SINGLE_PASS_SECONDS, window / 2
        ):
            return False
        for first, last in zip(backward, backward[_STEADY_INTERVALS - 1 :], strict=False):
            is_unbroken = last.place - first.place == _STEADY_INTERVALS - 1
            if is_unbroken or last.seconds - first.seconds <= _STEADY_WITHIN_SECONDS:
                return True
        return False

    def has_steady_requests(self) -> bool:
        if self.connections < _FEWEST_CONNECTIONS:
            return False
        # The ranks of a distributed job connect to each other too, but only as they start.
        return fmean(interval.sample.connections > 0 for interval in self.intervals) >= 0.5

    def _compute_mean(self, rate: str) -> float:
        return fmean([getattr(interval.sample, rate) for interval in self.intervals] or [0.0])


def collect_histories(readings: Sequence[Reading]) -> list[ProcessHistory]:
    intervals_by_pid: dict[int, list[Interval]] = defaultdict(list)
    for place, reading in enumerate(readings):
        for sample in reading.processes:
            intervals_by_pid[sample.pid].append(Interval(place, reading.seconds, sample))
    return [_sum_up(pid, intervals) for pid, intervals in intervals_by_pid.items()]


def _sum_up(pid: int, intervals: list[Interval]) -> ProcessHistory:
    """Keep the most that any sample showed, because a process that is ending shows nothing."""
    samples = [interval.sample for interval in intervals]
    names: set[str] = set()
    for sample in samples:
        names.update(sample.runtimes)
    access: Access = max(
        (sample.access for sample in samples), key=("none", "threads", "full").index
    )
    autograd: Autograd = max(
        (sample.autograd for sample in samples), key=("unknown", "absent", "present").index
    )
    return ProcessHistory(
        pid=pid,
        access=access,
        runtimes=[runtime for runtime in RUNTIMES if runtime.name in names],
        autograd=autograd,
        is_listening=any(sample.is_listening for sample in samples),
        intervals=[interval for interval in intervals if interval.sample.cores is not None],
    )
