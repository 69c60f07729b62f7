"""Follows one record from its creation to after its deletion."""

import re
from http import HTTPStatus

from stipula.contract.http import Operation
from stipula.probing.calling import Caller
from stipula.probing.faults import Fault, FaultKind, FaultLog
from stipula.probing.following import Follower
from stipula.probing.paging import Pages
from stipula.probing.records import Call, Record, records_listed_in
from stipula.probing.resources import Collection
from stipula.schema.values.paths import leaves_of

_DELETED = re.compile(r"delet|archiv|cancel|inactiv|trash|disabl|remov|revok|clos|void", re.I)
_ALIVE = re.compile(r"active|enabled|visible", re.I)


class Lifecycle:
    """Creates, reads, updates, reads, deletes, and reads again."""

    def __init__(
        self, caller: Caller, follower: Follower, log: FaultLog, collection: Collection
    ) -> None:
        self._caller = caller
        self._follower = follower
        self._log = log
        self._collection = collection
        self._reader = collection.item_operation("GET")

    async def run(self) -> None:
        await self._follow_to_deletion()
        await self._delete_while_in_use()

    async def _delete_while_in_use(self) -> None:
        """Delete a record that another one refers to, and then read that other one."""
        deleter = self._collection.item_operation("DELETE")
        for child in self._caller.book.own:
            parents = [one for one in child.parents if one.collection is self._collection]
            if not (child.is_alive and child.origin and parents and parents[0].is_own):
                continue
            history = [child.origin]
            deletion = await self._follower.call(
                deleter, parents[0], history, "another record refers to it"
            )
            if deletion is not None and deletion.has_succeeded:
                for reader in (child.collection.item_operation("GET"), child.collection.lister):
                    cause = "a record that it refers to has been deleted"
                    await self._follower.call(reader, child, [*history, deletion], cause)
            return

    async def _follow_to_deletion(self) -> None:
        record = await self._caller.create(self._collection)
        if record is None or record.origin is None:
            return
        read = await self._follower.call(self._reader, record)
        if read is not None and read.status == HTTPStatus.NOT_FOUND:
            self._report_missing(record, read)
            return
        await self._follower.read_below(record)
        for method in ("PUT", "PATCH"):
            updater = self._collection.item_operation(method)
            if updater is not None:
                await self._follower.update(updater, record)
                read = await self._follower.call(self._reader, record)
        deletion = await self._follower.call(self._collection.item_operation("DELETE"), record)
        # A 202 says that the work is yet to be done.
        if deletion and record.is_deleted and deletion.status != HTTPStatus.ACCEPTED:
            await self._check_is_gone(record, deletion, read)

    def _report_missing(self, record: Record, read: Call) -> None:
        origin = record.origin
        assert origin is not None
        # Only the creator's own word makes it certain that the read names the right thing.
        keys = self._collection.keys
        is_certain = any(key in record.fields for key in keys[:4])
        if origin.status != HTTPStatus.ACCEPTED and is_certain:
            message = f"a record that {origin.operation.name} has just made is not found"
            self._log.add(Fault(FaultKind.CREATED_MISSING, read.operation, read, message))

    async def _check_is_gone(self, record: Record, deletion: Call, before: Call | None) -> None:
        after = await self._follower.call(self._reader, record)
        if after and after.status == HTTPStatus.OK and not _says_deleted(before, after):
            message = f"the record was deleted, but {after.operation.name} still gives it"
            self._report_remains(deletion, after, message)
        elif after is None or not after.has_succeeded:
            await self._check_is_not_listed(record, deletion)
        # Each other operation on the record now meets an id that names nothing.
        for operation in self._caller.plans:
            if operation is not self._reader and self._names_record_in_path(operation):
                again = await self._follower.call(operation, record)
                if again and again.has_succeeded and operation.method == "PUT":
                    record.is_deleted = False  # It may have been made anew.
                    await self._caller.delete(record)

    async def _check_is_not_listed(self, record: Record, deletion: Call) -> None:
        first = await self._follower.call(self._collection.lister, record)
        if first is None or record.identity is None:
            return
        for listing in [first, *await Pages(self._caller, first.plan, record).read_largest()]:
            self._look_for_remains(record, deletion, listing)

    def _look_for_remains(self, record: Record, deletion: Call, listing: Call) -> None:
        for listed in records_listed_in(self._collection, listing):
            texts = [f"{key} {field.value}" for key, field in listed.fields.items()]
            if listed.identity == record.identity and not any(map(_DELETED.search, texts)):
                message = f"the record was deleted, but {listing.operation.name} still lists it"
                key = next(key for key in self._collection.keys if key in listed.fields)
                fault = self._report_remains(deletion, listing, message)
                fault.listed_id = (key, listed.fields[key].value)

    def _report_remains(self, deletion: Call, read: Call, message: str) -> Fault:
        fault = Fault(FaultKind.DELETED_REMAINS, deletion.operation, read, message)
        fault.earlier_calls = [deletion]
        self._log.add(fault)
        return fault

    def _names_record_in_path(self, operation: Operation) -> bool:
        for parameter in operation.parameters.values():
            sources = self._caller.resources.sources_of_parameter(operation, parameter.name)
            if any(source.collection is self._collection for source in sources):
                is_item = operation in self._collection.item_operations
                return is_item or not operation.path.rstrip("/").endswith("}")
        return False


def _says_deleted(before: Call | None, after: Call) -> bool:
    """Tell whether the record is kept on purpose, and now says that it is deleted."""
    old = {}
    if before is not None:
        old = {leaf.path: leaf.value for leaf in leaves_of(before.reply.get("body"))}
    for leaf in leaves_of(after.reply.get("body")):
        if leaf.value == old.get(leaf.path):
            continue
        if _DELETED.search(f"{leaf.name} {leaf.value}"):
            return True
        if _ALIVE.search(leaf.name) and leaf.value is False:
            return True
    return False
