"""What a mock knows: the contract, to refuse calls by, and the recorded answers."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from stipula.calls.mock.samples import sample
from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.matching import CallMatcher, Values, missing_parts
from stipula.calls.recorded.recordings import RecordingFile, recording_files
from stipula.contract.kinds import TEMPLATE
from stipula.contract.model import Contract, Side, Subject
from stipula.documents.equality import same_json
from stipula.documents.pointers import Json
from stipula.runtime.serving.checking import CallViolation, InvalidCallError, check_call
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.kinds import identity
from stipula.schema.validation import Validator
from stipula.secrets.masking import MASK, is_masked
from stipula.sources.loading import Source, load


class Replay:
    def __init__(self, contract: Contract, recordings: Sequence[Path]) -> None:
        self.contract, self.matcher = contract, CallMatcher(contract)
        self._validator = cache(Validator)
        self._samples: dict[Side, list[Json]] = {}
        self._answers: dict[Hashable, list[Exchange]] = defaultdict(list)
        self._masked: dict[str, list[tuple[Values, Exchange]]] = defaultdict(list)
        for recording in map(RecordingFile, recording_files(recordings)):
            for _, exchange in recording:
                if not exchange.keys().isdisjoint(("output", "error")):
                    self._keep(exchange)

    def faults(self, subject: Subject, values: Values) -> list[CallViolation]:
        """Return why the contract refuses a call, or nothing if it does not."""
        sides = [subject.sides[name] for name in values if name in subject.sides]
        return self._violations(sides, values, missing_parts(subject, values))

    def side_faults(self, side: Side, value: Json) -> list[CallViolation]:
        return self._violations([side], {side.name: value}, [])

    def _violations(
        self, sides: list[Side], values: Values, missing: list[str]
    ) -> list[CallViolation]:
        # A side that is defective has no schema, and takes anything.
        checks = {side.name: partial(self._check, side) for side in sides if side.schema}
        try:
            check_call(values, checks, missing)
        except InvalidCallError as error:
            return error.violations
        return []

    def _check(self, side: Side, value: Json) -> Json:
        try:
            errors = self._validator(side.schema).errors(value)
        except OutOfBudget as error:
            raise InvalidCallError([CallViolation(side.name, (), "limit", str(error))]) from None
        if errors:
            found = [CallViolation(side.name, x.path, x.keyword, x.message) for x in errors]
            raise InvalidCallError(found)
        return value

    def recorded(self, subject: Subject, values: Values, name: str = "") -> Iterator[Exchange]:
        """The answers to the same call, the latest first. A mask stands for any value."""
        key, values = _key(subject, name), _telling(values)
        yield from reversed(self._answers.get((key, identity(values)), ()))
        yield from (
            call for sent, call in reversed(self._masked.get(key, ())) if _fits(sent, values)
        )

    def sample(self, side: Side, examples: tuple[Json, ...] = ()) -> list[Json]:
        if side not in self._samples:
            self._samples[side] = sample(side.schema, examples) if side.schema else [*examples[:1]]
        return self._samples[side]

    def _keep(self, exchange: Exchange) -> None:
        subject, values = self.matcher.match(exchange) or (None, None)
        if subject is None or values is None:
            return
        key, values = _key(subject, exchange["subject"]), _telling(values)
        if is_masked(values):
            self._masked[key].append((values, exchange))
        else:
            self._answers[key, identity(values)].append(exchange)


def open_replay(source: Source, recordings: Sequence[Path] = ()) -> Replay:
    contract = load(source)
    if not contract.tolerates_defects:
        contract.require_sound()
    return Replay(contract, recordings)


def _key(subject: Subject, name: str) -> str:
    return name if subject.kind is TEMPLATE else subject.name


def _telling(values: Values) -> Values:
    """Headers and cookies mostly say who calls, or give each call an id of its own."""
    return {k: value for k, value in values.items() if not k.startswith(("header ", "cookie "))}


def _fits(recorded: Json, value: Json) -> bool:
    if isinstance(recorded, dict) and isinstance(value, dict) and recorded.keys() == value.keys():
        return all(_fits(recorded[name], value[name]) for name in value)
    if isinstance(recorded, list) and isinstance(value, list) and len(recorded) == len(value):
        return all(map(_fits, recorded, value))
    return (isinstance(recorded, str) and MASK in recorded) or same_json(recorded, value)
