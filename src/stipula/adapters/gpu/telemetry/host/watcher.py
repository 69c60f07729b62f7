"""Follows one process from reading to reading."""

import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from stipula.adapters.gpu.telemetry.host.runtimes import Libraries, read_libraries
from stipula.adapters.gpu.telemetry.host.sockets import Sockets, read_sockets
from stipula.adapters.gpu.telemetry.host.threads import read_autograd_progress
from stipula.adapters.gpu.telemetry.reading import Autograd, ProcessSample

# Listing the mapped files holds a lock of the process, and they seldom change.
_LIBRARIES_LAST_SECONDS = 5.0
_WRITTEN_BYTES = re.compile(r"wchar: (\d+)")


@dataclass(frozen=True)
class _Totals:
    """The running totals of a process at one moment."""

    seconds: float
    cpu_seconds: float
    autograd_progress: Counter[int]
    written_bytes: int
    sockets: Sockets


class ProcessWatcher:
    """Turns the running totals of one process into a sample for each reading."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._folder = Path("/proc", str(pid))
        self._totals: _Totals | None = None
        self._libraries: Libraries | None = None
        self._libraries_due = 0.0

    def read_command(self) -> str:
        """Return the command line, or nothing if the process is hidden or has ended."""
        with suppress(psutil.Error):
            return " ".join(psutil.Process(self._pid).cmdline())
        return ""

    def sample(self) -> ProcessSample:
        """Return what the process is made of, and what it has done since the last call."""
        before = self._totals
        try:
            now = self._read_totals()
        except (OSError, psutil.Error):
            return ProcessSample(self._pid, access="none")
        self._totals = now
        self._refresh_libraries(now.seconds)

        sample = ProcessSample(
            self._pid,
            access="threads",
            autograd=self._tell_autograd(now),
            is_listening=now.sockets.is_listening,
        )
        if self._libraries is not None:
            sample = replace(sample, access="full", runtimes=self._libraries.runtimes)
        if before is None:
            return sample

        seconds = now.seconds - before.seconds
        # Subtracting counters keeps only the devices whose count has grown.
        advanced = now.autograd_progress - before.autograd_progress
        new_clients = now.sockets.clients - before.sockets.clients
        return replace(
            sample,
            backward_gpus=len(advanced),
            cores=max(0.0, now.cpu_seconds - before.cpu_seconds) / seconds,
            written_mb=max(0, now.written_bytes - before.written_bytes) / 1e6 / seconds,
            connections=len(new_clients) / seconds,
        )

    def _read_totals(self) -> _Totals:
        progress = read_autograd_progress(self._folder)
        cpu = psutil.Process(self._pid).cpu_times()
        written_bytes = 0
        sockets = Sockets(is_listening=False, clients=frozenset())
        # These two are closed for another user's process, whose threads can still be read.
        with suppress(OSError):
            written = _WRITTEN_BYTES.search((self._folder / "io").read_text("ascii"))
            if written:
                written_bytes = int(written[1])
        with suppress(OSError):
            sockets = read_sockets(self._folder)
        return _Totals(time.monotonic(), cpu.user + cpu.system, progress, written_bytes, sockets)

    def _refresh_libraries(self, seconds: float) -> None:
        if seconds < self._libraries_due:
            return
        self._libraries_due = seconds + _LIBRARIES_LAST_SECONDS
        try:
            self._libraries = read_libraries(self._folder)
        except OSError:
            self._libraries = None

    def _tell_autograd(self, totals: _Totals) -> Autograd:
        if totals.autograd_progress:
            return "present"
        if self._libraries is not None and self._libraries.names_autograd_threads:
            return "absent"
        return "unknown"
