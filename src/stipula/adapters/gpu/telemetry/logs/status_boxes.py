"""Reads the boxes that plain `nvidia-smi -l` prints, each under a line with its date.

A GPU takes two lines of a box, and on newer drivers a third that holds nothing we need:

    |   0  NVIDIA L4            Off | 00000000:03:00.0 Off |              N/A |
    | N/A   36C    P8   12W /   72W |      4MiB / 23034MiB |   0%     Default |
"""

import re
from collections.abc import Sequence

from stipula.adapters.gpu.telemetry.logs.clock import Clock
from stipula.adapters.gpu.telemetry.logs.rows import Row, RowIdentity, TornRowError
from stipula.adapters.gpu.telemetry.reading import Reading

_TIME_OF_DAY = re.compile(r"(?<![\d:])\d{1,2}:\d\d:\d\d(?![\d:])")
_INDEX = re.compile(r"\s*(\d{1,3})\s")
_BUS_ID = re.compile(r"\s*[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.\d", re.IGNORECASE)
_WATTS = re.compile(r"(?<![\d.])(\d{1,5}) ?W\s*/", re.IGNORECASE)
_MEMORY = re.compile(r"(?<![\d.])(\d{1,7}) ?Mi?B\s*/", re.IGNORECASE)
_UTILIZATION = re.compile(r"(?<![\d.])(100|\d{1,2}) ?%")


class StatusBoxReader:
    """Reads the default output of nvidia-smi, repeated."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.has_time = True
        self._clock = Clock()
        self._seconds: float | None = None
        self._pending_gpu: int | None = None

    @staticmethod
    def is_header(line: str) -> bool:
        text = line.lower()
        return "memory-usage" in text and "gpu-util" in text

    def read_line(self, line: str) -> list[Row]:
        """Take one line. A GPU has two in a box, and the second completes its row."""
        if not line.strip():
            return []
        gpu = self._pending_gpu
        self._pending_gpu = None
        # A whole line of a box has three cells, and nothing outside its borders.
        cells = line.split("|")[1:-1]
        if not cells:
            time_of_day = _TIME_OF_DAY.search(line)
            if time_of_day:
                self._seconds = self._clock.read_seconds(time_of_day[0])
        if len(cells) != 3:
            if gpu is not None:
                raise TornRowError(f"the second line of GPU {gpu} is torn or missing")
            return []

        index = _INDEX.match(cells[0])
        if index and _BUS_ID.match(cells[1]):
            self._pending_gpu = int(index[1])
            return []
        if gpu is None:
            return []
        return [Row(RowIdentity(gpu), self._read_signals(cells))]

    def _read_signals(self, cells: list[str]) -> Reading:
        if self._seconds is None:
            self.has_time = False
        return Reading(
            seconds=self._seconds or 0.0,
            watts=_find_number(_WATTS, cells[0]),
            memory_mib=_find_number(_MEMORY, cells[1]),
            utilization=_find_number(_UTILIZATION, cells[2]),
        )


def _find_number(pattern: re.Pattern[str], cell: str) -> float | None:
    """Return None where nvidia-smi prints N/A or ERR! in place of the number."""
    match = pattern.search(cell)
    if match is None:
        return None
    return float(match[1])
