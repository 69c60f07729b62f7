"""Which media types of a body came or went, and which stand for each other."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from stipula.compare.kinds.openapi.pairs import Found, MessagePair, PartPair, Places
from stipula.compare.pending import PendingFinding, Witness
from stipula.contract.http import Content
from stipula.serialising.media import syntax_of
from stipula.wire.choosing import content_for

# Whichever of these the receiver does not list stands for a range such as `*/*`.
_SAMPLE_TYPES = (
    "application/json",
    "text/plain",
    "application/octet-stream",
    "text/csv",
    "image/png",
)


def compare_media_types(pair: MessagePair) -> Iterator[Found]:
    if pair.old.body is None or pair.new.body is None:
        return
    places = Places(pair.old.body.place, pair.new.body.place)
    old = pair.old.content
    new = pair.new.content
    for name in {**old, **new}:
        before = content_for(old, name)
        after = content_for(new, name)
        if before and after:
            yield PartPair(pair, _narrow_to(before, name), _narrow_to(after, name))
        elif before and not (pair.direction == "output" and _covers_any(before, new)):
            yield _judge_loss(pair, before, places)
        elif after and not (pair.direction == "input" and _covers_any(after, old)):
            yield _judge_gain(pair, after, places)


def _narrow_to(content: Content, media_type: str) -> Content:
    """Return what a range says of one of its members."""
    if content.media_type == media_type:
        return content
    return replace(content, media_type=media_type, syntax=syntax_of(media_type))


def _covers(content: Content, media_type: str) -> bool:
    return content_for({content.media_type: content}, media_type) is not None


def _covers_any(content: Content, others: Mapping[str, Content]) -> bool:
    """Tell whether the content is a range, of which the other version lists a member."""
    return any(_covers(content, name) for name in others)


def _judge_loss(pair: MessagePair, lost: Content, places: Places) -> PendingFinding:
    """Judge a media type that is gone. What that breaks depends on who chooses among them."""
    verb = "sent"
    if pair.direction == "input":
        verb = "accepted"
    name = lost.media_type
    message = f"A body in {name} is no longer {verb}."
    part = pair.name_part(lost)
    finding = pair.make_finding("media-type-removed", message, part, name, places=places)

    remaining = pair.new.content
    is_response = pair.new.response is not None
    if pair.direction == "input":
        if is_response and not remaining:
            finding.verdict = "review"  # nobody reads a subscriber's answer any more
        else:
            finding.witness = _write_unlisted(pair, lost)
    elif remaining and not is_response:
        finding.verdict = "compatible"  # a subscriber cannot ask for one of several
    elif not remaining and pair.old.response and pair.old.response.status != pair.status:
        finding.verdict = "review"  # an error is now listed by itself, without its body
    else:
        for content in remaining.values():
            if not content_for(pair.old.content, content.media_type):
                finding.witness = _write_unlisted(pair, content)
                break
    return finding


def _judge_gain(pair: MessagePair, gained: Content, places: Places) -> PendingFinding:
    name = gained.media_type
    part = pair.name_part(gained)
    message = f"A body may now be {name}."
    finding = pair.make_finding("media-type-added", message, part, name, places=places)
    if pair.direction == "input":
        return finding

    # A client can ask for a type that is still listed, but a range promises none of its members.
    new = pair.new.content
    replaced = [
        one for one in pair.old.content if one not in new and content_for(new, one) is gained
    ]
    if pair.new.response is None:
        finding.message = f"A body may now be {name}, which old subscribers reject."
    elif replaced:
        finding.message = f"A body may now be {name}, where old clients count on {replaced[0]}."
    else:
        return finding
    finding.verdict = "breaking"
    finding.witness = _write_unlisted(pair, gained)
    return finding


def _write_unlisted(pair: MessagePair, sent: Content) -> Witness | None:
    """Write a message with this body, in a media type that the receiver does not list."""
    sample = pair.writer.find_sample(sent)
    if sample is None:
        return None
    for name in _SAMPLE_TYPES:
        if _covers(sent, name) and not content_for(pair.receiver.content, name):
            return pair.write_witness(_narrow_to(sent, name), sample.value)
    return pair.write_witness(sent, sample.value)
