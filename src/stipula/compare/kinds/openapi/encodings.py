"""Edits to how a value is written. One breaks if some value of the sender now looks different."""

from collections.abc import Iterator
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.kinds.openapi.messages import Part, noun_of
from stipula.compare.kinds.openapi.pairs import PartPair
from stipula.compare.kinds.openapi.round_trips import is_refused, write_part
from stipula.compare.lifting import witness_in
from stipula.compare.pending import PendingFinding
from stipula.contract.http import Content, Parameter
from stipula.documents.document import Place
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonArray, JsonObject
from stipula.documents.pointers import to_pointer, value_at
from stipula.schema.logic.kinds import ARRAY, BOOLEAN, NUMBER, OBJECT, STRING
from stipula.schema.logic.terms import Term, Terms
from stipula.serialising.media import best_media_type
from stipula.serialising.styles import Encoding

_RULE = "encoding-changed"
_PROSE = ("description", "example", "examples")


def judge_encodings(pair: PartPair) -> Iterator[PendingFinding]:
    sender = pair.sender
    receiver = pair.receiver
    if isinstance(sender, Parameter) and isinstance(receiver, Parameter):
        yield from _judge_parameter(pair, sender, receiver)
    for name in {**sender.encodings, **receiver.encodings}:
        yield from _judge_field(pair, name)
    if isinstance(sender, Content) and sender.syntax == "multipart":
        old = _list_uncompared(pair.old.place)
        new = _list_uncompared(pair.new.place)
        if not same_json(old, new):
            reason = "the headers of parts, and encodings by position, are not compared"
            message = wording.describe_doubt("the encoding", reason)
            yield pair.make_finding("undecided", message, [old, new])


def _judge_parameter(
    pair: PartPair, sender: Parameter, receiver: Parameter
) -> Iterator[PendingFinding]:
    """Judge a change to how a parameter is written, such as its style."""
    noun = noun_of(pair.new)
    sent = sender.encoding
    expected = receiver.encoding
    # Of a path parameter's name, only the style `matrix` leaves a trace.
    name = sender.name
    if expected.style == "matrix":
        name = receiver.name
    if sent != expected or name != sender.name:
        encoding = expected._replace(allow_reserved=sent.allow_reserved)
        rewritten = replace(sender, name=name, encoding=encoding)
        edit = _describe_edit(pair, f"the {noun}", sent, expected)
        shapes = _list_shapes(pair.messages.writer.terms)
        yield from _judge_by_samples(pair, edit, sender, rewritten, shapes)
        yield from _judge_reserved(edit, sent, expected)

    if sender.allow_empty and not receiver.allow_empty:
        message = f"Only one version allows an empty {noun}."
        if pair.messages.direction == "input":
            message = f"The {noun} may no longer be empty."
        finding = pair.make_finding(_RULE, message, "allowEmptyValue")
        finding.witness = pair.messages.write_witness(sender, "")
        yield finding


def _judge_field(pair: PartPair, name: str) -> Iterator[PendingFinding]:
    """Judge a change to how one field of a form is written."""
    sender = pair.sender
    sent = sender.encodings.get(name)
    expected = pair.receiver.encodings.get(name)
    if sent == expected:
        return
    edit = _describe_edit(pair, f"the field {name}", sent, expected)
    edit.location = to_pointer([name])
    edit.uses = (pair.use_at(edit.location),)
    yield from _judge_reserved(edit, sent, expected)

    # Each version may list several content types, and the sender may choose any of its own.
    if sent and expected and sent.media_type and expected.media_type:
        accepted = expected.media_type.split(",")
        lost = [one for one in sent.media_type.split(",") if not best_media_type(accepted, one)]
        if not lost:
            return
        chosen = sent._replace(media_type=lost[0])
        sender = replace(sender, encodings={**sender.encodings, name: chosen})

    encodings = dict(sender.encodings)
    encodings.pop(name, None)
    if expected:
        encodings[name] = expected._replace(allow_reserved=bool(sent and sent.allow_reserved))
    terms = pair.messages.writer.terms
    shapes = [terms.having(name, shape) for shape in _list_shapes(terms)]
    yield from _judge_by_samples(pair, edit, sender, replace(sender, encodings=encodings), shapes)


def _list_shapes(terms: Terms) -> list[Term]:
    """List the shapes of value that styles tell apart: by kind, and by having several members."""
    shapes = []
    for kind, least in ((ARRAY, 2), (OBJECT, 2), (ARRAY, 1), (OBJECT, 1), (STRING, 1)):
        shapes.append(terms.all([terms.kind(kind), terms.limit(kind, 1, least)]))
    return [*shapes, terms.kind(NUMBER), terms.kind(BOOLEAN)]


def _judge_by_samples(
    pair: PartPair, edit: PendingFinding, sender: Part, rewritten: Part, shapes: list[Term]
) -> Iterator[PendingFinding]:
    """Write a value of each shape as `sender` does, and as `rewritten`, the receiver's way."""
    writer = pair.messages.writer
    different: JsonArray = []
    doubt = None
    for shape in shapes:
        answer = writer.find_value(sender, shape)
        doubt = doubt or answer.unknown_reason
        sample = witness_in(answer)
        if sample:
            value = writer.make_lifelike(sender, sample.value)
            if write_part(sender, value) != write_part(rewritten, value):
                different.append(value)
    if different:
        # A value that is misread is a break too, but one that is refused says more.
        value = max(different, key=lambda one: is_refused(pair, one))
        message = f"{edit.message}, so the same value is written differently."
        yield replace(edit, message=message, witness=pair.messages.write_witness(sender, value))
    elif doubt:
        yield replace(edit, rule="undecided", message=wording.describe_doubt("the encoding", doubt))


def _judge_reserved(
    edit: PendingFinding, sent: Encoding | None, expected: Encoding | None
) -> Iterator[PendingFinding]:
    """Whoever takes reserved characters as they are also decodes them, so only a loss matters."""
    if sent and sent.allow_reserved and not (expected and expected.allow_reserved):
        message = f"{edit.message}. Reserved characters may arrive where they are not expected."
        yield replace(edit, message=message, verdict="review", constraints="allowReserved")


def _describe_edit(
    pair: PartPair, noun: str, sent: Encoding | None, expected: Encoding | None
) -> PendingFinding:
    """Make a finding whose message still lacks its consequence and its full stop."""
    # Old is the sender of an input, so choosing by role also turns the roles back.
    old = pair.messages.choose_sender(sent, expected)
    new = pair.messages.choose_receiver(sent, expected)
    message = f"The encoding of {noun} changed from {_describe(old)} to {_describe(new)}"
    if old == new:
        message = f"In the style matrix the name is in the path, and it changed for {noun}"
    return pair.make_finding(_RULE, message, [_list_facts(old), _list_facts(new)])


def _list_facts(encoding: Encoding | None) -> JsonArray | None:
    if encoding is None:
        return None
    return [encoding.style, encoding.explode, encoding.media_type]


def _describe(encoding: Encoding | None) -> str:
    if encoding is None:
        return "the default"
    if encoding.media_type:
        return encoding.media_type
    flags = []
    if encoding.explode:
        flags.append("explode")
    if encoding.allow_reserved:
        flags.append("allowReserved")
    if flags:
        return f"{encoding.style} with {' and '.join(flags)}"
    return encoding.style or ""


def _list_uncompared(media_type: Place) -> JsonArray:
    """List what a multipart body says of its parts beyond their styles, types and prose."""
    try:
        written = value_at(media_type.document.data, media_type.pointer)
    except LookupError:
        written = None
    if not isinstance(written, dict):  # Swagger has no such object
        written = {}
    headers: JsonObject = {}
    for name, encoding in _objects_in(written, "encoding").items():
        for header, fields in _objects_in(encoding, "headers").items():
            bare = {key: value for key, value in fields.items() if key not in _PROSE}
            headers[f"{name} {header.lower()}"] = bare
    return [headers, written.get("prefixEncoding"), written.get("itemEncoding")]


def _objects_in(holder: JsonObject, key: str) -> dict[str, JsonObject]:
    members = holder.get(key)
    if not isinstance(members, dict):
        return {}
    return {name: member for name, member in members.items() if isinstance(member, dict)}
