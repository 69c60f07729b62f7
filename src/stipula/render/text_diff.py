"""What differs between an old and a new value, in lines that start with `-` and `+`."""

import re
from itertools import takewhile
from operator import eq

from stipula.render.changes import Change
from stipula.render.wording import clip, compact_json

_CONTEXT = 160
_WORDS = re.compile(r"\s+|\S+")


def split_at_difference(old: str, new: str) -> tuple[str, str, str, str]:
    """The common start, the old middle, the new middle and the common end, in whole words."""
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    start = _common_length(before, after)
    head, before, after = before[:start], before[start:], after[start:]
    end = _common_length(before[::-1], after[::-1])
    old_end, new_end = len(before) - end, len(after) - end
    return (
        "".join(head),
        "".join(before[:old_end]),
        "".join(after[:new_end]),
        "".join(after[new_end:]),
    )


def _common_length(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def description_lines(change: Change, limit: int | None = None) -> list[str]:
    """Both texts around their difference, each clipped to `limit` characters."""
    head, old, new, tail = split_at_difference(*description_texts(change))
    if len(head) > _CONTEXT:
        head = "…" + head[-_CONTEXT:]
    lines = []
    for sign, key, middle in (("-", "old", old), ("+", "new", new)):
        if key in change:
            text = head + middle + clip(tail, _CONTEXT)
            shown = text if limit is None else clip(text, limit)
            lines += [f"{sign} {line}".rstrip(" ") for line in shown.split("\n")]
    return lines


def description_texts(change: Change) -> tuple[str, str]:
    old, new = (change.get(key, "") for key in ("old", "new"))
    return (
        old if isinstance(old, str) else compact_json(old),
        new if isinstance(new, str) else compact_json(new),
    )


def value_lines(change: Change, width: int) -> list[str]:
    """One line for each value. Of two long arrays, only the items that the other lacks."""
    old, new = change.get("old"), change.get("new")
    texts = {
        sign: compact_json(change[key])
        for sign, key in (("-", "old"), ("+", "new"))
        if key in change
    }
    if isinstance(old, list) and isinstance(new, list) and max(map(len, texts.values())) > width:
        texts = _differing_items(old, new) or texts
    return [f"{sign} {clip(text, width)}" for sign, text in texts.items()]


def _differing_items(old: list[object], new: list[object]) -> dict[str, str]:
    before, after = (dict.fromkeys(map(compact_json, items)) for items in (old, new))
    only = {
        "-": [item for item in before if item not in after],
        "+": [item for item in after if item not in before],
    }
    return {sign: f"[…, {', '.join(items)}]" for sign, items in only.items() if items}
