"""Covers the valid requests of one operation."""

from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus

from stipula.connections.errors import ServerTimeoutError
from stipula.probing.calling import Caller
from stipula.probing.faults import (
    CRASHES,
    EARLIER_CHANGES,
    SMALLEST_CALL,
    Fault,
    FaultKind,
    FaultLog,
    marks_of,
)
from stipula.probing.filling import may_be_id, sources_at
from stipula.probing.ownership import NotOursError
from stipula.probing.plans import BODY, RequestPlan
from stipula.probing.refusals import (
    REFUSED_AS_INVALID,
    quotes_a_schema,
)
from stipula.probing.retracing import retrace
from stipula.probing.shapes import is_refused_for_shape
from stipula.probing.trials import Trial, TrialRunner
from stipula.schema.values.options import Option, Strain
from stipula.schema.values.pairs import PairCover

_MOST_VALID_CALLS = 400
_MOST_VALID_CALLS_IF_UNREACHED = 50


def names_record(caller: Caller, plan: RequestPlan, option: Option) -> bool:
    """Tell whether the option gives a value to a part that holds an id."""
    if option.is_absent or option.value is None or isinstance(option.value, dict | list):
        return False
    path = option.part.path
    if plan.space.is_listed_at(path):
        return False
    usual = next(one.value for one in option.part.options if not one.is_absent)
    return may_be_id(plan, path, usual) or bool(sources_at(plan, caller.resources, path, usual))


def varied_options(caller: Caller, plan: RequestPlan) -> list[Option]:
    """List the options to try. An unsafe call tries no id that might be somebody's."""
    options = []
    # Where the route takes only what `base` gives it, other values would miss the route.
    routed = {one.part for one in plan.base if plan.location_of(one.part.path) == "path"}
    for option in plan.valid:
        if option.part in routed and option.strain is Strain.ORDINARY:
            continue
        is_edge = option.strain is not Strain.ORDINARY
        if plan.is_safe or not (is_edge and names_record(caller, plan, option)):
            options.append(option)
    return options


class ValidCalls:
    """Varies a call until each option and each pair of choices has been tried."""

    def __init__(self, runner: TrialRunner, log: FaultLog) -> None:
        self._runner = runner
        self._log = log
        self._plan = runner.plan
        self._tally = runner.tally
        self._is_slow = False

    def _is_in_path(self, option: Option) -> bool:
        return self._plan.location_of(option.part.path) == "path"

    def _names_record(self, option: Option) -> bool:
        return names_record(self._runner.caller, self._plan, option)

    async def report_first(self, first: Trial) -> None:
        """Report on the smallest valid call, which an old client may well send."""
        if first.call.status == HTTPStatus.NOT_FOUND and any(
            map(self._is_in_path, self._plan.base)
        ):
            return  # The router has answered, for which the operation does not speak.
        for fault in first.faults:
            if self._tally.succeeded:
                self._log.add(fault, SMALLEST_CALL)
            else:
                self._log.add(fault)  # Without a mark, it stands for each crash of the operation.
        if quotes_a_schema(first.call) or self._refuses_media_type(first):
            self._report_refusal(first, SMALLEST_CALL)

    def _refuses_media_type(self, trial: Trial) -> bool:
        # For an upload, the status may be about the file.
        content = self._plan.content
        is_structure = content is not None and content.syntax in ("json", "form")
        is_refused = trial.call.status == HTTPStatus.UNSUPPORTED_MEDIA_TYPE
        return is_refused and is_structure and BODY in trial.call.values

    async def cover(self) -> None:
        options = varied_options(self._runner.caller, self._plan)
        packed = [option for option in options if not self._must_go_alone(option)]
        cover = PairCover(self._plan.space, packed)
        for option in options:
            if self._must_go_alone(option) or self._is_worth_own_call(option):
                with suppress(NotOursError):
                    await self._try_alone(option, cover)
        while not self._is_spent:
            row = cover.next_row()
            if row is None:
                return
            try:
                await self._try_row(row, cover)
            except NotOursError:
                await self._strike_forbidden(row, cover)
        if self._tally.succeeded:
            self._tally.remark = f"it stopped at {_MOST_VALID_CALLS} valid calls"

    async def _try_row(self, row: list[Option], cover: PairCover) -> None:
        """Where some options make the call fail, they must not hide the rest of the row."""
        # Once each value has been stored and read, the pairs need only be accepted.
        reads_back = cover.has_untried_options
        causes = await self._examine(await self._runner.run(row, reads_back=reads_back))
        if len(causes) == 1:
            cover.strike(causes[0])
        elif causes:
            cover.keep_apart(causes)
        else:
            cover.mark_covered(row)

    async def _strike_forbidden(self, row: list[Option], cover: PairCover) -> None:
        """Strike the options with which a call may not be sent, such as a key that is taken."""
        is_explained = False
        for option in self._runner.without_defaults(row):
            try:
                await self._runner.caller.prepare(self._plan, [option])
            except NotOursError:
                cover.strike(option)
                is_explained = True
        if not is_explained:
            cover.mark_covered(row)

    @property
    def _is_spent(self) -> bool:
        if self._tally.succeeded:
            return self._tally.valid_calls >= _MOST_VALID_CALLS
        return self._tally.valid_calls >= _MOST_VALID_CALLS_IF_UNREACHED

    def _must_go_alone(self, option: Option) -> bool:
        """Such a value may end in a 404 or a timeout, which would hide the rest of a row."""
        is_made_up_id = option.strain is not Strain.ORDINARY and self._names_record(option)
        return is_made_up_id or option.strain is Strain.HUGE

    def _is_worth_own_call(self, option: Option) -> bool:
        """Many filters at once match nothing, and an empty reply shows no fault."""
        is_parameter = self._plan.location_of(option.part.path) != BODY
        return is_parameter and self._plan.is_safe and option.strain is not Strain.HARSH

    async def _try_alone(self, option: Option, cover: PairCover) -> None:
        if (
            self._is_spent
            or cover.is_struck(option)
            or (self._is_slow and option.strain is Strain.HUGE)
        ):
            return
        trial = await self._runner.run([option], reads_back=True)
        if isinstance(trial.call.error, ServerTimeoutError) and option.strain is Strain.HUGE:
            self._is_slow = True  # It may be asked to wait or to count that long.
            return
        is_made_up_path = self._is_in_path(option) and self._names_record(option)
        if is_made_up_path and trial.call.status == HTTPStatus.NOT_FOUND:
            return  # The router may have answered, for which the operation does not speak.
        causes = await self._examine(trial)
        if causes:
            cover.strike(causes[-1])
        else:
            cover.mark_covered([option])

    async def _examine(self, trial: Trial) -> Sequence[Option]:
        """Report the trial's faults. If its call failed, give the options that made it fail."""
        causes = await self._find_causes(trial)
        while self._runner.met_in_passing and not self._is_spent:
            await self._find_causes(self._runner.met_in_passing.pop())
        return causes

    async def _find_causes(self, trial: Trial) -> Sequence[Option]:
        trial = await self._rule_out_history(trial)
        for fault in trial.faults:
            if not self._log.knows(fault):
                await self._report(trial, fault)
        if trial.call.has_succeeded:
            return []
        status = trial.call.status
        smallest = await self._runner.shrink(trial, lambda one: one.call.status == status)
        if status in REFUSED_AS_INVALID and smallest.options:
            if await self._is_refused_for_shape(smallest) and await self._is_repeatable(smallest):
                self._report_refusal(smallest, smallest.options[0].part.pointer)
            elif all(one.strain not in (Strain.HARSH, Strain.HUGE) for one in smallest.options):
                self._tally.refused_by_rules += 1
        return smallest.options

    async def _rule_out_history(self, trial: Trial) -> Trial:
        """Report a fault that earlier calls have brought on, and give a trial without it."""
        for fault in trial.faults:
            if fault.call is not trial.call or self._log.knows(fault):
                continue
            retraced = await retrace(self._runner.caller, self._runner.checker, fault)
            if retraced is None:
                continue
            self._log.add(retraced, EARLIER_CHANGES, *marks_of(retraced.call.options))
            if self._plan.is_safe:
                trial.faults.remove(fault)
                return trial
            self._runner.caller.habits[self._plan.operation].needs_new_records = True
            return await self._runner.run_anew(trial.options)
        return trial

    async def _report(self, trial: Trial, fault: Fault) -> None:
        smallest = await self._runner.shrink(
            trial,
            lambda one: one.find_like(fault) is not None,
            reads_back=fault.call is not trial.call,
        )
        fault = smallest.find_like(fault) or fault
        fault.cause = self._plan.describe_all(smallest.options)
        if fault.operation is not self._plan.operation:
            fault.cause = " where ".join(filter(None, [self._plan.operation.name, fault.cause]))
        marks = []
        if fault.kind in CRASHES:
            marks = marks_of(smallest.options)
            if self._plan.lacks_base(smallest.call.values):
                marks.append(SMALLEST_CALL)
        self._log.add(fault, *marks)

    async def _is_refused_for_shape(self, trial: Trial) -> bool:
        if any(map(self._names_record, trial.options)):
            # An id that is valid need not name anything, so only a broken bound counts.
            is_bound = all(option.strain is Strain.STATED for option in trial.options)
            return is_bound and quotes_a_schema(trial.call)
        return await is_refused_for_shape(self._plan, self._runner, trial)

    async def _is_repeatable(self, refused: Trial) -> bool:
        """Make sure that the options bring the refusal on, and not what earlier calls have done."""
        if self._plan.is_safe or not self._tally.succeeded:
            return True
        if (await self._runner.run_anew(refused.options)).call.has_succeeded:
            return False
        return (await self._runner.run_anew([])).call.has_succeeded

    def _report_refusal(self, trial: Trial, place: str) -> None:
        if self._plan.has_defects:
            return
        message = f"a valid request was refused with status {trial.call.status}"
        fault = Fault(FaultKind.VALID_REFUSED, self._plan.operation, trial.call, message)
        fault.cause = self._plan.describe_all(trial.options)
        # One rule, such as "no empty text", is often applied to many parts.
        edges = [option.label for option in trial.options if option.strain is Strain.UNUSUAL]
        self._log.add(fault, place, *edges)
