"""Defines what the reader of each format of log gives."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from stipula.adapters.gpu.telemetry.reading import Reading


class RowIdentity(NamedTuple):
    """What a row says of the GPU that it is for."""

    number: int | None
    uuid: str | None = None
    other: str | None = None
    """The bus, serial number or name of the GPU, where the row has neither of the above."""


class Row(NamedTuple):
    identity: RowIdentity
    reading: Reading


class TornRowError(ValueError):
    """A line is only part of a row, or is a message that the tool printed between its rows."""


class HeaderError(Exception):
    """A header cannot be used, so that none of the rows below it can be read."""


class LogReader(Protocol):
    """Reads one format of log, line by line.

    No error may quote a row, because a client of the server can name any file of the project.
    """

    has_time: bool
    """Whether every row so far came with its time."""

    def __init__(self, lines: Sequence[str]) -> None:
        """Take all lines of the log, in case a cell can be read only in the light of others."""

    @staticmethod
    def is_header(line: str) -> bool:
        """Tell whether this line shows that a log is of this format."""

    def read_line(self, line: str) -> list[Row]:
        """Return the rows that this line completes. Raise ValueError if it cannot be read."""
