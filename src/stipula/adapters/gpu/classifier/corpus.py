"""Labelled recordings, and the windows that are cut from them."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from statistics import median

from stipula.adapters.gpu.classifier.measures import (
    WINDOW_READINGS,
    WINDOW_SECONDS,
    Measures,
    measure,
)
from stipula.adapters.gpu.classifier.signals import SIGNALS
from stipula.adapters.gpu.telemetry.csv_log import read_log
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
    """Recordings of one job or model, which are alike."""
    source: str
    """Recordings of one team or fleet, which share hardware and a logger."""
    credit: str
    readings: Sequence[Reading]


@dataclass(frozen=True, eq=False)
class Window:
    recording: Recording
    kind: str
    seconds: int
    """The length that it was cut to. A shorter recording is one window."""
    readings: Sequence[Reading]
    measures: Measures

    @property
    def is_usual(self) -> bool:
        return (self.kind, self.seconds) == ("as logged", WINDOW_SECONDS)

    @cached_property
    def levels(self) -> dict[str, float]:
        return {name: SIGNALS[name].level(value) for name, value in self.measures.signals.items()}


def read_index(path: Path) -> list[Recording]:
    """The recordings that a CSV file lists: file, label and, optionally, group and source."""
    recordings: list[Recording] = []
    for place, row in _rows(path):
        label, file = row.get("label", "").upper(), row.get("file", "")
        if not file:
            raise InputError(place, "this row names no file")
        if label not in LABELS:
            raise InputError(place, f"the label {label!r} is none of {', '.join(LABELS)}")
        source, licence = row.get("source", ""), row.get("licence", "")
        credit = f"{source} ({licence})" if source and licence else source
        recordings += (
            Recording(file, label, row.get("group") or file, source, credit, readings)
            for readings in read_log(
                path.parent / native_path(file), gpus=_gpus(row, place)
            ).values()
        )
    return recordings


def _rows(path: Path) -> Iterator[tuple[Location, dict[str, str]]]:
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
        if titles and any(cells):
            yield place, dict(zip(titles, cells, strict=False))
        elif {"file", "label"} <= set(map(str.lower, cells)):
            titles = [cell.lower() for cell in cells]
    if not titles:
        raise InputError(Location(DISK.name(path)), "has no header with the columns file and label")


def _gpus(row: Mapping[str, str], place: Location) -> tuple[int, ...]:
    text = row.get("gpu_index", "")
    if text and not text.isdecimal():
        raise InputError(place, f"the gpu_index {text!r} is not a whole number")
    return (int(text),) if text else ()


def cut_windows(recordings: Iterable[Recording]) -> list[Window]:
    """Windows of each kind and length. Of one kind and length, none overlap."""
    windows: list[Window] = []
    for recording in recordings:
        for kind, read in LOG_KINDS.items():
            readings = [r._replace(watts=r.watts and read(r.watts)) for r in recording.readings]
            windows += (
                Window(recording, kind, seconds, part, measures)
                for seconds in (WINDOW_SECONDS, BRIEF_SECONDS)
                for part in _whole_parts(readings, seconds)
                if (measures := measure(part))
            )
    return windows


def _whole_parts(readings: Sequence[Reading], seconds: float) -> list[list[Reading]]:
    """What is left at a recording's end is dropped."""
    spacing = median([b.seconds - a.seconds for a, b in pairwise(readings)] or [0])
    length = max(seconds, WINDOW_READINGS * spacing)
    *parts, last = _parts(readings, length)
    span = last[-1].seconds - last[0].seconds
    is_whole = span + max(spacing, 1.0) >= length - _JITTER_SECONDS
    return [*parts, last] if is_whole or (not parts and span >= _SHORTEST_SECONDS) else parts


def _parts(readings: Sequence[Reading], seconds: float) -> list[list[Reading]]:
    start = readings[0].seconds - _JITTER_SECONDS
    return [list(part) for _, part in groupby(readings, lambda r: (r.seconds - start) // seconds)]
