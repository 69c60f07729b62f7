"""Which column of a log holds what. No message quotes a row: a client may name any file."""

import csv
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

from stipula.adapters.gpu.telemetry.cells import Clock, is_absent, quantity
from stipula.adapters.gpu.telemetry.programs import telling_words
from stipula.adapters.gpu.telemetry.reading import Reading

_SEPARATORS = ",;\t|"
_UNIT = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_SMALL_NUMBER = re.compile("[0-9]{1,3}")
_LATEST_UNIX_SECONDS = 1e11  # a larger timestamp counts milliseconds


@dataclass(frozen=True, eq=False)
class _Column:
    names: tuple[str, ...]
    """In order of preference, in lower case and without punctuation."""
    units: Mapping[str, float] = field(default_factory=dict)
    highest: float = inf


_TIME = _Column(
    ("timestamp", "ts", "times", "time", "datetime", "elapseds", "elapsed"),
    {"s": 1, "ms": 1e-3},
    1e14,
)
_UTILIZATION = _Column(
    ("utilizationgpu", "utilpct", "gpuutilization", "gpuutilpct", "gpuutil"), {"%": 1}, 100
)
_POWER = _Column(
    ("powerdraw", "powerdrawaverage", "powerdrawinstant", "powerw", "powerdraww", "power"),
    {"w": 1, "mw": 1e-3},
    1e5,
)
_MEMORY = _Column(
    ("memoryused", "memusedmib", "memoryusedmib", "memused"),
    {"mib": 1, "mb": 1, "gib": 1024, "gb": 1024},
    1e9,
)
_PROCESSES = _Column(("processcount",), highest=1e6)
_MEMORY_UTILIZATION = _Column(("utilizationmemory", "memutilpct"), {"%": 1}, 100)
_RATES = {"kb/s": 1e-3, "mb/s": 1, "gb/s": 1e3}
_PCIE_RX = _Column(("pcierx", "rxpci"), _RATES, 1e9)
_PCIE_TX = _Column(("pcietx", "txpci"), _RATES, 1e9)
_NVLINK_TX = _Column(("nvlinktx",), _RATES, 1e9)
_COMMANDS = _Column(("command", "cmdline", "processname"))
_INDEX = _Column(("index", "gpuindex"), highest=1e6)
_UUID = _Column(("uuid", "gpuuuid"))
_OTHER_IDENTITY = _Column(("pcibusid", "gpubusid", "serial", "gpuserial", "gpu", "name", "gpuname"))
_SIGNALS = (
    *(_UTILIZATION, _POWER, _MEMORY, _PROCESSES),
    *(_MEMORY_UTILIZATION, _PCIE_RX, _PCIE_TX, _NVLINK_TX),
)
_COLUMNS = (_TIME, *_SIGNALS, _COMMANDS, _INDEX, _UUID, _OTHER_IDENTITY)


class RowIdentity(NamedTuple):
    """What a row says of its GPU."""

    number: int | None
    uuid: str | None
    other: str | None = None
    """Its bus, serial number or name, where the row has neither of the above."""


class Layout:
    """One header, which reads the rows below it. They raise ValueError if they do not fit."""

    def __init__(self, header: str, separator: str, clock: Clock) -> None:
        titles = _split(header, separator)
        self._width, self._separator, self._clock = len(titles), separator, clock
        self._header = header.rstrip().lstrip("\ufeff") + "\n"
        names = [_name(title) for title in titles]
        self._places = {
            column: [names.index(name) for name in column.names if name in names]
            for column in _COLUMNS
        }
        self._parsers = {
            place: _parser(column, titles[place], decimal_comma=separator == ";")
            for column, places in self._places.items()
            for place in places
        }
        self._last_place = max(self._parsers)
        self.has_time = bool(self._places[_TIME])

    def split(self, line: str) -> list[str]:
        return _split(line, self._separator)

    def is_torn(self, line: str) -> bool:
        """Whether the logger was stopped in this row, and perhaps started again right behind it."""
        if line.endswith("\n"):
            return line.endswith(self._header)
        cells = self.split(line)
        try:
            self.read(cells)
        except ValueError:
            return len(cells) <= self._width
        return len(cells) < self._width

    def read(self, cells: list[str]) -> tuple[RowIdentity, Reading]:
        if len(cells) <= self._last_place or any(cells[self._width :]):
            raise ValueError(f"the header has {self._width} columns, but this row has {len(cells)}")
        identity = self._identity(cells)
        signals: list[Any] = [self._number(column, cells) for column in _SIGNALS]
        commands = self._text(_COMMANDS, cells)
        signals.append(telling_words(commands.split(";")) if commands else ())
        return identity, Reading(self._seconds(cells) if self.has_time else 0.0, *signals)

    def _identity(self, cells: list[str]) -> RowIdentity:
        uuid = self._text(_UUID, cells)
        if (number := self._number(_INDEX, cells)) is not None:
            return RowIdentity(int(number), uuid)
        other = self._text(_OTHER_IDENTITY, cells)
        if other and _SMALL_NUMBER.fullmatch(other):  # a column named just gpu
            return RowIdentity(int(other), uuid)
        return RowIdentity(None, uuid, None if uuid else other)

    def _seconds(self, cells: list[str]) -> float:
        for place in self._places[_TIME]:
            seconds = self._clock.seconds(cells[place])
            if seconds is None:
                seconds = self._parsers[place](cells[place])
            if seconds is not None:
                return seconds / 1000 if seconds > _LATEST_UNIX_SECONDS else seconds
        raise ValueError("this row has no time")

    def _text(self, column: _Column, cells: list[str]) -> str | None:
        for place in self._places[column]:
            if not is_absent(cells[place]):
                return " ".join(cells[place].split())
        return None

    def _number(self, column: _Column, cells: list[str]) -> float | None:
        for place in self._places[column]:
            if (value := self._parsers[place](cells[place])) is not None:
                return value
        return None


def _parser(column: _Column, title: str, *, decimal_comma: bool) -> Callable[[str], float | None]:
    scales = {**column.units, "": _scale(column, title)}

    @lru_cache(maxsize=4096)  # most cells repeat
    def parse(cell: str) -> float | None:
        try:
            value = quantity(cell, scales, decimal_comma=decimal_comma, whole=column is _MEMORY)
            if value is not None and not 0 <= value <= column.highest:
                raise ValueError(f"is outside 0 to {column.highest:g}")
        except ValueError as error:
            raise ValueError(f"{title} {error}") from None
        return value

    return parse


def find_layout(line: str, clock: Clock) -> Layout | None:
    """The layout that a line sets out, if it is a header."""
    if "util" not in line.lower():
        return None
    for separator in _SEPARATORS:
        titles = _split(line, separator)
        # Digits first mean a header run together with the torn last row of an earlier log.
        if any(_name(t) in _UTILIZATION.names for t in titles) and not titles[0][:1].isdigit():
            return Layout(line, separator, clock)
    return None


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _name(title: str) -> str:
    return re.sub("[^a-z0-9]", "", _UNIT.sub("", title).lower())


def _scale(column: _Column, title: str) -> float:
    unit = _UNIT.search(title)
    if not unit or not column.units:
        return 1.0
    if (scale := column.units.get(unit[1].lower().replace(" ", ""))) is None:
        raise ValueError(f"the column {title[:40]!r} has an unknown unit")
    return scale
