"""Fits a Markdown document into a number of bytes, and says what it left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stipula.render.markdown_items import folded
from stipula.stack import cached_property

# Each chapter keeps this for its title, its fold, and the note on what was left out.
_FRAME_BYTES = 400


class Item(NamedTuple):
    """Holds one block in two lengths, of which the room decides."""

    full: str
    brief: str
    heading: str = ""
    """A heading is written once, before a run of items that have the same."""


@dataclass(frozen=True)
class Chapter:
    """Holds a stretch of a document that shrinks to the room that it is given."""

    title: str
    items: Sequence[Item]
    weight: int = 1
    """Chapters that do not fit whole share the room in proportion to their weights."""
    is_folded: bool = False

    @cached_property
    def _headed_items(self) -> list[Item]:
        """In these items, each heading has become a part of the first block below it."""
        items = []
        heading = ""
        for item in self.items:
            lead = ""
            if item.heading != heading:
                heading = item.heading
                lead = f"{heading}\n\n"
            shortest = min(item.full, item.brief, key=_size)
            items.append(Item(lead + item.full, lead + shortest))
        return items

    @cached_property
    def size(self) -> int:
        return sum(_size(item.full) for item in self._headed_items)

    def take(self, room: int) -> list[str]:
        """Take the first items in full, and keep up to half the room to name the others."""
        taken = []
        left = room
        still_to_name = sum(_size(item.brief) for item in self._headed_items)
        for item in self._headed_items:
            still_to_name -= _size(item.brief)
            reserved = min(still_to_name, room // 2)
            block = item.full
            if _size(block) > left - reserved:
                block = item.brief
            if _size(block) > left:
                break
            taken.append(block)
            left -= _size(block)
        return taken

    def frame(self, blocks: Sequence[str]) -> str:
        """Put the title before the blocks that were taken, and a note on the rest after them."""
        left_out = len(self.items) - len(blocks)
        if left_out:
            blocks = [*blocks, f"_{left_out:,} more did not fit. `--format html` shows all._"]
        elif sum(map(_size, blocks)) < self.size:
            blocks = [*blocks, "_Some details did not fit. `--format html` shows all._"]
        body = "\n\n".join(blocks)
        if self.is_folded:
            return folded(self.title, body)
        if self.title:
            return f"### {self.title}\n\n{body}"
        return body


def fit(chapters: Sequence[Chapter], limit: int) -> str:
    """Join the chapters. Small ones stay whole, and large ones share the room that is left."""
    chapters = [chapter for chapter in chapters if chapter.items]
    room = limit - _FRAME_BYTES * len(chapters)
    weights = sum(chapter.weight for chapter in chapters)
    texts = [""] * len(chapters)
    # The most modest go first, so that what they leave of their share passes to the others.
    by_need = sorted(enumerate(chapters), key=lambda pair: pair[1].size / pair[1].weight)
    for index, chapter in by_need:
        blocks = chapter.take(room * chapter.weight // weights)
        texts[index] = chapter.frame(blocks)
        room -= sum(map(_size, blocks))
        weights -= chapter.weight
    return "\n\n".join(texts) + "\n"


def _size(block: str) -> int:
    return len(block.encode()) + len("\n\n")
