"""Reads an ECMA-262 pattern into a tree."""

import re
from dataclasses import dataclass
from functools import lru_cache

import regress

from stipula.schema.regular import characters
from stipula.schema.regular.characters import Ranges


@dataclass(frozen=True, eq=False)
class OneOf:
    ranges: Ranges


@dataclass(frozen=True, eq=False)
class Chain:
    parts: tuple["Tree", ...]


@dataclass(frozen=True, eq=False)
class Choice:
    parts: tuple["Tree", ...]


@dataclass(frozen=True, eq=False)
class Repeat:
    part: "Tree"
    least: int
    most: int | None


@dataclass(frozen=True, eq=False)
class Anchor:
    symbol: str
    """`^`, `$`, `b` or `B`."""


@dataclass(frozen=True, eq=False)
class Lookahead:
    part: "Tree"
    is_negative: bool


@dataclass(frozen=True, eq=False)
class Lookbehind:
    """At one character. A longer one makes the tree inexact."""

    ranges: Ranges
    is_negative: bool


Tree = OneOf | Chain | Choice | Repeat | Anchor | Lookahead | Lookbehind

NOTHING_MORE = Chain(())


@dataclass(frozen=True)
class Parsed:
    tree: Tree
    is_exact: bool
    """If not, the tree only resembles the pattern: good for guesses, never for proofs."""


_QUANTIFIER = re.compile(r"(?:([*+?])|\{([0-9]{1,12})(,([0-9]{0,12}))?\})\??")
_GROUP = re.compile(r"\((\?(?::|=|!|<=|<!|P?<[^>]*>|[a-zA-Z-]*:?))?")
_CODE = re.compile(r"x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{0*([0-9a-fA-F]{1,5})\}")
_CONTROL = re.compile(r"c([a-zA-Z])")
_PROPERTY = re.compile(r"([pP])\{([\w=]+)\}")
_BACKREFERENCE = re.compile(r"\\(?:([1-9][0-9]{0,5})|k<[^>]*>)")
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_CLASSES = {"d": characters.DIGIT, "w": characters.WORD, "s": characters.SPACE}
_ESCAPES = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "b": "\b"}
_DEEPEST = 100


class _UnreadableError(Exception):
    pass


@lru_cache(maxsize=4096)
def parse(pattern: str) -> Parsed:
    parser = _Parser(pattern)
    try:
        tree = parser.choice(0)
    except (_UnreadableError, regress.RegressError):
        return Parsed(NOTHING_MORE, is_exact=False)
    return Parsed(tree, parser.is_exact and parser.at == len(pattern))


def exactly(text: str) -> Tree:
    letters = (OneOf(characters.among(character)) for character in text)
    return Chain((Anchor("^"), *letters, Anchor("$")))


class _Parser:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.at = 0
        self.is_exact = True
        self._groups: list[Tree] = []

    def choice(self, depth: int) -> Tree:
        if depth > _DEEPEST:
            raise _UnreadableError
        parts = [self._chain(depth)]
        while self._skip("|"):
            parts.append(self._chain(depth))
        return parts[0] if len(parts) == 1 else Choice(tuple(parts))

    def _chain(self, depth: int) -> Tree:
        parts: list[Tree] = []
        while self._peek() not in ("", "|", ")"):
            parts.append(self._quantified(self._atom(depth)))
        return parts[0] if len(parts) == 1 else Chain(tuple(parts))

    def _quantified(self, part: Tree) -> Tree:
        if not (match := self._take(_QUANTIFIER)):
            return part
        symbol, least, comma, most = match.groups()
        if symbol:
            return Repeat(part, *_REPEATS[symbol])
        return Repeat(part, int(least), int(most or least) if most or not comma else None)

    def _atom(self, depth: int) -> Tree:
        if match := self._take(_GROUP):
            return self._group(match[1] or "", depth)
        if match := self._take(_BACKREFERENCE):
            self.is_exact = False
            index = int(match[1] or 1) - 1
            return self._groups[index] if index < len(self._groups) else NOTHING_MORE
        for anchor in ("^", "$", "\\b", "\\B"):
            if self._skip(anchor):
                return Anchor(anchor[-1])
        if self._skip("."):
            return OneOf(characters.complement(characters.LINE_END))
        if self._skip("["):
            return OneOf(self._bracket())
        if self._peek() in "*+?{":  # possessive quantifiers and `{,3}`: engines differ
            self.is_exact = False
        return OneOf(self._member())

    def _group(self, opening: str, depth: int) -> Tree:
        index = len(self._groups)
        captures = not opening or opening.endswith(">")
        self._groups += [NOTHING_MORE] * captures
        part = self.choice(depth + 1)
        if not self._skip(")"):
            raise _UnreadableError
        if captures:
            self._groups[index] = part
        elif opening in ("?=", "?!"):
            return Lookahead(part, is_negative=opening == "?!")
        elif opening in ("?<=", "?<!") and isinstance(part, OneOf):
            return Lookbehind(part.ranges, is_negative=opening == "?<!")
        elif opening != "?:":
            self.is_exact = False
            return NOTHING_MORE if opening in ("?<=", "?<!") else part
        return part

    def _bracket(self) -> Ranges:
        is_negated = self._skip("^")
        found: list[tuple[int, int]] = []
        if self._peek() == "]":  # empty in ECMA-262, a plain bracket elsewhere
            self.is_exact = False
        while not self._skip("]"):
            if self.pattern.startswith("[:", self.at):
                self.is_exact = False
            member = self._member()
            if not self.pattern.startswith("-]", self.at) and self._skip("-"):
                member = _span(member, self._member())
            found += member
        ranges = characters.merged(found)
        return characters.complement(ranges) if is_negated else ranges

    def _member(self) -> Ranges:
        return self._escape() if self._skip("\\") else characters.among(self._next())

    def _escape(self) -> Ranges:
        if match := self._take(_CODE):
            code = int(match[1] or match[2] or match[3], 16)
            self.is_exact &= not 0xD800 <= code <= 0xDFFF
            return ((code, code),)
        if match := self._take(_CONTROL):
            return characters.among(chr(ord(match[1]) % 32))
        if match := self._take(_PROPERTY):
            ranges = characters.with_property(match[2])
            return ranges if match[1] == "p" else characters.complement(ranges)
        letter = self._next()
        if letter.isascii() and letter.lower() in _CLASSES:
            ranges = _CLASSES[letter.lower()]
            return ranges if letter.islower() else characters.complement(ranges)
        if letter == "0" and not self._peek().isdigit():
            return characters.among("\0")
        if letter not in _ESCAPES and (letter.isalnum() or letter in "<>"):
            self.is_exact = False  # `\A`, `\z` and the like belong to other dialects
            return characters.among(letter)
        return characters.among(_ESCAPES.get(letter, letter))

    def _peek(self) -> str:
        return self.pattern[self.at : self.at + 1]

    def _next(self) -> str:
        if not (character := self._peek()):
            raise _UnreadableError
        self.at += 1
        return character

    def _skip(self, text: str) -> bool:
        found = self.pattern.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def _take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if match := token.match(self.pattern, self.at):
            self.at = match.end()
        return match


def _span(first: Ranges, last: Ranges) -> Ranges:
    """`a-z`. Beside a class such as `\\w`, the hyphen stands for itself."""
    if all(len(end) == 1 and end[0][0] == end[0][1] for end in (first, last)):
        if first > last:
            raise _UnreadableError
        return ((first[0][0], last[0][0]),)
    return (*first, *last, *characters.among("-"))
