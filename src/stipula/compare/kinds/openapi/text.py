"""Values that travel as text: parameters, headers and the fields of forms.

In `?id=5` nobody can see whether 5 is a number, a string or a list of one. So a difference between
two schemas as JSON is a break only if the receiver also refuses the text. Where it does not, the
receiver's schema is widened by what it is proved to accept as text, and the sender is compared
with that.
"""

import json
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.comparison import ComparisonContext
from stipula.compare.kinds.openapi.messages import Part
from stipula.compare.kinds.openapi.pairs import PartPair
from stipula.compare.pending import PendingFinding
from stipula.compare.report import Verdict
from stipula.contract.http import Content, Parameter
from stipula.documents.pointers import Json, from_pointer
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema, definition_name, reference_to
from stipula.schema.traversal import descendants
from stipula.schema.validation import Validator
from stipula.serialising.forms import is_json_field
from stipula.serialising.media import syntax_of
from stipula.serialising.styles import Encoding
from stipula.wire.bodies import read_body, write_body
from stipula.wire.fields import ABSENT
from stipula.wire.parameters import read_parameter, write_parameter
from stipula.wire.texts import WireError, expected_of

_COMBINATORS = ("allOf", "anyOf", "oneOf")
_INTEGER, _STRING = {"type": "integer"}, {"type": "string"}
# Sets of values, and the strings that spell them.
_SPELLINGS: list[tuple[Json, Json]] = [
    (
        {"type": "number"},
        _STRING | {"pattern": r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$"},
    ),
    (_INTEGER, _STRING | {"pattern": "^(0|-?[1-9][0-9]*)$"}),
    (_INTEGER | {"minimum": 0}, _STRING | {"pattern": "^(0|[1-9][0-9]*)$"}),
    (_INTEGER | {"minimum": 1}, _STRING | {"pattern": "^[1-9][0-9]*$"}),
    ({"type": "boolean"}, {"enum": ["true", "false"]}),
]
_NOT_SHOWN = "the versions differ as JSON, but no text was found that shows it"
_UNDEFINED = "OpenAPI does not define how a style writes one array or object inside another"


def is_text(part: Part) -> bool:
    if isinstance(part, Parameter):
        return syntax_of(part.encoding.media_type or "text/plain") != "json"
    return part.syntax in ("form", "multipart", "text")


def _is_form(part: Part) -> bool:
    media_type = part.media_type if isinstance(part, Content) else part.encoding.media_type
    return syntax_of(media_type or "") in ("form", "multipart")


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
        finding: PendingFinding, blanks: Json = (None, "") if is_query else (None,)
    ) -> bool:
        if finding.witness is None or _has_blank(finding.witness[0], blanks):
            return False
        return is_refused(pair, finding.witness[0], formats)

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
    return any(x in blanks for one in members for x in (one if isinstance(one, list) else [one]))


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
    verdict: Verdict = "compatible" if is_listed else "review"
    return replace(finding, rule="same-on-the-wire", verdict=verdict, message=message, witness=None)


def _against_widened(outer: ComparisonContext, pair: PartPair[Part]) -> list[PendingFinding]:
    """In a context of its own, or the validators of the whole comparison would compile anew."""
    context = ComparisonContext(outer.old, outer.new, outer.policy)
    sent, accepted = pair.sender.side.schema, pair.receiver.side.schema
    assert sent and accepted
    old, new = pair.messages.flow(sent, _Widening(context, sent, accepted).of(pair.receiver))
    comparison = context.open("", old, new, pair.messages.direction)
    found = comparison.local_findings() + comparison.unattributed_findings() if comparison else []
    return [one for one in found if one.witness or one.verdict == "undecided"]


class _Widening:
    """Adds to the receiver's schema only such values as it accepts once they are text."""

    def __init__(self, context: ComparisonContext, sent: Schema, accepted: Schema) -> None:
        self._context, self._accepted = context, accepted
        self._added: dict[str, Json] = {}
        self._definitions = ChainMap(self._added, accepted.definitions)  # type: ignore[arg-type]
        self._listed = [value for schema in (sent, accepted) for value in _listed(schema)]

    def of(self, receiver: Part) -> Schema:
        root = self._accepted.root
        if _is_form(receiver):
            root = self._members(
                root, "fields", lambda node, name: self._field(receiver, node, name)
            )
        elif isinstance(receiver, Parameter):
            is_exploded = receiver.encoding.explode and receiver.location in ("query", "cookie")
            unwritten: list[Json] = [{"enum": [[], {}]}] if is_exploded else []
            unwritten += [{"const": ""}] if receiver.location in ("path", "query") else []
            root = {"anyOf": [self._value(root, is_exploded), *unwritten]}
        else:
            root = self._scalar(root)
        return replace(self._accepted, root=root, definitions=self._definitions)

    def _field(self, form: Part, node: Json, name: str) -> Json:
        encoding = form.encodings.get(name, Encoding("form", True))
        if is_json_field(encoding):
            return node
        has_members = name in form.encodings and bool(encoding.style)  # or an object is JSON
        widened = self._value(node, encoding.explode or not encoding.style, has_members)
        return {"anyOf": [widened, {"const": []}]}  # as if it were left out

    def _value(self, node: Json, is_repeated: bool, has_members: bool = True) -> Json:
        """`is_repeated`: an array is written as its items, each under the name."""
        keywords = ("items", "properties") if has_members else ("items",)
        inner = self._members(
            node, " ".join(keywords), lambda part, _: self._scalar(part), keywords
        )
        options = [self._scalar(node, inner)]
        parts = in_place_subschemas(node, self._accepted.definitions, _COMBINATORS)
        items = {"allOf": [one["items"] for one in parts if "items" in one] or [True]}
        if self._includes(node, {"type": "array", "items": items, "minItems": 1, "maxItems": 1}):
            is_safe = is_repeated or self._includes(
                node, {"type": "array", "items": _STRING, "minItems": 1}
            )
            scalar = {"type": ["string", "number", "boolean"]}
            undivided = {} if is_safe else {"pattern": "^[^,| \\t]*$"}
            options.append({"allOf": [self._scalar(items), scalar | undivided]})
        # A list of one is written as its item, and a longer one may be one string.
        item = {"allOf": [self._scalar(node), {"type": ["string", "number", "boolean"]}]}
        options.append({"type": "array", "items": item, "minItems": 1, "maxItems": 1})
        if not is_repeated and self._includes(node, _STRING):
            options.append({"type": ["array", "object"]})
        return {"anyOf": options}

    def _scalar(self, node: Json, own: Json = None) -> Json:
        options = [node if own is None else own, {"type": "null"}]
        parts = in_place_subschemas(node, self._accepted.definitions, _COMBINATORS)
        lengths = {int(one["maxLength"]) for one in parts if 0 < one.get("maxLength", 0) < 30}
        for values, texts in (*_SPELLINGS, *map(_short_integers, sorted(lengths))):
            options += [values] if self._includes(node, texts) else []
            options += [texts] if self._includes(node, values) else []
        for spellings in map(_spellings, self._listed):
            if any(self._includes(node, {"const": one}) for one in spellings):
                options.append({"enum": spellings})
        return {"anyOf": options}

    def _members(
        self,
        node: Json,
        label: str,
        widen: Callable[[Json, str], Json],
        keywords: tuple[str, ...] = ("properties",),
    ) -> Json:
        """`node` with each of its items or properties widened."""
        if not isinstance(node, dict):
            return node
        node = dict(node)
        if "$ref" in node:
            target = definition_name(node["$ref"])
            if (name := f"{target} with {label} as text") not in self._added:
                self._added[name] = self._members(self._definitions[target], label, widen, keywords)
            node["$ref"] = reference_to(name)
        for keyword in node.keys() & _COMBINATORS:
            node[keyword] = [self._members(one, label, widen, keywords) for one in node[keyword]]
        if "items" in keywords and "items" in node:
            node["items"] = widen(node["items"], "")
        if "properties" in keywords and "properties" in node:
            node["properties"] = {key: widen(one, key) for key, one in node["properties"].items()}
        if "properties" in keywords and isinstance(node.get("additionalProperties"), dict):
            node["additionalProperties"] = widen(node["additionalProperties"], "")
        return node

    def _includes(self, node: Json, values: Json) -> bool:
        pool, at = self._context.pool, self._accepted.at
        answers = self._context.counterexamples(pool.add(at(values)), pool.add(at(node)))
        return all(answer.is_empty for answer in answers)


def _short_integers(length: int) -> tuple[Json, Json]:
    """Those that are written with at most so many characters."""
    values = _INTEGER | {"minimum": 1 - 10 ** (length - 1), "maximum": 10**length - 1}
    return values, _SPELLINGS[1][1] | {"maxLength": length}


def _listed(schema: Schema) -> Iterator[Json]:
    """The values that it names anywhere, if they have a second spelling."""
    for root in (schema.root, *(schema.definitions[name] for name in schema.reachable())):
        for _, node in descendants(root):
            values = [*node.get("enum", ()), *([node["const"]] if "const" in node else [])]
            yield from (value for value in values if len(_spellings(value)) > 1)


def _spellings(value: Json) -> list[Json]:
    """The values that are written as the same text: 5 and "5"."""
    if isinstance(value, int | float):
        return [value, json.dumps(value)]
    with suppress(ValueError, TypeError):
        if (
            isinstance(read := json.loads(value), int | float)
            and json.dumps(read, allow_nan=False) == value
        ):
            return [value, read]
    return [value]
