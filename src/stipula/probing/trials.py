"""Tries requests of one operation, and narrows each failure down to what causes it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from stipula.contract.http import Operation
from stipula.probing.calling import Caller
from stipula.probing.faults import Fault, judge_reply
from stipula.probing.plans import RequestPlan
from stipula.probing.records import Call
from stipula.probing.refusals import mentions
from stipula.probing.resources import Collection
from stipula.schema.values.options import Option, Strain
from stipula.schema.values.paths import name_at
from stipula.validating.messages import MessageChecker

_MOST_RECORDS_KEPT = 12
_MOST_VIEWS_READ = 3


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
    was_read_back: bool = True
    """False if the call has written something that was not read again."""

    def find_like(self, fault: Fault) -> Fault | None:
        return next((own for own in self.faults if own.is_like(fault)), None)


class TrialRunner:
    """Sends each set of options once, and remembers the outcome."""

    def __init__(
        self, caller: Caller, checker: MessageChecker, plan: RequestPlan, tally: Tally
    ) -> None:
        self.caller = caller
        self.checker = checker
        self.plan = plan
        self.tally = tally
        self._trials: dict[frozenset[Option], Trial] = {}
        self._records_kept = 0
        self.met_in_passing: list[Trial] = []
        """Trials with other faults than the one that was being narrowed down."""

    def forget(self) -> None:
        self._trials.clear()

    def without_defaults(self, options: Sequence[Option]) -> list[Option]:
        """Leave out the options that a request takes anyway."""
        varied = {option.part for option in self.plan.base}
        return [one for one in options if one is not one.part.options[0] or one.part in varied]

    async def run_anew(self, options: Sequence[Option]) -> Trial:
        """Try these options once more, with new records."""
        self._trials.pop(frozenset(self.without_defaults(options)), None)
        if not self.plan.is_safe:
            self.caller.habits[self.plan.operation].release_records()
        return await self.run(options)

    async def run(self, options: Sequence[Option], *, reads_back: bool = False) -> Trial:
        """Try these options. With `reads_back`, what the call has written is then read again."""
        options = self.without_defaults(options)
        key = frozenset(options)
        known = self._trials.get(key)
        if known is not None and (known.was_read_back or not reads_back):
            return known
        call = await self.caller.call(self.plan, options)
        self.tally.count(call)
        trial = Trial(options, call, list(judge_reply(self.checker, call)))
        if call.has_succeeded and not self.plan.is_safe:
            trial.was_read_back = reads_back
            if reads_back:
                trial.faults += await self._read_back(call)
            await self._tidy_up(trial)
        self._trials[key] = trial
        return trial

    async def shrink(
        self, trial: Trial, still_fails: Callable[[Trial], bool], *, reads_back: bool = False
    ) -> Trial:
        """Find a trial that fails in the same way with as few of the options as possible."""

        async def attempt(options: Sequence[Option]) -> Trial | None:
            is_new = frozenset(self.without_defaults(options)) not in self._trials
            candidate = await self.run(options, reads_back=reads_back)
            if still_fails(candidate):
                return candidate
            if is_new and candidate.faults:
                self.met_in_passing.append(candidate)
            return None

        smallest = await attempt([])
        if smallest is not None:
            return smallest
        # A refusal often names the part at fault, which spares the search.
        named = [one for one in trial.options if mentions(trial.call, name_at(one.part.path))]
        if not trial.call.has_succeeded and named:
            smallest = await attempt([max(named, key=lambda option: len(option.part.path))])
        trial = smallest or await _bisect(trial, attempt)
        # An awkward value is not to blame if a plain one in its place fails too.
        for edge in list(trial.options):
            if edge.like is not None:
                plainer = [option for option in trial.options if option is not edge]
                trial = await attempt([*plainer, edge.like]) or trial
        return trial

    async def _read_back(self, call: Call) -> list[Fault]:
        """Read what was written, since some values are stored well and then break each reply."""
        record = call.made or call.subject
        if record is None or not record.is_alive:
            return []
        readers = [record.collection.item_operation("GET"), *self._list_views(record.collection)]
        if call.made is not None:
            readers.append(record.collection.lister)
        faults = []
        for reader in readers:
            if reader is not None:
                read = await self.caller.call(self.caller.plans[reader], record=record)
                for fault in judge_reply(self.checker, read):
                    # A list names no record, so its fault must say what was written first.
                    fault.earlier_calls = [call]
                    faults.append(fault)
        return faults

    def _list_views(self, collection: Collection) -> list[Operation]:
        """List the other reads that show a record's own values, such as an order's invoice."""
        resources = self.caller.resources
        views = []
        for operation in self.caller.plans:
            listed = resources.listed_by(operation)
            is_view = listed is not None and listed.creator is None
            if is_view and resources.subject_of(operation) is collection:
                views.append(operation)
        return views[:_MOST_VIEWS_READ]

    async def _tidy_up(self, trial: Trial) -> None:
        """Keep some sound records for other reads to meet. One that breaks replies hides more."""
        made = trial.call.made
        if made is not None:
            is_plain = all(one.strain is not Strain.HUGE for one in trial.options)
            is_sound = trial.was_read_back and not trial.faults
            if is_plain and is_sound and self._records_kept < _MOST_RECORDS_KEPT:
                self._records_kept += 1
            else:
                await self.caller.delete(made)
        elif any(fault.call is not trial.call for fault in trial.faults):
            await self.discard_records(trial.call)

    async def discard_records(self, call: Call) -> None:
        """Get rid of what a call has made or may have spoilt."""
        record = call.made or call.subject
        if record is not None and not self.plan.is_safe:
            await self.caller.delete(record)
            self.caller.habits[call.operation].release_records()


async def _bisect(
    trial: Trial, attempt: Callable[[Sequence[Option]], Awaitable[Trial | None]]
) -> Trial:
    """Find the options that are needed, one at a time. `attempt` gives a trial that fails."""
    needed: list[Option] = []
    suspects = list(trial.options)
    while suspects:
        smallest = await attempt(needed)
        if smallest is not None:
            return smallest
        # Look for the shortest run of suspects that fails. Its last one is needed.
        passing = 0
        failing = len(suspects)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            candidate = await attempt(needed + suspects[:middle])
            if candidate is None:
                passing = middle
            else:
                failing = middle
                trial = candidate
        needed.append(suspects[failing - 1])
        suspects = suspects[: failing - 1]
    return trial
