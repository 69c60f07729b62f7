"""Files of recorded calls: JSON Lines as `schemas/calls.json` describes them, or HAR."""

import glob
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic_core import from_json

from stipula.calls.recorded.exchanges import FORMAT, MASK, Exchange
from stipula.documents.files import DISK
from stipula.documents.format_numbers import check_format
from stipula.documents.json_parser import parse_json
from stipula.documents.pointers import Json
from stipula.documents.text import read_lines
from stipula.errors import InputError, Location

MAY_BE_MASKED = "mayBeMasked"
"""A key that reading adds, which spares all other exchanges a search for masks."""


def recording_files(patterns: Iterable[Path]) -> list[Path]:
    """Each file once. A pattern that matches nothing is an error, or a typo would hit no call."""
    files: dict[Path, Path] = {}
    for pattern in patterns:
        names = [str(pattern)] if pattern.exists() else glob.glob(str(pattern), recursive=True)  # noqa: PTH207 - the pattern may be absolute
        if not names:
            raise InputError(Location(DISK.name(pattern)), "there is no such recording")
        files |= {DISK.real(Path(name)): Path(name) for name in sorted(names)}
    return list(files.values())


class RecordingFile:
    """One file, read as a stream of exchanges, each with its number."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._is_har = False

    def position(self, number: int) -> dict[str, Json]:
        return {"file": DISK.name(self._path), "entry" if self._is_har else "line": number}

    def __iter__(self) -> Iterator[tuple[int, Exchange]]:
        is_first = True
        for number, line in enumerate(read_lines(self._path), 1):
            try:
                call = from_json(line, allow_inf_nan=False, cache_strings="keys")
                is_sound = type(call["subject"]) is str and "input" in call
            except (ValueError, LookupError, TypeError):
                call, is_sound = None, False
            if is_sound and call.get("format", FORMAT) is FORMAT:
                is_first = False
                if MASK in line:
                    call[MAY_BE_MASKED] = True
                yield number, call
            elif line.strip():
                if is_first and not is_sound and (entries := self._har_entries()) is not None:
                    self._is_har = True
                    yield from ((entry, call | {MAY_BE_MASKED: True}) for entry, call in entries)
                    return
                raise self._fault(line, number)

    def _har_entries(self) -> Iterator[tuple[int, Exchange]] | None:
        from stipula.calls.recorded.har import read_har  # it loads the whole model of HTTP

        return read_har(self._path)

    def _fault(self, line: str, number: int) -> InputError:
        location = Location(DISK.name(self._path), number)
        if line.strip() in ("{", "["):
            return InputError(location, "a recording is HAR, or has one whole call on each line")
        call = parse_json(line.rstrip("\n"), location.file, number).data
        if isinstance(call, dict):
            check_format(call.get("format", FORMAT), FORMAT, location)
        return InputError(location, "a call is an object with a subject, as a string, and an input")
