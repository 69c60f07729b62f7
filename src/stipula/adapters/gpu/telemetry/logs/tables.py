"""Reads logs that have a header and a line for each row: CSV, and the two `dmon` commands."""

import csv
import re
from collections.abc import Callable, Sequence
from functools import partial

from stipula.adapters.gpu.telemetry.logs.clock import Clock
from stipula.adapters.gpu.telemetry.logs.layout import Layout, has_utilization
from stipula.adapters.gpu.telemetry.logs.rows import HeaderError, Row, TornRowError

_SAMPLED_LINES = 5000
_MOST_HEADERS = 100
_SEPARATORS = ",;\t|"
# Every title of utilisation holds one of these, which spares most rows a closer look.
_HEADER_HINT = re.compile("util|gputl|gract|smact|dcgm")
# Tools print their errors between the rows, as sentences.
_MESSAGE = re.compile(r"\s*[a-z-]+:? [a-z]+ [a-z]+", re.IGNORECASE)

_MONITOR_GAP = re.compile(r"[\s,;]+")
_MONITOR_UNITS = re.compile(r"\s*(#|idx?\b|yyyymmdd|hh:mm)", re.IGNORECASE)
_DCGM_ENTITY = re.compile(r"\bGPU\s+(?=\d)", re.IGNORECASE)
_MIG_INSTANCE = re.compile(r"\s*GPU-C?I\b", re.IGNORECASE)
_SMI_TITLES = {
    "sm": "utilization.gpu",
    "mem": "utilization.memory",
    "pwr": "power.draw",
    "fb": "memory.used",
    "dram": "dram.active",
    # DCGM has these titles too, with other units.
    "gract": "gract [%]",
    "pcirx": "pcirx [MiB/s]",
    "pcitx": "pcitx [MiB/s]",
    "nvltx": "nvltx [MiB/s]",
}


class _TableReader:
    """Follows the headers of a log, which may repeat or change, and reads the rows below each."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.has_time = True
        self._lines = lines
        self._clock = Clock()
        self._layouts: dict[tuple[str, ...], Layout] = {}
        self._layout: Layout | None = None

    def _use_header(
        self, titles: list[str], split: Callable[[str], list[str]], usual_mark: str | None
    ) -> None:
        key = tuple(titles)
        if key not in self._layouts:
            if len(self._layouts) == _MOST_HEADERS:
                raise HeaderError(f"the log has more than {_MOST_HEADERS} different headers")
            sample_rows = partial(self._sample_rows, split)
            self._layouts[key] = Layout(titles, self._clock, sample_rows, usual_mark)
        self._layout = self._layouts[key]
        self.has_time = self.has_time and self._layout.has_time

    def _sample_rows(self, split: Callable[[str], list[str]]) -> list[list[str]]:
        step = len(self._lines) // _SAMPLED_LINES + 1
        return [split(line) for line in self._lines[::step]]

    def _read_cells(self, cells: list[str], line: str) -> list[Row]:
        if self._layout is None or not any(cells):
            return []
        try:
            return self._layout.read(cells)
        except ValueError as error:
            was_stopped_in_a_cell = not line.endswith("\n")
            if was_stopped_in_a_cell or _MESSAGE.match(line):
                raise TornRowError(str(error)) from error
            raise


class CsvReader(_TableReader):
    """Reads `nvidia-smi --query-gpu`, `stipula gpu record` and other columns of the signals."""

    _separator = ","

    @staticmethod
    def is_header(line: str) -> bool:
        return _find_separator(line) is not None

    def read_line(self, line: str) -> list[Row]:
        separator = _find_separator(line)
        if separator is None:
            if line.startswith("#"):
                return []
            return self._read_cells(_split_csv(line, self._separator), line)

        self._separator = separator
        # A file that parts its cells with commas has points in its numbers. Others may have either.
        usual_mark = "." if separator == "," else None
        split = partial(_split_csv, separator=separator)
        self._use_header(split(line), split, usual_mark)
        return []


def _find_separator(line: str) -> str | None:
    """Return the separator of a header, or None for any other line."""
    if not _HEADER_HINT.search(line.lower()):
        return None
    for separator in _SEPARATORS:
        titles = _split_csv(line, separator)
        # Digits first mean a header that ran together with the torn last row of an earlier log.
        if has_utilization(titles) and not titles[0][:1].isdigit():
            return separator
    return None


def _split_csv(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]  # It has a cell of over 128 KiB, so it is no row of a log.
    return [cell.strip() for cell in cells]


class MonitorReader(_TableReader):
    """Reads `nvidia-smi dmon` and `dcgmi dmon`, whose columns are parted by spaces."""

    @staticmethod
    def is_header(line: str) -> bool:
        return _read_monitor_titles(line) is not None

    def read_line(self, line: str) -> list[Row]:
        titles = _read_monitor_titles(line)
        if titles is not None:
            self._use_header(titles, _split_monitor_row, usual_mark=".")
            return []
        # The row of a whole GPU covers its MIG instances, whose numbers are not those of GPUs.
        if _MONITOR_UNITS.match(line) or _MIG_INSTANCE.match(line):
            return []
        return self._read_cells(_split_monitor_row(line), line)


def _read_monitor_titles(line: str) -> list[str] | None:
    """Return the titles of a header in the words that a Layout knows, or None for another line."""
    words = _MONITOR_GAP.split(line.lstrip("\ufeff# \t").strip().lower())
    # `nvidia-smi pmon` looks alike, but has a row for each process.
    if words[0] not in ("gpu", "date", "time", "entity") or "pid" in words:
        return None
    if "sm" in words and "gpu" in words:
        return [_SMI_TITLES.get(word, word) for word in words]
    if line.lstrip("\ufeff ").startswith("#") and "," not in line and has_utilization(words):
        return words
    return None


def _split_monitor_row(line: str) -> list[str]:
    return _MONITOR_GAP.split(_DCGM_ENTITY.sub("", line).strip())
