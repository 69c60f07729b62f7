"""Sends the near misses of one operation, which a service must refuse, and not fail on."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus

from stipula.probing.faults import CRASHES, SMALLEST_CALL, Fault, FaultKind, FaultLog, judge_reply
from stipula.probing.ownership import NotOursError
from stipula.probing.plans import BODY
from stipula.probing.records import Call
from stipula.probing.trials import TrialRunner
from stipula.probing.valid_calls import names_record
from stipula.probing.verbs import method_of
from stipula.schema.values.misses import INVALID_TEXT
from stipula.schema.values.options import Option
from stipula.schema.values.paths import leaves_of, name_at
from stipula.wire.messages import HttpRequest

_MOST_MISSES = 300
_MOST_MISSES_IF_UNREACHED = 20


class InvalidCalls:
    def __init__(self, runner: TrialRunner, log: FaultLog) -> None:
        self._runner = runner
        self._caller = runner.caller
        self._plan = runner.plan
        self._log = log

    async def send_all(self) -> None:
        misses = [miss for miss in self._plan.misses if self._is_harmless(miss)]
        if not self._runner.tally.succeeded:
            misses = misses[:_MOST_MISSES_IF_UNREACHED]
        elif len(misses) > _MOST_MISSES:
            self._runner.tally.remark = (
                f"it stopped at {_MOST_MISSES} of {len(misses):,} near misses"
            )
        for miss in misses[:_MOST_MISSES]:
            with suppress(NotOursError):
                await self._send(miss)
        content = self._plan.content
        # A DELETE that cannot read which records are meant might take all of them.
        is_deletion = method_of(self._plan.operation) == "DELETE"
        if content is None or is_deletion:
            return
        if content.syntax == "json":
            await self._send_unreadable("the body is broken JSON", _break_json)
            await self._send_unreadable("the body is text/plain", partial(_relabel, "text/plain"))
            if not self._plan.space.fits_at((BODY,), [None]):
                await self._send_unreadable("the body is a list of null", _send_list)
        cause = "the body is multipart without a boundary"
        await self._send_unreadable(cause, partial(_relabel, "multipart/form-data"))

    def _is_harmless(self, miss: Option) -> bool:
        """A lax server may read an invalid id, such as 1.5, as that of somebody's record."""
        if self._plan.is_safe or not miss.part.path:
            return True
        if self._plan.location_of(miss.part.path) == "path":
            return self._plan.space.is_listed_at(miss.part.path)
        if not names_record(self._caller, self._plan, miss):
            return True
        is_own_id = str(miss.part.path[-1]).lower() == "id"
        only_refers = self._caller.resources.adds_records(self._plan.operation) and not is_own_id
        # A fraction is cut to a whole number, which even a new record must not name by chance.
        return (only_refers and not isinstance(miss.value, float)) or miss.value == INVALID_TEXT

    async def _send(self, miss: Option) -> None:
        call = await self._caller.call(self._plan, [miss])
        self._runner.tally.invalid_calls += 1
        if self._plan.space.is_valid(call.values):
            return  # With the ids of real records, it is no miss any more.
        is_in_path = self._plan.location_of(miss.part.path) == "path"
        if is_in_path and call.status == HTTPStatus.NOT_FOUND:
            return  # The router has answered, for which the operation does not speak.
        marks = [f"invalid {miss.part.pointer}", miss.keyword]
        lacks_body = self._plan.content is not None and call.values.get(BODY) is None
        is_unreadable = miss.part.path == (BODY,) and miss.keyword == "type"
        if is_unreadable and self._plan.content is not None:
            lacks_body = lacks_body or self._plan.content.syntax != "json"
        # A framework refuses a request without a body before the operation sees it.
        only_crashes = lacks_body and self._plan.location_of(miss.part.path) == BODY
        if self._plan.lacks_base(call.values):
            marks.append(SMALLEST_CALL)
        self._judge(call, self._plan.describe(miss), marks, only_crashes=only_crashes)
        if call.status // 100 == 2 and not self._may_be_tolerated(miss, call):
            # All the misses of one part count as one fault, but each missing property as its own.
            place = miss.part.pointer
            if miss.keyword == "required":
                place += miss.label
            self._report_accepted(call, self._plan.describe(miss), place)
        await self._clean_up(call)

    async def _send_unreadable(
        self, cause: str, alter: Callable[[HttpRequest], HttpRequest]
    ) -> None:
        call = await self._caller.prepare(self._plan, self._plan.with_body())
        call.alter = alter
        await self._caller.send(call)
        self._runner.tally.invalid_calls += 1
        self._judge(call, cause, ["invalid /body"], only_crashes=True)
        body = self._plan.operation.body
        is_needed = body is not None and body.required and not self._plan.space.fits_at((BODY,), {})
        # Many servers read JSON whatever its media type, but none can read it broken.
        if call.status // 100 == 2 and is_needed and alter is _break_json:
            self._report_accepted(call, cause, "/body")
        await self._clean_up(call)

    def _judge(self, call: Call, cause: str, marks: list[str], *, only_crashes: bool) -> None:
        # A reply that repeats an invalid value breaks the contract too, but that is the same fault.
        only_crashes = only_crashes or call.has_succeeded
        for fault in judge_reply(self._runner.checker, call):
            fault.cause = cause
            if fault.kind in CRASHES:
                self._log.add(fault, *marks)
            elif not only_crashes:
                self._log.add(fault)

    def _may_be_tolerated(self, miss: Option, call: Call) -> bool:
        """Tell whether sound frameworks commonly read the miss as something valid."""
        if miss.is_null_for_absent:
            return True
        if isinstance(miss.value, float) and miss.keyword == "type":
            # marshmallow, colander and Jackson cut a fraction off. Keeping it is the fault.
            return all(leaf.value != miss.value for leaf in leaves_of(call.reply.get("body")))
        if miss.keyword == "uniqueItems":
            return _shows_as_set(call, name_at(miss.part.path))
        if self._plan.is_blank_field(miss) and miss.part.is_optional:
            return True
        is_about_body = miss.part.path in ((), (BODY,)) and call.values.get(BODY) is None
        if not is_about_body or self._plan.content is None:
            return False
        return self._plan.space.is_valid({**call.values, BODY: {}})

    def _report_accepted(self, call: Call, cause: str, place: str) -> None:
        message = f"an invalid request was accepted with status {call.status}"
        fault = Fault(FaultKind.INVALID_ACCEPTED, self._plan.operation, call, message, cause=cause)
        self._log.add(fault, place)

    async def _clean_up(self, call: Call) -> None:
        """An invalid value that was stored would break the replies of sound operations."""
        if call.has_succeeded:
            await self._runner.discard_records(call)


def _shows_as_set(call: Call, name: str) -> bool:
    """Tell whether the reply has the list without its repeated item, as pydantic's sets do."""
    items = [leaf.value for leaf in leaves_of(call.reply.get("body")) if leaf.name == name]
    return bool(items) and all(items.count(item) == 1 for item in items)


def _break_json(request: HttpRequest) -> HttpRequest:
    return request._replace(body=request.body[:-1] + b",")


def _send_list(request: HttpRequest) -> HttpRequest:
    return request._replace(body=b"[null]")


def _relabel(media_type: str, request: HttpRequest) -> HttpRequest:
    others = [header for header in request.headers if header[0] != "Content-Type"]
    return request._replace(headers=(*others, ("Content-Type", media_type)))
