"""Where things stand in JSON text that is known to parse."""

import json
import re
from typing import NamedTuple

from stipula.documents.pointers import from_pointer

_GAP = re.compile(r"[\s,:]*")
_skip = json.JSONDecoder(parse_int=str).raw_decode


class Member(NamedTuple):
    key: str
    start: int
    value_start: int


def after_gap(text: str, offset: int) -> int:
    gap = _GAP.match(text, offset)
    return gap.end() if gap else offset


def members(text: str, start: int) -> list[Member]:
    """The members or items of the value that begins at `start`."""
    found: list[Member] = []
    if text[start] not in "{[":
        return found
    offset = after_gap(text, start + 1)
    while text[offset] not in "}]":
        key, value_start = str(len(found)), offset
        if text[start] == "{":
            key, key_end = _skip(text, offset)
            value_start = after_gap(text, key_end)
        found.append(Member(key, offset, value_start))
        offset = after_gap(text, _skip(text, value_start)[1])
    return found


class LineFinder:
    """Finds the line of a pointer, reading only the containers on its way."""

    def __init__(self, text: str, first_line: int) -> None:
        self._text = text
        self._first_line = first_line
        self._containers: dict[int, dict[str, Member]] = {}
        self._lines: dict[int, int] = {}

    def __call__(self, pointer: str) -> int:
        start = after_gap(self._text, 0)
        here = Member("", start, start)
        line = self._line(start, 0, self._first_line)
        for token in from_pointer(pointer):
            member = self._members(here.value_start).get(token)
            if member is None:
                break
            here, line = member, self._lines[member.start]
        return line

    def _line(self, offset: int, known_offset: int, known_line: int) -> int:
        if offset not in self._lines:
            self._lines[offset] = known_line + self._text.count("\n", known_offset, offset)
        return self._lines[offset]

    def _members(self, start: int) -> dict[str, Member]:
        if start not in self._containers:
            found = members(self._text, start)
            offset, line = start, self._lines[start]
            for member in found:
                line = self._line(member.start, offset, line)
                offset, line = (
                    member.value_start,
                    self._line(member.value_start, member.start, line),
                )
            self._containers[start] = {member.key: member for member in found}
        return self._containers[start]
