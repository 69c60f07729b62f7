"""Pairs the operations of two documents, and gathers the findings of each pair."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from stipula.compare.comparison import ComparisonContext
from stipula.compare.kinds.openapi import lifecycle, parts
from stipula.compare.kinds.openapi.encodings import encoding_findings
from stipula.compare.kinds.openapi.matching import pair_operations
from stipula.compare.kinds.openapi.messages import Message, MessageWriter, Part
from stipula.compare.kinds.openapi.pairs import MessagePair, PartPair
from stipula.compare.kinds.openapi.schemas import PartJudge
from stipula.compare.kinds.openapi.security import security_findings
from stipula.compare.pending import PendingFinding
from stipula.compare.report import Use
from stipula.contract.http import UNKNOWN_METHOD, Operation, operations_of
from stipula.contract.model import Side
from stipula.documents.equality import same_json

_STILL_VALID = ("parameter-removed", "request-body-removed")


def judge_operations(context: ComparisonContext) -> Iterator[PendingFinding]:
    old, new, policy = operations_of(context.old), operations_of(context.new), context.policy
    partners, writer = pair_operations(old, new), MessageWriter(context)
    found: list[PendingFinding] = []
    paired: list[PartPair[Part]] = []

    def is_wanted(*operations: Operation) -> bool:
        return not policy.subjects or any(one.name in policy.subjects for one in operations)

    for before, after in partners.items():
        if is_wanted(before, after):
            for item in _of_pair(context, MessagePair(Message(before), Message(after), writer)):
                if isinstance(item, PartPair):
                    paired.append(item)
                else:
                    found.append(item)
    kept, kept_keys = set(partners.values()), {one.key for one in partners}
    unreadable = {one.path: one for one in (*old, *new) if one.method == UNKNOWN_METHOD}
    for gone in (one for one in old if one not in partners and is_wanted(one)):
        if path_item := unreadable.get(gone.path):
            found.append(
                _defective(gone, gone, [*path_item.sides.values()], is_new=path_item is not gone)
            )
        elif gone.parent is None or gone.parent in kept_keys:  # or it went with its parent
            found.append(lifecycle.removal(gone, context.new.place, policy.today, writer))
    for come in (one for one in new if one not in kept and is_wanted(one)):
        found.append(lifecycle.addition(come, partners, writer))
    for finding in found if policy.strict else ():
        if finding.rule in _STILL_VALID:
            finding.verdict = "review"
    return _merged([*found, *PartJudge(context).findings(paired)])


def _of_pair(context: ComparisonContext, pair: MessagePair) -> parts.Found:
    old, new = pair.old.operation, pair.new.operation
    yield from lifecycle.announcements(pair, context.policy.today)
    yield from lifecycle.moves(pair)
    yield from security_findings(pair)
    before, after = _left_out(old), _left_out(new)
    # A part that cannot be read may be the very one that seems to have come or gone.
    is_unsure = not same_json([side.basis for side in before], [side.basis for side in after])
    if is_unsure:
        yield _defective(old, new, after or before, is_new=bool(after))
    for item in (*parts.of_request(pair), *parts.of_responses(pair)):
        if isinstance(item, PartPair):
            yield from _of_part(item)
        elif not is_unsure:
            yield item


def _of_part(pair: PartPair[Part]) -> parts.Found:
    before, after = pair.old.side, pair.new.side
    if before.schema and after.schema:
        yield pair
    elif before.schema or after.schema or not same_json(before.basis, after.basis):
        sides = [side for side in (before, after) if not side.schema]
        operations = pair.messages.old.operation, pair.messages.new.operation
        finding = _defective(*operations, sides, is_new=not after.schema)
        yield replace(finding, part=pair.name, direction=after.direction, uses=(pair.use(),))
    yield from encoding_findings(pair)


def _left_out(operation: Operation) -> list[Side]:
    """The parameters, bodies and responses that are too defective to be read at all."""
    defective = [side for side in operation.sides.values() if side.schema is None]
    responses = operation.responses.values() if defective else ()
    messages = [Message(operation), *(Message(operation, one) for one in responses)]
    known = {parameter.side for one in messages for parameter in one.parameters.values()}
    known |= {content.side for one in messages for content in one.content.values()}
    return [side for side in defective if side not in known]


def _defective(old: Operation, new: Operation, sides: list[Side], is_new: bool) -> PendingFinding:
    defect = sides[-1].defect
    assert defect
    version = "new" if is_new else "old"
    message = (
        f"This cannot be compared, because the {version} version is defective: {defect.message}."
    )
    place = defect.place if is_new else new.place
    finding = PendingFinding("defective-schema", new.name, message, place, [s.basis for s in sides])
    return replace(finding, uses=(Use(old.name, "", "", ""),))


def _merged(findings: Iterable[PendingFinding]) -> Iterator[PendingFinding]:
    """Each edit once, with all the operations that it affects."""
    groups: dict[Hashable, list[PendingFinding]] = {}
    for finding in sorted(findings, key=lambda one: one.direction == "output"):
        groups.setdefault(finding.identity, []).append(finding)
    for group in groups.values():
        affects = sorted({name for one in group for name in one.affects})
        uses = dict.fromkeys(use for one in group for use in one.uses)
        first = next((one for one in group if one.http), group[0])
        yield replace(first, affects=tuple(affects), uses=tuple(uses))
