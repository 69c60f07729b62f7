"""Values that travel as text: parameters, headers and the fields of forms.

In `?id=5` nobody can see whether 5 is a number, a string or a list of one. So a difference between
two schemas as JSON is a break only if the receiver also refuses the text. Where it does not, the
receiver's schema is widened by what it is proved to accept as text, and the sender is compared
with that.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.comparison import ComparisonContext
from stipula.compare.kinds.openapi.messages import Part
from stipula.compare.kinds.openapi.pairs import PartPair
from stipula.compare.kinds.openapi.widening import TextWidening, is_form
from stipula.compare.pending import PendingFinding
from stipula.compare.report import Verdict
from stipula.contract.http import Content, Parameter
from stipula.documents.pointers import Json, from_pointer
from stipula.schema.budget import OutOfBudget
from stipula.schema.validation import Validator
from stipula.serialising.media import syntax_of
from stipula.wire.bodies import read_body, write_body
from stipula.wire.parameters import read_parameter, write_parameter
from stipula.wire.reading.values import ABSENT, WireError
from stipula.wire.texts import expected_of

_NOT_SHOWN = "the versions differ as JSON, but no text was found that shows it"
_UNDEFINED = "OpenAPI does not define how a style writes one array or object inside another"


def is_text(part: Part) -> bool:
    if isinstance(part, Parameter):
        return syntax_of(part.encoding.media_type or "text/plain") != "json"
    return part.syntax in ("form", "multipart", "text")


def written(part: Part, value: Json) -> object:
    return write_body(part, value) if isinstance(part, Content) else write_parameter(part, value)


def is_refused(pair: PartPair[Part], value: Json, formats: bool = False) -> bool:
    """Whether the sender may write `value`, and the receiver refuses what it then reads."""
    sender = pair.sender
    with suppress(OutOfBudget):
        return _takes(sender, sender, value, formats) and not _takes(
            pair.receiver, sender, value, formats
        )
    return False


def _read(reader: Part, writer: Part, value: Json) -> Json:
    if isinstance(reader, Content) and isinstance(writer, Content):
        return read_body(reader, *write_body(writer, value))
    assert isinstance(reader, Parameter) and isinstance(writer, Parameter)
    text = write_parameter(writer, value)
    return read_parameter(reader, text) if text or writer.location != "path" else ABSENT


def _takes(reader: Part, writer: Part, value: Json, formats: bool) -> bool:
    try:
        read = _read(reader, writer, value)
    except WireError:
        return False
    if read is ABSENT:
        return isinstance(reader, Content) or not reader.required
    return reader.side.schema is None or Validator(reader.side.schema, formats=formats).is_valid(
        read
    )


def as_text(
    context: ComparisonContext, pair: PartPair[Part], findings: list[PendingFinding]
) -> Iterator[PendingFinding]:
    """What is left of the findings about a part as JSON, once its values are written as text."""
    formats = context.solver.compiler.options.formats
    # Clients leave out what is null, and many servers take no empty value in a query.
    is_query = isinstance(pair.sender, Parameter) and pair.sender.location == "query"

    def is_shown(
        finding: PendingFinding, blanks: Json = (None, "", []) if is_query else (None,)
    ) -> bool:
        if finding.witness is None or _has_blank(finding.witness[0], blanks):
            return False
        value = finding.witness[0]
        return not _is_no_form(pair, value) and is_refused(pair, value, formats)

    hidden = [one for one in findings if one.witness and not is_shown(one)]
    kept = [one for one in findings if not any(one is other for other in hidden)]
    yield from kept
    if not hidden:
        return
    if _is_nested(pair.sender):
        yield from (_undecided(one, _UNDEFINED) for one in hidden)
        return
    known = {(one.rule, one.location) for one in kept}
    others = [
        one for one in _against_widened(context, pair) if (one.rule, one.location) not in known
    ]
    for finding in hidden:
        near = [one for one in others if _field(pair, one) == _field(pair, finding)]
        if shown := next(filter(is_shown, near), None):
            yield replace(finding, witness=shown.witness)
        elif is_shown(finding, blanks=(None,)):
            yield finding
        else:
            yield _undecided(finding) if near else _harmless(pair, finding)
    fields = {_field(pair, one) for one in findings if one.witness}
    for other in (one for one in others if _field(pair, one) not in fields):
        yield (
            replace(other, edit=None) if is_shown(other) else _undecided(replace(other, edit=None))
        )


def _is_no_form(pair: PartPair[Part], value: Json) -> bool:
    return is_form(pair.sender) and not isinstance(value, dict)


def _is_nested(part: Part) -> bool:
    """Nothing can be proved about the text of such a parameter."""
    if not (isinstance(part, Parameter) and part.encoding.style):
        return False
    expected = expected_of(part.side)
    members = [expected.item(0), *map(expected.member, expected.names)]
    return any(one.types & {"array", "object"} for one in members)


def _has_blank(value: Json, blanks: Json) -> bool:
    """In an object within an object, null is JSON, and so is written."""
    members = list(value.values()) if isinstance(value, dict) else [value]
    items = [item for one in members if isinstance(one, list) for item in one]
    return any(one in blanks for one in members + items)


def _field(pair: PartPair[Part], finding: PendingFinding) -> tuple[str, ...]:
    return tuple(key for key in from_pointer(finding.location)[:1] if key != "*")


def _undecided(finding: PendingFinding, reason: str = _NOT_SHOWN) -> PendingFinding:
    message = wording.undecided(finding.name or "the value", reason)
    return replace(finding, rule="undecided", verdict="undecided", message=message, witness=None)


def _harmless(pair: PartPair[Part], finding: PendingFinding) -> PendingFinding:
    """A value that is now read as a list of itself still means the same."""
    assert finding.witness
    fact = finding.message.replace(wording.CONSEQUENCE[pair.messages.direction], ".")
    message = f"{fact} As text on the wire, all that is sent is still accepted."
    is_listed = False
    with suppress(WireError, LookupError, TypeError):
        sent, read = finding.witness[0], _read(pair.receiver, pair.sender, finding.witness[0])
        for key in _field(pair, finding):
            sent, read = sent[key], read[key]
        is_listed = read == [sent]
    is_moot = _is_no_form(pair, finding.witness[0])
    verdict: Verdict = "compatible" if is_listed or is_moot else "review"
    return replace(finding, rule="same-on-the-wire", verdict=verdict, message=message, witness=None)


def _against_widened(outer: ComparisonContext, pair: PartPair[Part]) -> list[PendingFinding]:
    """In a context of its own, or the validators of the whole comparison would compile anew."""
    context = ComparisonContext(outer.old, outer.new, outer.policy)
    sent, accepted = pair.sender.side.schema, pair.receiver.side.schema
    assert sent and accepted
    old, new = pair.messages.flow(sent, TextWidening(context, sent, accepted).of(pair.sender))
    comparison = context.open("", old, new, pair.messages.direction)
    found = comparison.local_findings() + comparison.unattributed_findings() if comparison else []
    return [one for one in found if one.witness or one.verdict == "undecided"]
