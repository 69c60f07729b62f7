"""Operations that came, went or moved, and what is announced about their end."""

import datetime
from collections.abc import Iterable, Iterator
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.kinds.openapi.messages import Message, MessageWriter
from stipula.compare.kinds.openapi.pairs import MessagePair, with_witness
from stipula.compare.pending import PendingFinding
from stipula.compare.report import Use
from stipula.contract.http import TEMPLATE_VARIABLE, Operation
from stipula.contract.kinds import OPERATION
from stipula.documents.document import Place


def removal(
    old: Operation, place: Place, today: datetime.date, writer: MessageWriter
) -> PendingFinding:
    message = f"The {old.kind.noun} was removed"
    if old.deprecated and old.sunset and old.sunset <= today:
        message += f", as announced for {old.sunset}."
        return PendingFinding("operation-retired", old.name, message, place)
    message += f" before its sunset on {old.sunset}." if old.deprecated and old.sunset else "."
    finding = PendingFinding("subject-removed", old.name, message, place)
    finding.uses = (Use(old.name, "", "", ""),)
    # What a subscriber misses is a request that does not come.
    return (
        finding
        if old.kind is not OPERATION
        else with_witness(finding, writer.text(Message(old), None))
    )


def addition(new: Operation, kept: Iterable[Operation], writer: MessageWriter) -> PendingFinding:
    rivals = (old for old in kept if old.method == new.method and old.kind is new.kind is OPERATION)
    if shadowed := tuple(old.name for old in rivals if _shadows(new, old, writer)):
        message = (
            f"The operation is new, and takes requests from {wording.listed(shadowed, 'and')}."
        )
        return PendingFinding("path-shadowed", new.name, message, new.place, affects=shadowed)
    return PendingFinding("subject-added", new.name, f"The {new.kind.noun} is new.", new.place)


def _shadows(new: Operation, old: Operation, writer: MessageWriter) -> bool:
    """A concrete segment is matched before a template."""
    if new.path.count("/") != old.path.count("/") or new.key == old.key:
        return False
    position = 0
    for own, other in zip(*(one.key.split("/") for one in (new, old)), strict=True):
        parameter = old.parameters.get(f"path {position}")
        position += len(TEMPLATE_VARIABLE.findall(other))
        if own != other and (other != "{}" or "{}" in own):
            return False
        if own != other and parameter and not writer.may_hold(parameter, own):
            return False
    return True


def announcements(pair: MessagePair, today: datetime.date) -> Iterator[PendingFinding]:
    old, new = pair.old.operation, pair.new.operation
    if old.deprecated != new.deprecated:
        state = "now" if new.deprecated else "no longer"
        message = f"The {new.kind.noun} is {state} deprecated."
        yield pair.finding("deprecation-changed", message, constraints=new.deprecated)
    before, after = (one.sunset if one.deprecated else None for one in (old, new))
    dates = [str(before), str(after)]
    if before and after and after < before and today < before:
        message = f"The sunset was brought forward from {before} to {after}."
        yield pair.finding("sunset-advanced", message, constraints=dates)
    elif after and not before and after <= today:
        message = f"The new sunset, {after}, leaves clients no time to move."
        yield pair.finding("sunset-advanced", message, constraints=dates, verdict="review")
    elif before != after and new.deprecated:
        message = f"The sunset is now on {after}." if after else "The sunset was called off."
        yield pair.finding("deprecation-changed", message, constraints=dates)


def moves(pair: MessagePair) -> Iterator[PendingFinding]:
    """Where the document says nothing of its servers, it is the reader who knows the host."""
    old, new = pair.old.operation, pair.new.operation
    if old.kind is not OPERATION:
        return
    bases = {base: replace(old, base_paths=(base,)) for base in old.base_paths}
    if lost := [base for base, one in bases.items() if one.routes.isdisjoint(new.routes)]:
        before, after = (wording.listed(b or "/" for b in some) for some in (lost, new.base_paths))
        message = f"The operation is no longer served below {before}, but below {after}."
        finding = pair.finding("base-path-removed", message, "servers", sorted(lost))
        yield with_witness(finding, pair.writer.text(Message(bases[lost[0]]), pair.new))
    origins = [_origins(operation) for operation in (old, new)]
    if gone := sorted(origins[0] - origins[1]):
        message = f"The servers no longer include {wording.listed(gone)}."
        yield pair.finding("url-changed", message, "servers", gone)


def _origins(operation: Operation) -> set[str]:
    urls = (url.lower().partition("//") for url in operation.servers)
    return {scheme + mark + rest.partition("/")[0] for scheme, mark, rest in urls if mark}
