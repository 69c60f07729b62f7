"""Defines what every backend is asked for, and what it gives."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from operator import attrgetter
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from stipula.errors import StipulaError

MAX_INTERVAL_SECONDS = 3600
RESTING_PCT = 5.0
"""A reading with no more utilisation than this shows a GPU at rest."""

Access: TypeAlias = Literal["full", "threads", "none"]
Autograd: TypeAlias = Literal["present", "absent", "unknown"]


class Gpu(NamedTuple):
    number: int
    uuid: str | None = None


@dataclass(frozen=True, slots=True)
class ProcessSample:
    """What one process on a GPU is made of, and what it has done since the reading before."""

    pid: int
    access: Access = "full"
    """Linux shows the threads of another user's process, but not its libraries or sockets."""
    runtimes: tuple[str, ...] = ()
    """The names of the frameworks and engines that the process has loaded."""
    autograd: Autograd = "unknown"
    """Whether PyTorch has started its autograd threads. Only some versions let us know."""
    backward_gpus: int = 0
    """The number of devices whose autograd thread made progress."""
    working_gpus: int = 1
    """The number of GPUs at work on which the process holds a real share of its memory."""
    cores: float | None = None
    """The CPU time used for each second that passed. It is None in the first sample."""
    written_mb: float = 0.0
    """The megabytes written for each second."""
    is_listening: bool = False
    connections: float = 0.0
    """The new connections to its listening ports, for each second."""


class Reading(NamedTuple):
    """One GPU at one moment. A signal that was not available is None, never zero."""

    seconds: float
    utilization: float | None = None
    watts: float | None = None
    memory_mib: float | None = None
    process_count: float | None = None
    memory_utilization: float | None = None
    """The percentage of time in which memory was read or written, not how full it is."""
    pcie_rx: float | None = None
    """This rate and the next two are in MB/s."""
    pcie_tx: float | None = None
    nvlink_tx: float | None = None
    sm_active: float | None = None
    """This profiling counter and the next two are percentages."""
    tensor_active: float | None = None
    dram_active: float | None = None
    programs: tuple[str, ...] = ()
    """The words in the processes' command lines that suggest a kind of work."""
    processes: tuple[ProcessSample, ...] = ()
    fault: str | None = None
    """The reason why the GPU could not be read at all."""

    @property
    def is_at_work(self) -> bool:
        return self.utilization is not None and self.utilization > RESTING_PCT


Stream: TypeAlias = Generator[tuple[Gpu, Reading], None, None]


def list_known_values(readings: Iterable[Reading], signal: str) -> list[float]:
    """Return one numeric field of each reading that has it."""
    values = map(attrgetter(signal), readings)
    return [value for value in values if value is not None]


def _ignore(warning: str) -> None:
    pass


@dataclass(frozen=True)
class Sampling:
    """A request for readings: from where, of which GPUs, how many and how often."""

    backend: str
    gpus: tuple[int, ...] = ()
    """If this names no GPU, all are read."""
    samples: int | None = None
    """The number of readings of each GPU. None means without end, or to the end of a log."""
    interval: float = 1.0
    profile: str = "training"
    path: Path | None = None
    sleep: Callable[[float], None] = time.sleep
    warn: Callable[[str], None] = _ignore
    """This is told of what a backend had to leave out, such as the torn rows of a log."""

    def __post_init__(self) -> None:
        if any(number < 0 for number in self.gpus):
            raise StipulaError(f"a GPU index counts from 0, and cannot be {min(self.gpus)}")
        if self.samples is not None and self.samples < 1:
            raise StipulaError(f"samples must be at least 1, not {self.samples}")
        if not 0 <= self.interval <= MAX_INTERVAL_SECONDS:
            raise StipulaError(
                f"the interval must be 0 to {MAX_INTERVAL_SECONDS} seconds, not {self.interval}"
            )
        if self.path is not None and self.backend != "csv":
            raise StipulaError(f"a path is read by the csv backend only, not by {self.backend!r}")

    def ticks(self) -> Iterator[float]:
        """Wait for each round of readings, and yield its Unix time by a clock that never jumps."""
        epoch = time.time() - time.monotonic()
        due = 0.0
        for round_number in islice(count(), self.samples):
            if round_number:
                self.sleep(max(0.0, due - time.monotonic()))
            now = time.monotonic()
            due = now + self.interval
            yield epoch + now
