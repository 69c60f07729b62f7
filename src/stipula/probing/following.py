"""Calls operations on one record, and reports each fault with what has happened to that record."""

from collections.abc import Sequence
from contextlib import suppress

from stipula.contract.http import Operation
from stipula.probing.calling import Caller
from stipula.probing.faults import (
    EARLIER_CHANGES,
    UNKNOWN_ID,
    FaultLog,
    describe_history,
    judge_reply,
    marks_of,
)
from stipula.probing.ownership import NotOursError
from stipula.probing.records import Call, Record
from stipula.schema.values.options import Option
from stipula.validating.messages import MessageChecker


class Follower:
    def __init__(self, caller: Caller, checker: MessageChecker, log: FaultLog) -> None:
        self._caller = caller
        self._checker = checker
        self._log = log

    async def call(
        self,
        operation: Operation | None,
        record: Record,
        history: Sequence[Call] = (),
        cause: str = "",
        *,
        options: Sequence[Option] = (),
    ) -> Call | None:
        """Call the operation, if there is one, with the record. Report the faults of its reply."""
        if operation is None:
            return None
        if record.is_deleted:
            history = record.changes[-1:]
            cause = "the record has been deleted"
        history = list(history or record.history)
        try:
            call = await self._caller.call(self._caller.plans[operation], options, record)
        except NotOursError:
            return None
        for fault in judge_reply(self._checker, call):
            fault.earlier_calls = history
            fault.cause = cause or describe_history(history, call) or "the record is new"
            # A crash that is known from one of these values is not reported again.
            marks = [EARLIER_CHANGES, *marks_of(options)]
            for earlier in history:
                marks += marks_of(earlier.options)
            if any(named.is_deleted for named in call.records):
                marks = [UNKNOWN_ID]
            if history or not self._log.has_like(fault):
                self._log.add(fault, *marks)
        return call

    async def read_below(self, record: Record) -> dict[Operation, Call]:
        """Read all that is about the record, other than the record itself."""
        reads = {}
        for operation, plan in self._caller.plans.items():
            is_about_it = self._caller.resources.subject_of(operation) is record.collection
            if plan.is_safe and is_about_it and operation not in record.collection.item_operations:
                read = await self.call(operation, record)
                if read is not None:
                    reads[operation] = read
        return reads

    async def update(self, operation: Operation, record: Record) -> None:
        """Change as much of the record as the operation lets us."""
        plan = self._caller.plans[operation]
        with suppress(NotOursError):
            # Its faults are known from the calls that covered the operation.
            if (await self._caller.call(plan, plan.fullest(), record)).has_succeeded:
                return
        await self.call(operation, record)
