"""The reads of one operation that no option of its schemas leads to."""

from stipula.probing.calling import Caller
from stipula.probing.faults import FaultLog, judge_reply, marks_of
from stipula.probing.paging import Pages, count_items
from stipula.probing.plans import RequestPlan
from stipula.probing.records import Call, Record
from stipula.probing.resources import key_of
from stipula.schema.values.options import Option, Strain
from stipula.validating.messages import MessageChecker

_MOST_CHOICES = 12


class FurtherReads:
    """Turns the pages of a list, and tries each choice on our records as it was on the others."""

    def __init__(
        self, caller: Caller, checker: MessageChecker, plan: RequestPlan, log: FaultLog
    ) -> None:
        self._caller = caller
        self._checker = checker
        self._plan = plan
        self._log = log

    async def run(self) -> None:
        if not self._plan.is_safe:
            return
        record = self._find_own_record()
        if record is not None:
            await self._try_choices(record)
        await self._read_if_changed()
        if self._caller.resources.listed_by(self._plan.operation) is not None:
            await self._turn_pages(record)

    def _find_own_record(self) -> Record | None:
        """Find a record of ours that the path can name, if the other calls named somebody's."""
        subject = self._caller.resources.subject_of(self._plan.operation)
        if subject is None or not self._caller.book.foreign(subject):
            return None
        return max(
            self._caller.book.living(subject), key=lambda one: len(one.history), default=None
        )

    async def _try_choices(self, record: Record) -> None:
        choices = []
        for option in self._plan.valid:
            if option.value is True or (option.part.is_listed and option.value is not None):
                choices.append([option])
        for options in [[], *choices[:_MOST_CHOICES]]:
            if (
                not self._judge(await self._caller.call(self._plan, options, record))
                and not options
            ):
                return

    async def _read_if_changed(self) -> None:
        """No made-up `If-None-Match` matches, so only `*` brings on the 304."""
        for part in self._plan.space.parts:
            is_condition = len(part.path) == 1 and key_of(str(part.path[0])) == "ifnonematch"
            if is_condition and self._plan.space.fits_at(part.path, "*"):
                matching = Option(part, "*", "is *", Strain.STATED)
                self._judge(await self._caller.call(self._plan, [matching]))

    async def _turn_pages(self, record: Record | None) -> None:
        pages = Pages(self._caller, self._plan, record)
        large = await pages.read_largest()
        # With half of the items on a page, the last page is soon reached.
        small = await pages.read([max(count_items(large) // 2, 1)])
        for page in large + small:
            self._judge(page)

    def _judge(self, call: Call) -> bool:
        """Report the faults of a reply. Tell whether it is a success."""
        for fault in judge_reply(self._checker, call):
            if not call.options and self._log.has_like(fault):
                continue
            fault.cause = self._plan.describe_all(call.options)
            if call.subject is not None:
                fault.earlier_calls = call.subject.history
            self._log.add(fault, *marks_of(call.options))
        return call.has_succeeded
