"""Which parameters, headers, bodies and statuses came or went, and which stand for each other."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count

from stipula.compare import wording
from stipula.compare.kinds.openapi.messages import Message, Part
from stipula.compare.kinds.openapi.pairs import MessagePair, PartPair, noun_of, with_witness
from stipula.compare.kinds.openapi.security import sent_as_credentials
from stipula.compare.pending import PendingFinding
from stipula.contract.http import (
    Content,
    Operation,
    Parameter,
    Response,
)
from stipula.documents.document import Place
from stipula.schema.logic.kinds import EVERY_KIND, OBJECT
from stipula.serialising.media import syntax_of
from stipula.wire.choosing import content_for

Found = Iterator[PendingFinding | PartPair[Part]]

_MISSING = {
    "input": ("required-part-added", "Callers must now send the {}."),
    "output": ("required-part-removed", "Old clients require the {}, which may now be missing."),
}
_EASED = {"input": "Callers may now leave out the {}.", "output": "The {} is now always sent."}
_ADDED = {"input": "Callers may now send the {}.", "output": "The {} is new."}
# Whichever of these the receiver does not list stands for a range such as `*/*`.
_SOME_TYPES = (
    "application/json",
    "text/plain",
    "application/octet-stream",
    "text/csv",
    "image/png",
)


def of_request(pair: MessagePair) -> Found:
    yield from _parameters(pair)
    old, new = pair.old.operation.body, pair.new.operation.body
    holders = (old.place, new.place) if old and new else None
    needs = [None if body is None else body.required for body in (old, new)]
    if finding := _presence(pair, "request body", "body", needs, holders, "request-body-removed"):
        if finding.rule == _MISSING[pair.direction][0]:
            finding = with_witness(
                finding, pair.writer.text(pair.sender, pair.receiver, has_body=False)
            )
        yield finding
    if holders:
        yield from _media_types(pair, holders)


def of_responses(request: MessagePair) -> Found:
    old, new = request.old.operation, request.new.operation
    listed = sorted({*old.responses, *new.responses})
    for status in listed:
        before, after = _response(old, status), _response(new, status)
        code = _code(status, listed)
        # One version may not list the status. Its message then only gives the direction.
        messages = Message(old, before or after, code), Message(new, after or before, code)
        pair = MessagePair(*messages, request.writer, status)
        if _is_withdrawn(status, old, new):
            yield _withdrawal(pair, listed)
        elif before and after:
            yield from _parameters(pair)
            yield from _media_types(pair, (before.place, after.place))
        elif after:
            yield _new_status(pair)
        elif not any(other[0] == status[0] for other in new.responses if status.endswith("XX")):
            message = f"The response {status} is no longer listed."
            yield pair.finding("response-removed", message, status, verdict="compatible")


def _response(operation: Operation, status: str) -> Response | None:
    keys = (status, f"{status[0]}XX", "default")
    return next((operation.responses[key] for key in keys if key in operation.responses), None)


def _code(status: str, listed: list[str]) -> int:
    """One to which no entry of either version applies that is more specific than `status`."""
    if status.isdigit():
        return int(status)
    ranges = [digit for digit in "54321" if f"{digit}XX" not in listed] or ["5"]
    first = int(ranges[0] if status == "default" else status[0]) * 100
    return next(code for code in count(first) if str(code) not in listed)


def _successes(operation: Operation) -> list[str]:
    """A redirect counts where it is all that the operation is for."""
    found = [[key for key in operation.responses if key[0] == digit] for digit in "23"]
    return found[0] or found[1]


def _is_withdrawn(status: str, old: Operation, new: Operation) -> bool:
    """A default takes the place of a success only where no other success is listed."""
    if status not in _successes(old):
        return False
    heirs = [key for key in new.responses if key[0] == status[0]]
    if status in heirs or any(key.endswith("XX") for key in (*heirs, status) if heirs):
        return False
    return "default" not in new.responses or bool(_successes(new))


def _withdrawal(pair: MessagePair, listed: list[str]) -> PendingFinding:
    """The witness is a success that the receiver does not know: for a client, the new one."""
    sender, receiver = pair.sender.operation, pair.receiver.operation
    finding = pair.finding("response-removed", f"The response {pair.status} is gone.", pair.status)
    for status in [pair.status] if pair.direction == "input" else _successes(sender):
        if not _response(receiver, status):
            message = Message(sender, sender.responses[status], _code(status, listed))
            return with_witness(finding, pair.writer.text(message, None))
    return finding


def _new_status(pair: MessagePair) -> PendingFinding:
    """The specification promises no full list of errors. A new success asks more of a client."""
    successes = _successes(pair.old.operation)
    is_success = pair.direction == "output" and pair.status[0] in {key[0] for key in successes}
    if is_success:
        message = f"The operation may now answer {pair.status}, which old clients may not expect."
        return pair.finding("response-added", message, pair.status, verdict="review")
    return pair.finding("response-added", f"The response {pair.status} is new.", pair.status)


def _parameters(pair: MessagePair) -> Found:
    old, new = dict(pair.old.parameters), dict(pair.new.parameters)
    bodies = pair.old.response, pair.new.response
    container = (bodies[0].place, bodies[1].place) if bodies[0] and bodies[1] else None
    _pair_nameless(pair, old, new)
    for key in old | new:
        before, after = old.get(key), new.get(key)
        parameter = new.get(key) or old[key]
        if parameter.location == "path" and not (before and after):
            continue  # paired templates have the same variables, so this one is in neither
        if before and after:
            yield PartPair(pair, before, after)
        needs = [None if one is None else one.required for one in (before, after)]
        if not (container or (before and after)) and _is_credential(pair, key, after is None):
            continue
        holders = (before.place, after.place) if before and after else container
        noun, part = noun_of(parameter), pair.name_of(parameter)
        if finding := _presence(pair, noun, part, needs, holders, "parameter-removed"):
            if not holders and after:
                finding.place = after.place
            yield (
                _without(pair, key, finding)
                if finding.rule == _MISSING[pair.direction][0]
                else finding
            )
        if before and after and before.deprecated != after.deprecated:
            message = f"The {noun} is {'now' if after.deprecated else 'no longer'} deprecated."
            yield PartPair(pair, before, after).finding(
                "deprecation-changed", message, after.deprecated
            )


def _pair_nameless(pair: MessagePair, old: dict[str, Parameter], new: dict[str, Parameter]) -> None:
    """An exploded object is written as its members, so its own name is not on the wire."""
    others = pair.writer.terms.kind(EVERY_KIND & ~OBJECT)
    gone, come = (
        [
            key
            for key, one in own.items()
            if key not in other
            and one.location == "query"
            and one.encoding[:2] == ("form", True)
            and pair.writer.value(one, others).is_empty
        ]
        for own, other in ((old, new), (new, old))
    )
    if len(gone) == len(come) == 1:
        old[come[0]] = old.pop(gone[0])


def _is_credential(pair: MessagePair, key: str, is_gone: bool) -> bool:
    """A parameter and an API key are the same on the wire."""
    if is_gone:
        return any(key in keys for keys in sent_as_credentials(pair.new.operation))
    return all(key in keys for keys in sent_as_credentials(pair.old.operation))


def _without(pair: MessagePair, key: str, finding: PendingFinding) -> PendingFinding:
    receiver = pair.receiver
    if key in receiver.parameters:
        receiver = receiver.carrying(replace(receiver.parameters[key], required=False))
    return with_witness(finding, pair.writer.text(pair.sender, receiver))


def _presence(
    pair: MessagePair,
    noun: str,
    part: str,
    needs: list[bool | None],
    holders: tuple[Place, Place] | None,
    removal: str,
) -> PendingFinding | None:
    """`needs` says for each version whether it is required, or is None if it has no such part."""
    old, new = needs
    direction, (sent, expected) = pair.direction, pair.flow(old, new)
    if old == new:
        return None
    if expected and not sent:
        rule, message = _MISSING[direction]
    elif old is None:
        rule, message = "optional-part-added", _ADDED[direction]
    elif new is None and direction == "output":
        rule, message = "optional-part-removed", "The optional {} is no longer sent."
    elif new is None:
        rule, message = removal, "The {} was removed. Calls that send it may have no effect."
    else:
        rule, message = wording.SAFE_RULE[direction], _EASED[direction]
    return pair.finding(rule, message.format(noun), part, [old, new], holders=holders)


def _media_types(pair: MessagePair, holders: tuple[Place, Place]) -> Found:
    old, new = pair.old.content, pair.new.content
    partners = {name: (content_for(old, name), content_for(new, name)) for name in {**old, **new}}
    for name, (before, after) in partners.items():
        if before and after:
            yield PartPair(pair, _sent_as(before, name), _sent_as(after, name))
        elif before and not (pair.direction == "output" and _is_narrowed(before, new)):
            yield _lost_media_type(pair, before, holders)
        elif after and not (pair.direction == "input" and _is_narrowed(after, old)):
            yield _new_media_type(pair, after, holders)


def _sent_as(content: Content, media_type: str) -> Content:
    """What a range says of one of its members."""
    if content.media_type == media_type:
        return content
    return replace(content, media_type=media_type, syntax=syntax_of(media_type))


def _is_narrowed(content: Content, others: Mapping[str, Content]) -> bool:
    """Whether it is a range, of which the other version lists a member."""
    return any(content_for({content.media_type: content}, name) for name in others)


def _lost_media_type(
    pair: MessagePair, lost: Content, holders: tuple[Place, Place]
) -> PendingFinding:
    name, is_input = lost.media_type, pair.direction == "input"
    message = f"A body in {name} is no longer {'accepted' if is_input else 'sent'}."
    finding = pair.finding("media-type-removed", message, pair.name_of(lost), name, holders=holders)
    response, others = pair.new.response, pair.new.content
    if is_input and response and not others:  # nobody reads a subscriber's answer any more
        return replace(finding, verdict="review")
    if is_input:
        return _in_unlisted_type(pair, finding, lost)
    if not response and others:  # a subscriber cannot ask for one of several
        return replace(finding, verdict="compatible")
    if response and not others and pair.old.response and pair.old.response.status != pair.status:
        return replace(finding, verdict="review")  # an error that was listed without its body
    unlisted = (one for key, one in others.items() if not content_for(pair.old.content, key))
    return next((_in_unlisted_type(pair, finding, one) for one in unlisted), finding)


def _new_media_type(
    pair: MessagePair, new: Content, holders: tuple[Place, Place]
) -> PendingFinding:
    name, part = new.media_type, pair.name_of(new)
    finding = pair.finding(
        "media-type-added", f"A body may now be {name}.", part, name, holders=holders
    )
    if pair.direction == "input" or pair.new.response:
        return finding
    message = f"A body may now be {name}, which old subscribers reject."
    return _in_unlisted_type(pair, replace(finding, verdict="breaking", message=message), new)


def _in_unlisted_type(pair: MessagePair, finding: PendingFinding, sent: Content) -> PendingFinding:
    names = (
        name
        for name in (*_SOME_TYPES, sent.media_type)
        if content_for({sent.media_type: sent}, name)
    )
    name = next(
        (one for one in names if not content_for(pair.receiver.content, one)), sent.media_type
    )
    found = pair.writer.sample(sent)
    return pair.shown(finding, _sent_as(sent, name), found[0]) if found else finding
