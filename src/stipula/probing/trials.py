"""Tries requests of one operation, and narrows each failure down to what causes it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from stipula.probing.calling import Caller
from stipula.probing.faults import Fault, judge_reply
from stipula.probing.ownership import NotOursError
from stipula.probing.plans import RequestPlan
from stipula.probing.records import Call, Record
from stipula.schema.values.options import Option, Strain
from stipula.validating.messages import MessageChecker

_MOST_RECORDS_KEPT = 3


@dataclass
class Tally:
    """How the valid calls of one operation have fared."""

    valid_calls: int = 0
    succeeded: int = 0
    invalid_calls: int = 0
    refused_by_rules: int = 0
    """Valid calls that were refused for a reason that a schema cannot state."""
    remark: str = ""
    """Why no call succeeded, or why some were not sent."""

    def count(self, call: Call) -> None:
        self.valid_calls += 1
        self.succeeded += call.has_succeeded


@dataclass
class Trial:
    """One valid call, with the faults of its reply and of the reads that followed it."""

    options: Sequence[Option]
    call: Call
    faults: list[Fault] = field(default_factory=list)

    def find_like(self, fault: Fault) -> Fault | None:
        return next((own for own in self.faults if own.is_like(fault)), None)


class TrialRunner:
    """Sends each set of options once, and remembers the outcome."""

    def __init__(
        self, caller: Caller, checker: MessageChecker, plan: RequestPlan, tally: Tally
    ) -> None:
        self._caller = caller
        self._checker = checker
        self._plan = plan
        self._tally = tally
        self._trials: dict[frozenset[Option], Trial] = {}
        self._records_kept = 0
        self.reads_lists = True
        """Whether to list a collection after adding to it."""

    def forget(self) -> None:
        self._trials.clear()

    def without_defaults(self, options: Sequence[Option]) -> list[Option]:
        """Leave out the options that a request takes anyway."""
        varied = {option.part for option in self._plan.base}
        return [one for one in options if one is not one.part.options[0] or one.part in varied]

    async def run(self, options: Sequence[Option]) -> Trial:
        options = self.without_defaults(options)
        key = frozenset(options)
        if key not in self._trials:
            call = await self._caller.call(self._plan, options)
            self._tally.count(call)
            trial = Trial(options, call, list(judge_reply(self._checker, call)))
            if call.has_succeeded and not self._plan.is_safe:
                trial.faults += await self._read_back(call)
                await self._tidy_up(trial)
            self._trials[key] = trial
        return self._trials[key]

    async def shrink(self, trial: Trial, still_fails: Callable[[Trial], bool]) -> Trial:
        """Find a trial that fails in the same way with as few of the options as possible."""
        needed: list[Option] = []
        suspects = list(trial.options)
        while suspects:
            smallest = await self.run(needed)
            if still_fails(smallest):
                trial = smallest
                break
            # Bisect for the shortest run of suspects that fails. Its last one is needed.
            passing = 0
            failing = len(suspects)
            while failing - passing > 1:
                middle = (passing + failing) // 2
                candidate = await self.run(needed + suspects[:middle])
                if still_fails(candidate):
                    failing = middle
                    trial = candidate
                else:
                    passing = middle
            needed.append(suspects[failing - 1])
            suspects = suspects[: failing - 1]
        return await self._blunt_edges(trial, still_fails)

    async def _blunt_edges(self, trial: Trial, still_fails: Callable[[Trial], bool]) -> Trial:
        """An awkward value is not to blame if a plain one in its place fails too."""
        for edge in list(trial.options):
            if edge.like is not None:
                plainer = [edge.like if option is edge else option for option in trial.options]
                candidate = await self.run(plainer)
                if still_fails(candidate):
                    trial = candidate
        return trial

    async def _read_back(self, call: Call) -> list[Fault]:
        """Read what was written, since some values are stored well and then break each reply."""
        record = call.made or self._changed_record(call)
        if record is None or not record.is_alive:
            return []
        readers = [record.collection.item_operation("GET")]
        if call.made and self.reads_lists:
            readers.append(record.collection.lister)
        faults = []
        for reader in readers:
            if reader is not None:
                with suppress(NotOursError):
                    read = await self._caller.call(self._caller.plans[reader], record=record)
                    # A list names no record, so its fault must say what was written first.
                    for fault in judge_reply(self._checker, read):
                        fault.earlier_calls = [call]
                        faults.append(fault)
        return faults

    def _changed_record(self, call: Call) -> Record | None:
        in_path = [
            reference.record
            for path, reference in call.references.items()
            if self._plan.location_of(path) == "path"
        ]
        return next(iter(in_path or call.records), None)

    async def _tidy_up(self, trial: Trial) -> None:
        """Keep a few sound records for lists to show. One that breaks replies would hide more."""
        made = trial.call.made
        if made is not None:
            is_plain = all(one.strain is not Strain.HUGE for one in trial.options)
            if is_plain and not trial.faults and self._records_kept < _MOST_RECORDS_KEPT:
                self._records_kept += 1
            else:
                await self._caller.delete(made)
        elif any(fault.call is not trial.call for fault in trial.faults) or _is_crash(trial):
            await self.discard_records(trial.call)

    async def discard_records(self, call: Call) -> None:
        """Get rid of what a call has made or may have spoilt."""
        record = call.made or self._changed_record(call)
        if record is not None and not self._plan.is_safe:
            await self._caller.delete(record)
            self._caller.habits[call.operation].release_records()


def _is_crash(trial: Trial) -> bool:
    return not trial.call.has_succeeded and bool(trial.faults)
