"""Edits to annotations that change no verdict of a validator, but may change behaviour."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.report import Verdict
from stipula.compare.walk.edits import Edit, Outcome, Sentence
from stipula.compare.walk.keywords import fact
from stipula.compare.walk.match import Match, spot_of
from stipula.compare.walk.shapes import Part, Slot
from stipula.documents.equality import same_json
from stipula.documents.pointers import Json
from stipula.schema import formats
from stipula.schema.logic.kinds import NULL, NUMBER, STRING

DEFAULT = "default"


class _Row(NamedTuple):
    keyword: str
    rule: str
    verdict: Verdict = "review"
    is_flag: bool = False


_OF_SLOTS = (
    _Row(DEFAULT, "default-changed"),
    _Row("readOnly", "access-changed", is_flag=True),
    _Row("writeOnly", "access-changed", is_flag=True),
    _Row("deprecated", "deprecation-changed", "compatible", is_flag=True),
)
_OF_SHAPES = tuple(
    _Row(key, "format-changed") for key in ("format", "contentEncoding", "contentMediaType")
)


def of_slots(whole: Match, matched_kinds: int) -> Iterator[Edit]:
    slots = (whole.pair.old, whole.pair.new)
    # Where only one value is possible, a default can only repeat it.
    is_constant = all(
        len(whole.compiler.summaries.of(slot.term).values or ()) == 1 for slot in slots
    )
    rows = [row for row in _OF_SLOTS if row.keyword != DEFAULT or not is_constant]
    yield from _edits(whole, rows, *map(_describing, slots))
    if slots[0].term.kinds & slots[1].term.kinds & ~matched_kinds & (STRING | NUMBER):
        yield from _edits(whole, _OF_SHAPES, slots[0].parts, slots[1].parts)


def of_shapes(match: Match) -> Iterator[Edit]:
    if match.kinds & (STRING | NUMBER):
        yield from _edits(match, _OF_SHAPES, match.old.parts, match.new.parts)


def _describing(slot: Slot) -> Sequence[Part]:
    """The parts that speak for the whole slot. In `anyOf: [X, null]`, X does."""
    shapes = [shape for shape in slot.shapes if shape.term.kinds != NULL]
    return shapes[0].parts if len(shapes) == 1 else slot.base.parts


def _edits(
    match: Match, rows: Sequence[_Row], old: Sequence[Part], new: Sequence[Part]
) -> Iterator[Edit]:
    for row in rows:
        holders = [_holder(match, row, parts) for parts in (old, new)]
        if holders == [None, None]:
            continue
        before, after = ([part.node[row.keyword]] if part else [] for part in holders)
        if not same_json(before, after):
            site = match.site(*(spot_of(part, row.keyword) if part else None for part in holders))
            outcome = Outcome(row.rule, row.verdict, _sentence(row, before, after), match.sent)
            yield Edit(row.keyword, site, (before, after), [outcome], tag=match.tag)


def _holder(match: Match, row: _Row, parts: Sequence[Part]) -> Part | None:
    part = next((part for part in parts if row.keyword in part.node), None)
    if part is None or (row.is_flag and not part.node[row.keyword]):
        return None
    is_checked = row.keyword == "format" and match.compiler.options.formats
    return None if is_checked and part.node["format"] in formats.SAMPLES else part


def _sentence(row: _Row, old: list[Json], new: list[Json]) -> Sentence:
    if row.is_flag:
        return lambda name: (
            f"{wording.opening(name)} is {'now' if new else 'no longer'} {row.keyword}."
        )
    said = fact(row.keyword, *(wording.shown(one[0]) if one else None for one in (old, new)))
    return lambda name: f"{said(name)}."
