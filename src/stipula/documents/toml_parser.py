"""TOML, for configuration."""

import re
import tomllib
from functools import partial
from pathlib import Path

from stipula.documents.document import Document
from stipula.documents.files import DISK, Files
from stipula.documents.json_parser import TOO_DEEP
from stipula.documents.pointers import from_pointer
from stipula.documents.text import read_text
from stipula.errors import InputError, Location

_POSITION = re.compile(r"(.*) \(at line (\d+), column (\d+)\)")
_HEADER_OR_KEY = re.compile(r"\s*(?:\[\[?(?P<header>[^\[\]=]+)\]|(?P<key>[^=#\[\]]+)=)")
_KEY_PART = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([\w-]+))""")


def read_toml(path: Path, files: Files = DISK) -> Document:
    text, name = read_text(path, files), files.name(path)
    try:
        return Document(name, tomllib.loads(text), partial(_line_of, text))
    except RecursionError as error:
        raise InputError(Location(name), TOO_DEEP) from error
    except ValueError as error:
        location, reason = Location(name), str(error)
        if found := _POSITION.fullmatch(reason):
            location, reason = Location(name, int(found[2]), int(found[3])), found[1]
        raise InputError(location, f"invalid TOML: {reason}") from error


def _line_of(text: str, pointer: str) -> int | None:
    """The header or key that spells the longest start of `pointer`: tomllib keeps no positions."""
    wanted = from_pointer(pointer)
    best, best_line = 0, None
    table: tuple[str, ...] = ()
    for number, line in enumerate(text.split("\n"), 1):
        if not (found := _HEADER_OR_KEY.match(line)):
            continue
        path = tuple(map("".join, _KEY_PART.findall(found["header"] or found["key"])))
        if found["header"]:
            table = path
        else:
            path = table + path
        if len(path) > best and wanted[: len(path)] == path:
            best, best_line = len(path), number
    return best_line
