"""Fits a Markdown document into a number of bytes, and says what it left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stipula.render.markdown_items import folded
from stipula.stack import cached_property

# Kept for each part's title, its fold, and the note on what was left out.
_FRAME_BYTES = 400


class Item(NamedTuple):
    full: str
    brief: str
    heading: str = ""
    """Stands before the first of the items in a row that have it."""


@dataclass(frozen=True)
class Chapter:
    """A stretch of a document that shrinks to the room that it is given."""

    title: str
    items: Sequence[Item]
    weight: int = 1
    """Its claim on the room, beside the other parts that do not fit whole."""
    is_folded: bool = False

    @cached_property
    def _blocks(self) -> list[tuple[str, str]]:
        """Each item in full and in brief, with the heading that it needs."""
        blocks, heading = [], ""
        for item in self.items:
            lead = f"{item.heading}\n\n" if item.heading != heading else ""
            blocks.append((lead + item.full, lead + min(item.full, item.brief, key=_size)))
            heading = item.heading
        return blocks

    @cached_property
    def size(self) -> int:
        return sum(_size(full) for full, _ in self._blocks)

    def take(self, room: int) -> list[str]:
        """The first items in full, keeping up to half the room to name the others."""
        taken, left = [], room
        to_name = sum(_size(brief) for _, brief in self._blocks)
        for full, brief in self._blocks:
            to_name -= _size(brief)
            block = full if _size(full) <= left - min(to_name, room // 2) else brief
            if _size(block) > left:
                break
            taken.append(block)
            left -= _size(block)
        return taken

    def framed(self, blocks: Sequence[str]) -> str:
        left_out = len(self.items) - len(blocks)
        if left_out:
            blocks = [*blocks, f"_{left_out:,} more did not fit. `--format html` shows all._"]
        elif sum(map(_size, blocks)) < self.size:
            blocks = [*blocks, "_Some details did not fit. `--format html` shows all._"]
        body = "\n\n".join(blocks)
        if self.is_folded:
            return folded(self.title, body)
        return f"### {self.title}\n\n{body}" if self.title else body


def fit(parts: Sequence[Chapter], limit: int) -> str:
    """The parts in order. Small ones stay whole, and large ones share what they leave."""
    parts = [part for part in parts if part.items]
    room = limit - _FRAME_BYTES * len(parts)
    weights = sum(part.weight for part in parts)
    texts = {}
    for index, part in sorted(enumerate(parts), key=lambda pair: pair[1].size / pair[1].weight):
        blocks = part.take(room * part.weight // weights)
        texts[index] = part.framed(blocks)
        room -= sum(map(_size, blocks))
        weights -= part.weight
    return "\n\n".join(texts[index] for index in sorted(texts)) + "\n"


def _size(block: str) -> int:
    return len(block.encode()) + len("\n\n")
