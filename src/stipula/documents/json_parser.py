"""Strict JSON, with errors that name the line, the column and the usual cause."""

import json
import math
import re
from itertools import accumulate
from typing import NamedTuple, NoReturn

from stipula.documents.document import Document
from stipula.documents.json_positions import LineFinder, after_gap, members
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.limits import MAX_NESTING
from stipula.errors import InputError, Location
from stipula.stack import stack_safe

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_NEITHER_QUOTE_NOR_BRACKET = bytes(set(range(256)) - set(b'"[]{}'))
_TOKEN = re.compile(rf'{_STRING}|[\[\]{{}}]|[^\s"\[\]{{}},:]++', re.DOTALL)
_ESCAPED_QUOTE_OR_BACKSLASH = re.compile(rb'\\[\\"]')
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}

SURROGATE = re.compile("[\ud800-\udfff]")
HALF_CHARACTER = "this string holds half of a surrogate pair, which is no Unicode character"
TOO_DEEP = f"nesting is deeper than the limit of {MAX_NESTING} levels"


class _RepeatedKeyError(Exception):
    pass


class _BadNumberError(Exception):
    def __init__(self, token: str, reason: str) -> None:
        self.token = token
        self.reason = reason


class _Fault(NamedTuple):
    offset: int
    reason: str


def _object(pairs: list[tuple[str, JsonValue]]) -> JsonObject:
    result = dict(pairs)
    if len(result) < len(pairs):
        raise _RepeatedKeyError
    return result


def _constant(token: str) -> NoReturn:
    raise _BadNumberError(token, f"{token} is not a JSON number")


def _decimal(token: str) -> float:
    number = float(token)
    if math.isinf(number):
        raise _BadNumberError(token, f"{token[:40]} is too large for a 64-bit float")
    return number


def _integer(token: str) -> int:
    try:
        return int(token)
    except ValueError as error:
        raise _BadNumberError(token, "this integer has too many digits") from error


_decode = json.JSONDecoder(
    object_pairs_hook=_object, parse_constant=_constant, parse_float=_decimal, parse_int=_integer
).decode


@stack_safe
def parse_json(text: str, name: str, first_line: int = 1) -> Document:
    """Parse JSON text, which starts on `first_line` of the file `name`."""

    def error_for(fault: _Fault) -> InputError:
        line = first_line + text.count("\n", 0, fault.offset)
        column = fault.offset - text.rfind("\n", 0, fault.offset)
        return InputError(Location(name, line, column), fault.reason)

    # This is checked on the text, since the C parser would overflow its stack first.
    if _is_too_deep(text):
        raise error_for(_find_deep_bracket(text))
    try:
        data = _decode(text)
    except json.JSONDecodeError as error:
        raise error_for(_explain(error)) from error
    except _BadNumberError as error:
        raise error_for(_find_number(text, error)) from error
    except _RepeatedKeyError as error:
        raise error_for(_find_repeated_key(text)) from error
    half_character = _find_half_character(text)
    if half_character:
        raise error_for(half_character)
    return Document(name, data, LineFinder(text, first_line))


def _is_too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return False
    # Whole-text operations are many times faster than reading token by token.
    unescaped = _ESCAPED_QUOTE_OR_BACKSLASH.sub(b"", text.encode(errors="replace"))
    skeleton = unescaped.translate(None, _NEITHER_QUOTE_NOR_BRACKET).replace(b'""', b"").decode()
    outside_strings = "".join(skeleton.split('"')[::2])
    depths = accumulate([_STEP[bracket] for bracket in outside_strings])
    return max(depths, default=0) > MAX_NESTING


def _find_deep_bracket(text: str) -> _Fault:
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += _STEP.get(token[0], 0)
        if depth > MAX_NESTING:
            return _Fault(token.start(), TOO_DEEP)
    return _Fault(0, TOO_DEEP)


def _find_number(text: str, error: _BadNumberError) -> _Fault:
    for token in _TOKEN.finditer(text):
        if token[0].startswith(error.token):
            return _Fault(token.start(), error.reason)
    return _Fault(0, error.reason)


def _find_half_character(text: str) -> _Fault | None:
    if _ESCAPED_SURROGATE.search(text):
        for token in _TOKEN.finditer(text):
            if "\\u" in token[0] and SURROGATE.search(json.loads(token[0])):
                return _Fault(token.start(), HALF_CHARACTER)
    return None


def _find_repeated_key(text: str) -> _Fault:
    try:
        json.loads(text, parse_int=str)  # the search below needs text that parses to its end
    except json.JSONDecodeError as error:
        return _explain(error)
    pending = [after_gap(text, 0)]
    while True:
        seen: set[str] = set()
        found = members(text, pending.pop())
        for member in found:
            if member.key in seen:
                return _Fault(member.start, f"duplicate key {member.key!r}")
            seen.add(member.key)
        pending += [member.value_start for member in reversed(found)]


def _explain(error: json.JSONDecodeError) -> _Fault:
    """Name the usual cause of a syntax error, where the text around it shows one."""
    offset = error.pos
    before = error.doc[:offset].rstrip()
    rest = error.doc[offset:]
    if not error.doc.strip():
        return _Fault(0, "there is no JSON here: it is empty")
    if rest.startswith(("//", "/*", "#")):
        return _Fault(offset, "JSON allows no comments; remove this one, or use YAML")
    if before.endswith(",") and rest.startswith(("}", "]")):
        return _Fault(len(before) - 1, "JSON allows no trailing comma")
    if "trailing comma" in error.msg:  # Python 3.13 finds these itself
        return _Fault(offset, "JSON allows no trailing comma")
    if rest.startswith(("'", "\u201c", "\u201d")):
        return _Fault(offset, 'JSON strings need plain double quotes (")')
    if error.msg == "Extra data":
        return _Fault(offset, "more text follows the end of the JSON value")
    message = error.msg.removesuffix(" at").removesuffix(" starting")
    return _Fault(offset, f"invalid JSON: {message}")
