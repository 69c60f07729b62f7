"""Reads files of recorded calls: JSON Lines as `schemas/calls.json` describes them, or HAR."""

import glob
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from stipula.calls.recorded.exchanges import FORMAT, Exchange
from stipula.documents.files import DISK
from stipula.documents.format_numbers import check_format
from stipula.documents.json_parser import parse_json
from stipula.documents.json_types import JsonArray, JsonObject
from stipula.documents.text import read_lines
from stipula.errors import InputError, Location
from stipula.secrets.masking import MASK

_START_OF_CALL = f'{{"format":{FORMAT},"time":'
_NOT_A_CALL = "a call is an object with a subject, as a string, and an input"


def recording_files(patterns: Iterable[Path]) -> list[Path]:
    """List each file once. A pattern that matches nothing is an error, lest a typo hit no call."""
    files: dict[Path, Path] = {}
    for pattern in patterns:
        names = [str(pattern)]
        if not pattern.exists():
            names = glob.glob(str(pattern), recursive=True)  # noqa: PTH207 - it may be absolute
        if not names:
            raise InputError(Location(DISK.name(pattern)), "there is no such recording")
        for name in sorted(names):
            files[DISK.real(Path(name))] = Path(name)
    return list(files.values())


class RecordingFile:
    """One file, read as a stream of exchanges, each with the number of its line or entry."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._name = DISK.name(path)
        self._is_har = False
        self.skipped = 0
        """How many lines or entries could not be read so far, as after a full disk."""

    def position(self, number: int) -> JsonObject:
        """Say where an exchange is, as a report does."""
        if self._is_har:
            return {"file": self._name, "entry": number}
        return {"file": self._name, "line": number}

    def __iter__(self) -> Iterator[tuple[int, Exchange]]:
        self.skipped = 0
        has_calls = False
        first_fault = None
        for number, line in enumerate(read_lines(self._path, errors="surrogateescape"), 1):
            # This loop sets the speed of `--calls`, so a sound line takes no call of our own.
            try:
                call = from_json(line, allow_inf_nan=False, cache_strings="keys")
                is_call = type(call["subject"]) is str and "input" in call
            except (ValueError, LookupError, TypeError):
                is_call = False
            if not is_call or call.get("format", FORMAT) is not FORMAT:
                if not line.strip():
                    continue
                is_first = not has_calls and first_fault is None
                if is_first and not is_call:
                    entries = self._find_har_entries()
                    if entries is not None:
                        yield from self._read_har(entries)
                        return
                fault = self._diagnose(line, number, is_first)
                first_fault = first_fault or fault
                self.skipped += 1
                call = _find_call_after_tear(line)
                if call is None:
                    continue
            has_calls = True
            if MASK in line:
                call["mayBeMasked"] = True
            yield number, call
        if first_fault and not has_calls:  # It is no recording at all.
            raise first_fault

    def _diagnose(self, line: str, number: int, is_first: bool) -> InputError:
        """Return the error for a torn line, which is skipped.

        A line that is whole but wrong raises its error, because whatever wrote it is at fault.
        """
        location = Location(self._name, number)
        if is_first and line.strip() in ("{", "["):
            raise InputError(location, "a recording is HAR, or has one whole call on each line")
        try:
            text = line.encode(errors="replace").decode()
            value = parse_json(text.rstrip("\n"), self._name, number).data
        except InputError as fault:
            if _is_nearly_json(line):
                raise
            return fault
        if text != line:
            raise InputError(location, "is not Unicode text: save it as UTF-8")
        if isinstance(value, dict):
            check_format(value.get("format", FORMAT), FORMAT, location)
        raise InputError(location, _NOT_A_CALL)

    def _find_har_entries(self) -> JsonArray | None:
        from stipula.calls.recorded.har import find_entries  # It loads the whole model of HTTP.

        return find_entries(self._path)

    def _read_har(self, entries: JsonArray) -> Iterator[tuple[int, Exchange]]:
        from stipula.calls.recorded.har import BadEntryError, read_entry

        self._is_har = True
        for number, entry in enumerate(entries, 1):
            try:
                calls = read_entry(entry, self._path.parent)
            except BadEntryError:
                self.skipped += 1
                continue
            for call in calls:
                call["mayBeMasked"] = True
                yield number, call
        if entries and self.skipped == len(entries):
            location = Location(self._name, pointer="/log/entries/0")
            raise InputError(location, "no entry has a request and a response as HAR has them")


def _is_nearly_json(line: str) -> bool:
    """Tell whether a line is whole, but for a comma at its end or a number such as NaN."""
    try:
        return isinstance(json.loads(line.rstrip().removesuffix(",")), dict)
    except (ValueError, RecursionError):
        return False


def _find_call_after_tear(line: str) -> Any:
    """Find the whole call that a second recorder has appended to a torn line, if there is one."""
    start = line.rfind(_START_OF_CALL)
    if start > 0:
        with suppress(ValueError, TypeError):
            call = from_json(line[start:], allow_inf_nan=False)
            if type(call.get("subject")) is str and "input" in call:
                return call
    return None
