"""Reading and writing the service's records."""

import asyncio
import json
import re
import secrets
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from sqlalchemy import Executable, Row, bindparam, select

from stipula.adapters.workbench.records import now
from stipula.stack import cached_property
from stipula.store import keys
from stipula.store.database import Database
from stipula.store.digests import sha256_of
from stipula.workbench import tables
from stipula.workbench.refusals import absent, conflict
from stipula.workbench.tables import WORKSPACES, RecordTable, Value

_Result = TypeVar("_Result")

_LOCK = select(WORKSPACES.sql.c.number).where(WORKSPACES.sql.c.number == bindparam("it"))
_LOCK = _LOCK.with_for_update(key_share=True)
_NOBODY = 0
_ONLY_WHEN_ASKED = ("payload", "span")


@dataclass(frozen=True)
class Stored(Generic[Value]):
    """A row as it was read."""

    table: RecordTable[Value]
    row: Row[Any]

    @property
    def number(self) -> int:
        return int(self.row.number)

    @cached_property
    def value(self) -> Value:
        return self.table.model.model_validate_json(self.row.body)


@dataclass(frozen=True)
class Paging:
    limit: int | None = None
    after: int | None = None
    """The number of the row that the page before ended with."""
    newest_first: bool = False


class Storage:
    """Work on the database runs in one thread, in the order in which it was asked for.

    `read` and `write` lead there, and the other methods are for use there. A write holds its
    workspace against all replicas. So it can read and then decide, and within a workspace rows
    become visible in the order of their numbers.
    """

    def __init__(self, location: str | Path) -> None:
        self.database = Database(location, keys.MIGRATIONS, tables.MIGRATIONS)
        self._thread = ThreadPoolExecutor(1, "stipula-store")

    def read(self, work: Callable[[], _Result]) -> asyncio.Future[_Result]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    def write(self, workspace: int | None, work: Callable[[], _Result]) -> asyncio.Future[_Result]:
        """The work is queued at once, and its result is on disk when the future has it."""
        return self.read(lambda: self.locked(workspace, work))

    def locked(self, workspace: int | None, work: Callable[[], _Result]) -> _Result:
        with self.database.transaction():
            if workspace is not None and not self.database.execute(_LOCK, {"it": workspace}):
                raise absent(WORKSPACES.noun)
            return work()

    def close(self) -> None:
        self._thread.shutdown()
        self.database.close()

    def select(
        self, table: RecordTable[Value], paging: Paging = Paging(), **columns: object
    ) -> list[Stored[Value]]:
        """The rows whose columns have these values. A value of None matches every row."""
        given = {name: value for name, value in columns.items() if value is not None}
        if any(isinstance(value, str) and "\0" in value for value in given.values()):
            return []  # PostgreSQL refuses such text, so no row has it.
        has_cursor = paging.after is not None
        query = _query(table, tuple(given), has_cursor, paging.newest_first, bool(paging.limit))
        rows = self.database.execute(query, {**given, "after": paging.after, "most": paging.limit})
        return [Stored(table, row) for row in rows]

    def find(self, table: RecordTable[Value], **columns: object) -> Stored[Value] | None:
        return next(iter(self.select(table, Paging(1), **columns)), None)

    def get(self, table: RecordTable[Value], parent: int, its_id: str) -> Stored[Value]:
        if found := self.find(table, parent=parent, id=its_id):
            return found
        raise absent(table.noun, its_id)

    def reread(self, stored: Stored[Value]) -> Stored[Value]:
        if found := self.find(stored.table, number=stored.number):
            return found
        raise absent(stored.table.noun)

    def large_column(self, stored: Stored[Any], name: str) -> str | None:
        columns = stored.table.sql.c
        rows = self.database.execute(select(columns[name]).where(columns.number == stored.number))
        return rows[0][0] if rows else None

    def number_before(self, table: RecordTable[Any], parent: int, count: int) -> int:
        """The number of the row before the parent's last `count`, or 0."""
        number = table.sql.c.number
        query = select(number).where(table.sql.c.parent == parent).order_by(number.desc())
        rows = self.database.execute(query.offset(min(count, 2**31 - 1)).limit(1))
        return int(rows[0].number) if rows else 0

    def owned(self, table: RecordTable[Any]) -> list[Any]:
        """The number, parent and owner of each row that a replica is at work on."""
        return self.database.execute(_owned(table))

    def insert(self, table: RecordTable[Value], value: Value, **columns: object) -> Stored[Value]:
        if "id" in table.sql.c and "id" not in columns:
            columns["id"] = value.id  # type: ignore[attr-defined]
        [row] = self.database.execute(_insert(table), _row(table, value, columns))
        return Stored(table, row)

    def append(self, table: RecordTable[Value], parent: int, entries: Iterable[Value]) -> None:
        """Add to one of a server's logs."""
        if rows := [_row(table, entry, {"parent": parent}) for entry in entries]:
            self.database.execute(_append(table), rows)

    def update(self, stored: Stored[Value], value: Value, **columns: object) -> Value:
        row = _row(stored.table, value, columns)
        self.database.execute(_update(stored.table), {"it": stored.number, **row})
        return value

    def abandon(self, stored: Stored[Any]) -> None:
        """Leave a row to recovery, as if its replica had ended."""
        self.database.execute(_update(stored.table), {"it": stored.number, "owner": _NOBODY})

    def put(self, table: RecordTable[Value], parent: int, value: Value) -> Value:
        """Replace the one row that a parent has in this table."""
        self.delete(table, parent=parent)
        self.insert(table, value, parent=parent, id="")
        return value

    def delete(self, table: RecordTable[Any], **columns: object) -> None:
        conditions = (table.sql.c[name] == value for name, value in columns.items())
        self.database.execute(table.sql.delete().where(*conditions))

    def claim(
        self, workspace: int, subject: Stored[Any], request: BaseModel, new_id: str
    ) -> str | None:
        """Take a request's idempotency key for `new_id`, or give the id that it stands for."""
        key, digest = _key_and_digest(subject, request)
        earlier = keys.claim(self.database, key_scope(workspace), key, f"{digest} {new_id}")
        return _claimed_id(earlier, digest)

    def claimed(self, workspace: int, subject: Stored[Any], request: BaseModel) -> str | None:
        key, digest = _key_and_digest(subject, request)
        return _claimed_id(keys.find(self.database, key_scope(workspace), key), digest)


def new_id(name: str = "") -> str:
    """An id starts with its name's words, since reports and suite files show ids."""
    words = "-".join(re.findall("[a-z0-9]+", name.lower()))[:40].strip("-")
    return f"{words}-{secrets.token_hex(5)}" if words else secrets.token_hex(16)


def edited(value: Value, request: BaseModel) -> Value:
    """`value` with the fields that the request gives, and the time of the edit."""
    given = request.model_dump(mode="json", exclude_unset=True)
    return value.model_validate(value.model_dump(mode="json") | given | {"updatedAt": now()})


def key_scope(workspace: int) -> str:
    return f"workspace {workspace}"


def _key_and_digest(subject: Stored[Any], request: BaseModel) -> tuple[str, str]:
    """A key counts for one sort of request on one subject, such as calls of one server."""
    sent = request.model_dump(mode="json")
    key = f"{type(request).__name__} {subject.number} {sent['idempotencyKey']}"
    return key, sha256_of(json.dumps(sent, sort_keys=True))


def _claimed_id(earlier: keys.Claim | None, digest: str) -> str | None:
    if earlier is None:
        return None
    earlier_digest, _, earlier_id = earlier.value.partition(" ")
    if earlier_digest != digest:
        raise conflict("key-reused", "This idempotency key came with another request.", earlier_id)
    return earlier_id


def _row(table: RecordTable[Value], value: Value, columns: dict[str, object]) -> dict[str, object]:
    return {"body": value.model_dump_json(), **table.derived(value), **columns}


# Statements are built once, since building one costs more than running it.


def _usual_columns(table: RecordTable[Any]) -> list[Any]:
    return [column for column in table.sql.c if column.name not in _ONLY_WHEN_ASKED]


@cache
def _query(
    table: RecordTable[Any], names: tuple[str, ...], has_cursor: bool, backwards: bool, limit: bool
) -> Executable:
    number = table.sql.c.number
    after = bindparam("after", type_=number.type)
    query = select(*_usual_columns(table)).where(*(table.sql.c[x] == bindparam(x) for x in names))
    if has_cursor:
        query = query.where(number < after if backwards else number > after)
    query = query.order_by(number.desc() if backwards else number)
    return query.limit(bindparam("most")) if limit else query


@cache
def _owned(table: RecordTable[Any]) -> Executable:
    return select(*table.sql.c["number", "parent", "owner"]).where(table.sql.c.owner.is_not(None))


@cache
def _insert(table: RecordTable[Any]) -> Executable:
    return table.sql.insert().returning(*_usual_columns(table))


@cache
def _append(table: RecordTable[Any]) -> Executable:
    return table.sql.insert().inline()


@cache
def _update(table: RecordTable[Any]) -> Executable:
    return table.sql.update().where(table.sql.c.number == bindparam("it"))
