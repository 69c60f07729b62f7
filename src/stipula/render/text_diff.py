"""Shows what differs between an old and a new value."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from stipula.documents.json_types import JsonArray
from stipula.render.entries import ChangeEntry
from stipula.render.wording import clip, compact_json, pretty_json

_CONTEXT_CHARACTERS = 160
_WORDS = re.compile(r"\s+|\S+")


class Split(NamedTuple):
    """Holds two texts as the words that both start with, each one's middle, and their end."""

    head: str
    old: str
    new: str
    tail: str


class MarkedLine(NamedTuple):
    text: str
    differs: bool


def split_description(change: ChangeEntry) -> Split:
    old = _split_words(change.get("old", ""))
    new = _split_words(change.get("new", ""))
    start = count_common_start(old, new)
    end = count_common_start(old[start:][::-1], new[start:][::-1])
    return Split(
        head="".join(old[:start]),
        old="".join(old[start : len(old) - end]),
        new="".join(new[start : len(new) - end]),
        tail="".join(new[len(new) - end :]),
    )


def _split_words(value: object) -> list[str]:
    if isinstance(value, str):
        return _WORDS.findall(value)
    return _WORDS.findall(compact_json(value))


def count_common_start(first: Sequence[str], second: Sequence[str]) -> int:
    count = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        count += 1
    return count


def description_lines(change: ChangeEntry, limit: int | None = None) -> list[str]:
    """Show both texts around their difference, after `-` and `+`, in `limit` characters each."""
    split = split_description(change)
    head = split.head
    if len(head) > _CONTEXT_CHARACTERS:
        head = "…" + head[-_CONTEXT_CHARACTERS:]
    tail = clip(split.tail, _CONTEXT_CHARACTERS)
    lines = []
    for key, sign, middle in (("old", "-", split.old), ("new", "+", split.new)):
        if key not in change:
            continue
        text = head + middle + tail
        if limit is not None:
            text = clip(text, limit)
        lines += [f"{sign} {line}" for line in text.split("\n")]
    return lines


def marked_lines(old: object, new: object) -> tuple[list[MarkedLine], list[MarkedLine]]:
    """Print both values, and mark each line that the other value lacks."""
    old_lines = pretty_json(old).split("\n")
    new_lines = pretty_json(new).split("\n")
    # A line that only gained a comma has not changed.
    matcher = SequenceMatcher(
        None, [line.rstrip(",") for line in old_lines], [line.rstrip(",") for line in new_lines]
    )
    marked_old = []
    marked_new = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        differs = operation != "equal"
        marked_old += [MarkedLine(line, differs) for line in old_lines[old_start:old_end]]
        marked_new += [MarkedLine(line, differs) for line in new_lines[new_start:new_end]]
    return marked_old, marked_new


def value_lines(change: ChangeEntry, width: int) -> list[str]:
    """Show each value on one line. Of two long arrays, show only the items that differ."""
    texts = {}
    if "old" in change:
        texts["-"] = compact_json(change["old"])
    if "new" in change:
        texts["+"] = compact_json(change["new"])
    old = change.get("old")
    new = change.get("new")
    is_long = any(len(text) > width for text in texts.values())
    if is_long and isinstance(old, list) and isinstance(new, list):
        texts = _show_differing_items(old, new) or texts
    return [f"{sign} {clip(text, width)}" for sign, text in texts.items()]


def _show_differing_items(old: JsonArray, new: JsonArray) -> dict[str, str]:
    before = dict.fromkeys(map(compact_json, old))
    after = dict.fromkeys(map(compact_json, new))
    differing = {
        "-": [item for item in before if item not in after],
        "+": [item for item in after if item not in before],
    }
    return {sign: f"[…, {', '.join(items)}]" for sign, items in differing.items() if items}
