"""Finds the first place where a JSON value departs from the expected one."""

from dataclasses import dataclass

from stipula.adapters.workbench.records import as_text
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.documents.pointers import to_pointer
from stipula.render.text_diff import count_common_start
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
    return _find_difference(_Pair(expected, actual), partial=partial)


def _find_difference(whole: _Pair, *, partial: bool) -> str | None:
    pending: list[_Pair | str] = [whole]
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
                return [_describe_lacking_item(pair, index)]
        return []
    pairs = [_item_pair(pair, index) for index in range(min(len(expected), len(actual)))]
    if len(expected) == len(actual):
        return list(pairs)
    lengths = f"{pair.place} has length {len(actual)}, not {len(expected)}"
    for item in pairs:
        difference = _find_difference(item, partial=False)
        if difference:
            return [f"{lengths}, and {difference}"]
    return [lengths]


def _item_pair(lists: _Pair, index: int) -> _Pair:
    assert isinstance(lists.expected, list) and isinstance(lists.actual, list)
    return _Pair(lists.expected[index], lists.actual[index], f"{lists.pointer}/{index}")


def _describe_lacking_item(lists: _Pair, index: int) -> str:
    """Say also how the item at the same place differs, which is often the one that was meant."""
    assert isinstance(lists.actual, list)
    reason = f"{lists.place} has no item like expected item {index}"
    if index:
        reason += " after the one before"
    if index < len(lists.actual):
        difference = _find_difference(_item_pair(lists, index), partial=True)
        if difference:
            reason += f", and {difference}"
    return reason


def _contrast(expected: JsonValue, actual: JsonValue) -> str:
    """Show both values from just before the first character in which they differ."""
    texts = [as_text(expected), as_text(actual)]
    start = count_common_start(*texts) - _SHOWN_BEFORE
    if start > 0:
        texts = [f"…{text[start:]}" for text in texts]
    return f"{clip(texts[0], _SHOWN_IN_ALL)} was expected, and {clip(texts[1], _SHOWN_IN_ALL)} came"
