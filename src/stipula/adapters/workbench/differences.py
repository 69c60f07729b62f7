"""Finds the first place where a JSON value departs from the expected one."""

from dataclasses import dataclass

from stipula.adapters.workbench.records import as_text
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.documents.pointers import to_pointer
from stipula.render.wording import clip

_SHOWN_BEFORE = 20
_SHOWN_IN_ALL = 80


@dataclass(frozen=True)
class _Pair:
    expected: JsonValue
    actual: JsonValue
    pointer: str = ""

    @property
    def place(self) -> str:
        return self.pointer or "the value"


def first_difference(expected: JsonValue, actual: JsonValue, *, partial: bool) -> str | None:
    """Say where the two differ, or give None.

    With `partial`, objects may have more members, and arrays more items between the expected ones.
    """
    pending: list[_Pair | str] = [_Pair(expected, actual)]
    while pending:
        pair = pending.pop()
        if isinstance(pair, str):
            return pair
        if isinstance(pair.expected, dict) and isinstance(pair.actual, dict):
            pending += reversed(_pair_members(pair, pair.expected, pair.actual, partial))
        elif isinstance(pair.expected, list) and isinstance(pair.actual, list):
            pending += reversed(_pair_items(pair, pair.expected, pair.actual, partial))
        elif not same_json(pair.expected, pair.actual):
            return f"{pair.place} differs: {_contrast(pair.expected, pair.actual)}"
    return None


def _pair_members(
    pair: _Pair, expected: JsonObject, actual: JsonObject, partial: bool
) -> list[_Pair | str]:
    """List, for each name, the two values to compare or else the difference."""
    found: list[_Pair | str] = []
    for name in expected | actual:
        pointer = pair.pointer + to_pointer([name])
        if name not in actual:
            found.append(f"{pointer} is missing")
        elif name in expected:
            found.append(_Pair(expected[name], actual[name], pointer))
        elif not partial:
            found.append(f"{pointer} is not expected")
    return found


def _pair_items(
    pair: _Pair, expected: JsonArray, actual: JsonArray, partial: bool
) -> list[_Pair | str]:
    if partial:
        # Each search goes on from where the one before has ended, so the order counts.
        remaining = iter(actual)
        for index, wanted in enumerate(expected):
            if all(first_difference(wanted, item, partial=True) for item in remaining):
                order = " after the one before" if index else ""
                return [f"{pair.place} has no item like expected item {index}{order}"]
        return []
    if len(expected) != len(actual):
        return [f"{pair.place} has length {len(actual)}, not {len(expected)}"]
    return [
        _Pair(wanted, actual[index], f"{pair.pointer}/{index}")
        for index, wanted in enumerate(expected)
    ]


def _contrast(expected: JsonValue, actual: JsonValue) -> str:
    """Show both values from just before the first character in which they differ."""
    texts = [as_text(expected), as_text(actual)]
    start = -_SHOWN_BEFORE
    for left, right in zip(*texts, strict=False):
        if left != right:
            break
        start += 1
    if start > 0:
        texts = [f"…{text[start:]}" for text in texts]
    return f"{clip(texts[0], _SHOWN_IN_ALL)} was expected, and {clip(texts[1], _SHOWN_IN_ALL)} came"
