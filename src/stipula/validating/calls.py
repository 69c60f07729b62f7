"""Checks recorded calls, and their replies, against a contract."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from stipula.calls.recorded.call_matcher import CallMatcher, Values, missing_parts
from stipula.calls.recorded.exchanges import Exchange, is_http_call
from stipula.calls.recorded.http_messages import response_in
from stipula.calls.recorded.operations import read_values
from stipula.calls.recorded.recordings import RecordingFile, recording_files
from stipula.contract.http import Operation
from stipula.contract.model import Contract, Subject
from stipula.errors import StipulaError
from stipula.secrets.masking import MASK
from stipula.serialising.media import media_type_of, syntax_of
from stipula.validating.messages import BreachKind, MessageChecker
from stipula.wire.reading.values import WireError


@dataclass(frozen=True)
class CheckedCall:
    place: str
    """The recording, with the call's line or entry."""
    subject: str
    request_faults: list[str]
    reply_faults: list[str]

    def describe_faults(self) -> Iterator[str]:
        for fault in self.request_faults:
            yield f"{self.place}: {self.subject}: request: {fault}"
        for fault in self.reply_faults:
            yield f"{self.place}: {self.subject}: reply: {fault}"


@dataclass
class CallCounts:
    matched: int = 0
    unrelated: int = 0
    """What a browser fetches beside an API, such as pages, scripts and preflights."""
    unreadable: dict[str, int] = field(default_factory=dict)
    """For each recording, its torn lines or entries."""


class RecordingChecker:
    def __init__(self, contract: Contract, *, formats: bool) -> None:
        self.counts = CallCounts()
        self._matcher = CallMatcher(contract)
        self._checker = MessageChecker(formats=formats)

    def check(self, patterns: Iterable[Path]) -> Iterator[CheckedCall]:
        """Yield each call as it is read. Raise `StipulaError` if none is for the contract."""
        for path in recording_files(patterns):
            recording = RecordingFile(path)
            for number, exchange in recording:
                position = recording.position(number)
                place = f"{position['file']}:{number}"
                if "entry" in position:
                    place = f"{position['file']}, entry {number}"
                checked = self._check_call(exchange, place)
                if checked is None:
                    self.counts.unrelated += 1
                else:
                    yield checked
            if recording.skipped:
                self.counts.unreadable[str(path)] = recording.skipped
        if not self.counts.matched:
            raise StipulaError("no recorded call is for this contract, so nothing was checked")

    def _check_call(self, exchange: Exchange, place: str) -> CheckedCall | None:
        if is_http_call(exchange):
            return self._check_http_call(exchange, place)
        matched = self._matcher.match(exchange)
        if matched is None:
            return CheckedCall(place, exchange["subject"], ["the contract does not have it"], [])
        self.counts.matched += 1
        faults = ["its arguments are no object"]
        if matched.values is not None:
            faults = self._check_request(matched.subject, matched.values)
        reply_faults = self._check_result(matched.subject, exchange)
        return CheckedCall(place, exchange["subject"], faults, reply_faults)

    def _check_http_call(self, exchange: Exchange, place: str) -> CheckedCall | None:
        operations = self._matcher.operations
        called = operations.find(exchange) or operations.find_behind_prefix(exchange)
        if called is None and _is_unrelated(exchange):
            return None
        if called is None:
            return CheckedCall(
                place, exchange["subject"], ["the contract has no such operation"], []
            )
        self.counts.matched += 1
        try:
            faults = self._check_request(called.operation, read_values(exchange, called))
        except (WireError, ValueError, TypeError) as error:
            faults = [str(error)]
        reply_faults = self._check_response(called.operation, exchange)
        return CheckedCall(place, exchange["subject"], faults, reply_faults)

    def _check_request(self, subject: Subject, values: Values) -> list[str]:
        faults = [f"{name} is required" for name in missing_parts(subject, values)]
        for name, value in values.items():
            if name in subject.sides:
                faults += map(str, self._checker.check_side(subject.sides[name], value))
        return faults

    def _check_result(self, subject: Subject, exchange: Exchange) -> list[str]:
        side = subject.sides.get("output")
        if side is None or "output" not in exchange or exchange.get("isError"):
            return []
        if exchange.get("structured") is False:
            return ["the tool declares an output schema, but the result has no structuredContent"]
        return [str(violation) for violation in self._checker.check_side(side, exchange["output"])]

    def _check_response(self, operation: Operation, exchange: Exchange) -> list[str]:
        if "output" not in exchange:
            return []
        output = exchange["output"]
        try:
            breaches = self._checker.check_response(operation, response_in(output))
        except (ValueError, TypeError) as error:
            return [f"it cannot be read: {error}"]
        if isinstance(output, dict) and output.get("body") == MASK:  # The body was not kept.
            breaches = [breach for breach in breaches if breach.kind is not BreachKind.BODY]
        return [breach.message for breach in breaches]


def _is_unrelated(exchange: Exchange) -> bool:
    """Tell whether a call outside the contract is one that a browser makes for a page's sake."""
    method = exchange["subject"].partition(" ")[0]
    if method == "OPTIONS":
        return True
    if method != "GET" or "output" not in exchange:
        return False
    content_type = response_in(exchange["output"]).header("content-type") or ""
    return syntax_of(media_type_of(content_type)) != "json"
