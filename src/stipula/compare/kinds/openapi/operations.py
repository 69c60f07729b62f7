"""Pairs the operations of two documents, and gathers the findings of each pair."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from stipula.compare.context import ComparisonContext
from stipula.compare.defects import describe_defect, find_readable_sides, judge_outside_references
from stipula.compare.kinds.openapi import lifecycle
from stipula.compare.kinds.openapi.encodings import judge_encodings
from stipula.compare.kinds.openapi.media_types import compare_media_types
from stipula.compare.kinds.openapi.messages import Message
from stipula.compare.kinds.openapi.operation_pairing import pair_operations
from stipula.compare.kinds.openapi.pairs import Found, MessagePair, PartPair
from stipula.compare.kinds.openapi.parameters import compare_parameters, judge_body_presence
from stipula.compare.kinds.openapi.part_schemas import PartJudge
from stipula.compare.kinds.openapi.responses import compare_responses
from stipula.compare.kinds.openapi.security import judge_security
from stipula.compare.kinds.openapi.writer import MessageWriter
from stipula.compare.pending import PendingFinding, SubjectPair
from stipula.compare.report import Identity, Use
from stipula.contract.http import UNKNOWN_METHOD, Operation, basis_of, read_bases
from stipula.contract.model import Side, Subject

# After these edits every message is still valid, so as a question about sets they do not break.
_STILL_VALID = ("parameter-removed", "request-body-removed", "optional-part-removed")


def judge_operations(
    context: ComparisonContext, old_subjects: list[Subject], new_subjects: list[Subject]
) -> Iterator[PendingFinding]:
    """Pair the operations of two versions, and judge each pair and each one left over."""
    old = [subject for subject in old_subjects if isinstance(subject, Operation)]
    new = [subject for subject in new_subjects if isinstance(subject, Operation)]
    partners = pair_operations(old, new)
    writer = MessageWriter(context)

    findings: list[PendingFinding] = []
    parts: list[PartPair] = []
    compared: list[SubjectPair] = []
    for before, after in partners.items():
        if not (_is_wanted(context, before) or _is_wanted(context, after)):
            continue
        compared.append(SubjectPair(before, after))
        for found in _compare_pair(MessagePair(Message(before), Message(after), writer)):
            if isinstance(found, PartPair):
                parts.append(found)
            else:
                findings.append(found)
    findings += judge_outside_references(compared)
    findings += _judge_unpaired(writer, old, new, partners)
    if context.policy.strict:
        for finding in findings:
            if finding.rule in _STILL_VALID:
                finding.verdict = "review"
    findings += PartJudge(context).judge(parts)
    return _merge(findings)


def _is_wanted(context: ComparisonContext, operation: Operation) -> bool:
    return not context.policy.subjects or operation.name in context.policy.subjects


def _judge_unpaired(
    writer: MessageWriter,
    old: list[Operation],
    new: list[Operation],
    partners: dict[Operation, Operation],
) -> Iterator[PendingFinding]:
    """Judge the operations that were removed or added."""
    context = writer.context
    kept_keys = {operation.key for operation in partners}
    unreadable_paths = {one.path: one for one in (*old, *new) if one.method == UNKNOWN_METHOD}
    for gone in old:
        if gone in partners or not _is_wanted(context, gone):
            continue
        path_item = unreadable_paths.get(gone.path)
        if path_item:
            sides = list(path_item.sides.values())
            yield _defective_finding(gone, gone, sides, is_new=path_item is not gone)
        elif gone.parent is None or gone.parent in kept_keys:  # or it went with its parent
            yield lifecycle.judge_removal(gone, writer)

    successors = set(partners.values())
    kept = lifecycle.TemplateIndex(partners)
    for come in new:
        if come not in successors and _is_wanted(context, come):
            yield lifecycle.judge_addition(come, kept, writer)


def _compare_pair(pair: MessagePair) -> Iterator[Found]:
    """Yield the findings about one pair of operations, and the parts whose schemas need judging."""
    old = pair.old.operation
    new = pair.new.operation
    yield from lifecycle.judge_announcements(pair)
    yield from lifecycle.judge_servers(pair)
    yield from judge_security(pair)

    # A part that cannot be read may be the very one that seems to have come or gone.
    before = _unreadable_parts(old)
    after = _unreadable_parts(new)
    is_unsure = list(map(basis_of, before)) != list(map(basis_of, after))
    if is_unsure:
        yield _defective_finding(old, new, after or before, is_new=bool(after))
    differences = (
        *compare_parameters(pair),
        *judge_body_presence(pair),
        *compare_media_types(pair),
        *compare_responses(pair),
    )
    for found in differences:
        if isinstance(found, PartPair):
            yield from _compare_part(found)
        elif not is_unsure:
            yield found


def _compare_part(pair: PartPair) -> Iterator[Found]:
    old = pair.old.side
    new = pair.new.side
    if old.schema and new.schema:
        yield pair
    elif basis_of(old) != basis_of(new) or find_readable_sides(old, new):
        # Even where its own text is the same, a subtype of what it uses may have changed.
        yield _compare_defective_part(pair)
    yield from judge_encodings(pair)


def _compare_defective_part(pair: PartPair) -> Found:
    """Go on without the defective keywords if both versions share them, and else give up."""
    old = pair.old.side
    new = pair.new.side
    defective = [side for side in (old, new) if side.schema is None]
    messages = pair.messages
    finding = _defective_finding(
        messages.old.operation, messages.new.operation, defective, is_new=new.schema is None
    )
    finding = replace(finding, part=pair.name, direction=new.direction, uses=(pair.use_at(),))
    readable = find_readable_sides(old, new)
    if readable is None:
        return finding
    return PartPair(
        messages,
        replace(pair.old, side=readable.old),
        replace(pair.new, side=readable.new),
        supersedes=(finding.identity,),
    )


def _unreadable_parts(operation: Operation) -> list[Side]:
    """List the parameters, bodies and responses that are too defective to be read at all."""
    sides = operation.sides.values()
    return [side for side in sides if side.schema is None and side.readable is None]


def _defective_finding(
    old: Operation, new: Operation, sides: list[Side], *, is_new: bool
) -> PendingFinding:
    defect = sides[-1].defect
    assert defect
    place = new.place
    if is_new:
        place = defect.place
    message = describe_defect(defect, is_new=is_new)
    bases = read_bases(sides)
    return PendingFinding(
        "defective-schema", new.name, message, place, bases, uses=(Use(old.name),)
    )


def _merge(findings: Iterable[PendingFinding]) -> Iterator[PendingFinding]:
    """Report each edit once, with all the operations that it affects."""
    groups: dict[Hashable, list[PendingFinding]] = {}
    for finding in sorted(findings, key=lambda one: one.direction == "output"):
        groups.setdefault(finding.sameness, []).append(finding)
    for group in groups.values():
        affects: set[str] = set()
        uses: dict[Use, None] = {}
        supersedes: list[Identity] = []
        for finding in group:
            affects.update(finding.affects)
            uses.update(dict.fromkeys(finding.uses))
            supersedes += finding.supersedes
        shown = [finding for finding in group if finding.witness and finding.witness.http]
        yield replace(
            (shown or group)[0],
            affects=tuple(sorted(affects)),
            uses=tuple(uses),
            supersedes=tuple(supersedes),
        )
