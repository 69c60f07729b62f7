"""Pairs the subjects that clients know by name, and judges what all their kinds have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from stipula.compare.comparison import Question, open_comparison
from stipula.compare.context import ComparisonContext
from stipula.compare.defects import describe_defect, find_readable_sides, judge_outside_references
from stipula.compare.pending import PendingFinding, SubjectPair, judge_presence
from stipula.compare.policy import BOTH
from stipula.contract.http import basis_of
from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Side, Subject
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonArray, JsonValue

PairsJudge = Callable[[ComparisonContext, list[SubjectPair]], Iterable[PendingFinding]]


@dataclass(frozen=True)
class NamedSubjects:
    """The judge for a kind whose subjects pair by name. What it has no rule for never passes."""

    judge_pairs: PairsJudge | None
    """Judges the subjects that both contracts have."""
    sides: tuple[str, ...] = ()
    """The sides that `judge_pairs` knows. Any other is judged by its direction alone."""

    def __call__(
        self, context: ComparisonContext, old: list[Subject], new: list[Subject]
    ) -> Iterator[PendingFinding]:
        old_by_name = {subject.name: subject for subject in old}
        new_by_name = {subject.name: subject for subject in new}
        pairs = []
        superseded = {}
        for name in old_by_name | new_by_name:
            if context.policy.subjects and name not in context.policy.subjects:
                continue
            before = old_by_name.get(name)
            after = new_by_name.get(name)
            if before and after and before.kind is after.kind:
                pairs.append(SubjectPair(before, after))
                yield from self._judge_unknown_parts(context, pairs[-1])
            else:
                yield from judge_presence(before, after, context.new)
            if after and _is_defective_change(context, before, after):
                finding = _defective_finding(context, before or after, after)
                if before and _can_be_read_anyway(before, after):
                    superseded[name] = (finding.identity,)
                else:
                    yield finding

        yield from judge_outside_references(pairs)
        if self.judge_pairs:
            for finding in self.judge_pairs(context, pairs):
                finding.supersedes = superseded.get(finding.subject, ())
                yield finding

    def _judge_unknown_parts(
        self, context: ComparisonContext, pair: SubjectPair
    ) -> Iterator[PendingFinding]:
        if self.judge_pairs is None:
            yield from _refuse_change(
                pair.new, "", dict(pair.old.metadata), dict(pair.new.metadata)
            )
        for name in {**pair.old.sides, **pair.new.sides}:
            if name in self.sides:
                continue
            old = pair.old.sides.get(name)
            new = pair.new.sides.get(name)
            if old and new and new.direction and old.direction == new.direction:
                for finding in judge_questions(context, ask_about(pair.new.name, old, new)):
                    yield replace(finding, part=new.part)
            else:
                yield from _refuse_change(pair.new, name, _write_side(old), _write_side(new))


def ask_about(subject: str, old: Side, new: Side) -> list[Question]:
    """Return the question about two versions of a side, or none if they cannot be read."""
    sides = find_readable_sides(old, new)
    if sides is None or new.direction is None:
        return []
    assert sides.old.schema and sides.new.schema
    return [Question(subject, sides.old.schema, sides.new.schema, new.direction)]


def judge_questions(
    context: ComparisonContext, questions: Sequence[Question]
) -> Iterator[PendingFinding]:
    comparisons = [open_comparison(context, question) for question in questions]
    for comparison in comparisons:
        if comparison:
            yield from comparison.judge()


def _refuse_change(
    subject: Subject, part: str, old: JsonValue, new: JsonValue
) -> Iterator[PendingFinding]:
    if not same_json(old, new):
        message = f"No rule judges this change to the {part or subject.kind.noun}."
        yield PendingFinding(
            "undecided", subject.name, message, subject.place, [old, new], part=part
        )


def _write_side(side: Side | None) -> JsonArray | None:
    if side is None:
        return None
    return [side.direction, side.schema and side.schema.standalone()]


def _is_defective(subject: Subject | None) -> bool:
    if subject is None:
        return False
    return bool(subject.defects) or len(subject.schemas) < len(subject.sides)


def _is_defective_change(context: ComparisonContext, old: Subject | None, new: Subject) -> bool:
    if not (_is_defective(old) or _is_defective(new)):
        return False
    if old is None:
        return True
    if new.kind is not DEFINITION:
        return not same_json(old.entry, new.entry)
    # A definition also changes with all that it uses. Without a basis, what that is is unknown.
    old_basis = basis_of(old.sides["value"])
    new_basis = basis_of(new.sides["value"])
    if old_basis or new_basis:
        return old_basis != new_basis
    return not same_json(context.old.frozen, context.new.frozen)


def _can_be_read_anyway(old: Subject, new: Subject) -> bool:
    """Tell whether all the defects lie in schemas, and are the same in both versions."""
    for subject in (old, new):
        if any(defect.side not in subject.sides for defect in subject.defects):
            return False
    for name in {**old.sides, **new.sides}:
        before = old.sides.get(name)
        after = new.sides.get(name)
        if before and after:
            if find_readable_sides(before, after) is None:
                return False
        elif any(side.schema is None for side in (before, after) if side):
            return False
    return True


def _defective_finding(context: ComparisonContext, old: Subject, new: Subject) -> PendingFinding:
    is_new = _is_defective(new)
    subject = old
    contract = context.old
    if is_new:
        subject = new
        contract = context.new
    spoilers = [side.defect for side in subject.sides.values() if side.defect]
    defect = (subject.defects or spoilers or contract.defects)[0]
    finding = PendingFinding(
        "defective-schema",
        new.name,
        describe_defect(defect, is_new=is_new),
        new.place,
        constraints=[dict(old.written), dict(new.written)],
    )
    if is_new:
        finding.place = defect.place
    for direction in BOTH:
        if defect.side == direction:
            finding.direction = direction
    return finding
