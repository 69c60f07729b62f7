"""Reads a saved log in any format that we know. This is the csv backend."""

import heapq
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, islice, repeat
from pathlib import Path
from typing import NamedTuple

from stipula.adapters.gpu.telemetry.logs import timeline, turns
from stipula.adapters.gpu.telemetry.logs.numbers import AmbiguousNumberError
from stipula.adapters.gpu.telemetry.logs.rows import (
    HeaderError,
    LogReader,
    RowIdentity,
    TornRowError,
)
from stipula.adapters.gpu.telemetry.logs.status_boxes import StatusBoxReader
from stipula.adapters.gpu.telemetry.logs.tables import CsvReader, MonitorReader
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling, Stream
from stipula.documents.files import DISK
from stipula.documents.text import read_lines
from stipula.errors import InputError, Location, StipulaError

MAX_LOG_BYTES = 128 * 2**20
MAX_LINES = 2_000_000  # Each line takes memory, however short it is.
MAX_GPUS = 256
_READERS: tuple[type[LogReader], ...] = (StatusBoxReader, MonitorReader, CsvReader)
_MAX_TITLE_LINES = 1000
_MOST_MISFITS = 3
_MOST_MISFIT_SHARE = 0.1
_NO_HEADER = (
    "has no header with a column of GPU utilisation; record it with `stipula gpu record`, "
    "`nvidia-smi dmon`, `dcgmi dmon -e 203,155,252` or `nvidia-smi "
    "--query-gpu=timestamp,index,utilization.gpu,power.draw --format=csv -l 1`, without noheader"
)


class _Trace(NamedTuple):
    identity: RowIdentity
    readings: list[Reading]


@dataclass
class _Skipped:
    """The lines of a log that could not be read."""

    count: int = 0
    first: InputError | None = None
    misfits: int = 0
    """The number of those that are not merely torn: they have a wrong value or too many cells."""
    first_misfit: InputError | None = None

    def add(self, place: Location, error: ValueError) -> None:
        self.count += 1
        self.first = self.first or InputError(place, str(error))
        if not isinstance(error, TornRowError):
            self.misfits += 1
            self.first_misfit = self.first_misfit or InputError(place, str(error))

    def check(self, readings: int) -> None:
        """Refuse a log with many misfits. They are no accident, and the rest might mislead."""
        if self.first_misfit and self.misfits > max(_MOST_MISFITS, _MOST_MISFIT_SHARE * readings):
            raise self.first_misfit
        if self.first and readings == 0:
            raise self.first


def stream(sampling: Sampling) -> Stream:
    if sampling.path is None:
        raise StipulaError("the csv backend needs the path of a log")
    log = read_log(sampling.path, sampling.interval, sampling.gpus, sampling.warn)
    streams = [zip(repeat(gpu), readings[: sampling.samples]) for gpu, readings in log.items()]
    yield from heapq.merge(*streams, key=lambda pair: pair[1].seconds)


def read_log(
    path: Path,
    interval: float = 1.0,
    gpus: tuple[int, ...] = (),
    warn: Callable[[str], None] | None = None,
) -> dict[Gpu, list[Reading]]:
    """Return the readings of these GPUs, or of all if none is named.

    Rows that carry no time are spaced by `interval`. `warn` is told if any lines were skipped.
    """
    whole = Location(DISK.name(path))
    lines = _read_limited_lines(path, whole)
    reader = _choose_reader(lines, whole)
    skipped = _Skipped()
    rows = _read_rows(reader, lines, whole, skipped)
    skipped.check(sum(len(readings) for readings in rows.values()))
    if not rows:
        raise InputError(whole, "has a header but no readings")
    if warn and skipped.first:
        warn(f"skipped {skipped.count} of the log's lines, first {skipped.first}")

    traces: list[_Trace] = []
    try:
        for identity, readings in rows.items():
            traces += _arrange(identity, readings, interval or 1.0, reader.has_time)
    except ValueError as error:
        raise InputError(whole, str(error)) from error
    return _select(_number_gpus(traces), gpus, whole)


def _read_limited_lines(path: Path, whole: Location) -> list[str]:
    if not path.exists():
        raise InputError(whole, "does not exist")
    if not DISK.is_file(path):
        raise InputError(whole, "is not a file")
    if path.stat().st_size > MAX_LOG_BYTES:
        raise InputError(whole, f"is larger than the limit of {MAX_LOG_BYTES // 2**20} MiB")
    lines = list(islice(read_lines(path), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise InputError(whole, f"is longer than the limit of {MAX_LINES:,} lines")
    return lines


def _choose_reader(lines: list[str], whole: Location) -> LogReader:
    for line in lines[:_MAX_TITLE_LINES]:
        for reader in _READERS:
            if reader.is_header(line):
                return reader(lines)
    raise InputError(whole, _NO_HEADER)


def _read_rows(
    reader: LogReader, lines: list[str], whole: Location, skipped: _Skipped
) -> dict[RowIdentity, list[Reading]]:
    rows: dict[RowIdentity, list[Reading]] = defaultdict(list)
    for number, line in enumerate(lines, 1):
        try:
            for identity, reading in reader.read_line(line):
                rows[identity].append(reading)
        except ValueError as error:
            skipped.add(Location(whole.file, number), error)
        except (HeaderError, AmbiguousNumberError) as error:
            raise InputError(Location(whole.file, number), str(error)) from error
        if len(rows) > MAX_GPUS:
            reason = f"more than {MAX_GPUS} GPUs; does the index count rows?"
            raise InputError(Location(whole.file, number), reason)
    return rows


def _arrange(
    identity: RowIdentity, readings: list[Reading], interval: float, has_time: bool
) -> list[_Trace]:
    """Put the rows of one identity in order of time, and part them if they are of several GPUs."""
    is_one_gpu = identity.number is not None or identity.uuid is not None
    clock_moves = has_time and len({reading.seconds for reading in readings}) > 1
    if not clock_moves:
        if not is_one_gpu:
            turns.refuse_turns(readings)
        return [_Trace(identity, timeline.space_evenly(readings, interval))]

    ordered = timeline.put_in_order(timeline.convert_day_numbers(readings))
    parts = [ordered]
    if not is_one_gpu:
        parts = turns.split_turns(ordered)
    return [_Trace(identity, timeline.spread_ties(part)) for part in parts]


def _number_gpus(traces: list[_Trace]) -> dict[Gpu, list[Reading]]:
    """Give each GPU its index. Those without one are counted as they appear, as in nvidia-smi."""
    taken = {trace.identity.number for trace in traces}
    free = (number for number in count() if number not in taken)
    log = {}
    for identity, readings in traces:
        number = identity.number
        if number is None:
            number = next(free)
        log[Gpu(number, identity.uuid)] = readings
    return dict(sorted(log.items(), key=lambda item: item[0].number))


def _select(
    log: dict[Gpu, list[Reading]], wanted: tuple[int, ...], whole: Location
) -> dict[Gpu, list[Reading]]:
    if not wanted:
        return log
    present = sorted({gpu.number for gpu in log})
    for number in wanted:
        if number not in present:
            held = ", ".join(map(str, present[:32]))
            raise InputError(whole, f"has no GPU with index {number}, only {held}")
    return {gpu: readings for gpu, readings in log.items() if gpu.number in wanted}
