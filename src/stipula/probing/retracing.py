"""Finds the earlier calls without which a fault would not show."""

from collections.abc import Sequence
from contextlib import suppress

from stipula.probing.calling import Caller
from stipula.probing.faults import Fault, describe_call, describe_history, find_like
from stipula.probing.ownership import NotOursError
from stipula.probing.records import Call, Record
from stipula.schema.values.options import Option
from stipula.validating.messages import BreachKind, MessageChecker

_HISTORY_LENGTHS = (1, 2, 4, 8, 16)
_MOST_OPTIONS_TRIED = 4
_MOST_RECORDS_TRIED = 30


async def retrace(caller: Caller, checker: MessageChecker, fault: Fault) -> Fault | None:
    """Give the fault with its record's latest changes, or None if a new record shows it too."""
    call = fault.call
    record = call.subject
    if record is None:
        return None
    history = [earlier for earlier in record.history if earlier.number < call.number]
    if not history:
        return None

    async def attempt(calls: Sequence[Call], options: Sequence[Option]) -> Fault | None:
        twin = await _make_twin(caller, record)
        earlier_calls = await caller.replay(calls, twin)
        again = find_like(checker, await caller.call(call.plan, options, twin), fault)
        await caller.delete(twin)
        if again is not None:
            again.earlier_calls = earlier_calls
        return again

    found = None
    try:
        if await attempt([], call.options):
            return None
        for length in _HISTORY_LENGTHS:
            found = await attempt(history[-length:], call.options)
            if found is not None or length >= len(history):
                break
        if found is not None and call.options:
            choices = [[option] for option in call.options if option.part.is_listed]
            for options in [[], *choices[:_MOST_OPTIONS_TRIED]]:
                smaller = await attempt(found.earlier_calls, options)
                if smaller is not None:
                    found = smaller
                    break
    except NotOursError:
        return None
    if found is None:
        found = fault
        found.earlier_calls = history
    found.cause = describe_history(found.earlier_calls, found.call)
    return found


async def _make_twin(caller: Caller, record: Record) -> Record:
    """Make a new record from the same values, or else from plain ones."""
    twin = None
    if record.origin is not None and record.origin.made is record:
        twin = (await caller.call(record.origin.plan, record.origin.options)).made
    if twin is None or twin is record:
        twin = await caller.create(record.collection)
    if twin is None:
        raise NotOursError("no other record could be made")
    return twin


async def find_spoiling_record(caller: Caller, checker: MessageChecker, fault: Fault) -> None:
    """Where a read has failed only while our records were there, find one that it fails on.

    It is called once those records have been deleted, and adds that record's making to the fault.
    """
    call = fault.call
    is_about_reply = isinstance(fault.kind, BreachKind) or fault.kind == "server-error"
    names_ours = any(record.is_own for record in call.records)
    if not (is_about_reply and call.plan.is_safe) or names_ours or fault.earlier_calls:
        return
    suspects = _list_suspects(caller, call)
    if not suspects:
        return
    again = call.copy_request()
    if find_like(checker, await caller.send(again), fault):
        if not any(record.is_alive for record in call.shown):
            call.shown = []
        return
    for origin in suspects[:_MOST_RECORDS_TRIED]:
        with suppress(NotOursError):
            making = await caller.call(origin.plan, origin.options)
            if making.made is None:
                continue
            again = await caller.send(call.copy_request())
            await caller.delete(making.made)
            if find_like(checker, again, fault):
                again.shown = []
                fault.call = again
                fault.earlier_calls = [making]
                causes = [fault.cause, f"it follows {describe_call(making)}"]
                fault.cause = " and ".join(filter(None, causes))
                return


def _list_suspects(caller: Caller, read: Call) -> list[Call]:
    """List the calls that made the records which were there for the read, the likeliest first."""
    listed = caller.resources.listed_by(read.operation)
    suspects = {}
    for record in sorted(caller.book.own, key=lambda one: one.collection is not listed):
        origin = record.origin
        if origin is None or origin.made is not record or origin.number > read.number:
            continue
        if record.is_deleted and record.changes[-1:] and record.changes[-1].number > read.number:
            suspects[origin.operation, *origin.options] = origin
    return list(suspects.values())
