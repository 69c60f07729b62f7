"""TOML, for Stipula's own settings and for users' data."""

import datetime
import math
import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from stipula.documents.document import Document, Place
from stipula.documents.files import DISK, Files
from stipula.documents.json_parser import TOO_DEEP
from stipula.documents.limits import MAX_NESTING
from stipula.documents.pointers import from_pointer, members_of
from stipula.documents.text import read_text
from stipula.errors import InputError, Location
from stipula.stack import cached_property

_POSITION = re.compile(r"(?P<reason>.*) \(at line (?P<line>\d+), column (?P<column>\d+)\)")
_HEADER_OR_KEY = re.compile(r"\s*(?:\[(?P<array>\[)?(?P<header>[^\[\]=]+)\]|(?P<key>[^=#\[\]]+)=)")
_KEY_PART = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([\w-]+))""")

_Keys = tuple[str, ...]


class _Entry(NamedTuple):
    """The line on which a key is first written, and the keys below it."""

    line: int
    below: dict[str, "_Entry"]


def read_toml(path: Path, files: Files = DISK) -> Document:
    """Read a file with TOML's own types, which include dates and infinities."""
    text = read_text(path, files)
    name = files.name(path)
    try:
        return Document(name, tomllib.loads(text), _TomlLines(text))
    except RecursionError as error:
        raise InputError(Location(name), TOO_DEEP) from error
    except ValueError as error:
        found = _POSITION.fullmatch(str(error))
        if found is None:
            raise InputError(Location(name), f"invalid TOML: {error}") from error
        location = Location(name, int(found["line"]), int(found["column"]))
        raise InputError(location, f"invalid TOML: {found['reason']}") from error


def read_toml_as_json(path: Path, files: Files = DISK) -> Document:
    """Read a file as a JSON value. A date or a time becomes its text in RFC 3339."""
    document = read_toml(path, files)
    pending: list[tuple[Any, tuple[str | int, ...]]] = [(document.data, ())]
    for container, keys in pending:
        if len(keys) >= MAX_NESTING:
            raise Place(document).error(TOO_DEEP)
        for key, value in members_of(container):
            if isinstance(value, dict | list):
                pending.append((value, (*keys, key)))
            elif isinstance(value, datetime.date | datetime.time):
                container[key] = value.isoformat()
            elif isinstance(value, float) and not math.isfinite(value):
                raise Place(document).child(*keys, key).error(f"{value} is not a JSON number")
    return document


class _TomlLines:
    """Finds the first header or key that spells the longest start of a pointer."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __call__(self, pointer: str) -> int | None:
        line = None
        entries = self._top_level
        for key in from_pointer(pointer):
            if key not in entries:
                break
            line, entries = entries[key]
        return line

    @cached_property
    def _top_level(self) -> dict[str, _Entry]:
        """Read the text line by line, because tomllib keeps no positions."""
        top_level: dict[str, _Entry] = {}
        table: _Keys = ()
        lengths: Counter[_Keys] = Counter()
        for number, line in enumerate(self._text.split("\n"), 1):
            found = _HEADER_OR_KEY.match(line)
            if found is None:
                continue
            if found["key"]:
                keys = table + _split_key(found["key"])
            else:
                table = _enter_table(_split_key(found["header"]), bool(found["array"]), lengths)
                keys = table
            entries = top_level
            for key in keys:
                entries = entries.setdefault(key, _Entry(number, {})).below
        return top_level


def _split_key(dotted: str) -> _Keys:
    return tuple("".join(spellings) for spellings in _KEY_PART.findall(dotted))


def _enter_table(header: _Keys, is_array: bool, lengths: Counter[_Keys]) -> _Keys:
    """Add the index of the latest item to each array of tables in a header.

    `lengths` counts the items of those arrays so far.
    """
    keys: _Keys = ()
    for position, key in enumerate(header, 1):
        keys += (key,)
        if is_array and position == len(header):
            lengths[keys] += 1
        if lengths[keys]:
            keys += (str(lengths[keys] - 1),)
    return keys
