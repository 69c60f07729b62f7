"""Turns the cells under one header into readings."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from stipula.adapters.gpu.telemetry.logs import columns, numbers
from stipula.adapters.gpu.telemetry.logs.clock import Clock
from stipula.adapters.gpu.telemetry.logs.columns import Column
from stipula.adapters.gpu.telemetry.logs.process_cells import parse_processes
from stipula.adapters.gpu.telemetry.logs.rows import HeaderError, Row, RowIdentity, TornRowError
from stipula.adapters.gpu.telemetry.programs import find_telling_words
from stipula.adapters.gpu.telemetry.reading import Reading

_GPU_NUMBER = re.compile(r"(?:gpu ?)?([0-9]{1,3})", re.IGNORECASE)
_LATEST_UNIX_SECONDS = 1e11  # A larger timestamp counts milliseconds.


class _Source(NamedTuple):
    """A cell from which one field of a reading may be taken."""

    signal: str
    place: int
    parse: Callable[[str], float | None]


def has_utilization(titles: list[str]) -> bool:
    """Tell whether these cells are a header, which takes a column of utilisation."""
    return any(columns.parse_title(title).is_for(columns.UTILIZATION) for title in titles)


class Layout:
    """One header, which reads the rows below it.

    `sample_rows` gives the cells of rows from all over the log. They are looked at only for a
    number that could be read in two ways. `usual_mark` is the decimal mark to assume if they do
    not settle it either.
    """

    def __init__(
        self,
        titles: list[str],
        clock: Clock,
        sample_rows: Callable[[], list[list[str]]],
        usual_mark: str | None,
    ) -> None:
        self._titles = [columns.parse_title(title) for title in titles]
        self._clock = clock
        self._sample_rows = sample_rows
        self._usual_mark = usual_mark
        self._previous_width: int | None = None
        self._marks: dict[int, str] = {}
        self._numbers: dict[tuple[Column, int], numbers.NumberColumn] = {}
        self._places: dict[Column, list[int]] = {}
        for column in (*columns.NUMBER_COLUMNS, *columns.TEXT_COLUMNS):
            self._places[column] = self._find_places(column)
        for column in columns.NUMBER_COLUMNS:
            for place in self._places[column]:
                self._numbers[column, place] = self._make_number_column(column, place)
        self._last_place = max(max(places, default=0) for places in self._places.values())
        self._sources_by_gpu = self._group_sources()
        self.has_time = bool(self._places[columns.TIME])

    def read(self, cells: list[str]) -> list[Row]:
        """Return the reading of each GPU in these cells. Raise ValueError if they do not fit."""
        self._check_width(cells)
        shared: dict[str, Any] = {"seconds": self._read_seconds(cells)}
        commands = self._read_text(columns.COMMANDS, cells)
        if commands:
            shared["programs"] = find_telling_words(commands.split(";"))
        processes = self._read_text(columns.PROCESSES, cells)
        if processes:
            shared["processes"] = parse_processes(processes)

        rows = []
        for gpu, sources in self._sources_by_gpu.items():
            fields = dict(shared)
            for signal, place, parse in sources:
                value = parse(cells[place])
                if value is not None and signal not in fields:
                    fields[signal] = value
            rows.append(Row(self._read_identity(gpu, cells), Reading(**fields)))
        return rows

    def _find_places(self, column: Column) -> list[int]:
        places = []
        for name in column.names.split():
            places += [place for place, title in enumerate(self._titles) if title.name == name]
        return places

    def _make_number_column(self, column: Column, place: int) -> numbers.NumberColumn:
        title = self._titles[place]
        try:
            scales = {**column.units, "": title.find_scale(column)}
        except ValueError as error:
            raise HeaderError(str(error)) from error
        settle = partial(self._settle_mark, column, place)
        return numbers.NumberColumn(
            title.text, scales, column.highest, column.highest_likely, settle
        )

    def _group_sources(self) -> dict[int | None, list[_Source]]:
        """List each GPU's sources, the preferred first. The key is None if a row is for one GPU."""
        gpus = [self._titles[place].gpu for place in self._places[columns.UTILIZATION]]
        # Beside columns for each GPU, one without a number holds their mean or sum.
        numbered: list[int | None] = [gpu for gpu in gpus if gpu is not None]
        groups: dict[int | None, list[_Source]] = {gpu: [] for gpu in numbered or gpus}
        for signal, column in columns.SIGNALS.items():
            for place in self._places[column]:
                gpu = self._titles[place].gpu
                if gpu in groups:
                    groups[gpu].append(_Source(signal, place, self._numbers[column, place].parse))
        return groups

    def _check_width(self, cells: list[str]) -> None:
        width = len(self._titles)
        # Some writers leave out the empty cells at the end of their rows. Two rows running are
        # hardly ever torn to the same length.
        is_customary = self._previous_width in (None, len(cells)) and len(cells) > self._last_place
        self._previous_width = len(cells)
        if len(cells) < width and not is_customary:
            raise TornRowError(f"the header has {width} columns, but this row has {len(cells)}")
        if any(cells[width:]):
            raise ValueError(f"the header has {width} columns, but this row has {len(cells)}")

    def _read_identity(self, gpu: int | None, cells: list[str]) -> RowIdentity:
        if gpu is not None:
            return RowIdentity(gpu)
        uuid = self._read_text(columns.UUID, cells)
        index = self._read_index(cells)
        if index is not None:
            if index % 1:
                raise ValueError("the index of the GPU is not a whole number")
            return RowIdentity(int(index), uuid)
        other = self._read_text(columns.OTHER_IDENTITY, cells)
        number = _GPU_NUMBER.fullmatch(other or "")
        if number:
            return RowIdentity(int(number[1]), uuid)
        if uuid:
            return RowIdentity(None, uuid)
        return RowIdentity(None, other=other)

    def _read_seconds(self, cells: list[str]) -> float:
        if not self.has_time:
            return 0.0
        for place in self._places[columns.TIME]:
            seconds = self._clock.read_seconds(cells[place])
            if seconds is None:
                seconds = self._numbers[columns.TIME, place].parse(cells[place])
            if seconds is None:
                continue
            if seconds > _LATEST_UNIX_SECONDS:
                return seconds / 1000
            return seconds
        raise ValueError("this row has no time")

    def _read_text(self, column: Column, cells: list[str]) -> str | None:
        for place in self._places[column]:
            if not numbers.is_absent(cells[place]):
                return " ".join(cells[place].split())
        return None

    def _read_index(self, cells: list[str]) -> float | None:
        for place in self._places[columns.INDEX]:
            value = self._numbers[columns.INDEX, place].parse(cells[place])
            if value is not None:
                return value
        return None

    def _settle_mark(self, column: Column, place: int, digits: str) -> str:
        if place not in self._marks:
            self._marks[place] = self._infer_mark(column, place, digits)
        return self._marks[place]

    def _infer_mark(self, column: Column, place: int, digits: str) -> str:
        """Go by the other cells of this column, then by other columns, and last by custom."""
        rows = [row for row in self._sample_rows() if len(row) > self._last_place]
        own_cells = [row[place] for row in rows]
        mark = self._numbers[column, place].find_decimal_mark(own_cells)
        if column is columns.MEMORY:
            mark = mark or numbers.find_mark_of_whole_numbers(digits, own_cells)
        for (_, other_place), other in self._numbers.items():
            mark = mark or other.find_decimal_mark(row[other_place] for row in rows)
        mark = mark or self._usual_mark
        if mark is not None:
            return mark
        # Tools count memory in whole MiB, so decimals that they print are always zeros.
        if column is columns.MEMORY and not digits.endswith("000"):
            return numbers.get_other_mark(digits)
        raise numbers.AmbiguousNumberError(
            f"{self._titles[place].text} has a mark before three digits, which may be decimals or "
            "thousands; save the log without thousands separators, and with one decimal or two"
        )
