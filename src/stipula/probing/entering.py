"""Looks for a call of one operation that succeeds, and that goes on succeeding."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from http import HTTPStatus
from itertools import islice

from stipula.probing.calling import Caller
from stipula.probing.faults import is_server_error
from stipula.probing.filling import Draft, Role, Slot
from stipula.probing.guessing import Guess, list_guesses
from stipula.probing.ownership import NotOursError
from stipula.probing.plans import RequestPlan
from stipula.probing.records import Call
from stipula.probing.refusals import blames_state, has_got_further, is_duplicate, mentions
from stipula.probing.trials import Trial, TrialRunner
from stipula.probing.unique import is_dated
from stipula.probing.uploads import FILE_LABELS, has_unlabelled_files
from stipula.probing.valid_calls import varied_options
from stipula.schema.traversal import Path
from stipula.schema.values.edges import DIGIT, RANDOM_NUMBER
from stipula.schema.values.options import Option
from stipula.schema.values.paths import name_at
from stipula.schema.values.vocabulary import is_person
from stipula.validating.messages import CREDENTIALS_REFUSED

_MOST_WAYS_IN = 16
_MOST_GUESSES = 12
_MOST_OBSTACLES = 3
_MOST_RENAMINGS = 3
_MOST_PARTS_RENEWED = 6


class WayIn:
    """What it learns stays with the plan and the caller, for all later calls."""

    def __init__(self, caller: Caller, runner: TrialRunner, plan: RequestPlan) -> None:
        self._caller = caller
        self._runner = runner
        self._plan = plan
        self._habits = caller.habits[plan.operation]
        self._learnt = caller.resources.learnt_for(plan.operation)

    async def find(self) -> Trial:
        """Look for a call that succeeds, and make it the base of all others. Give the first try."""
        await self._find_people()
        first = await self._run_with_new_names()
        if first.call.has_succeeded or _is_hopeless(first.call):
            return first
        if await self._label_files(first.call):
            return await self._run_smallest()
        known, renewed = set(self._learnt), self._habits.renewed
        furthest = await self._pass_obstacles(first)
        if furthest.call.has_succeeded:
            return furthest
        if not self._plan.is_safe and await self._borrow_values():
            return furthest
        # A record's state may yet be put right. Any other refusal shows that we have guessed wrong.
        if await self._try_other_options() or blames_state(furthest.call):
            return furthest
        for key in self._learnt.keys() - known:
            del self._learnt[key]
        self._habits.renewed = renewed
        self._runner.forget()
        if furthest is not first:
            await self._try_other_options()
        return first

    async def _find_people(self) -> None:
        """An `owner` of 1 may work by chance. A refusal of an unlikely one shows what it names."""
        people = self._list_people()
        if people:
            self._habits.renewed |= people
            unlikely = await self._try_smallest()
            if unlikely is not None and not unlikely.has_succeeded:
                await self._guess_references(unlikely)
            self._habits.renewed -= people

    async def _label_files(self, refused: Call) -> bool:
        if has_unlabelled_files(refused.request):
            for label in FILE_LABELS:
                self._plan.file_label = label
                if await self._succeeds():
                    return True
            self._plan.file_label = None
        return False

    async def _pass_obstacles(self, trial: Trial) -> Trial:
        """A booking may be refused for its guest, and only then for its day."""
        for _ in range(_MOST_OBSTACLES):
            further = await self._guess_references(trial.call)
            if further is None and not self._plan.is_safe:
                further = await self._renew_parts(trial.call)
            if further is None:
                break
            trial = await self._run_smallest()
            if trial.call.has_succeeded:
                break
        return trial

    async def call_again(self) -> Call:
        """Make the plain call once more. If it works only once, learn what each call needs anew."""
        call = await self._caller.send(await self._caller.prepare(self._plan))
        if call.has_succeeded or call.response is None:
            return call
        if call.references:
            self._habits.release_records()
            if await self._succeeds():
                self._habits.needs_new_records = True
        if self._habits.needs_new_records or await self._renew_parts(call):
            return await self._caller.call(self._plan)
        return call

    async def _run_smallest(self) -> Trial:
        self._runner.forget()
        return await self._runner.run([], reads_back=True)

    async def _succeeds(self) -> bool:
        call = await self._try_smallest()
        return call is not None and call.has_succeeded

    async def _try_smallest(self) -> Call | None:
        self._runner.forget()
        with suppress(NotOursError):
            return (await self._runner.run([])).call
        return None

    async def _run_with_new_names(self) -> Trial:
        trial = await self._run_smallest()
        for _ in range(_MOST_RENAMINGS):
            if not trial.call.new_names or not is_duplicate(trial.call):
                break
            self._caller.values.leave_earlier_runs_behind()
            trial = await self._run_smallest()
        return trial

    def _list_people(self) -> set[Path]:
        """List the integers of an unsafe call that are named after a person, and not as ids."""
        paths = set()
        for slot in Draft(self._plan, self._caller.resources, ()).slots():
            is_number = slot.role is Role.OTHER and isinstance(slot.value, int)
            if is_number and not self._plan.is_safe and is_person(name_at(slot.path)):
                paths.add(slot.path)
        return paths

    def _free_slots(self, refused: Call) -> list[Slot]:
        """List the parts that take any value, and first those that the refusal speaks of."""
        slots = []
        for slot in Draft(self._plan, self._caller.resources, ()).slots():
            is_listed = self._plan.space.is_listed_at(slot.path)
            if not (slot.sources or slot.is_in_path or slot.is_chosen or is_listed):
                slots.append(slot)
        return sorted(slots, key=lambda slot: not mentions(refused, name_at(slot.path)))

    async def _guess_references(self, refused: Call) -> Call | None:
        """Try the ids of records in parts whose names, such as `written_by`, do not tell.

        Keep a guess that succeeds, or else the first that gets further, and give its call.
        """
        further: list[Guess] = []
        guesses = list_guesses(self._caller, refused, self._free_slots(refused))
        for guess in islice(guesses, _MOST_GUESSES):
            call = await self._try_guess(guess)
            if call is not None and call.has_succeeded:
                return await self._keep_guess(guess, call)
            names = [*guess, *(source.collection.noun for source in guess.values())]
            if call is not None and has_got_further(refused, call, names):
                further.append(guess)
        for guess in further[:1]:
            return await self._keep_guess(guess, await self._try_guess(guess))
        return None

    async def _try_guess(self, guess: Guess) -> Call | None:
        self._learnt.update(guess)
        call = await self._try_smallest()
        for key in guess:
            del self._learnt[key]
        return call

    async def _keep_guess(self, guess: Guess, outcome: Call | None) -> Call | None:
        """Keep those parts of the guess without which the outcome is another."""
        needed = dict(guess)
        for key in guess:
            rest = {other: source for other, source in needed.items() if other != key}
            if rest and outcome is not None:
                call = await self._try_guess(rest)
                if call is not None and call.status == outcome.status:
                    needed = rest
        self._learnt.update(needed)
        return outcome

    async def _renew_parts(self, refused: Call) -> Call | None:
        """Find the parts that need a new value in each call, such as a serial number or a day.

        Keep those that succeed, or else the first that get further, and give their call.
        """
        known = self._habits.renewed
        slots = [one for one in self._free_slots(refused) if one.role is Role.OTHER]
        attempts = [{slot.path} for slot in slots[:_MOST_PARTS_RENEWED]]
        days = {slot.path for slot in slots if is_dated(slot.value)}
        texts = {slot.path for slot in slots if isinstance(slot.value, str)}
        for paths in (days, texts):
            if paths not in attempts:
                attempts.append(paths)
        further = []
        for paths in attempts:
            if paths <= known:
                continue
            self._habits.renewed = known | paths
            call = await self._try_smallest()
            if call is not None and call.has_succeeded:
                return call
            names = [name_at(path) for path in paths]
            if paths == days:
                names += ["past", "future"]
            if call is not None and has_got_further(refused, call, names):
                further.append((known | paths, call))
        self._habits.renewed, call = next(iter(further), (known, None))
        return call

    async def _borrow_values(self) -> bool:
        self._habits.borrows_values = True
        self._habits.borrows_values = await self._succeeds()
        return self._habits.borrows_values

    async def _try_other_options(self) -> bool:
        for options in islice(self._list_other_options(), _MOST_WAYS_IN):
            with suppress(NotOursError):
                trial = await self._runner.run(options)
                if trial.call.has_succeeded:
                    trial = await self._runner.shrink(trial, lambda one: one.call.has_succeeded)
                    self._plan.base = list(trial.options)
                    self._runner.forget()
                    return True
        return False

    def _list_other_options(self) -> Iterator[Sequence[Option]]:
        """Yield requests to try where the smallest one fails, the likeliest first."""
        plan = self._plan
        options = self._runner.without_defaults(varied_options(self._caller, plan))
        for option in options:
            if option.is_example:
                yield [option]
        # A route may take only numbers where its document says "string", or nothing.
        in_path = [option for option in options if plan.location_of(option.part.path) == "path"]
        digits = [option for option in in_path if option.label == DIGIT]
        if digits and plan.is_safe and plan.space.can_take(digits):
            yield digits
        yield plan.fullest()
        for option in options:
            if option.like is None and option.value is not None:
                yield [option]
        yield from ([option] for option in options if option.label == RANDOM_NUMBER)


def _is_hopeless(call: Call) -> bool:
    """Tell whether no other values would help."""
    if call.response is None or call.status in CREDENTIALS_REFUSED:
        return True
    if call.status > HTTPStatus.INTERNAL_SERVER_ERROR:
        return not is_server_error(call)  # It is an outage that the contract declares.
    return call.status == HTTPStatus.METHOD_NOT_ALLOWED
