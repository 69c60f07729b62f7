"""Covers the valid requests of one operation."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from http import HTTPStatus

from stipula.connections.errors import ServerTimeoutError
from stipula.probing.calling import Caller
from stipula.probing.faults import (
    CRASHES,
    SMALLEST_CALL,
    Fault,
    FaultKind,
    FaultLog,
    is_server_error,
)
from stipula.probing.filling import sources_at
from stipula.probing.ownership import NotOursError
from stipula.probing.plans import BODY, RequestPlan
from stipula.probing.refusals import (
    REFUSED_AS_INVALID,
    is_duplicate,
    quotes_a_schema,
)
from stipula.probing.shapes import is_refused_for_shape
from stipula.probing.trials import Tally, Trial, TrialRunner
from stipula.schema.values.edges import DIGIT
from stipula.schema.values.options import Option, Part, Strain
from stipula.schema.values.pairs import PairCover
from stipula.schema.values.paths import name_at
from stipula.schema.values.vocabulary import is_id
from stipula.validating.messages import CREDENTIALS_REFUSED

_MOST_VALID_CALLS = 400
_MOST_VALID_CALLS_IF_UNREACHED = 50
_MOST_WAYS_IN = 16
_MOST_RENAMINGS = 4


def names_record(caller: Caller, plan: RequestPlan, option: Option) -> bool:
    """Tell whether the option gives a value to a part that holds an id."""
    if option.is_absent or option.value is None or isinstance(option.value, dict | list):
        return False
    path = option.part.path
    if plan.space.is_listed_at(path):
        return False
    usual = next(one.value for one in option.part.options if not one.is_absent)
    return is_id(name_at(path)) or bool(sources_at(plan, caller.resources, path, usual))


class ValidCalls:
    """Finds a call that succeeds, and then varies it until each option and pair has been tried."""

    def __init__(
        self, caller: Caller, runner: TrialRunner, plan: RequestPlan, log: FaultLog, tally: Tally
    ) -> None:
        self._caller = caller
        self._runner = runner
        self._plan = plan
        self._log = log
        self._tally = tally
        self._is_slow = False

    async def find_way_in(self) -> Trial:
        """Look for a call that succeeds, and make it the base of all others. Give the first try."""
        first = await self._run_with_new_names()
        if first.call.has_succeeded or _is_hopeless(first):
            return first
        habits = self._caller.habits[self._plan.operation]
        if not self._plan.is_safe:
            habits.borrows_values = True
            self._runner.forget()
            with suppress(NotOursError):
                if (await self._runner.run([])).call.has_succeeded:
                    return first
            habits.borrows_values = False
            self._runner.forget()
        for options in list(self._other_ways_in())[:_MOST_WAYS_IN]:
            with suppress(NotOursError):
                trial = await self._runner.run(options)
                if trial.call.has_succeeded:
                    trial = await self._runner.shrink(trial, lambda one: one.call.has_succeeded)
                    self._plan.base = list(trial.options)
                    self._runner.forget()
                    break
        return first

    async def _run_with_new_names(self) -> Trial:
        trial = await self._runner.run([], reads_back=True)
        for attempt in range(_MOST_RENAMINGS):
            if self._plan.is_safe or not is_duplicate(trial.call):
                break
            self._caller.values.leave_earlier_runs_behind()
            self._caller.habits[self._plan.operation].renews_all_texts = attempt % 2 == 1
            self._runner.forget()
            trial = await self._runner.run([], reads_back=True)
        return trial

    def _other_ways_in(self) -> Iterator[list[Option]]:
        """Yield requests to try where the smallest one fails, the likeliest first."""
        options = self._runner.without_defaults(self._varied_options())
        for option in options:
            if option.is_example:
                yield [option]
        # A route may take only numbers where its document says "string", or nothing.
        digits = [one for one in options if one.label == DIGIT and self._is_in_path(one)]
        if digits and self._plan.is_safe and self._plan.space.can_take(digits):
            yield digits
        plain: dict[Part, Option] = {}
        for option in options:
            if option.strain is Strain.ORDINARY and len(option.part.path) <= 2:
                plain.setdefault(option.part, option)
        fullest = list(plain.values())
        if fullest and self._plan.space.can_take(fullest):
            yield fullest
        for option in options:
            if option.like is None and option.value is not None:
                yield [option]

    def _varied_options(self) -> list[Option]:
        """List the options to try. An unsafe call tries no id that might be somebody's."""
        options = []
        # Where the route takes only what `base` gives it, other values would miss the route.
        routed = {option.part for option in self._plan.base if self._is_in_path(option)}
        for option in self._plan.valid:
            if option.part in routed and option.strain is Strain.ORDINARY:
                continue
            is_edge = option.strain is not Strain.ORDINARY
            if self._plan.is_safe or not (is_edge and self._names_record(option)):
                options.append(option)
        return options

    def _is_in_path(self, option: Option) -> bool:
        return self._plan.location_of(option.part.path) == "path"

    def _names_record(self, option: Option) -> bool:
        return names_record(self._caller, self._plan, option)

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
        options = self._varied_options()
        packed = [option for option in options if not self._must_go_alone(option)]
        cover = PairCover(self._plan.space, packed)
        for option in options:
            if self._must_go_alone(option) or self._is_worth_own_call(option):
                with suppress(NotOursError):
                    await self._try_alone(option, cover)
        while not self._is_spent:
            # Once each value has been stored and read, the pairs need only be accepted.
            reads_back = cover.has_untried_options
            row = cover.next_row()
            if row is None:
                return
            causes: Sequence[Option] = []
            with suppress(NotOursError):
                causes = await self._examine(await self._runner.run(row, reads_back=reads_back))
            if len(causes) == 1:
                cover.strike(causes[0])  # The rest of the row gets another turn.
            else:
                cover.mark_covered(row)
        if self._tally.succeeded:
            self._tally.remark = f"it stopped at {_MOST_VALID_CALLS} valid calls"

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
        for fault in trial.faults:
            if not self._log.knows(fault):
                await self._report(trial, fault)
        if trial.call.has_succeeded:
            return []
        status = trial.call.status
        smallest = await self._runner.shrink(trial, lambda one: one.call.status == status)
        if status in REFUSED_AS_INVALID and smallest.options:
            if await self._is_refused_for_shape(smallest):
                self._report_refusal(smallest, smallest.options[0].part.pointer)
            elif all(one.strain not in (Strain.HARSH, Strain.HUGE) for one in smallest.options):
                self._tally.refused_by_rules += 1
        return smallest.options

    async def _report(self, trial: Trial, fault: Fault) -> None:
        smallest = await self._runner.shrink(
            trial,
            lambda one: one.find_like(fault) is not None,
            reads_back=fault.call is not trial.call,
        )
        fault = smallest.find_like(fault) or fault
        fault.cause = self._describe(smallest)
        if fault.operation is not self._plan.operation:
            fault.cause = " where ".join(filter(None, [self._plan.operation.name, fault.cause]))
        marks = []
        if fault.kind in CRASHES:
            for option in smallest.options:
                marks.append(f"valid {option.part.pointer}")
                if option.strain in (Strain.UNUSUAL, Strain.HARSH, Strain.HUGE):
                    marks.append(option.label)
        self._log.add(fault, *marks)

    async def _is_refused_for_shape(self, trial: Trial) -> bool:
        if any(map(self._names_record, trial.options)):
            # An id that is valid need not name anything, so only a broken bound counts.
            is_bound = all(option.strain is Strain.STATED for option in trial.options)
            return is_bound and quotes_a_schema(trial.call)
        return await is_refused_for_shape(self._plan, self._runner, trial)

    def _report_refusal(self, trial: Trial, place: str) -> None:
        if self._plan.has_defects:
            return
        message = f"a valid request was refused with status {trial.call.status}"
        fault = Fault(FaultKind.VALID_REFUSED, self._plan.operation, trial.call, message)
        fault.cause = self._describe(trial)
        # One rule, such as "no empty text", is often applied to many parts.
        edges = [option.label for option in trial.options if option.strain is Strain.UNUSUAL]
        self._log.add(fault, place, *edges)

    def _describe(self, trial: Trial) -> str:
        return " and ".join(map(self._plan.describe, trial.options))


def _is_hopeless(trial: Trial) -> bool:
    """Tell whether no other values would help."""
    call = trial.call
    if call.response is None or call.status in CREDENTIALS_REFUSED:
        return True
    is_declared_outage = call.status > HTTPStatus.INTERNAL_SERVER_ERROR and not is_server_error(
        call
    )
    return is_declared_outage or call.status == HTTPStatus.METHOD_NOT_ALLOWED
