"""Sets of characters, as sorted ranges of code points."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from string import ascii_lowercase, ascii_uppercase, digits, punctuation

import regress

Ranges = tuple[tuple[int, int], ...]

_LAST = 0x10FFFF
_SURROGATES = range(0xD800, 0xE000)
_READABLE = ascii_lowercase + digits + ascii_uppercase + "-_. " + punctuation + "é\n\t"


def merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    """Sort the ranges, and join those that touch."""
    result: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if result and first <= result[-1][1] + 1:
            result[-1] = (result[-1][0], max(last, result[-1][1]))
        else:
            result.append((first, last))
    return tuple(result)


def among(characters: str) -> Ranges:
    return merged((ord(character), ord(character)) for character in characters)


def complement(ranges: Ranges) -> Ranges:
    gaps = []
    start = 0
    for first, last in ranges:
        if start < first:
            gaps.append((start, first - 1))
        start = last + 1
    if start <= _LAST:
        gaps.append((start, _LAST))
    return tuple(gaps)


def contains(ranges: Ranges, character: str) -> bool:
    index = bisect_right(ranges, (ord(character), _LAST))
    return index > 0 and ord(character) <= ranges[index - 1][1]


ANY = complement(())
DIGIT = among(digits)
WORD = among(ascii_lowercase + ascii_uppercase + digits + "_")
LINE_END = among("\n\r\u2028\u2029")
SPACE = merged([*LINE_END, *among("\t\v\f \xa0\u1680\u202f\u205f\u3000\ufeff"), (0x2000, 0x200A)])


@cache
def with_property(name: str) -> Ranges:
    """Find the characters of `\\p{name}`. Raise `regress.RegressError` for an unknown name."""
    runs = regress.Regex(f"\\p{{{name}}}+", "u")
    found = []
    for block in (range(_SURROGATES.start), range(_SURROGATES.stop, _LAST + 1)):
        text = "".join(map(chr, block))
        data = text.encode()
        for match in runs.find_iter(text) or ():
            run = data[match.range()].decode()  # regress counts in bytes
            found.append((ord(run[0]), ord(run[-1])))
    return merged(found)


def representatives(sets: Iterable[Ranges]) -> list[str]:
    """Choose one character of each class that `sets` tell apart, the most readable first."""
    sets = list(sets)
    # Each class starts at one of these.
    edges = {0, _SURROGATES.stop}
    for ranges in sets:
        for first, last in ranges:
            edges.update((first, last + 1))
    others = [chr(edge) for edge in sorted(edges) if edge <= _LAST and edge not in _SURROGATES]
    others.sort(key=lambda other: not other.isprintable())
    classes: dict[tuple[bool, ...], str] = {}
    for character in (*_READABLE, *others):
        classes.setdefault(tuple(contains(ranges, character) for ranges in sets), character)
    return list(classes.values())
