"""Links to the items of an array."""

from collections.abc import Iterator
from functools import partial

from stipula.compare.walk.edits import Link
from stipula.compare.walk.match import Match
from stipula.compare.walk.shapes import Part, Shape
from stipula.compare.wording import Wildcard
from stipula.schema.logic.kinds import ARRAY


def differences(match: Match) -> Iterator[Link]:
    if not match.kinds & ARRAY:
        return
    parts = (*match.old.parts, *match.new.parts)
    tail = max((len(part.node.get("prefixItems", ())) for part in parts), default=0)
    for index in range(tail + 1):
        slots = match.slots(partial(_applying, index=index))
        step = index if index < tail else Wildcard.ITEM
        yield from match.link(step, slots, index)


def _applying(shape: Shape, index: int) -> list[Part]:
    found = []
    for part in shape.having("prefixItems", "items"):
        if index < len(part.node.get("prefixItems", ())):
            found.append(part.child("prefixItems", index))
        elif "items" in part.node:
            found.append(part.child("items"))
    if found or shape.having("contains"):
        return found
    return [part.child("unevaluatedItems") for part in shape.having("unevaluatedItems")]
