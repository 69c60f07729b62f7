"""What every backend is asked for, and what it gives."""

import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from stipula.errors import StipulaError

MAX_INTERVAL_SECONDS = 3600


class Gpu(NamedTuple):
    number: int
    uuid: str | None = None


class Reading(NamedTuple):
    """One GPU at one moment. A signal that was not available is None, never zero."""

    seconds: float
    utilization: float | None
    watts: float | None
    memory_mib: float | None = None
    processes: float | None = None
    memory_utilization: float | None = None
    """The percentage of time in which memory was read or written, not how full it is."""
    pcie_rx: float | None = None
    """In MB/s, like the two below."""
    pcie_tx: float | None = None
    nvlink_tx: float | None = None
    programs: tuple[str, ...] = ()
    """The telling words of the processes' command lines."""


Stream: TypeAlias = Generator[tuple[Gpu, Reading], None, None]


@dataclass(frozen=True)
class Sampling:
    """Which readings to take."""

    backend: str
    gpus: tuple[int, ...] = ()
    """None named means all."""
    samples: int | None = None
    """For each GPU; None means without end, or to the end of a log."""
    interval: float = 1.0
    profile: str = "training"
    path: Path | None = None
    sleep: Callable[[float], None] = time.sleep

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
        """Waits for each round of readings, and gives its Unix time by a clock that never jumps."""
        epoch = time.time() - time.monotonic()
        due = 0.0
        for round_number in islice(count(), self.samples):
            if round_number:
                self.sleep(max(0.0, due - time.monotonic()))
            now = time.monotonic()
            due = now + self.interval
            yield epoch + now
