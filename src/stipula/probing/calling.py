"""Makes the calls of a probe reach real records, and creates those that are lacking."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from http import HTTPStatus

from stipula.contract.http import Operation
from stipula.documents.json_types import JsonValue
from stipula.probing.exchanging import Courier
from stipula.probing.filling import Draft, Slot
from stipula.probing.making_up import Habits, ValueMaker
from stipula.probing.ownership import NotOursError, may_name_foreign, require_harmless
from stipula.probing.plans import RequestPlan
from stipula.probing.records import Call, Record, RecordBook
from stipula.probing.refusals import blames_state, is_duplicate
from stipula.probing.resources import Collection, ResourceMap, Source
from stipula.probing.sending import Sender
from stipula.schema.traversal import Path
from stipula.schema.values.options import Option, Strain
from stipula.schema.values.vocabulary import is_id, is_supply
from stipula.validating.messages import CREDENTIALS_REFUSED

_MOST_NESTED_CREATIONS = 8
_MOST_RECORDS_SHOWN = 3


class Caller:
    """Fills in requests and sends them.

    A request with an unsafe method either adds a record, or names one that the probe has added.
    For any other, `prepare` raises `NotOursError`.
    """

    def __init__(self, sender: Sender, plans: Mapping[Operation, RequestPlan], seed: int) -> None:
        self.sender = sender
        self.plans = plans
        self.resources = ResourceMap(list(plans))
        self.book = RecordBook()
        self.courier = Courier(sender, self.resources, self.book)
        self.values = ValueMaker(self.resources, self.book, seed)
        self.habits = {operation: Habits() for operation in plans}
        self.may_write = False
        self._being_created: list[Collection] = []
        self._cannot_create: set[Collection] = set()

    async def call(
        self, plan: RequestPlan, options: Sequence[Option] = (), record: Record | None = None
    ) -> Call:
        """Send one request. If only the state of its records is in the way, try once more."""
        habits = self.habits[plan.operation]
        if habits.needs_new_records and habits.has_used_records:
            habits.release_records()
        call = await self.send(await self.prepare(plan, options, record))
        if habits.has_used_records and record is None and blames_state(call):
            habits.release_records()
            call = await self.send(await self.prepare(plan, options))
        return call

    async def replay(self, calls: Sequence[Call], record: Record) -> list[Call]:
        """Do to this record what the calls have done to another."""
        return [await self.call(call.plan, call.options, record) for call in calls]

    async def send(self, call: Call) -> Call:
        """Send a prepared call, and give it back with its reply."""
        await self.courier.send(call)
        if call.has_succeeded and call.references and not call.plan.is_safe:
            self.habits[call.operation].has_used_records = True
        return call

    async def prepare(
        self, plan: RequestPlan, options: Sequence[Option] = (), record: Record | None = None
    ) -> Call:
        """Fill in a request, with `record` wherever it fits. This may create other records."""
        if not plan.is_safe and not self.may_write:
            raise NotOursError(f"{plan.operation.method} is sent only with --confirm")
        draft = Draft(plan, self.resources, options)
        anchors = self._choose_anchors(plan, record)
        for slot in draft.slots():
            # What a call is meant to try stays, unless it might name somebody's record.
            if slot.is_chosen and (plan.is_safe or not slot.names_something):
                continue
            if not await self._refer(draft, slot, anchors):
                self.values.fill(draft, slot, self.habits[plan.operation])
        if not plan.is_safe:
            require_harmless(draft, self.resources, self.book)
        version = await self._add_version(draft)
        call = draft.finish()
        call.version = version
        listed = self.resources.listed_by(plan.operation)
        if listed is not None and not self.book.foreign(listed):
            call.shown = self.book.living(listed)[:_MOST_RECORDS_SHOWN]
        return call

    async def _add_version(self, draft: Draft) -> tuple[Path, Call] | None:
        """Give an `If-Match` the `ETag` that its record has now."""
        for slot in draft.slots():
            if slot.key != "ifmatch" or slot.is_chosen:
                continue
            for record in draft.related_records()[:1]:
                reader = record.collection.item_operation("GET")
                if reader is not None and reader is not draft.plan.operation:
                    read = await self.call(self.plans[reader], record=record)
                    etag = read.reply.get("headers", {}).get("etag")
                    if etag and draft.put(slot, [etag]):
                        return slot.path, read
            draft.put(slot, ["*"])
        return None

    def _choose_anchors(self, plan: RequestPlan, record: Record | None) -> list[Record]:
        """List the records that the call should name, if it names any of their collections."""
        if record is not None:
            return record.with_ancestors()
        # A list has something to show only under the parents of a record.
        collection = self.resources.listed_by(plan.operation)
        if collection is None:
            return []
        for member in self.book.foreign(collection) + self.book.living(collection):
            if member.is_alive:
                ancestors = member.with_ancestors()[1:]
                return [one for one in ancestors if collection.path.startswith(one.collection.path)]
        return []

    async def _refer(self, draft: Draft, slot: Slot, anchors: list[Record]) -> bool:
        """Make the slot name a record that is at hand, or else a new one."""
        for source in slot.sources:
            for record in self._list_at_hand(draft, slot, source, anchors):
                if draft.refer(slot, source, record):
                    return True
        habits = self.habits[draft.plan.operation]
        held = habits.held
        for source in slot.sources:
            candidates = []
            created = await self._create_for(draft, slot, source)
            if created is not None:
                route = habits.preparation.get(source.collection, ())
                created.preparation = await self.replay(route, created)
                candidates.append(created)
            if self._may_name_foreign(draft.plan, slot, source):
                candidates += self.book.foreign(source.collection)
            for record in candidates:
                if draft.refer(slot, source, record):
                    if source.collection not in held or not held[source.collection].is_alive:
                        held[source.collection] = record
                    return True
        return False

    async def _create_for(self, draft: Draft, slot: Slot, source: Source) -> Record | None:
        """Make a record for the slot, unless the earlier ones have had no id that fits it."""
        earlier = [one for one in self.book.own if one.collection is source.collection]
        if earlier and not any(draft.could_refer(slot, source, one) for one in earlier):
            return None
        return await self.create(source.collection)

    def _list_at_hand(
        self, draft: Draft, slot: Slot, source: Source, anchors: list[Record]
    ) -> list[Record]:
        collection = source.collection
        records = list(anchors)
        if not self._may_name_foreign(draft.plan, slot, source):
            records = [record for record in records if record.is_own]
        # A record of ours may lie below one that is not, which its path must then name.
        records += draft.related_records()
        habits = self.habits[draft.plan.operation]
        held = habits.held.get(collection)
        if held is not None and held.is_alive:
            records.append(held)
        # A record at hand is unlikely to be in the state that a preparation brings about.
        if draft.plan.is_safe and collection not in habits.preparation:
            records += self.book.foreign(collection) + self.book.living(collection)
        return [record for record in records if record.collection is collection]

    def _may_name_foreign(self, plan: RequestPlan, slot: Slot, source: Source) -> bool:
        if plan.is_safe:
            return True
        named = source.collection
        return may_name_foreign(plan.operation, named, self.resources, is_in_path=slot.is_in_path)

    async def delete(self, record: Record) -> Call | None:
        """Delete one of our records, if the contract has a way to."""
        deleter = record.collection.item_operation("DELETE")
        if deleter is not None and record.is_own and not record.is_deleted:
            with suppress(NotOursError):
                return await self.send(await self.prepare(self.plans[deleter], record=record))
        return None

    async def create(self, collection: Collection) -> Record | None:
        """Make a new record of the collection, and first those that it needs, if that works."""
        is_circular = collection in self._being_created
        is_too_deep = len(self._being_created) >= _MOST_NESTED_CREATIONS
        if not self.may_write or is_circular or is_too_deep or collection in self._cannot_create:
            return None
        record = None
        self._being_created.append(collection)
        try:
            with suppress(NotOursError):
                if collection.is_made_by_creator:
                    record = await self._create_by_post(collection)
                else:
                    record = await self._create_by_put(collection)
        finally:
            self._being_created.pop()
        if record is None and not any(one.collection is collection for one in self.book.own):
            self._cannot_create.add(collection)
        return record

    def allow_creating_again(self) -> None:
        """Forget the failures to create, since more is now known about what succeeds."""
        self._cannot_create.clear()

    async def _create_by_post(self, collection: Collection) -> Record | None:
        assert collection.creator is not None
        plan = self.plans[collection.creator]
        # A record with stock or a balance can take part in more calls than an empty one.
        amounts = [option for option in plan.valid if self._is_optional_amount(plan, option)]
        supplies = [option for option in amounts if is_supply(str(option.part.path[-1]))]
        attempts: list[list[Option]] = [[]]
        for options in (supplies, amounts):
            if options not in attempts and plan.space.can_take(options):
                attempts.insert(0, options)
        for options in attempts:
            call = await self.call(plan, options)
            if is_duplicate(call):
                self.values.leave_earlier_runs_behind()
                call = await self.call(plan, options)
            if call.made is not None:
                return call.made
            collection.is_closed_to_us = call.status in CREDENTIALS_REFUSED
        return None

    def _is_optional_amount(self, plan: RequestPlan, option: Option) -> bool:
        is_number = type(option.value) in (int, float) and option.strain is Strain.ORDINARY
        is_member_of_body = len(option.part.path) == 2
        if not (is_number and is_member_of_body and option.part.is_optional):
            return False
        name = str(option.part.path[-1])
        return not is_id(name) and self.resources.source_by_name(plan.operation, name) is None

    async def _create_by_put(self, collection: Collection) -> Record | None:
        record = await self.put_under_free_key(collection)
        if record is None or record.origin is None or not record.origin.has_succeeded:
            return None
        return record

    async def put_under_free_key(
        self, collection: Collection, key: JsonValue = None
    ) -> Record | None:
        """Put a record under this key, or a new one, once the key is known to be free.

        The record's `origin` is that call, which may have failed.
        """
        writer = collection.item_operation("PUT")
        if writer is None:
            return None
        draft = Draft(self.plans[writer], self.resources, ())
        in_path = [slot for slot in draft.slots() if slot.is_in_path]
        if not in_path:
            return None
        candidates: Iterable[JsonValue] = [key]
        if key is None:
            candidates = self.values.unique.like(in_path[0].value)
        if not draft.put(in_path[0], candidates):
            return None
        for slot in in_path[1:]:
            await self._refer(draft, slot, [])
        chosen = draft.values[str(in_path[0].path[0])]
        record = Record.under_key(collection, chosen, draft.related_records())
        # Whatever is put under a free key is ours. Without a read, only our own parent shows that.
        if collection.item_operation("GET") is not None:
            record.origin = await self.read_missing(record)
        elif record.parents:
            record.origin = record.parents[0].origin
        if record.origin is None:
            return None
        record.origin = await self.call(self.plans[writer], record=record)
        record.changes.clear()
        if not record.origin.has_succeeded:
            return record
        return self.book.adopt(record)

    async def read_missing(self, record: Record) -> Call | None:
        """Give a read which shows that the record does not exist, if there is such a read."""
        reader = record.collection.item_operation("GET")
        if reader is None:
            return None
        read = await self.call(self.plans[reader], record=record)
        if read.status == HTTPStatus.NOT_FOUND and record in read.records:
            return read
        return None
