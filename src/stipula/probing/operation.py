"""The steps of a probe that concern one operation."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus

from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import to_pointer, value_at
from stipula.probing.calling import Caller
from stipula.probing.entering import WayIn
from stipula.probing.faults import (
    EARLIER_CHANGES,
    SMALLEST_CALL,
    UNKNOWN_ID,
    Fault,
    FaultKind,
    FaultLog,
    judge_reply,
)
from stipula.probing.filling import Draft, Slot
from stipula.probing.further_reads import FurtherReads
from stipula.probing.invalid_calls import InvalidCalls
from stipula.probing.keys import learn_key
from stipula.probing.ownership import NotOursError
from stipula.probing.paging import Pages
from stipula.probing.plans import RequestPlan
from stipula.probing.records import Call, Record
from stipula.probing.trials import Tally, Trial, TrialRunner
from stipula.probing.valid_calls import ValidCalls
from stipula.probing.verbs import method_of
from stipula.schema.values.options import Strain
from stipula.schema.values.paths import with_part
from stipula.validating.messages import CREDENTIALS_REFUSED, MessageChecker
from stipula.wire.messages import HttpRequest

_MOST_RECORDS_READ = 10
_MOST_UNKNOWN_REFERENCES = 5
_AWKWARD = (Strain.UNUSUAL, Strain.HUGE)


class OperationProbe:
    def __init__(
        self,
        caller: Caller,
        checker: MessageChecker,
        plan: RequestPlan,
        log: FaultLog,
        tally: Tally,
    ) -> None:
        self.plan = plan
        self.is_answered = False
        """Whether the operation itself has answered, and so is worth more calls."""
        self._caller = caller
        self._checker = checker
        self._log = log
        self._tally = tally
        self._runner = TrialRunner(caller, checker, plan, tally)
        self._is_silent = False
        self._way_in = WayIn(caller, self._runner, plan)
        self._first: Trial | None = None
        """The smallest valid call, once a way in has been looked for."""

    @property
    def is_reached(self) -> bool:
        return bool(self._tally.succeeded)

    async def survey(self) -> None:
        """Read a few of the records that the service has already, each of which may differ."""
        if not self.plan.is_safe:
            return
        records: list[Record | None] = [*self._existing_records()] or [None]
        if records[0] is not None:
            await learn_key(self._caller, records[0])
        for record in records:
            call = await self._caller.call(self.plan, record=record)
            self._tally.count(call)
            if call.has_succeeded and record is not None:
                self._caller.habits[self.plan.operation].held.setdefault(record.collection, record)
            if call.status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
                continue  # It is judged later, once it can be told from a missing route.
            self._report(call, "an existing record" if record else SMALLEST_CALL)
            if call.response is None:
                self._is_silent = True
                self._tally.remark = "it gave no reply"
                return
        listed = self._caller.resources.listed_by(self.plan.operation)
        if listed is not None and listed.creator is not None and self._caller.book.foreign(listed):
            # A new record must not take the key of one on a later page.
            await Pages(self._caller, self.plan).read_largest()

    def _existing_records(self) -> list[Record]:
        for slot in Draft(self.plan, self._caller.resources, ()).slots():
            for source in slot.sources:
                records = self._caller.book.foreign(source.collection)
                if records and slot.is_in_path:
                    # The first and the last ones, since old and new records often differ.
                    half = _MOST_RECORDS_READ // 2
                    return list(dict.fromkeys(records[:half] + records[-half:]))
        return []

    async def find_way_in(self) -> None:
        """Look for a call that succeeds, so that other operations can have its records."""
        self._caller.allow_creating_again()
        with suppress(NotOursError):
            self._first = await self._way_in.find()
        made = self._caller.resources.made_by(self.plan.operation)
        if made is not None:
            for record in self._caller.book.living(made)[:1]:
                await learn_key(self._caller, record)

    async def send_valid_calls(self) -> None:
        if self._is_silent:
            return
        valid_calls = ValidCalls(self._runner, self._log)
        self._tally.remark = ""
        try:
            first = self._first or await self._way_in.find()
            self._first = None
            if not self._tally.succeeded and await self._is_missing(first.call):
                self._report_missing(first.call)
                return
            await valid_calls.report_first(first)
            self._note_answer(first.call)
            if self._tally.succeeded:
                self._caller.allow_creating_again()
                await self._send_twice()
                await self._name_unknown_records()
                await self._name_awkward_ids()
                await valid_calls.cover()
                await self._ask_for_each_media_type()
                await FurtherReads(self._caller, self._checker, self.plan, self._log).run()
                if not self.plan.space.is_complete:
                    self._tally.remark = "its schemas have more parts than were varied"
            elif self.is_answered and first.call.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                # An awkward value may crash it before it gets to what it refuses.
                await valid_calls.cover()
        except NotOursError as refusal:
            self._tally.remark = str(refusal)

    def _note_answer(self, first: Call) -> None:
        is_shut_out = first.status in CREDENTIALS_REFUSED and not self._tally.succeeded
        self.is_answered = first.response is not None and not is_shut_out
        if self._tally.succeeded:
            return
        self._tally.remark = f"the smallest valid call got status {first.status or 'none'}"
        if is_shut_out and not self._caller.sender.has_credentials:
            self._tally.remark += "; give credentials with --header"

    async def _is_missing(self, call: Call) -> bool:
        """Tell a route that is not there from a record that is not there."""
        if call.status == HTTPStatus.METHOD_NOT_ALLOWED:
            return str(call.status) not in self.plan.operation.responses
        known = self._caller.courier.successful_target
        if call.status != HTTPStatus.NOT_FOUND or known is None:
            return False
        # Most routers answer OPTIONS with anything but a 404 wherever they have a route.
        sender = self._caller.sender
        here = await sender.send(HttpRequest("OPTIONS", call.request.target))
        if here.status != HTTPStatus.NOT_FOUND:
            return False
        # A variable that names no record may not even match the route, or be looked up first.
        has_made_up_id = "{" in self.plan.operation.path and not call.references
        there = await sender.send(HttpRequest("OPTIONS", known))
        return there.status != HTTPStatus.NOT_FOUND and not has_made_up_id

    def _report_missing(self, call: Call) -> None:
        message = f"the service does not have this operation (status {call.status})"
        self._log.add(Fault(FaultKind.MISSING_OPERATION, self.plan.operation, call, message))
        self._tally.remark = "the service does not have it"

    async def _name_unknown_records(self) -> None:
        """Provoke the 404s, whose bodies are as much a part of the contract as any other."""
        usual = await self._caller.prepare(self.plan)
        slots = Draft(self.plan, self._caller.resources, ()).slots()
        in_path = [slot for slot in slots if slot.is_in_path and slot.sources]
        elsewhere = [slot for slot in slots if slot.sources and not slot.is_in_path]
        # Where the route takes only what `base` gives it, any other value would miss the route.
        in_path = [slot for slot in in_path if not slot.is_chosen]
        for slot in in_path[:1] + elsewhere[:_MOST_UNKNOWN_REFERENCES]:
            real_id = value_at(usual.values, to_pointer(slot.path))
            call = self._with_id(usual, slot, self._caller.values.unique.like(real_id))
            if call is not None and (self.plan.is_safe or await self._is_harmless(call, slot)):
                await self._caller.send(call)
                self._report(call, UNKNOWN_ID, f"{slot.path[-1]} names no record")
                if call.made is not None:
                    await self._caller.delete(call.made)
                usual = await self._caller.prepare(self.plan)

    async def _name_awkward_ids(self) -> None:
        """An unsafe call takes a negative or a huge id only where a read shows that it is free."""
        slots = Draft(self.plan, self._caller.resources, ()).slots()
        if self.plan.is_safe or not (slots and slots[0].is_in_path and slots[0].sources):
            return
        if self.plan.operation is slots[0].sources[0].collection.item_operation("PUT"):
            await self._put_under_awkward_keys(slots[0])
            return
        for option in self.plan.valid:
            if option.part.path != slots[0].path or option.strain not in _AWKWARD:
                continue
            call = self._with_id(await self._caller.prepare(self.plan), slots[0], [option.value])
            if call is not None and await self._is_harmless(call, slots[0]):
                await self._caller.send(call)
                # The router may answer such a path, for which the operation does not speak.
                if call.status != HTTPStatus.NOT_FOUND:
                    self._report(call, UNKNOWN_ID, self.plan.describe(option))

    async def _put_under_awkward_keys(self, slot: Slot) -> None:
        """Where the client chooses a record's key, try its bounds and text beyond ASCII."""
        collection = slot.sources[0].collection
        if collection.is_made_by_creator:
            return
        for option in self.plan.valid:
            is_awkward = option.strain in (Strain.STATED, *_AWKWARD) and not option.is_example
            # An empty key would name the whole collection.
            if option.part.path != slot.path or not is_awkward or option.value in ("", None):
                continue
            record = await self._caller.put_under_free_key(collection, option.value)
            if record is None or record.origin is None:
                continue
            if record.origin.status != HTTPStatus.NOT_FOUND:
                cause = self.plan.describe(option)
                self._report(record.origin, cause, cause)
            if record.origin.has_succeeded:
                await self._caller.delete(record)

    def _with_id(self, call: Call, slot: Slot, candidates: Iterable[JsonValue]) -> Call | None:
        """Copy a prepared call, with the first of these ids that fits the slot."""
        for candidate in candidates:
            if self.plan.space.fits_at(slot.path, candidate):
                values = with_part(call.values, slot.path, candidate)
                references = dict(call.references)
                references.pop(slot.path, None)
                request = self.plan.write(values)
                return replace(call, values=values, references=references, request=request)
        return None

    async def _is_harmless(self, call: Call, slot: Slot) -> bool:
        """Tell whether an unsafe call may name the made-up id in this slot."""
        collection = slot.sources[0].collection
        if not slot.is_in_path:
            # In an update, that would give our record another id.
            return collection is not self._caller.resources.beside(call.operation)
        if call.operation.method == "PUT":
            return False  # That would make the record.
        unknown = Record.under_key(collection, call.values[str(slot.path[0])], call.records)
        return await self._caller.read_missing(unknown) is not None

    async def _send_twice(self) -> None:
        """Repeat a call to the letter, which meets a name that is taken or a step that is done."""
        if method_of(self.plan.operation) not in ("POST", "PUT"):
            return
        first = await self._way_in.call_again()
        if not first.has_succeeded:
            return
        again = await self._caller.send(first.copy_request())
        history = [first]
        if first.subject is not None and first.subject.is_own:
            history = [call for call in first.subject.history if call is not again]
        self._report(again, EARLIER_CHANGES, "the same call is made again", history)
        if not again.has_succeeded:
            await self._way_in.call_again()
        elif again.made is not None and again.made is not first.made:
            await self._caller.delete(again.made)

    async def _ask_for_each_media_type(self) -> None:
        """Where a reply comes in several media types, a service sends only one unasked."""
        for status, response in self.plan.operation.responses.items():
            if not status.startswith("2") or len(response.content) < 2:
                continue
            for media_type in response.content:
                call = await self._caller.prepare(self.plan)
                call.alter = partial(_accepting, media_type)
                await self._caller.send(call)
                cause = f"it is asked for {media_type}"
                if call.status == HTTPStatus.NOT_ACCEPTABLE:
                    self._report_media_type_refused(call, cause)
                else:
                    self._report(call, cause, cause)

    def _report_media_type_refused(self, call: Call, cause: str) -> None:
        message = f"a declared media type was refused with status {call.status}"
        fault = Fault(FaultKind.VALID_REFUSED, call.operation, call, message, cause=cause)
        self._log.add(fault, cause)

    def _report(self, call: Call, mark: str, cause: str = "", earlier: Sequence[Call] = ()) -> None:
        for fault in judge_reply(self._checker, call):
            fault.cause = cause
            fault.earlier_calls = list(earlier)
            self._log.add(fault, mark)

    async def try_media_type(self, other: RequestPlan) -> None:
        """Send the smallest body in another of the operation's media types."""
        if not self._tally.succeeded or other.content is None or not other.has_requests():
            return
        with suppress(NotOursError):
            call = await self._caller.call(other, other.with_body())
            cause = f"the body is {other.content.media_type}"
            if call.status == HTTPStatus.UNSUPPORTED_MEDIA_TYPE:
                self._report_media_type_refused(call, cause)
            elif call.status // 100 != 4:
                self._report(call, cause, cause)

    async def send_invalid_calls(self) -> None:
        if self.is_answered:
            with suppress(NotOursError):
                await InvalidCalls(self._runner, self._log).send_all()


def _accepting(media_type: str, request: HttpRequest) -> HttpRequest:
    return request._replace(headers=(*request.headers, ("Accept", media_type)))
