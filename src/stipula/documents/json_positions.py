"""Where things stand in JSON text that is known to parse."""

import json
import re
from bisect import bisect
from typing import NamedTuple

from stipula.documents.pointers import from_pointer
from stipula.stack import cached_property, stack_safe

_GAP = re.compile(r"[\s,:]*")
_skip = json.JSONDecoder(parse_int=str).raw_decode


class Member(NamedTuple):
    """A member of an object, or an item of an array with its index as its key."""

    key: str
    start: int
    value_start: int


def after_gap(text: str, offset: int) -> int:
    """Skip white space, commas and colons."""
    gap = _GAP.match(text, offset)
    assert gap  # it may be empty
    return gap.end()


def members(text: str, start: int) -> list[Member]:
    """List the members or items of the value that begins at `start`."""
    found: list[Member] = []
    if text[start] not in "{[":
        return found
    offset = after_gap(text, start + 1)
    while text[offset] not in "}]":
        if text[start] == "{":
            key, key_end = _skip(text, offset)
            value_start = after_gap(text, key_end)
        else:
            key = str(len(found))
            value_start = offset
        found.append(Member(key, offset, value_start))
        _, value_end = _skip(text, value_start)
        offset = after_gap(text, value_end)
    return found


class LineFinder:
    """Finds the line of a pointer, reading only the containers on its way."""

    def __init__(self, text: str, first_line: int) -> None:
        self._text = text
        self._first_line = first_line
        self._containers: dict[int, dict[str, Member]] = {}

    @stack_safe
    def __call__(self, pointer: str) -> int:
        start = value_start = after_gap(self._text, 0)
        for token in from_pointer(pointer):
            if value_start not in self._containers:
                found = members(self._text, value_start)
                self._containers[value_start] = {member.key: member for member in found}
            if token not in self._containers[value_start]:
                break
            _, start, value_start = self._containers[value_start][token]
        return self._first_line + bisect(self._line_ends, start)

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self._text)]
