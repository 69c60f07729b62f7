"""Values that travel as text: parameters, headers and the fields of forms.

In `?id=5` nobody can see whether 5 is a number, a string or a list of one. So a difference between
two schemas as JSON is a break only if the receiver also refuses the text. Where it does not, the
receiver's schema is widened by what it is proved to accept as text, and the sender is compared
with that.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.comparison import Question, open_comparison
from stipula.compare.context import ComparisonContext
from stipula.compare.kinds.openapi.messages import Part, is_form
from stipula.compare.kinds.openapi.pairs import PartPair
from stipula.compare.kinds.openapi.round_trips import is_refused, read_back
from stipula.compare.kinds.openapi.widening import TextWidening
from stipula.compare.pending import PendingFinding, Witness
from stipula.compare.report import Verdict
from stipula.contract.http import Parameter
from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import from_pointer
from stipula.schema.linked import Schema
from stipula.wire.reading.values import WireError
from stipula.wire.texts import expected_of

_NOT_SHOWN = "the versions differ as JSON, but no text was found that shows it"
_UNDEFINED = "OpenAPI does not define how a style writes one array or object inside another"

# Clients leave out what is null, and many servers take no empty value in a query.
_NEVER_SENT: Sequence[JsonValue] = (None,)
_DOUBTFUL_IN_QUERY: Sequence[JsonValue] = (None, "", [])


def judge_as_text(pair: PartPair, findings: list[PendingFinding]) -> Iterator[PendingFinding]:
    """Yield what is left of the findings about a part as JSON, once its values are text."""
    settled = set()
    hidden = []
    for finding in findings:
        shown = _show_as_text(pair, finding)
        if finding.witness and not shown:
            hidden.append(finding)
        else:
            settled.add((finding.rule, finding.location))
            yield replace(finding, witness=shown)
    if not hidden:
        return
    if _is_nested(pair.sender):
        for finding in hidden:
            yield _as_undecided(finding, _UNDEFINED)
        return

    remaining = []
    for finding in _compare_with_widened(pair):
        if (finding.rule, finding.location) not in settled:
            remaining.append(finding)
    for finding in hidden:
        in_same_field = [one for one in remaining if _field_of(one) == _field_of(finding)]
        yield _judge_hidden(pair, finding, in_same_field)

    # Widening may also bring out a break in a field that had none as JSON.
    judged_fields = {_field_of(finding) for finding in findings if finding.witness}
    for finding in remaining:
        if _field_of(finding) not in judged_fields:
            finding = replace(finding, edit=None, witness=_show_as_text(pair, finding))
            if finding.witness is None:
                finding = _as_undecided(finding, _NOT_SHOWN)
            yield finding


def _judge_hidden(
    pair: PartPair, finding: PendingFinding, remaining: list[PendingFinding]
) -> PendingFinding:
    """Judge a finding whose own witness does not show, by what widening has left in its field."""
    for other in remaining:
        witness = _show_as_text(pair, other)
        if witness:
            return replace(finding, witness=witness)
    witness = _show_as_text(pair, finding, _NEVER_SENT)
    if witness:
        return replace(finding, witness=witness)
    if remaining:
        return _as_undecided(finding, _NOT_SHOWN)
    return _as_harmless(pair, finding)


def _show_as_text(
    pair: PartPair, finding: PendingFinding, blanks: Sequence[JsonValue] | None = None
) -> Witness | None:
    """Return the finding's witness, in a form that can be written, if the receiver refuses it."""
    if finding.witness is None:
        return None
    sender = pair.sender
    if blanks is None:
        blanks = _NEVER_SENT
        if isinstance(sender, Parameter) and sender.location == "query":
            blanks = _DOUBTFUL_IN_QUERY
    value = pair.messages.writer.fill_blanks(sender, finding.witness.value, _field_of(finding))
    if _has_blank(value, blanks) or _is_no_form(pair, value) or not is_refused(pair, value):
        return None
    return Witness(value)


def _is_no_form(pair: PartPair, value: JsonValue) -> bool:
    return is_form(pair.sender) and not isinstance(value, dict)


def _is_nested(part: Part) -> bool:
    """Tell whether a parameter holds containers in a container, which no style defines."""
    if not (isinstance(part, Parameter) and part.encoding.style):
        return False
    expected = expected_of(part.side)
    members = [expected.item(0), *map(expected.member, expected.names)]
    return any(member.types & {"array", "object"} for member in members)


def _has_blank(value: JsonValue, blanks: Sequence[JsonValue]) -> bool:
    """Look at the members and their items. Anything deeper is written as JSON, null too."""
    members = [value]
    if isinstance(value, dict):
        members = list(value.values())
    for member in members:
        if member in blanks:
            return True
        if isinstance(member, list) and any(item in blanks for item in member):
            return True
    return False


def _field_of(finding: PendingFinding) -> str | None:
    """Return the member of the value that a finding is about, if it is about one."""
    steps = from_pointer(finding.location)
    if steps and steps[0] != "*":
        return steps[0]
    return None


def _as_undecided(finding: PendingFinding, reason: str) -> PendingFinding:
    message = wording.describe_doubt(finding.name or "the value", reason)
    return replace(finding, rule="undecided", verdict="undecided", message=message, witness=None)


def _as_harmless(pair: PartPair, finding: PendingFinding) -> PendingFinding:
    assert finding.witness
    value = finding.witness.value
    verdict: Verdict = "review"
    if _is_no_form(pair, value) or _is_read_as_list_of_itself(pair, value, _field_of(finding)):
        verdict = "compatible"
    fact = finding.message.replace(wording.CONSEQUENCE[pair.messages.direction], ".")
    message = f"{fact} As text on the wire, all that is sent is still accepted."
    return replace(finding, rule="same-on-the-wire", verdict=verdict, message=message, witness=None)


def _is_read_as_list_of_itself(pair: PartPair, value: JsonValue, field: str | None) -> bool:
    try:
        read = read_back(pair.sender, pair.receiver, value)
    except WireError:
        return False
    if field is None:
        return bool(read == [value])
    if isinstance(value, dict) and isinstance(read, dict) and field in value:
        return read.get(field) == [value[field]]
    return False


def _compare_with_widened(pair: PartPair) -> list[PendingFinding]:
    """Find the breaks that are left once the receiver accepts all that it accepts as text."""
    sent = pair.sender.side.schema
    accepted = pair.receiver.side.schema
    assert sent and accepted
    findings = _compare_one_reading(pair, sent, accepted)
    restate = pair.messages.context.frameworks.restate
    restated = restate(accepted)
    if restated is not accepted:
        findings += _compare_one_reading(pair, restate(sent), restated)
    return [finding for finding in findings if finding.witness or finding.verdict == "undecided"]


def _compare_one_reading(pair: PartPair, sent: Schema, accepted: Schema) -> list[PendingFinding]:
    # A context of its own keeps the validators of the whole comparison from compiling anew.
    messages = pair.messages
    outer = messages.context
    policy = replace(outer.policy, formats=outer.policy.formats or "annotate")
    context = ComparisonContext(outer.old, outer.new, policy, outer.rules)
    widened = TextWidening(context, sent, accepted).widen_for(pair.sender)
    # Old is the sender of an input, so choosing by role also turns the roles back.
    old = messages.choose_sender(sent, widened)
    new = messages.choose_receiver(sent, widened)
    comparison = open_comparison(context, Question("", old, new, messages.direction))
    if comparison is None:
        return []
    return comparison.judge()
