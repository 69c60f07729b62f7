"""Saved logs: the CSV of `nvidia-smi --query-gpu`, or plain columns of the same signals."""

import csv
import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice, repeat
from pathlib import Path

from stipula.adapters.gpu.telemetry import timeline
from stipula.adapters.gpu.telemetry.cells import Clock
from stipula.adapters.gpu.telemetry.columns import Layout, RowIdentity, find_layout
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling, Stream
from stipula.documents.files import DISK
from stipula.documents.text import read_lines
from stipula.errors import InputError, Location, StipulaError

MAX_LOG_BYTES = 128 * 2**20
MAX_LINES = 2_000_000  # each takes memory, however short it is
MAX_GPUS = 256
_MAX_TITLE_LINES = 1000
_NO_HEADER = (
    "has no header with a utilization.gpu or util_pct column; record it with `nvidia-smi "
    "--query-gpu=timestamp,index,utilization.gpu,power.draw --format=csv -l 1`, without noheader"
)


def stream(sampling: Sampling) -> Stream:
    if sampling.path is None:
        raise StipulaError("the csv backend needs the path of a log")
    log = read_log(sampling.path, sampling.interval, sampling.gpus)
    each = (zip(repeat(gpu), readings[: sampling.samples]) for gpu, readings in log.items())
    yield from heapq.merge(*each, key=lambda pair: pair[1].seconds)


def read_log(
    path: Path, interval: float = 1.0, gpus: tuple[int, ...] = ()
) -> dict[Gpu, list[Reading]]:
    """The readings of these GPUs, or of all. `interval` spaces rows that carry no time."""
    whole = Location(DISK.name(path))
    if not DISK.is_file(path):
        raise InputError(whole, "is not a file" if path.exists() else "does not exist")
    if path.stat().st_size > MAX_LOG_BYTES:
        raise InputError(whole, f"is larger than the limit of {MAX_LOG_BYTES // 2**20} MiB")
    if any(islice(read_lines(path), MAX_LINES, None)):
        raise InputError(whole, f"is longer than the limit of {MAX_LINES:,} lines")
    rows, has_time = _read_rows(path)
    try:
        traces = list(_traces(rows, interval or 1.0, has_time))
    except ValueError as error:
        raise InputError(whole, str(error)) from error
    if not traces:
        raise InputError(whole, "has a header but no readings")
    log = _numbered(traces)
    present = sorted({gpu.number for gpu in log})
    for number in gpus:
        if number not in present:
            held = ", ".join(map(str, present[:32]))
            raise InputError(whole, f"has no GPU with index {number}, only {held}")
    return {gpu: log[gpu] for gpu in log if gpu.number in (gpus or present)}


def _read_rows(path: Path) -> tuple[dict[RowIdentity, list[Reading]], bool]:
    rows: dict[RowIdentity, list[Reading]] = defaultdict(list)
    layout: Layout | None = None
    clock, has_time = Clock(), True
    for number, line in enumerate(read_lines(path), 1):
        try:
            if header := find_layout(line, clock):
                layout, has_time = header, has_time and header.has_time
            elif layout is None:
                if number > _MAX_TITLE_LINES:
                    break
            elif layout.is_torn(line):
                continue
            elif any(cells := layout.split(line)) and not line.startswith("#"):
                identity, reading = layout.read(cells)
                rows[identity].append(reading)
                if len(rows) > MAX_GPUS:
                    raise ValueError(f"more than {MAX_GPUS} GPUs; does the index count rows?")
        except (ValueError, csv.Error) as error:
            raise InputError(Location(DISK.name(path), number), str(error)) from error
    if layout is None:
        raise InputError(Location(DISK.name(path)), _NO_HEADER)
    return rows, has_time


def _traces(
    rows: dict[RowIdentity, list[Reading]], interval: float, has_time: bool
) -> Iterator[tuple[RowIdentity, list[Reading]]]:
    for identity, readings in rows.items():
        is_one = identity.number is not None or identity.uuid is not None
        if not has_time or len({reading.seconds for reading in readings}) == 1:
            if not is_one:
                timeline.refuse_turns(readings)
            yield identity, timeline.evenly_spaced(readings, interval)
            continue
        ordered = timeline.in_order(timeline.in_seconds(readings))
        for turns in [ordered] if is_one else timeline.split_turns(ordered):
            yield identity, timeline.spread_ties(turns)


def _numbered(traces: list[tuple[RowIdentity, list[Reading]]]) -> dict[Gpu, list[Reading]]:
    """GPUs with no index are counted as they appear, which is nvidia-smi's order too."""
    taken = {identity.number for identity, _ in traces}
    free = (number for number in count() if number not in taken)
    log = {
        Gpu(next(free) if number is None else number, uuid): readings
        for (number, uuid, _), readings in traces
    }
    return dict(sorted(log.items(), key=lambda item: item[0].number))
