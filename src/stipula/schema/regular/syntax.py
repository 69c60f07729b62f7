"""Reads an ECMA-262 pattern into a tree."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import regress

from stipula.schema.regular import characters
from stipula.schema.regular.characters import Ranges


@dataclass(frozen=True, eq=False)
class OneOf:
    """Matches one character of a set."""

    ranges: Ranges


@dataclass(frozen=True, eq=False)
class Chain:
    """Matches its parts one after the other."""

    parts: tuple["Tree", ...]


@dataclass(frozen=True, eq=False)
class Choice:
    """Matches any one of its parts."""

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
    """Looks back at one character. A longer lookbehind makes the tree inexact."""

    ranges: Ranges
    is_negative: bool


Tree = OneOf | Chain | Choice | Repeat | Anchor | Lookahead | Lookbehind

NOTHING_MORE = Chain(())


class Parsed(NamedTuple):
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
        tree = parser.read_choice(0)
    except (_UnreadableError, regress.RegressError):
        return Parsed(NOTHING_MORE, is_exact=False)
    return Parsed(tree, parser.is_exact and parser.at == len(pattern))


def exactly(text: str) -> Tree:
    """Make the tree that matches `text` and nothing else."""
    letters = (OneOf(characters.among(character)) for character in text)
    return Chain((Anchor("^"), *letters, Anchor("$")))


class _Parser:
    """Reads a pattern from left to right. What engines disagree on clears `is_exact`."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.at = 0
        self.is_exact = True
        self._captured: list[Tree] = []

    def read_choice(self, depth: int) -> Tree:
        if depth > _DEEPEST:
            raise _UnreadableError
        parts = [self._read_chain(depth)]
        while self._skip("|"):
            parts.append(self._read_chain(depth))
        if len(parts) == 1:
            return parts[0]
        return Choice(tuple(parts))

    def _read_chain(self, depth: int) -> Tree:
        parts: list[Tree] = []
        while self._peek() not in ("", "|", ")"):
            parts.append(self._read_quantifier(self._read_atom(depth)))
        if len(parts) == 1:
            return parts[0]
        return Chain(tuple(parts))

    def _read_quantifier(self, part: Tree) -> Tree:
        quantifier = self._take(_QUANTIFIER)
        if quantifier is None:
            return part
        symbol, least, comma, most = quantifier.groups()
        if symbol:
            return Repeat(part, *_REPEATS[symbol])
        if comma and not most:
            return Repeat(part, int(least), None)
        return Repeat(part, int(least), int(most or least))

    def _read_atom(self, depth: int) -> Tree:
        group = self._take(_GROUP)
        if group:
            return self._read_group(group[1] or "", depth)
        backreference = self._take(_BACKREFERENCE)
        if backreference:
            return self._resemble_capture(int(backreference[1] or 1))
        for anchor in ("^", "$", "\\b", "\\B"):
            if self._skip(anchor):
                return Anchor(anchor[-1])
        if self._skip("."):
            return OneOf(characters.complement(characters.LINE_END))
        if self._skip("["):
            return OneOf(self._read_bracket())
        if self._peek() in "*+?{":  # possessive quantifiers and `{,3}`: engines differ
            self.is_exact = False
        return OneOf(self._read_character())

    def _resemble_capture(self, number: int) -> Tree:
        """Stand in for a backreference with the group itself, which matches more."""
        self.is_exact = False
        if number > len(self._captured):
            return NOTHING_MORE
        return self._captured[number - 1]

    def _read_group(self, opening: str, depth: int) -> Tree:
        # Groups are numbered as they open, so this one's place is kept before its parts are read.
        index = len(self._captured)
        captures = not opening or opening.endswith(">")
        if captures:
            self._captured.append(NOTHING_MORE)
        part = self.read_choice(depth + 1)
        if not self._skip(")"):
            raise _UnreadableError
        if captures:
            self._captured[index] = part
            return part
        if opening in ("?=", "?!"):
            return Lookahead(part, is_negative=opening == "?!")
        if opening in ("?<=", "?<!"):
            if isinstance(part, OneOf):
                return Lookbehind(part.ranges, is_negative=opening == "?<!")
            self.is_exact = False
            return NOTHING_MORE
        if opening != "?:":  # it sets flags
            self.is_exact = False
        return part

    def _read_bracket(self) -> Ranges:
        is_negated = self._skip("^")
        found: list[tuple[int, int]] = []
        if self._peek() == "]":  # empty in ECMA-262, a plain bracket elsewhere
            self.is_exact = False
        while not self._skip("]"):
            if self.pattern.startswith("[:", self.at):  # a POSIX class, to some engines
                self.is_exact = False
            member = self._read_character()
            if not self.pattern.startswith("-]", self.at) and self._skip("-"):
                member = _span(member, self._read_character())
            found += member
        ranges = characters.merged(found)
        if is_negated:
            return characters.complement(ranges)
        return ranges

    def _read_character(self) -> Ranges:
        if self._skip("\\"):
            return self._read_escape()
        return characters.among(self._next())

    def _read_escape(self) -> Ranges:
        """Read what follows a backslash, and return the characters that it stands for."""
        by_code = self._take(_CODE)
        if by_code:
            code = int(by_code[1] or by_code[2] or by_code[3], 16)
            if 0xD800 <= code <= 0xDFFF:  # half of a character
                self.is_exact = False
            return ((code, code),)
        control = self._take(_CONTROL)
        if control:
            return characters.among(chr(ord(control[1]) % 32))
        by_property = self._take(_PROPERTY)
        if by_property:
            return _complement_if_capital(by_property[1], characters.with_property(by_property[2]))
        letter = self._next()
        if letter.isascii() and letter.lower() in _CLASSES:
            return _complement_if_capital(letter, _CLASSES[letter.lower()])
        if letter == "0" and not self._peek().isdigit():
            return characters.among("\0")
        if letter in _ESCAPES:
            return characters.among(_ESCAPES[letter])
        if letter.isalnum() or letter in "<>":
            self.is_exact = False  # `\A`, `\z` and the like belong to other dialects
        return characters.among(letter)

    def _peek(self) -> str:
        return self.pattern[self.at : self.at + 1]

    def _next(self) -> str:
        character = self._peek()
        if not character:
            raise _UnreadableError
        self.at += 1
        return character

    def _skip(self, text: str) -> bool:
        """Move past `text` if it comes next, and tell whether it did."""
        if not self.pattern.startswith(text, self.at):
            return False
        self.at += len(text)
        return True

    def _take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        match = token.match(self.pattern, self.at)
        if match:
            self.at = match.end()
        return match


def _complement_if_capital(letter: str, ranges: Ranges) -> Ranges:
    if letter.isupper():
        return characters.complement(ranges)
    return ranges


def _span(start: Ranges, end: Ranges) -> Ranges:
    """Read a range such as `a-z`. Beside a class such as `\\w`, the hyphen stands for itself."""
    if not _is_one_character(start) or not _is_one_character(end):
        return (*start, *end, *characters.among("-"))
    if start > end:
        raise _UnreadableError
    return ((start[0][0], end[0][0]),)


def _is_one_character(ranges: Ranges) -> bool:
    return len(ranges) == 1 and ranges[0][0] == ranges[0][1]
