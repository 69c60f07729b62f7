"""Strict JSON, with errors that name the line, the column and the usual cause."""

import json
import math
import re
from itertools import accumulate
from typing import NoReturn

from stipula.documents.document import Document
from stipula.documents.json_positions import LineFinder, Member, after_gap, members
from stipula.documents.limits import MAX_NESTING
from stipula.documents.pointers import Json
from stipula.errors import InputError, Location
from stipula.stack import stack_safe

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_NEITHER_QUOTE_NOR_BRACKET = bytes(set(range(256)) - set(b'"[]{}'))
_TOKEN = re.compile(rf'{_STRING}|[\[\]{{}}]|[^\s"\[\]{{}},:]++', re.DOTALL)
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}

SURROGATE = re.compile("[\ud800-\udfff]")
HALF_CHARACTER = "this string holds half of a surrogate pair, which is no Unicode character"
TOO_DEEP = f"nesting is deeper than the limit of {MAX_NESTING} levels"


class _RepeatedKeyError(Exception):
    pass


class _BadNumberError(Exception):
    pass


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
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
    def fault(offset: int, reason: str) -> InputError:
        line = first_line + text.count("\n", 0, offset)
        return InputError(Location(name, line, offset - text.rfind("\n", 0, offset)), reason)

    if (offset := _too_deep_at(text)) is not None:
        raise fault(offset, TOO_DEEP)
    try:
        data = _decode(text)
    except json.JSONDecodeError as error:
        raise fault(*_explain(error)) from error
    except _BadNumberError as error:
        token, reason = error.args
        offset = next((m.start() for m in _TOKEN.finditer(text) if m[0].startswith(token)), 0)
        raise fault(offset, reason) from error
    except _RepeatedKeyError as error:
        try:
            json.loads(text, parse_int=str)  # the search below needs text that parses to its end
        except json.JSONDecodeError as later:
            raise fault(*_explain(later)) from later
        repeat = _first_repeat(text)
        raise fault(repeat.start, f"duplicate key {repeat.key!r}") from error
    if _ESCAPED_SURROGATE.search(text):
        for match in _TOKEN.finditer(text):
            if "\\u" in match[0] and SURROGATE.search(json.loads(match[0])):
                raise fault(match.start(), HALF_CHARACTER)
    return Document(name, data, LineFinder(text, first_line))


def _too_deep_at(text: str) -> int | None:
    """Checked on the text, since the C parser would overflow its stack first."""
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return None
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    skeleton = unescaped.translate(None, _NEITHER_QUOTE_NOR_BRACKET).replace(b'""', b"").decode()
    brackets = "".join(skeleton.split('"')[::2])
    if max(accumulate(map(_STEP.__getitem__, brackets)), default=0) <= MAX_NESTING:
        return None
    depth = 0
    for match in _TOKEN.finditer(text):
        depth += _STEP.get(match[0], 0)
        if depth > MAX_NESTING:
            break
    return match.start()


def _explain(error: json.JSONDecodeError) -> tuple[int, str]:
    text, offset = error.doc, error.pos
    before, rest = text[:offset].rstrip(), text[offset:]
    if not text.strip():
        return 0, "there is no JSON here: it is empty"
    if rest.startswith(("//", "/*", "#")):
        return offset, "JSON allows no comments; remove this one, or use YAML"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return len(before) - 1, "JSON allows no trailing comma"
    if "trailing comma" in error.msg:  # Python 3.13 finds these itself
        return offset, "JSON allows no trailing comma"
    if rest.startswith(("'", "\u201c", "\u201d")):
        return offset, 'JSON strings need plain double quotes (")'
    if error.msg == "Extra data":
        return offset, "more text follows the end of the JSON value"
    return offset, f"invalid JSON: {error.msg.removesuffix(' at').removesuffix(' starting')}"


def _first_repeat(text: str) -> Member:
    pending = [after_gap(text, 0)]
    while True:
        seen: set[str] = set()
        found = members(text, pending.pop())
        for member in found:
            if member.key in seen:
                return member
            seen.add(member.key)
        pending += (member.value_start for member in reversed(found))
