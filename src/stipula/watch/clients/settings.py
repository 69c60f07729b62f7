"""Reads a client's settings as leniently as the client does."""

import json
import re
from pathlib import Path
from typing import Any

from stipula.documents.document import Document
from stipula.documents.files import DISK
from stipula.documents.json_parser import parse_json
from stipula.documents.json_positions import LineFinder
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.documents.text import read_text
from stipula.documents.toml_parser import read_toml

# Each pattern passes over strings, and its group is what JSON does not allow.
_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"|(//[^\n]*+|/\*.*?\*/)', re.DOTALL)
_TRAILING_COMMA = re.compile(r'"(?:[^"\\\n]|\\.)*+"|(,)(?=\s*+[}\]])')


class _Members(dict[str, Any]):
    """An object in which the last of two equal keys counts, and which knows those keys."""

    def __init__(self, pairs: list[tuple[str, JsonValue]]) -> None:
        super().__init__()
        self.repeated: set[str] = set()
        for key, value in pairs:
            if key in self:
                self.repeated.add(key)
            self[key] = value


def read_settings(path: Path) -> Document:
    """Read TOML, or JSON that may have comments, trailing commas and repeated keys."""
    if path.suffix.lower() == ".toml":
        return read_toml(path)
    text = read_text(path)
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(_blank_group, text)
    try:
        data = json.loads(text.strip() or "{}", object_pairs_hook=_Members)
    except (ValueError, RecursionError):
        return parse_json(text, DISK.name(path))  # It raises, and says where the text is wrong.
    return Document(DISK.name(path), data, LineFinder(text, 1))


def read_if_present(path: Path) -> JsonValue:
    """Read a file that may switch servers off. One that cannot be read is an error."""
    if not path.is_file():
        return None
    data: JsonValue = read_settings(path).data
    return data


def is_repeated(table: JsonObject, key: str) -> bool:
    return isinstance(table, _Members) and key in table.repeated


def value_in(settings: JsonValue, *keys: str) -> JsonValue:
    """Follow the keys into nested objects, and return None where one is missing."""
    for key in keys:
        if not isinstance(settings, dict):
            return None
        settings = settings.get(key)
    return settings


def table_in(settings: JsonValue, *keys: str) -> JsonObject:
    table = value_in(settings, *keys)
    if isinstance(table, dict):
        return table
    return {}


def list_in(settings: JsonValue, *keys: str) -> JsonArray:
    items = value_in(settings, *keys)
    if isinstance(items, list):
        return items
    return []


def _blank_group(found: re.Match[str]) -> str:
    """Replace a comment or a trailing comma by spaces, so that errors keep their places."""
    if found[1] is None:
        return found[0]
    return re.sub(r"[^\n]", " ", found[0])
