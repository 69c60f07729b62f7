"""What differs between an old and a new value."""

import re
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from stipula.render.changes import ChangeJson
from stipula.render.wording import clip, compact_json, pretty_json

_CONTEXT = 160
_WORDS = re.compile(r"\s+|\S+")
_SIGNS = {"old": "-", "new": "+"}


class Split(NamedTuple):
    """Two texts: the words that both start with, each one's middle, and their common end."""

    head: str
    old: str
    new: str
    tail: str


def split_description(change: ChangeJson) -> Split:
    old, new = (_words(change.get(key, "")) for key in _SIGNS)
    start = _common_length(old, new)
    head, old, new = old[:start], old[start:], new[start:]
    end = _common_length(old[::-1], new[::-1])
    parts = (head, old[: len(old) - end], new[: len(new) - end], new[len(new) - end :])
    return Split(*map("".join, parts))


def _words(value: object) -> list[str]:
    return _WORDS.findall(value if isinstance(value, str) else compact_json(value))


def _common_length(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def description_lines(change: ChangeJson, limit: int | None = None) -> list[str]:
    """Both texts around their difference, after `-` and `+`, each within `limit` characters."""
    head, old, new, tail = split_description(change)
    if len(head) > _CONTEXT:
        head = "…" + head[-_CONTEXT:]
    lines = []
    for key, middle in (("old", old), ("new", new)):
        if key in change:
            text = head + middle + clip(tail, _CONTEXT)
            shown = text if limit is None else clip(text, limit)
            lines += [f"{_SIGNS[key]} {line}" for line in shown.split("\n")]
    return lines


def marked_lines(old: object, new: object) -> list[list[tuple[str, bool]]]:
    """Each value's lines, and for each line whether the other value lacks it."""
    texts = [pretty_json(value).split("\n") for value in (old, new)]
    before, after = ([line.rstrip(",") for line in lines] for lines in texts)
    blocks = SequenceMatcher(None, before, after).get_matching_blocks()
    kept = [{block[side] + n for block in blocks for n in range(block.size)} for side in (0, 1)]
    return [
        [(line, number not in same) for number, line in enumerate(lines)]
        for lines, same in zip(texts, kept, strict=True)
    ]


def value_lines(change: ChangeJson, width: int) -> list[str]:
    """One line for each value. Of two long arrays, only the items that the other lacks."""
    old, new = change.get("old"), change.get("new")
    texts = {sign: compact_json(change[key]) for key, sign in _SIGNS.items() if key in change}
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
