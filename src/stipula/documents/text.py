"""Bytes to text: UTF-8, or UTF-16 as PowerShell writes it, with or without a byte-order mark."""

import io
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from stipula.documents.files import DISK, Files, check_size, unreadable
from stipula.documents.limits import MAX_FILE_BYTES
from stipula.errors import InputError, Location

_NOT_UNICODE = "is not UTF-8 or UTF-16 text; save it as UTF-8"


def read_text(path: Path, files: Files = DISK) -> str:
    """Read the file's text, with every line ending as a newline."""
    data = files.read_bytes(path)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(Location(files.name(path), line), _NOT_UNICODE) from error
    if "\r" not in text:
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: Path, errors: str = "strict") -> Iterator[str]:
    """Yield the lines of a file of any size, each with its newline."""
    name = DISK.name(path)
    try:
        with path.open("rb") as file:
            text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), errors)
            lines = iter(partial(text.readline, MAX_FILE_BYTES + 1), "")
            for number, line in enumerate(lines, 1):
                if len(line) > MAX_FILE_BYTES:  # naming each of a million lines would show
                    check_size(len(line), f"{name}:{number}")
                yield line
    except OSError as error:
        raise unreadable(path, error) from error
    except UnicodeDecodeError as error:
        raise InputError(Location(name), _NOT_UNICODE) from error
