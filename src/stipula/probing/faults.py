"""What a probe finds wrong with a service, each fault once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from http import HTTPStatus

from stipula.contract.http import Operation
from stipula.probing.records import Call
from stipula.schema.values.options import Option, Strain
from stipula.validating.messages import BreachKind, MessageChecker

# Several steps of a probe may meet these causes of a crash, so they share these marks.
UNKNOWN_ID = "unknown id"
SMALLEST_CALL = "the smallest call"
EARLIER_CHANGES = "earlier changes"

_MOST_OPTIONS_NAMED = 2


class FaultKind(StrEnum):
    """The faults that are more than one response's breach of the contract."""

    SERVER_ERROR = "server-error"
    NO_REPLY = "no-reply"
    VALID_REFUSED = "valid-refused"
    INVALID_ACCEPTED = "invalid-accepted"
    CREDENTIALS_IGNORED = "credentials-ignored"
    DELETED_REMAINS = "deleted-remains"
    CREATED_MISSING = "created-missing"
    MISSING_OPERATION = "missing-operation"


CRASHES = (FaultKind.SERVER_ERROR, FaultKind.NO_REPLY)


@dataclass(eq=False)
class Fault:
    kind: FaultKind | BreachKind
    operation: Operation
    call: Call
    """The smallest call that shows it. For a deletion, that is the read which follows."""
    message: str
    identity: str = ""
    """Tells it from other faults of the same kind and operation."""
    cause: str = ""
    """What about the request brings it on: "body /name is empty"."""
    other_causes: list[str] = field(default_factory=list)
    earlier_calls: list[Call] = field(default_factory=list)
    """The changes to its records that must come first."""
    listed_id: tuple[str, str | int] | None = None
    """For a deleted record that a list still shows, the key and the value of its id."""

    def is_like(self, other: "Fault") -> bool:
        """Tell whether both look the same from outside, whatever caused them."""
        is_same_place = self.operation is other.operation and self.identity == other.identity
        return is_same_place and self.kind == other.kind


def judge_reply(checker: MessageChecker, call: Call) -> Iterator[Fault]:
    """Yield what is wrong with a reply, whatever the request was."""
    operation = call.operation
    if call.response is None:
        assert call.error is not None
        yield Fault(FaultKind.NO_REPLY, operation, call, call.error.reason)
    elif is_server_error(call):
        message = f"the service failed with status {call.status}"
        yield Fault(FaultKind.SERVER_ERROR, operation, call, message, str(call.status))
    else:
        for breach in checker.check_response(operation, call.response):
            yield Fault(breach.kind, operation, call, breach.message, breach.identity)


def find_like(checker: MessageChecker, call: Call, fault: Fault) -> Fault | None:
    """Give the same fault, if this call shows it too."""
    return next((one for one in judge_reply(checker, call) if one.is_like(fault)), None)


def marks_of(options: Iterable[Option]) -> list[str]:
    """Name the parts and the kinds of value that a crash is put down to."""
    marks = []
    for option in options:
        marks.append(f"valid {option.part.pointer}")
        if option.strain in (Strain.UNUSUAL, Strain.HARSH, Strain.HUGE):
            marks.append(option.label)
    return marks


def describe_history(history: Sequence[Call], call: Call) -> str:
    """Say what has come before a call: 'it follows POST /orders/{id}/payments'."""
    steps = dict.fromkeys(describe_call(earlier) for earlier in history)
    causes = [call.plan.describe_all(call.options)]
    if steps:
        causes.append(f"it follows {', '.join(steps)}")
    return " and ".join(filter(None, causes))


def describe_call(call: Call) -> str:
    """Name a call's operation, and its options if they are few enough to say something."""
    if 0 < len(call.options) <= _MOST_OPTIONS_NAMED:
        return f"{call.operation.name} where {call.plan.describe_all(call.options)}"
    return call.operation.name


def is_server_error(call: Call) -> bool:
    """A contract may declare that something is not implemented or is down, but not a crash."""
    if call.status == HTTPStatus.INTERNAL_SERVER_ERROR:
        return True
    is_declared = str(call.status) in call.operation.responses
    return call.status > HTTPStatus.INTERNAL_SERVER_ERROR and not is_declared


@dataclass
class _Entry:
    fault: Fault
    marks: set[str]

    def add_cause(self, other: Fault) -> None:
        """Let the mildest request stand for the fault: a negative number, and not a huge one."""
        if other.call.options and _rank(other) < _rank(self.fault):
            other.other_causes = [one for one in self.fault.other_causes if one != other.cause]
            harsher = self.fault
            self.fault = other
            other = harsher
        # The known cause with more around it is no other cause.
        known = self.fault.cause.removeprefix("it follows ")
        is_known = bool(known) and known in other.cause and bool(other.earlier_calls)
        if other.cause and not is_known and other.cause not in self.fault.other_causes:
            self.fault.other_causes.append(other.cause)


def _rank(fault: Fault) -> tuple[int, int]:
    strains = [list(Strain).index(option.strain) for option in fault.call.options]
    is_invalid = any(option.keyword for option in fault.call.options)
    return len(fault.earlier_calls) + len(strains) + is_invalid, max(strains, default=0)


class FaultLog:
    """Keeps the smallest call that shows each fault."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []

    @property
    def faults(self) -> list[Fault]:
        return [entry.fault for entry in self._entries]

    def knows(self, fault: Fault) -> bool:
        """Tell whether it is known, whatever causes it this time."""
        return any(not entry.marks and entry.fault.is_like(fault) for entry in self._entries)

    def has_like(self, fault: Fault) -> bool:
        return any(entry.fault.is_like(fault) for entry in self._entries)

    def add(self, fault: Fault, *marks: str) -> None:
        """Keep a fault, unless one like it is known.

        Two crashes of an operation look alike, yet may be two faults. `marks` name the cause, such
        as the part and the kind of value. Faults that share no mark are kept apart.
        """
        if isinstance(fault.kind, BreachKind):
            marks = ()  # It says for itself what is wrong, whatever brought it on.
        for entry in self._entries:
            known = entry.fault
            if not known.is_like(fault):
                continue
            if not marks:
                entry.marks.clear()  # It turns out not to depend on any cause.
            if not entry.marks or known.cause == fault.cause:
                return
            if not entry.marks.isdisjoint(marks):
                entry.add_cause(fault)
                return
        self._entries.append(_Entry(fault, set(marks)))
