"""Makes the calls of a probe, so that they reach real records and change only our own."""

import asyncio
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus

from stipula.connections.errors import ServerError, ServerTimeoutError, TransportError
from stipula.contract.http import Operation
from stipula.documents.pointers import to_pointer, value_at
from stipula.probing.filling import Draft, Role, Slot
from stipula.probing.plans import RequestPlan
from stipula.probing.records import Call, Field, Record, RecordBook
from stipula.probing.refusals import blames_state, is_duplicate
from stipula.probing.resources import Collection, ResourceMap, key_of, segments_of
from stipula.probing.sending import RateLimitError, Sender
from stipula.probing.unique import UniqueValues
from stipula.schema.traversal import Path
from stipula.schema.values.edges import Strain
from stipula.schema.values.paths import with_part
from stipula.schema.values.space import Option
from stipula.schema.values.vocabulary import words_of

_MOST_FAILURES_IN_A_ROW = 3
_MOST_NESTED_CREATIONS = 8
_MOST_RECORDS_SHOWN = 3
# A POST with one of these words acts on more than it names.
_SWEEPING_WORDS = frozenset(
    {"clean", "cleanup", "clear", "delete", "destroy", "drop", "erase", "flush", "kill", "logout"}
    | {"migrate", "prune", "purge", "reboot", "remove", "reset", "restart", "restore", "revoke"}
    | {"rollback", "rotate", "shutdown", "signout", "stop", "truncate", "wipe"}
)


class NotOursError(Exception):
    """A call is not sent, since it could change something that the probe did not create."""


@dataclass
class Habits:
    """What the calls of one operation have turned out to need."""

    borrows_values: bool = False
    """Its other parts take the values that records hold under the same names."""
    renews_all_values: bool = False
    """All its texts are new in each call, and not only its names."""
    held: dict[Collection, Record] = field(default_factory=dict)
    """The records that it is called with."""
    has_used_records: bool = False
    """A call has succeeded with `held`, and may have used those records up."""


class Caller:
    """Fills in requests, sends them, and learns from the replies.

    A request with an unsafe method either creates something, or names a record that the probe has
    created. Any other raises `NotOursError`.
    """

    def __init__(
        self,
        sender: Sender,
        resources: ResourceMap,
        plans: Mapping[Operation, RequestPlan],
        seed: int,
    ) -> None:
        self.sender = sender
        self.resources = resources
        self.plans = plans
        self.book = RecordBook()
        self.unique = UniqueValues(seed)
        self.may_write = False
        self.habits = {operation: Habits() for operation in plans}
        self._being_created: list[Collection] = []
        self._cannot_create: set[Collection] = set()
        self._failures_in_a_row = 0
        self.successful_target: str | None = None
        """The path of some call that has succeeded."""

    async def call(
        self, plan: RequestPlan, options: Sequence[Option] = (), record: Record | None = None
    ) -> Call:
        """Send one request. If only the state of its records is in the way, try once more."""
        habits = self.habits[plan.operation]
        call = await self.send(await self.prepare(plan, options, record))
        is_stale = habits.has_used_records and record is None and not plan.is_safe
        if is_stale and blames_state(call):
            self.release_records(plan.operation)
            call = await self.send(await self.prepare(plan, options))
        return call

    def release_records(self, operation: Operation) -> None:
        """Let the operation's next call have new records."""
        self.habits[operation].held.clear()
        self.habits[operation].has_used_records = False

    async def prepare(
        self, plan: RequestPlan, options: Sequence[Option] = (), record: Record | None = None
    ) -> Call:
        """Fill in a request, with `record` wherever it fits. This may create other records."""
        if not plan.is_safe and not self.may_write:
            raise NotOursError(f"{plan.operation.method} is sent only with --confirm")
        draft = Draft(plan, self.resources, options)
        anchors = record.with_ancestors() if record else await self._parents_with_records(plan)
        for slot in draft.slots():
            if slot.is_chosen and (plan.is_safe or slot.role not in (Role.REFERENCE, Role.ID)):
                continue
            if not await self._refer(draft, slot, anchors):
                self._fill(draft, slot)
        if not plan.is_safe:
            self._require_own_target(draft)
        call = draft.finish()
        listed = self.resources.listed_by(plan.operation)
        if listed is not None and not self.book.foreign(listed):
            call.shown = self.book.living(listed)[:_MOST_RECORDS_SHOWN]
        return call

    def with_unknown_record(self, call: Call, path: Path) -> Call | None:
        """Copy a prepared call, with an id at `path` that is most unlikely to name anything."""
        usual = value_at(call.values, to_pointer(path))
        for candidate in self.unique.like(usual):
            if call.plan.space.fits_at(path, candidate):
                values = with_part(call.values, path, candidate)
                references = {where: one for where, one in call.references.items() if where != path}
                return Call(call.plan, values, references, call.plan.write(values), call.new_names)
        return None

    async def send(self, call: Call) -> Call:
        """Send a prepared call, and take note of the records that it shows, makes or deletes."""
        if call.plan.is_safe:
            return await self._exchange(call)
        exchange = asyncio.create_task(self._exchange(call))
        try:
            return await asyncio.shield(exchange)
        except asyncio.CancelledError:
            # The call may be making a record, which we must hear of in order to delete it.
            with suppress(ServerError):
                await exchange
            raise

    async def _exchange(self, call: Call) -> Call:
        request = call.alter(call.request)
        call.number = self.sender.count
        start = time.perf_counter()
        try:
            call.response = await self.sender.send(request, is_anonymous=call.is_anonymous)
            self._failures_in_a_row = 0
        except RateLimitError:
            raise
        except ServerError as error:
            call.error = error
            if isinstance(error, TransportError | ServerTimeoutError):
                self._failures_in_a_row += 1
            is_unreachable = isinstance(error, TransportError) and not self.sender.has_been_answered
            if is_unreachable or self._failures_in_a_row > _MOST_FAILURES_IN_A_ROW:
                raise
        call.milliseconds = round((time.perf_counter() - start) * 1000, 3)
        if call.has_succeeded:
            self._learn(call)
        return call

    async def create(self, collection: Collection) -> Record | None:
        """Make a new record of the collection, if that can be done."""
        is_nested = collection in self._being_created
        is_too_deep = len(self._being_created) >= _MOST_NESTED_CREATIONS
        if not self.may_write or is_nested or is_too_deep or collection in self._cannot_create:
            return None
        self._being_created.append(collection)
        try:
            record = await self._create(collection)
        except NotOursError:
            record = None
        finally:
            self._being_created.pop()
        if record is None and not self._being_created:
            self._cannot_create.add(collection)
        return record

    def allow_creating_again(self) -> None:
        self._cannot_create.clear()

    async def delete(self, record: Record) -> Call | None:
        """Delete one of our records, if the contract has a way to."""
        deleter = record.collection.item_operation("DELETE")
        if deleter is not None and record.is_own and not record.is_deleted:
            with suppress(NotOursError):
                return await self.send(await self.prepare(self.plans[deleter], record=record))
        return None

    async def _create(self, collection: Collection) -> Record | None:
        if collection.creator is None or not collection.is_made_by_creator:
            return await self._create_by_put(collection)
        plan = self.plans[collection.creator]
        # A record with stock or a balance can take part in more calls than an empty one.
        amounts = [option for option in plan.valid if self._is_optional_amount(plan, option)]
        attempts: list[list[Option]] = [amounts, []] if amounts else [[]]
        for options in attempts:
            call = await self.call(plan, options)
            if is_duplicate(call):
                self.unique.skip_ahead(self.book.count_foreign())
                call = await self.call(plan, options)
            if call.made is not None:
                return call.made
        return None

    def _is_optional_amount(self, plan: RequestPlan, option: Option) -> bool:
        is_number = type(option.value) in (int, float) and option.strain is Strain.ORDINARY
        if not (is_number and option.part.is_optional and len(option.part.path) == 2):
            return False
        name = str(option.part.path[-1])
        is_reference = self.resources.source_by_name(plan.operation, name) is not None
        return not is_reference and words_of(name)[-1:] != ["id"]

    async def _create_by_put(self, collection: Collection) -> Record | None:
        """Put a record under a key of our own, once a read has shown that the key is free."""
        reader = collection.item_operation("GET")
        writer = collection.item_operation("PUT")
        if reader is None or writer is None:
            return None
        draft = Draft(self.plans[writer], self.resources, ())
        last = next((slot for slot in draft.slots() if slot.is_in_path), None)
        if last is None or not draft.put(last, self.unique.like(last.value)):
            return None
        key = Field(draft.values[str(last.path[0])])
        parents = []
        for slot in draft.slots():
            if slot.is_in_path and slot.path != last.path and await self._refer(draft, slot, []):
                parents.append(draft.references[slot.path].record)
        record = Record(collection, dict.fromkeys(collection.keys[:2], key), parents)
        read = await self.call(self.plans[reader], record=record)
        if read.status != HTTPStatus.NOT_FOUND or record not in read.records:
            return None
        record.origin = read  # The key is free, so whatever is put there is ours.
        call = await self.prepare(self.plans[writer], record=record)
        record.origin = await self.send(call)
        record.changes.clear()
        return self.book.adopt(record) if call.has_succeeded else None

    async def _parents_with_records(self, plan: RequestPlan) -> list[Record]:
        """Choose the parents under which a list has something to show."""
        collection = self.resources.listed_by(plan.operation)
        if collection is None:
            return []
        for record in self.book.foreign(collection) + self.book.living(collection):
            if record.is_alive:
                in_path = [one for one in record.parents if one.collection.path in collection.path]
                return [each for parent in in_path for each in parent.with_ancestors()]
        return []

    async def _refer(self, draft: Draft, slot: Slot, anchors: list[Record]) -> bool:
        """Make the slot name a record: a related one, a usual one, or else a new one."""
        plan = draft.plan
        held = self.habits[plan.operation].held
        may_be_foreign = plan.is_safe or self.creates_records(plan.operation)
        # Two members that name the same sort of record, such as two accounts, should differ.
        taken = [one.record for path, one in draft.references.items() if _is_sibling(path, slot)]
        for source in slot.sources:
            collection = source.collection
            candidates = anchors + draft.related_records()
            if collection in held and held[collection].is_alive:
                candidates.append(held[collection])
            if plan.is_safe:
                candidates += self.book.foreign(collection) + self.book.living(collection)
            for record in candidates:
                is_usable = record.is_own or may_be_foreign
                is_match = record.collection is collection and record not in taken
                if is_match and is_usable and draft.refer(slot, source, record):
                    return True
        for source in slot.sources:
            created = await self.create(source.collection)
            others = self.book.foreign(source.collection) if may_be_foreign else []
            for record in filter(None, [created, *others]):
                if record not in taken and draft.refer(slot, source, record):
                    held.setdefault(source.collection, record)
                    if not held[source.collection].is_alive:
                        held[source.collection] = record
                    return True
        return False

    def _fill(self, draft: Draft, slot: Slot) -> None:
        """Fill a slot that names no known record."""
        plan = draft.plan
        habits = self.habits[plan.operation]
        is_creator = self.creates_records(plan.operation)
        names_something = slot.role in (Role.REFERENCE, Role.ID)
        if plan.is_safe:
            # A filter that matches nothing would leave the reply with nothing to check.
            if names_something or isinstance(slot.value, str):
                draft.put(slot, self.book.values_named(slot.key, own_only=False))
            return
        is_new_id = is_creator and slot.key in self._own_id_keys(plan.operation)
        if is_creator and names_something and not is_new_id:
            draft.put(slot, self.book.values_named(slot.key, own_only=False))
        elif names_something:
            # A made-up id, such as 1, might well be that of somebody's record.
            if not draft.put(slot, self.unique.like(slot.value)):
                raise NotOursError(f"no value of {slot.path[-1]} is sure to name nothing")
        elif habits.borrows_values and draft.put(slot, self._borrow(plan.operation, slot)):
            return
        elif slot.role is Role.NAME or (habits.renews_all_values and isinstance(slot.value, str)):
            draft.put(slot, self.unique.like(slot.value))
            draft.new_names.append(slot.path)

    def _borrow(self, operation: Operation, slot: Slot) -> Iterator[str | int]:
        return self.book.values_named(slot.key, own_only=not self.creates_records(operation))

    def _own_id_keys(self, operation: Operation) -> tuple[str, ...]:
        collection = self.resources.made_by(operation)
        return ("id", f"{collection.noun}id", *collection.keys[:1]) if collection else ()

    def creates_records(self, operation: Operation) -> bool:
        """Tell whether it adds a record. It may then name others', which it leaves alone."""
        collection = self.resources.made_by(operation)
        if collection is None:
            return False
        if "{}" in collection.path:
            return "201" in operation.responses or bool(collection.item_operations)
        return collection.is_made_by_creator

    def _require_own_target(self, draft: Draft) -> None:
        operation = draft.plan.operation
        in_path = [slot for slot in draft.slots() if slot.is_in_path and slot.sources]
        targets = [draft.references.get(slot.path) for slot in in_path]
        if any(target and target.record.is_own for target in targets):
            return
        if in_path and not self.creates_records(operation):
            raise NotOursError("it would change a record that the probe could not create")
        own = self.resources.beside(operation)
        if any(reference.record.collection is own for reference in draft.references.values()):
            return  # Its query or its body names a record of ours.
        if operation.method != "POST":
            raise NotOursError("it would change something that the probe did not create")
        words = words_of(" ".join(segments_of(operation)[-1:]))
        if not _SWEEPING_WORDS.isdisjoint(words) and not draft.references:
            raise NotOursError("by its name, it may change what the probe did not create")

    def _learn(self, call: Call) -> None:
        operation = call.operation
        if call.plan.is_safe:
            self.successful_target = self.successful_target or call.request.target
        for collection in self.resources.collections:
            if collection.lister is operation:
                self.book.note_listed(collection, call)
            if collection.creator is operation:
                call.made = self.book.note_created(collection, call)
        if call.plan.is_safe:
            return
        self.habits[operation].has_used_records = bool(call.references)
        own = self.resources.beside(operation)
        for record in call.records:
            if record.is_own and call.made is None:
                record.changes.append(call)
            if operation.method == "DELETE" and record.collection is own:
                record.is_deleted = True


def _is_sibling(path: Path, slot: Slot) -> bool:
    """Tell whether a part and the slot are two differently named members of one object."""
    is_beside = len(path) > 1 and path[:-1] == slot.path[:-1]
    return is_beside and key_of(str(path[-1])) != slot.key and isinstance(path[-1], str)
