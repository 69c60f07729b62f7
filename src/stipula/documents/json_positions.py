"""Where things stand in JSON text that is known to parse."""

import json
import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from stipula.documents.pointers import from_pointer
from stipula.stack import cached_property, stack_safe

_GAP = re.compile(r"[\s,:]*")
_BLOCK = 4096  # characters, whose lines are counted together
# Only the end of a value is wanted, so each object in it is dropped as soon as it is read.
_skip = json.JSONDecoder(parse_int=str, object_hook=len).raw_decode


class Member(NamedTuple):
    """A member of an object, or an item of an array with its index as its key."""

    key: str
    start: int
    value_start: int


class _Container(NamedTuple):
    members: list[Member]
    end: int


def after_gap(text: str, offset: int) -> int:
    """Skip white space, commas and colons."""
    gap = _GAP.match(text, offset)
    assert gap  # it may be empty
    return gap.end()


def members(text: str, start: int) -> list[Member]:
    """List the members or items of the value that begins at `start`."""
    return _read_container(text, start, lambda member: _skip(text, member.value_start)[1]).members


def _read_container(text: str, start: int, find_end: Callable[[Member], int]) -> _Container:
    """Read the value that begins at `start`. `find_end` says where each member's value ends."""
    found: list[Member] = []
    if text[start] not in "{[":
        return _Container(found, _skip(text, start)[1])
    offset = after_gap(text, start + 1)
    while text[offset] not in "}]":
        if text[start] == "{":
            key, key_end = _skip(text, offset)
            value_start = after_gap(text, key_end)
        else:
            key = str(len(found))
            value_start = offset
        found.append(Member(key, offset, value_start))
        offset = after_gap(text, find_end(found[-1]))
    return _Container(found, offset + 1)


class LineFinder:
    """Finds the line of a pointer, reading only the containers on its way."""

    def __init__(self, text: str, first_line: int) -> None:
        self._text = text
        self._first_line = first_line
        self._containers: dict[int, dict[str, Member]] = {}

    @stack_safe
    def __call__(self, pointer: str) -> int:
        start = value_start = after_gap(self._text, 0)
        tokens = from_pointer(pointer)
        for depth, token in enumerate(tokens):
            if value_start not in self._containers:
                self._index(value_start, tokens[depth:])
            if token not in self._containers[value_start]:
                break
            _, start, value_start = self._containers[value_start][token]
        block = start // _BLOCK
        within_block = self._text.count("\n", block * _BLOCK, start)
        return self._first_line + self._lines_before_blocks[block] + within_block

    def _index(self, start: int, tokens: Sequence[str]) -> int:
        """Note the members of a value and of those that `tokens` lead to. Return where it ends."""

        def find_end(member: Member) -> int:
            # A member that was skipped here would have to be read a second time.
            if member.key == tokens[0] and len(tokens) > 1:
                return self._index(member.value_start, tokens[1:])
            return _skip(self._text, member.value_start)[1]

        container = _read_container(self._text, start, find_end)
        self._containers[start] = {member.key: member for member in container.members}
        return container.end

    @cached_property
    def _lines_before_blocks(self) -> list[int]:
        starts = range(0, len(self._text), _BLOCK)
        counts = [self._text.count("\n", start, start + _BLOCK) for start in starts]
        return list(accumulate(counts, initial=0))
