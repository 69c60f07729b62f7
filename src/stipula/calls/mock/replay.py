"""Holds what a mock knows: the contract that it checks calls by, and the recorded answers."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from stipula.calls.mock.samples import Samples
from stipula.calls.recorded.call_matcher import CallMatcher, Values, missing_parts
from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.recordings import RecordingFile, recording_files
from stipula.contract.kinds import TEMPLATE
from stipula.contract.model import Contract, Side, Subject
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonValue
from stipula.runtime.serving.checking import CallViolation, InvalidCallError, check_call
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.kinds import identity
from stipula.secrets.masking import MASK, is_masked
from stipula.sources.loading import Source, load


class _MaskedCall(NamedTuple):
    sent: Values
    exchange: Exchange


class Replay:
    """A contract with its recordings. It belongs to one thread at a time."""

    def __init__(self, contract: Contract, recordings: Sequence[Path]) -> None:
        self.contract = contract
        self.samples = Samples()
        self.skipped_lines = 0
        """How many lines of the recordings could not be read."""
        self._matcher = CallMatcher(contract)
        self._answers: dict[Hashable, list[Exchange]] = defaultdict(list)
        self._masked: dict[str, list[_MaskedCall]] = defaultdict(list)
        for path in recording_files(recordings):
            recording = RecordingFile(path)
            for _, exchange in recording:
                if "output" in exchange or "error" in exchange:
                    self._keep(exchange)
            self.skipped_lines += recording.skipped

    def find_faults(self, subject: Subject, values: Values) -> list[CallViolation]:
        """Give the reasons why the contract refuses a call, if it does."""
        sides = [subject.sides[name] for name in values if name in subject.sides]
        return self._list_violations(sides, values, missing_parts(subject, values))

    def find_side_faults(self, side: Side, value: JsonValue) -> list[CallViolation]:
        return self._list_violations([side], {side.name: value}, [])

    def find_recorded(self, subject: Subject, values: Values, name: str = "") -> Iterator[Exchange]:
        """Give the answers to the same call, the latest first. A mask stands for any value."""
        if not self._answers and not self._masked:
            return
        key = _choose_key(subject, name)
        values = _drop_headers_and_cookies(values)
        yield from reversed(self._answers.get((key, identity(values)), []))
        for call in reversed(self._masked.get(key, [])):
            if _matches_masked(call.sent, values):
                yield call.exchange

    def _list_violations(
        self, sides: list[Side], values: Values, missing: list[str]
    ) -> list[CallViolation]:
        checks = {side.name: partial(self._check, side) for side in sides}
        try:
            check_call(values, checks, missing)
        except InvalidCallError as error:
            return error.violations
        return []

    def _check(self, side: Side, value: JsonValue) -> JsonValue:
        try:
            errors = self.samples.validator(side.readable_schema).errors(value)
        except OutOfBudget as error:
            raise InvalidCallError([CallViolation(side.name, (), "limit", str(error))]) from None
        if errors:
            found = [CallViolation(side.name, x.path, x.keyword, x.message) for x in errors]
            raise InvalidCallError(found)
        return value

    def _keep(self, exchange: Exchange) -> None:
        matched = self._matcher.match(exchange)
        if matched is None:
            return
        subject, values = matched
        if values is None:
            return
        key = _choose_key(subject, exchange["subject"])
        values = _drop_headers_and_cookies(values)
        if is_masked(values):
            self._masked[key].append(_MaskedCall(values, exchange))
        else:
            self._answers[key, identity(values)].append(exchange)


def open_replay(source: Source, recordings: Sequence[Path] = ()) -> Replay:
    contract = load(source)
    if not contract.tolerates_defects:
        contract.require_sound()
    return Replay(contract, recordings)


def _choose_key(subject: Subject, name: str) -> str:
    """Return the key of a subject's answers. Each resource of a template has its own."""
    if subject.kind is TEMPLATE:
        return name
    return subject.name


def _drop_headers_and_cookies(values: Values) -> Values:
    """Leave out what mostly says who calls, or differs from one call to the next."""
    return {key: x for key, x in values.items() if not key.startswith(("header ", "cookie "))}


def _matches_masked(recorded: JsonValue, sent: JsonValue) -> bool:
    """Tell whether `sent` equals a recorded value, in which a mask stands for anything."""
    pending = [(recorded, sent)]
    while pending:
        expected, value = pending.pop()
        if isinstance(expected, dict) and isinstance(value, dict):
            if expected.keys() != value.keys():
                return False
            pending += [(expected[name], value[name]) for name in value]
        elif isinstance(expected, list) and isinstance(value, list):
            if len(expected) != len(value):
                return False
            pending += zip(expected, value, strict=True)
        elif isinstance(expected, str) and MASK in expected:
            continue
        elif not same_json(expected, value):
            return False
    return True
