"""Reads an index of labelled recordings, and cuts them into the windows that are fitted on."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import median

from stipula.adapters.gpu.evidence.load import is_at_rest
from stipula.adapters.gpu.fitted.measures import (
    WINDOW_READINGS,
    WINDOW_SECONDS,
    Measures,
    measure_work,
)
from stipula.adapters.gpu.fitted.signals import SIGNALS
from stipula.adapters.gpu.telemetry.csv_log import read_log
from stipula.adapters.gpu.telemetry.logs.timeline import list_steps
from stipula.adapters.gpu.telemetry.reading import Reading
from stipula.documents.files import DISK, native_path
from stipula.documents.text import read_lines
from stipula.errors import InputError, Location
from stipula.stack import cached_property

LABELS = ("TRAINING", "INFERENCE", "IDLE")
LOG_KINDS: dict[str, Callable[[float], float | None]] = {
    "as logged": lambda watts: watts,
    "whole watts": round,
    "no power": lambda watts: None,
}
"""Each recording is also fitted and tested as a poorer power sensor would have given it."""
BRIEF_SECONDS = 10
_SHORTEST_SECONDS = 9
_JITTER_SECONDS = 0.25


@dataclass(frozen=True)
class Recording:
    file: str
    label: str
    group: str
    """The job or model. Its recordings are alike, so they are held out together."""
    source: str
    """The team or fleet. Its recordings share hardware and a logger."""
    credit: str
    readings: Sequence[Reading]


@dataclass(frozen=True, eq=False)
class Window:
    """A part of a recording."""

    recording: Recording
    kind: str
    seconds: int
    """The length that it was cut to. A shorter recording is one window."""
    readings: Sequence[Reading]

    @property
    def is_usual(self) -> bool:
        return self.kind == "as logged" and self.seconds == WINDOW_SECONDS

    @cached_property
    def is_at_rest(self) -> bool:
        return is_at_rest(self.readings)

    @cached_property
    def measures(self) -> Measures:
        return measure_work(self.readings)

    @cached_property
    def levels(self) -> dict[str, float]:
        signals = self.measures.signals
        return {name: SIGNALS[name].to_level(value) for name, value in signals.items()}


def read_index(path: Path) -> list[Recording]:
    """Read the recordings that a CSV file lists, with their labels."""
    recordings = []
    for place, row in _read_rows(path):
        file = row.get("file", "")
        if not file:
            raise InputError(place, "this row names no file")
        label = row.get("label", "").upper()
        if label not in LABELS:
            raise InputError(place, f"the label {label!r} is none of {', '.join(LABELS)}")
        source = row.get("source", "")
        credit = source
        if source and row.get("licence"):
            credit += f" ({row['licence']})"
        group = row.get("group") or file
        log = read_log(path.parent / native_path(file), gpus=_read_gpus(row, place))
        for readings in log.values():
            recordings.append(Recording(file, label, group, source, credit, readings))
    return recordings


def _read_rows(path: Path) -> Iterator[tuple[Location, dict[str, str]]]:
    titles: list[str] = []
    separator = ","
    for number, line in enumerate(read_lines(path), 1):
        place = Location(DISK.name(path), number)
        if not titles:
            separator = max(",;\t|", key=line.count)
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
        except csv.Error as error:
            raise InputError(place, str(error)) from error
        lowered = [cell.lower() for cell in cells]
        if titles and any(cells):
            yield place, dict(zip(titles, cells, strict=False))
        elif "file" in lowered and "label" in lowered:
            titles = lowered
    if not titles:
        raise InputError(Location(DISK.name(path)), "has no header with the columns file and label")


def _read_gpus(row: Mapping[str, str], place: Location) -> tuple[int, ...]:
    text = row.get("gpu_index", "")
    if not text:
        return ()
    if not text.isdecimal():
        raise InputError(place, f"the gpu_index {text!r} is not a whole number")
    return (int(text),)


def cut_windows(recordings: Iterable[Recording]) -> list[Window]:
    """Return windows of each kind and length. Those of one kind and length never overlap."""
    windows = []
    for recording in recordings:
        for kind in LOG_KINDS:
            readings = _degrade(recording.readings, kind)
            for seconds in (WINDOW_SECONDS, BRIEF_SECONDS):
                windows += [Window(recording, kind, seconds, p) for p in cut(readings, seconds)]
    return windows


def _degrade(readings: Sequence[Reading], kind: str) -> list[Reading]:
    degraded = []
    for reading in readings:
        if reading.utilization is None:
            continue
        if reading.watts:
            reading = reading._replace(watts=LOG_KINDS[kind](reading.watts))
        degraded.append(reading)
    return degraded


def cut(readings: Sequence[Reading], seconds: float) -> list[list[Reading]]:
    """Cut readings into parts of this length, and drop what is left at the end."""
    if not readings:
        return []
    spacing = median(list_steps(list(readings)) or [0])
    length = max(seconds, WINDOW_READINGS * spacing)
    start = readings[0].seconds - _JITTER_SECONDS
    groups = groupby(readings, lambda reading: (reading.seconds - start) // length)
    parts = [list(part) for _, part in groups]

    last_span = parts[-1][-1].seconds - parts[-1][0].seconds
    last_is_whole = last_span + max(spacing, 1.0) >= length - _JITTER_SECONDS
    is_short_recording = len(parts) == 1 and last_span >= _SHORTEST_SECONDS
    if last_is_whole or is_short_recording:
        return parts
    return parts[:-1]
