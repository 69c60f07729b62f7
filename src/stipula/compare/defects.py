"""What can still be said about a side whose schema is defective."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stipula.compare.pending import PendingFinding, SubjectPair
from stipula.compare.report import Use
from stipula.contract.model import Defect, Side

NOT_COMPARED = "not-compared"


class SidePair(NamedTuple):
    old: Side
    new: Side


def find_readable_sides(old: Side, new: Side) -> SidePair | None:
    """Return two sides with schemas that can be compared, if there are such.

    A defect that both versions share does not hide the edits beside it. The sides are then
    compared without their defective keywords.
    """
    if old.schema and new.schema:
        return SidePair(old, new)
    before = old.readable
    after = new.readable
    if not (before and after and before.schema and after.schema):
        return None
    if old.unread != new.unread:
        return None
    return SidePair(before, after)


def describe_defect(defect: Defect, *, is_new: bool) -> str:
    version = "old"
    if is_new:
        version = "new"
    return f"This cannot be compared, because the {version} version is defective: {defect.message}."


def judge_outside_references(pairs: Iterable[SubjectPair]) -> Iterator[PendingFinding]:
    """Report each reference that both versions have to a URL or a file that is not at hand.

    What lies behind it may have changed although the reference has not.
    """
    defects: dict[str, Defect] = {}
    users: dict[str, list[SubjectPair]] = defaultdict(list)
    for pair in pairs:
        if not any(_outside_defects(pair.old.sides.values())):
            continue
        for defect in _outside_defects(pair.new.sides.values()):
            reference = str(defect.outside_reference)
            defects.setdefault(reference, defect)
            users[reference].append(pair)
    for reference, defect in defects.items():
        message = f"What lies behind a reference was not compared, because {defect.message}."
        finding = PendingFinding(NOT_COMPARED, "", message, defect.place, [reference])
        finding.affects = tuple(sorted({pair.new.name for pair in users[reference]}))
        finding.uses = tuple(dict.fromkeys(Use(pair.old.name) for pair in users[reference]))
        yield finding


def _outside_defects(sides: Iterable[Side]) -> Iterator[Defect]:
    for side in sides:
        if side.defect and side.defect.is_outside:
            yield side.defect
