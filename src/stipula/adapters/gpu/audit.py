"""Writes and verifies the audit log, which is WorkloadTruth's hash chain, byte for byte."""

import hashlib
import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from stipula.documents.files import DISK
from stipula.documents.json_parser import parse_json
from stipula.errors import InputError, Location, StipulaError

DEFAULT_NAME = "workloadtruth.log.jsonl"
GENESIS = "0" * 64
MAX_ENTRY_BYTES = 2**20
_HASH = re.compile("[0-9a-f]{64}")
_ENTRY_START = b'{"confidence":'  # Keys are sorted, so every entry begins like this.
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


@dataclass(frozen=True)
class Verification:
    valid: bool
    message: str
    entries: int = 0
    head_hash: str | None = None
    first_bad_line: int | None = None


class _LogEnd(NamedTuple):
    head_hash: str
    missing_newline: str
    """This is a newline if the last entry lacks its own, and otherwise empty."""


def _hash(content: Mapping[str, object], previous: str) -> str:
    return hashlib.sha256((_canonical(content) + previous).encode()).hexdigest()


def append(path: Path, content: Mapping[str, object]) -> str:
    """Add an entry, and return its hash once it is on the disk."""
    if path.exists() and not DISK.is_file(path):  # A device or a pipe has no end to read.
        raise InputError(Location(DISK.name(path)), "is not a file")
    try:
        # The lock lies beside the log, where writers of other users and containers meet it too.
        with FileLock(f"{DISK.real(path)}.lock"), path.open("a+b", buffering=0) as file:
            end = _prepare_end(file, path)
            head = _hash(content, end.head_hash)
            line = _canonical({**content, "prev_hash": end.head_hash, "entry_hash": head})
            _write_whole(file, f"{end.missing_newline}{line}\n".encode())
    except OSError as error:
        reason = f"cannot be written: {error.strerror}"
        raise InputError(Location(DISK.name(path)), reason) from error
    return head


def _prepare_end(file: io.FileIO, path: Path) -> _LogEnd:
    """Find the last entry, and drop what a crash left torn behind it."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - MAX_ENTRY_BYTES))
    whole, _, unfinished = file.readall().rpartition(b"\n")
    head = _find_hash(unfinished)
    if head is not None:
        return _LogEnd(head, missing_newline="\n")

    last_line = whole.rstrip().rpartition(b"\n")[2]
    if last_line or size > MAX_ENTRY_BYTES:
        head = _find_hash(last_line)
        entry_start = b"{"
    else:
        head = GENESIS
        entry_start = _ENTRY_START  # With no entry above, this may be any other JSON file.
    torn = unfinished.strip(b"\0 \t\r")  # After a power cut, a file may end in zeros.
    is_torn_entry = torn.startswith(entry_start) or entry_start.startswith(torn)
    if head is None or not is_torn_entry:
        reason = "does not end in an audit entry in UTF-8, so nothing was added; move it away"
        raise InputError(Location(DISK.name(path)), reason)
    if unfinished:
        file.truncate(size - len(unfinished))
    return _LogEnd(head, missing_newline="")


def _find_hash(line: bytes) -> str | None:
    """Return the hash that a line claims for itself, or None if the line is no entry."""
    try:
        entry = parse_json(line.decode("utf-8-sig"), "").data
    except (InputError, UnicodeDecodeError):
        return None
    if not isinstance(entry, dict):
        return None
    head = entry.get("entry_hash")
    if isinstance(head, str) and _HASH.fullmatch(head):
        return head
    return None


def _write_whole(file: io.FileIO, data: bytes) -> None:
    """Write all of the data or, as on a full disk, none of it."""
    size = file.seek(0, os.SEEK_END)
    try:
        while data:
            written = file.write(data)
            data = data[written:]
        os.fsync(file.fileno())
    except OSError:
        file.truncate(size)
        raise


def verify(path: Path, expected_head: str | None = None) -> Verification:
    """Follow the chain. `expected_head` must be in it, though entries may have been added."""
    expected = None
    if expected_head is not None:
        expected = expected_head.strip().lower()
        if not _HASH.fullmatch(expected):
            raise StipulaError("the expected head hash must be 64 hexadecimal digits")
    if not DISK.is_file(path):
        return Verification(False, f"{DISK.name(path)} does not exist, or is not a file")

    entries = 0
    head = None
    expected_at = None
    for number, line in _read_lines(path):
        try:
            head = _follow(line, head or GENESIS)
        except ValueError as error:
            return Verification(False, f"line {number}: {error}", entries, head, number)
        entries += 1
        if head == expected:
            expected_at = entries

    message = f"chain verified, {entries} entries"
    if expected is None:
        return Verification(True, message, entries, head)
    if expected_at is None:
        message = (
            f"the expected head is not among the {entries} entries: "
            "the log was truncated or written anew"
        )
        return Verification(False, message, entries, head)
    return Verification(True, f"{message}; the expected head is entry {expected_at}", entries, head)


def _read_lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open("rb") as file:
        # A damaged byte must fail on its own line, so it is replaced and not refused.
        text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), errors="replace")
        for number, line in enumerate(iter(lambda: text.readline(MAX_ENTRY_BYTES), ""), 1):
            if line.strip() or len(line) == MAX_ENTRY_BYTES:
                yield number, line


def _follow(line: str, previous: str) -> str:
    """Return the hash of the entry on this line. Raise ValueError unless it follows `previous`."""
    if len(line) == MAX_ENTRY_BYTES:
        raise ValueError(f"longer than the limit of {MAX_ENTRY_BYTES // 2**20} MiB")
    try:
        entry = parse_json(line, "").data
    except InputError as error:
        if line.startswith(("{", "\0")) and not line.endswith("\n"):
            reason = "the entry is cut short, as by a crash; the next append drops it"
        elif previous == GENESIS:
            # The parser quotes the text, which only a file that began as a log may give away.
            reason = "not an audit entry"
        else:
            reason = error.reason
        raise ValueError(reason) from error
    if not isinstance(entry, dict):
        raise ValueError("not an audit entry")
    claimed = entry.pop("entry_hash", None)
    if entry.pop("prev_hash", None) != previous:
        raise ValueError("prev_hash mismatch: an entry before it was removed, added or moved")
    head = _hash(entry, previous)
    if claimed != head:
        raise ValueError("entry_hash mismatch: the entry was changed after it was written")
    return head
