"""Which parameters, headers and request bodies came or went, and which stand for each other."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.kinds.openapi.messages import noun_of
from stipula.compare.kinds.openapi.pairs import Found, MessagePair, PartPair, Places
from stipula.compare.pending import PendingFinding, Witness
from stipula.compare.sunsets import Deprecation, judge_sunset
from stipula.contract.http import Operation, Parameter, RequestBody
from stipula.schema.logic.kinds import EVERY_KIND, OBJECT

_MISSING_RULES = {"input": "required-part-added", "output": "required-part-removed"}
_MISSING = {
    "input": "Callers must now send the {}.",
    "output": "Old clients require the {}, which may now be missing.",
}
_EASED = {"input": "Callers may now leave out the {}.", "output": "The {} is now always sent."}
_ADDED = {"input": "Callers may now send the {}.", "output": "The {} is new."}

# The specification ignores parameters with these keys, but frameworks enforce them. The headers
# keep their meaning in HTTP whether they are listed or not.
_CONTENT_TYPE = "header content-type"
_STANDARD_HEADERS = ("header accept", "header authorization", _CONTENT_TYPE)


class _Presence(NamedTuple):
    """Whether each version requires a part. None says that it has no such part."""

    old: bool | None
    new: bool | None


class _Statement(NamedTuple):
    rule: str
    message: str


def compare_parameters(pair: MessagePair) -> Iterator[Found]:
    """Compare the parameters of two requests, or the headers of two responses."""
    old = dict(pair.old.parameters)
    new = pair.new.parameters
    _pair_exploded_objects(pair, old, new)
    yield from _judge_path_order(pair)
    for key in {**old, **new}:
        before = old.get(key)
        after = new.get(key)
        if before and after:
            part_pair = PartPair(pair, before, after)
            yield part_pair
            yield from _judge_presence(pair, before, after, part_pair.places)
            yield from _judge_deprecation(part_pair, before, after)
        elif pair.old.response and pair.new.response:
            places = Places(pair.old.response.place, pair.new.response.place)
            yield from _judge_presence(pair, before, after, places)
        elif _matters_on_the_wire(pair, before, after):
            yield from _judge_presence(pair, before, after, None)


def judge_body_presence(pair: MessagePair) -> Iterator[PendingFinding]:
    old = pair.old.operation.body
    new = pair.new.operation.body
    presence = _Presence(_is_required(old), _is_required(new))
    if presence.old == presence.new:
        return
    places = None
    if old and new:
        places = Places(old.place, new.place)
    rule, message = _describe_presence(pair, presence, "request body", "request-body-removed")
    finding = pair.make_finding(rule, message, "body", list(presence), places=places)
    if rule == _MISSING_RULES[pair.direction]:
        finding.witness = Witness(
            None, pair.writer.write(pair.sender, pair.receiver, has_body=False)
        )
    yield finding


def _judge_presence(
    pair: MessagePair, old: Parameter | None, new: Parameter | None, places: Places | None
) -> Iterator[PendingFinding]:
    """Judge a change to whether a parameter must be sent."""
    presence = _Presence(_is_required(old), _is_required(new))
    parameter = new or old
    if parameter is None or presence.old == presence.new:
        return
    if presence.new and _is_sent_anyway(pair, parameter):
        return
    noun = noun_of(parameter)
    rule, message = _describe_presence(pair, presence, noun, "parameter-removed")
    if new is None:
        deprecation = _deprecation_of(parameter)
        if deprecation.is_over(pair.context.policy.today):
            rule = "parameter-retired"
            message = f"The {noun} was removed, as announced for {deprecation.sunset}."
        elif deprecation.sunset:
            message += f" It was removed{deprecation.describe_early_removal()}."

    part = pair.name_part(parameter)
    finding = pair.make_finding(rule, message, part, list(presence), places=places)
    if new and places is None:
        finding.place = new.place
    if rule == _MISSING_RULES[pair.direction]:
        finding.witness = Witness(None, _write_without(pair, parameter.key))
    yield finding


def _is_required(part: Parameter | RequestBody | None) -> bool | None:
    if part is None:
        return None
    return part.required


def _describe_presence(
    pair: MessagePair, presence: _Presence, noun: str, removal_rule: str
) -> _Statement:
    direction = pair.direction
    if pair.choose_receiver(*presence) and not pair.choose_sender(*presence):
        return _Statement(_MISSING_RULES[direction], _MISSING[direction].format(noun))
    if presence.old is None:
        return _Statement("optional-part-added", _ADDED[direction].format(noun))
    if presence.new is not None:
        return _Statement(wording.SAFE_RULE[direction], _EASED[direction].format(noun))
    if direction == "output":
        return _Statement("optional-part-removed", f"The optional {noun} is no longer sent.")
    message = f"The {noun} was removed. Calls that send it may have no effect."
    return _Statement(removal_rule, message)


def _judge_deprecation(pair: PartPair, old: Parameter, new: Parameter) -> Iterator[PendingFinding]:
    if old.deprecated != new.deprecated:
        message = f"The {noun_of(new)} is {wording.describe_state(new.deprecated)} deprecated."
        yield pair.make_finding("deprecation-changed", message, new.deprecated)
    today = pair.messages.context.policy.today
    change = judge_sunset(_deprecation_of(old), _deprecation_of(new), today)
    if change:
        message = change.sentence.format(f" of the {noun_of(new)}")
        yield pair.make_finding(change.rule, message, change.dates, change.verdict)


def _deprecation_of(parameter: Parameter) -> Deprecation:
    return Deprecation(parameter.deprecated, parameter.sunset)


def _judge_path_order(pair: MessagePair) -> Iterator[PendingFinding]:
    """Report a path variable that keeps its name and changes its place.

    Renaming variables is harmless, but a name that moves takes its meaning along.
    """
    if pair.new.response or pair.old.operation.path == pair.new.operation.path:
        return
    old = _path_parameters_by_name(pair.old.operation)
    new = _path_parameters_by_name(pair.new.operation)
    moved = [new[name].name for name in old if name in new and old[name].key != new[name].key]
    if moved:
        message = (
            f"The path has {wording.join_words(moved, 'and')} in another place, "
            "so the values that callers send there are misread."
        )
        yield pair.make_finding("path-parameter-moved", message, "path", [list(old), list(new)])


def _path_parameters_by_name(operation: Operation) -> dict[str, Parameter]:
    """Index by name in the order of the path, so that `userId` and `user_id` are the same."""
    in_path = [one for one in operation.parameters.values() if one.location == "path"]
    by_name = {}
    for parameter in sorted(in_path, key=lambda one: one.key):
        by_name["".join(filter(str.isalnum, parameter.name.lower()))] = parameter
    return by_name


def _pair_exploded_objects(
    pair: MessagePair, old: dict[str, Parameter], new: Mapping[str, Parameter]
) -> None:
    """File a renamed exploded object under its new key. Only its members are on the wire."""
    gone = [key for key in old if key not in new and _is_exploded_object(pair, old[key])]
    come = [key for key in new if key not in old and _is_exploded_object(pair, new[key])]
    if len(gone) == len(come) == 1:
        old[come[0]] = old.pop(gone[0])


def _is_exploded_object(pair: MessagePair, parameter: Parameter) -> bool:
    encoding = parameter.encoding
    if parameter.location != "query" or encoding.style != "form" or not encoding.explode:
        return False
    no_object = pair.writer.terms.kind(EVERY_KIND & ~OBJECT)
    return pair.writer.find_value(parameter, no_object).is_empty


def _matters_on_the_wire(pair: MessagePair, old: Parameter | None, new: Parameter | None) -> bool:
    """Tell whether a parameter that only one version has makes a difference to requests."""
    parameter = new or old
    assert parameter
    if parameter.location == "path":
        return False  # paired templates have the same variables, so this one is in neither
    if new:
        return not _is_sent_anyway(pair, new)
    if parameter.key in _STANDARD_HEADERS and pair.direction == "input":
        return False
    # A parameter and a credential in its place are the same on the wire.
    return not any(parameter.key in keys for keys in _credential_keys(pair.new.operation))


def _is_sent_anyway(pair: MessagePair, parameter: Parameter) -> bool:
    """Tell whether every old request had this parameter, for a reason other than its listing."""
    if pair.new.response:
        return False
    old = pair.old.operation
    if parameter.key == _CONTENT_TYPE and old.body and old.body.required:
        return all(pair.writer.may_hold(parameter, name) for name in old.body.content)
    return all(parameter.key in keys for keys in _credential_keys(old))


def _credential_keys(operation: Operation) -> list[set[str]]:
    """For each way in, list the keys that its credentials would have as parameters."""
    return [{scheme.key for scheme in requirement} for requirement in operation.security]


def _write_without(pair: MessagePair, key: str) -> str:
    sender = pair.sender
    receiver = pair.receiver
    if key in receiver.parameters:
        receiver = receiver.with_part(replace(receiver.parameters[key], required=False))
    # Where a credential would stand in the parameter's place, show a caller that has none there.
    others = [need for need in sender.operation.security if key not in {s.key for s in need}]
    if others:
        sender = replace(sender, operation=replace(sender.operation, security=tuple(others)))
    return pair.writer.write(sender, receiver)
