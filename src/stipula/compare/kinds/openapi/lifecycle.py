"""Operations that came, went or moved, and what is announced about their end."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.kinds.openapi.messages import Message
from stipula.compare.kinds.openapi.pairs import MessagePair
from stipula.compare.kinds.openapi.writer import MessageWriter
from stipula.compare.pending import PendingFinding, Witness
from stipula.compare.report import Use
from stipula.compare.sunsets import Deprecation, judge_sunset
from stipula.contract.http import Operation
from stipula.contract.kinds import OPERATION

_VARIABLE = "{}"  # as it stands in an operation's key


class TemplateIndex:
    """Finds the operations whose templates a path fits, without a look at all the others."""

    def __init__(self, operations: Iterable[Operation]) -> None:
        self._operations = [one for one in operations if one.kind is OPERATION]
        self._numbers: dict[tuple[str, ...], list[int]] = defaultdict(list)
        # Few paths differ in which of their segments are variables.
        self._layouts: dict[int, set[frozenset[int]]] = defaultdict(set)
        for number, operation in enumerate(self._operations):
            segments = tuple(operation.key.split("/"))
            variables = [index for index, one in enumerate(segments) if one == _VARIABLE]
            self._numbers[segments].append(number)
            self._layouts[len(segments)].add(frozenset(variables))

    def find_fitting(self, operation: Operation) -> list[Operation]:
        segments = operation.key.split("/")
        numbers: set[int] = set()
        for variables in self._layouts[len(segments)]:
            template = list(segments)
            for index in variables:
                template[index] = _VARIABLE
            numbers.update(self._numbers.get(tuple(template), ()))
        return [self._operations[number] for number in sorted(numbers)]


def judge_removal(old: Operation, writer: MessageWriter) -> PendingFinding:
    place = writer.context.new.place
    deprecation = _deprecation_of(old)
    if deprecation.is_over(writer.context.policy.today):
        message = f"The {old.kind.noun} was removed, as announced for {deprecation.sunset}."
        return PendingFinding("operation-retired", old.name, message, place)
    message = f"The {old.kind.noun} was removed{deprecation.describe_early_removal()}."
    finding = PendingFinding("subject-removed", old.name, message, place, uses=(Use(old.name),))
    # What a subscriber misses is a request that does not come, so there is none to show.
    if old.kind is OPERATION:
        finding.witness = Witness(None, writer.write(Message(old)))
    return finding


def judge_addition(new: Operation, kept: TemplateIndex, writer: MessageWriter) -> PendingFinding:
    shadowed = tuple(old.name for old in kept.find_fitting(new) if _shadows(new, old, writer))
    if not shadowed:
        return PendingFinding("subject-added", new.name, f"The {new.kind.noun} is new.", new.place)
    names = wording.join_words(shadowed, "and")
    message = f"The operation is new, and takes requests from {names}."
    return PendingFinding("path-shadowed", new.name, message, new.place, affects=shadowed)


def judge_announcements(pair: MessagePair) -> Iterator[PendingFinding]:
    old = pair.old.operation
    new = pair.new.operation
    if old.deprecated != new.deprecated:
        message = f"The {new.kind.noun} is {wording.describe_state(new.deprecated)} deprecated."
        yield pair.make_finding("deprecation-changed", message, constraints=new.deprecated)
    change = judge_sunset(_deprecation_of(old), _deprecation_of(new), pair.context.policy.today)
    if change:
        message = change.sentence.format("")
        yield pair.make_finding(change.rule, message, "", change.dates, verdict=change.verdict)


def judge_servers(pair: MessagePair) -> Iterator[PendingFinding]:
    old = pair.old.operation
    new = pair.new.operation
    if old.kind is not OPERATION:
        return
    yield from _judge_base_paths(pair)
    # Where the old document names no host, it is the reader who knows it, and none is lost.
    if old.servers != new.servers:
        gone = sorted(_list_origins(old) - _list_origins(new))
        if gone:
            message = f"The servers no longer include {wording.join_words(gone)}."
            yield pair.make_finding("url-changed", message, "servers", gone)


def _judge_base_paths(pair: MessagePair) -> Iterator[PendingFinding]:
    old = pair.old.operation
    new = pair.new.operation
    lost = [base for base in old.base_paths if old.route_below(base) not in new.routes]
    if not lost:
        return
    before = wording.join_words(base or "/" for base in lost)
    after = wording.join_words(base or "/" for base in new.base_paths)
    message = f"The operation is no longer served below {before}, but below {after}."
    finding = pair.make_finding("base-path-removed", message, "servers", sorted(lost))
    request = Message(replace(old, base_paths=(lost[0],)))
    finding.witness = Witness(None, pair.writer.write(request, pair.new))
    yield finding


def _deprecation_of(operation: Operation) -> Deprecation:
    return Deprecation(operation.deprecated, operation.sunset)


def _shadows(new: Operation, old: Operation, writer: MessageWriter) -> bool:
    """Tell whether a new path has concrete segments where an old template has variables."""
    if old.method != new.method or old.kind is not OPERATION or new.kind is not OPERATION:
        return False
    if new.path.count("/") != old.path.count("/") or new.key == old.key:
        return False
    position = 0
    for segment, template in zip(new.key.split("/"), old.key.split("/"), strict=True):
        parameter = old.parameters.get(f"path {position}")
        position += template.count(_VARIABLE)
        if segment == template:
            continue
        if template != _VARIABLE or _VARIABLE in segment:
            return False
        if parameter and not writer.may_hold(parameter, segment):
            return False
    return True


def _list_origins(operation: Operation) -> set[str]:
    origins = set()
    for url in operation.servers:
        scheme, slashes, rest = url.lower().partition("//")
        if slashes:
            origins.add(scheme + slashes + rest.partition("/")[0])
    return origins
