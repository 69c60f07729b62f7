"""Edits to how a value is written. One breaks if some value of the sender now looks different."""

from collections.abc import Iterator
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.kinds.openapi.messages import Part
from stipula.compare.kinds.openapi.pairs import PartPair, noun_of
from stipula.compare.kinds.openapi.text import is_refused, written
from stipula.compare.pending import PendingFinding
from stipula.contract.http import Content, Parameter
from stipula.documents.document import Place
from stipula.documents.equality import same_json
from stipula.documents.pointers import Json, to_pointer, value_at
from stipula.schema.logic.kinds import ARRAY, BOOLEAN, NUMBER, OBJECT, STRING
from stipula.schema.logic.terms import Term, Terms
from stipula.serialising.media import best_media_type
from stipula.serialising.styles import Encoding

_RULE = "encoding-changed"
_PROSE = ("description", "example", "examples")


def encoding_findings(pair: PartPair[Part]) -> Iterator[PendingFinding]:
    sender, receiver = pair.sender, pair.receiver
    if isinstance(sender, Parameter) and isinstance(receiver, Parameter):
        yield from _of_parameter(pair, sender, receiver)
    for name in {**sender.encodings, **receiver.encodings}:
        yield from _of_field(pair, name)
    if isinstance(sender, Content) and sender.syntax == "multipart":
        unread = [_unread(part.place) for part in (pair.old, pair.new)]
        if not same_json(*unread):
            reason = "the headers of parts, and encodings by position, are not compared"
            yield pair.finding("undecided", wording.undecided("the encoding", reason), unread)


def _unread(media_type: Place) -> Json:
    """What a media type says of its parts beyond their styles and types, less its prose."""
    try:
        written = value_at(media_type.document.data, media_type.pointer)
        found = {name: one.get("headers") for name, one in written.get("encoding", {}).items()}
    except (LookupError, AttributeError):  # Swagger has no such object
        return [{}, None, None]
    headers = {
        f"{name} {header.lower()}": {
            key: value for key, value in fields.items() if key not in _PROSE
        }
        for name, listed in found.items()
        for header, fields in (listed.items() if isinstance(listed, dict) else ())
        if isinstance(fields, dict)
    }
    return [headers, written.get("prefixEncoding"), written.get("itemEncoding")]


def _of_parameter(
    pair: PartPair[Part], sender: Parameter, receiver: Parameter
) -> Iterator[PendingFinding]:
    noun, messages = noun_of(pair.new), pair.messages
    sent, expected = sender.encoding, receiver.encoding
    # Of a path parameter's name, only the style `matrix` leaves a trace.
    name = receiver.name if expected.style == "matrix" else sender.name
    if sent != expected or name != sender.name:
        theirs = replace(
            sender, name=name, encoding=expected._replace(allow_reserved=sent.allow_reserved)
        )
        edit = _edit(pair, f"the {noun}", sent, expected)
        yield from _judged(pair, edit, sender, _shapes(messages.writer.terms), theirs)
        yield from _reserved(edit, sent, expected)
    if sender.allow_empty and not receiver.allow_empty:
        finding = pair.finding(
            _RULE, f"Only one version allows an empty {noun}.", "allowEmptyValue"
        )
        if messages.direction == "input":
            finding.message = f"The {noun} may no longer be empty."
        yield messages.shown(finding, sender, "")


def _of_field(pair: PartPair[Part], name: str) -> Iterator[PendingFinding]:
    sender = pair.sender
    sent, expected = sender.encodings.get(name), pair.receiver.encodings.get(name)
    if sent == expected:
        return
    edit = replace(_edit(pair, f"the field {name}", sent, expected), location=to_pointer([name]))
    edit.uses = (pair.use(edit.location),)
    yield from _reserved(edit, sent, expected)
    if sent and expected and sent.media_type and expected.media_type:  # each may list several
        accepted = expected.media_type.split(",")
        lost = [one for one in sent.media_type.split(",") if not best_media_type(accepted, one)]
        if not lost:
            return
        sender = replace(
            sender, encodings={**sender.encodings, name: sent._replace(media_type=lost[0])}
        )
    encodings = {key: one for key, one in sender.encodings.items() if key != name}
    if expected:
        encodings[name] = expected._replace(allow_reserved=bool(sent and sent.allow_reserved))
    theirs, terms = replace(sender, encodings=encodings), pair.messages.writer.terms
    yield from _judged(
        pair, edit, sender, [terms.having(name, one) for one in _shapes(terms)], theirs
    )


def _shapes(terms: Terms) -> list[Term]:
    """Styles tell values apart by their kind and by whether they have several members."""
    filled = [(ARRAY, 2), (OBJECT, 2), (ARRAY, 1), (OBJECT, 1), (STRING, 1)]
    containers = [terms.all([terms.kind(kind), terms.limit(kind, 1, n)]) for kind, n in filled]
    return [*containers, terms.kind(NUMBER), terms.kind(BOOLEAN)]


def _judged(
    pair: PartPair[Part],
    edit: PendingFinding,
    sender: Part,
    shapes: list[Term],
    theirs: Part,
) -> Iterator[PendingFinding]:
    answers = [pair.messages.writer.value(sender, shape) for shape in shapes]
    found = [one.found[0] for one in answers if one.found]
    if values := [one for one in found if written(sender, one) != written(theirs, one)]:
        # One that is misread is a break too, but one that is refused says more.
        value = max(values, key=lambda one: is_refused(pair, one))
        message = f"{edit.message}, so the same value is written differently."
        yield pair.messages.shown(replace(edit, message=message), sender, value)
    elif reason := next(filter(None, (one.unknown_reason for one in answers)), None):
        yield replace(edit, rule="undecided", message=wording.undecided("the encoding", reason))


def _reserved(
    edit: PendingFinding, sent: Encoding | None, expected: Encoding | None
) -> Iterator[PendingFinding]:
    """Whoever takes reserved characters as they are also decodes them, so only a loss matters."""
    if sent and sent.allow_reserved and not (expected and expected.allow_reserved):
        message = f"{edit.message}. Reserved characters may arrive where they are not expected."
        yield replace(edit, message=message, verdict="review", constraints="allowReserved")


def _edit(
    pair: PartPair[Part], noun: str, sent: Encoding | None, expected: Encoding | None
) -> PendingFinding:
    """Its message lacks the consequence and the full stop."""
    old, new = pair.messages.flow(sent, expected)
    message = f"The encoding of {noun} changed from {_in_words(old)} to {_in_words(new)}"
    if old == new:
        message = f"In the style matrix the name is in the path, and it changed for {noun}"
    facts = [one and [one.style, one.explode, one.media_type] for one in (old, new)]
    return pair.finding(_RULE, message, facts)


def _in_words(encoding: Encoding | None) -> str:
    if encoding is None:
        return "the default"
    flags = ["explode"] * encoding.explode + ["allowReserved"] * encoding.allow_reserved
    return encoding.media_type or " with ".join(filter(None, [encoding.style, " and ".join(flags)]))
