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
    firsts = [0, *(last + 1 for _, last in ranges)]
    lasts = [*(first - 1 for first, _ in ranges), _LAST]
    return tuple(pair for pair in zip(firsts, lasts, strict=True) if pair[0] <= pair[1])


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
    """The characters of `\\p{name}`. Raises `regress.RegressError` for an unknown name."""
    runs = regress.Regex(f"\\p{{{name}}}+", "u")
    found = []
    for block in (range(_SURROGATES.start), range(_SURROGATES.stop, _LAST + 1)):
        text = "".join(map(chr, block))
        data = text.encode()
        matches = (data[match.range()].decode() for match in runs.find_iter(text) or ())
        found += [(ord(run[0]), ord(run[-1])) for run in matches]
    return merged(found)


def representatives(sets: Iterable[Ranges]) -> list[str]:
    """One character for each class that `sets` cannot tell apart, the most readable first."""
    sets = list(sets)
    edges = {edge for ranges in sets for first, last in ranges for edge in (first, last + 1)}
    edges |= {0, _SURROGATES.stop}
    others = [chr(edge) for edge in sorted(edges) if edge <= _LAST and edge not in _SURROGATES]
    classes: dict[tuple[bool, ...], str] = {}
    for character in (*_READABLE, *sorted(others, key=lambda other: not other.isprintable())):
        classes.setdefault(tuple(contains(ranges, character) for ranges in sets), character)
    return list(classes.values())
