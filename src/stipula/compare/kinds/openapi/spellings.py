"""The strings that spell numbers and booleans, where a value travels as text."""

import json
from typing import NamedTuple

from stipula.documents.json_types import JsonArray, JsonObject, JsonValue

_WHOLE = "^(0|-?[1-9][0-9]*)$"
_DECIMAL = r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$"


class Spelling(NamedTuple):
    """A set of values, and the set of strings that spell just those."""

    values: JsonObject
    texts: JsonObject


def _matching(pattern: str) -> JsonObject:
    return {"type": "string", "pattern": pattern}


USUAL_SPELLINGS = (
    Spelling({"type": "number"}, _matching(_DECIMAL)),
    Spelling({"type": "integer"}, _matching(_WHOLE)),
    Spelling({"type": "integer", "minimum": 0}, _matching("^(0|[1-9][0-9]*)$")),
    Spelling({"type": "integer", "minimum": 1}, _matching("^[1-9][0-9]*$")),
    Spelling({"const": 0}, {"const": "0"}),
    Spelling({"const": None}, {"const": ""}),
    Spelling({"type": "boolean"}, {"enum": ["true", "false"]}),
)


def spell_short_integers(length: int) -> Spelling:
    """Spell the integers that are written with at most so many characters."""
    values = {"type": "integer", "minimum": 1 - 10 ** (length - 1), "maximum": 10**length - 1}
    return Spelling(values, _matching(_WHOLE) | {"maxLength": length})


def spell_counts_up_to(most: int) -> Spelling:
    """Spell the integers from 1 to `most`."""
    digits = str(most)
    options = [digits]
    if len(digits) > 1:
        options.append(f"[1-9][0-9]{{0,{len(digits) - 2}}}")  # those with fewer digits
    # The others have a lower digit at the first place where they differ from `most`.
    lowest = 1
    for index, digit in enumerate(digits):
        if int(digit) > lowest:
            rest = len(digits) - index - 1
            options.append(f"{digits[:index]}[{lowest}-{int(digit) - 1}][0-9]{{{rest}}}")
        lowest = 0
    values = {"type": "integer", "minimum": 1, "maximum": most}
    return Spelling(values, _matching(f"^({'|'.join(options)})$"))


def list_same_texts(value: JsonValue) -> JsonArray:
    """List a value and any other that is written as the same text, such as 5 and "5"."""
    if isinstance(value, int | float):
        return [value, json.dumps(value)]
    if not isinstance(value, str):
        return [value]
    try:
        read = json.loads(value)
        if isinstance(read, int | float) and json.dumps(read, allow_nan=False) == value:
            return [value, read]
    except ValueError:
        pass  # it spells no number
    return [value]
