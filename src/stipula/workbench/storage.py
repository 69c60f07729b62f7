"""Reads and writes the service's records."""

import asyncio
import json
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from sqlalchemy import Column, ColumnElement, Executable, Row, bindparam, select

from stipula.stack import cached_property
from stipula.store import keys
from stipula.store.database import Database
from stipula.store.digests import sha256_of
from stipula.workbench.migrations import MIGRATIONS
from stipula.workbench.refusals import absent, conflict
from stipula.workbench.tables import WORKSPACES, RecordTable, Value

_Result = TypeVar("_Result")

_LOCK = select(WORKSPACES.sql.c.number).where(WORKSPACES.sql.c.number == bindparam("it"))
_LOCK = _LOCK.with_for_update(key_share=True)
_NOBODY = 0
_ONLY_WHEN_ASKED = ("payload", "span")
_LARGEST_OFFSET = 2**31 - 1


@dataclass(frozen=True)
class Stored(Generic[Value]):
    """A row as it was read. Its JSON is parsed when `value` is first used."""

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
    """Which part of a list to read."""

    limit: int | None = None
    after: int | None = None
    """The number of the row that the page before ended with."""
    newest_first: bool = False
    without_bodies: bool = False
    """Such rows have their other columns, and no `value`."""


class Storage:
    """Work on the database runs in one thread, in the order in which it was asked for.

    `read` and `write` lead there, and the other methods are for use there. A write holds its
    workspace against all replicas. So it can read and then decide, and within a workspace rows
    become visible in the order of their numbers.
    """

    def __init__(self, location: str | Path) -> None:
        self.database = Database(location, keys.MIGRATIONS, MIGRATIONS)
        self._thread = ThreadPoolExecutor(1, "stipula-store")

    def read(self, work: Callable[[], _Result]) -> asyncio.Future[_Result]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    def write(self, workspace: int | None, work: Callable[[], _Result]) -> asyncio.Future[_Result]:
        """The work is queued at once, and its result is on disk when the future has it."""
        return self.read(lambda: self.locked(workspace, work))

    def locked(self, workspace: int | None, work: Callable[[], _Result]) -> _Result:
        """Do the work in one transaction that holds the workspace."""
        with self.database.transaction():
            if workspace is not None and not self.database.execute(_LOCK, {"it": workspace}):
                raise absent(WORKSPACES.noun)
            return work()

    def close(self) -> None:
        self._thread.shutdown()
        self.database.close()

    def select(
        self,
        table: RecordTable[Value],
        paging: Paging = Paging(),
        *conditions: ColumnElement[bool],
        **columns: object,
    ) -> list[Stored[Value]]:
        """Read the rows whose columns have these values. A value of None matches every row."""
        given = {name: value for name, value in columns.items() if value is not None}
        if any(isinstance(value, str) and "\0" in value for value in given.values()):
            return []  # PostgreSQL refuses such text, so no row has it.
        query = _build_select(
            table,
            tuple(given),
            has_cursor=paging.after is not None,
            has_limit=bool(paging.limit),
            newest_first=paging.newest_first,
            without_bodies=paging.without_bodies,
        )
        if conditions:
            query = query.where(*conditions)
        rows = self.database.execute(query, {**given, "after": paging.after, "most": paging.limit})
        return [Stored(table, row) for row in rows]

    def find(self, table: RecordTable[Value], **columns: object) -> Stored[Value] | None:
        rows = self.select(table, Paging(1), **columns)
        if not rows:
            return None
        return rows[0]

    def get(self, table: RecordTable[Value], parent: int, its_id: str) -> Stored[Value]:
        """Find a row by its id, or refuse the request."""
        found = self.find(table, parent=parent, id=its_id)
        if found is None:
            raise absent(table.noun, its_id)
        return found

    def reread(self, stored: Stored[Value]) -> Stored[Value]:
        """Read a row as it is now, or refuse the request if it has been deleted."""
        found = self.find(stored.table, number=stored.number)
        if found is None:
            raise absent(stored.table.noun)
        return found

    def read_large_column(self, stored: Stored[Any], name: str) -> str | None:
        columns = stored.table.sql.c
        rows = self.database.execute(select(columns[name]).where(columns.number == stored.number))
        if not rows:
            return None
        text: str | None = rows[0][0]
        return text

    def find_number_before(self, table: RecordTable[Any], parent: int, count: int) -> int:
        """Give the number of the row before the parent's last `count`, or 0."""
        number = table.sql.c.number
        query = select(number).where(table.sql.c.parent == parent).order_by(number.desc())
        rows = self.database.execute(query.offset(min(count, _LARGEST_OFFSET)).limit(1))
        if not rows:
            return 0
        return int(rows[0].number)

    def list_owned(self, table: RecordTable[Any]) -> list[Row[Any]]:
        """Give the number, parent and owner of each row that a replica is at work on."""
        return self.database.execute(_build_select_owned(table))

    def insert(self, table: RecordTable[Value], value: Value, **columns: object) -> Stored[Value]:
        if "id" in table.sql.c and "id" not in columns:
            columns["id"] = value.id  # type: ignore[attr-defined]
        [row] = self.database.execute(_build_insert(table), _as_row(table, value, columns))
        return Stored(table, row)

    def append(self, table: RecordTable[Value], parent: int, entries: Iterable[Value]) -> None:
        """Add to one of a server's logs."""
        rows = [_as_row(table, entry, {"parent": parent}) for entry in entries]
        if rows:
            self.database.execute(_build_append(table), rows)

    def update(self, stored: Stored[Value], value: Value, **columns: object) -> Value:
        self.set_columns(stored, **_as_row(stored.table, value, columns))
        return value

    def set_columns(self, stored: Stored[Any], **columns: object) -> None:
        self.database.execute(_build_update(stored.table), {"it": stored.number, **columns})

    def abandon(self, stored: Stored[Any]) -> None:
        """Leave a row to recovery, as if its replica had ended."""
        self.set_columns(stored, owner=_NOBODY)

    def put(self, table: RecordTable[Value], parent: int, value: Value) -> Value:
        """Replace the one row that a parent has in this table."""
        self.delete(table, parent=parent)
        self.insert(table, value, parent=parent, id="")
        return value

    def delete(self, table: RecordTable[Any], **columns: object) -> None:
        conditions = [table.sql.c[name] == value for name, value in columns.items()]
        self.database.execute(table.sql.delete().where(*conditions))

    def claim(
        self, workspace: int, subject: Stored[Any], request: BaseModel, new_id: str
    ) -> str | None:
        """Take a request's idempotency key for `new_id`, or give the id that it stands for."""
        sent = _KeyedRequest.of(subject, request)
        earlier = keys.claim(
            self.database, key_scope(workspace), sent.key, f"{sent.digest} {new_id}"
        )
        return sent.read_claim(earlier)

    def find_claimed(self, workspace: int, subject: Stored[Any], request: BaseModel) -> str | None:
        """Give the id that a request's idempotency key stands for, if it has been taken."""
        sent = _KeyedRequest.of(subject, request)
        return sent.read_claim(keys.find(self.database, key_scope(workspace), sent.key))


def key_scope(workspace: int) -> str:
    return f"workspace {workspace}"


@dataclass(frozen=True)
class _KeyedRequest:
    key: str
    digest: str

    @classmethod
    def of(cls, subject: Stored[Any], request: BaseModel) -> "_KeyedRequest":
        """A key counts for one sort of request on one subject, such as calls of one server."""
        sent = request.model_dump(mode="json")
        key = f"{type(request).__name__} {subject.number} {sent['idempotencyKey']}"
        return cls(key, sha256_of(json.dumps(sent, sort_keys=True)))

    def read_claim(self, earlier: keys.Claim | None) -> str | None:
        if earlier is None:
            return None
        earlier_digest, _, earlier_id = earlier.value.partition(" ")
        if earlier_digest != self.digest:
            detail = "This idempotency key came with another request."
            raise conflict("key-reused", detail, earlier_id)
        return earlier_id


def _as_row(
    table: RecordTable[Value], value: Value, columns: dict[str, object]
) -> dict[str, object]:
    return {"body": value.model_dump_json(), **table.derived(value), **columns}


def _list_usual_columns(table: RecordTable[Any]) -> list[Column[Any]]:
    return [column for column in table.sql.columns if column.name not in _ONLY_WHEN_ASKED]


# Statements are built once, since building one costs more than running it.


@cache
def _build_select(
    table: RecordTable[Any],
    names: tuple[str, ...],
    *,
    has_cursor: bool,
    has_limit: bool,
    newest_first: bool,
    without_bodies: bool,
) -> Any:
    columns = _list_usual_columns(table)
    if without_bodies:
        columns = [column for column in columns if column.name != "body"]
    query = select(*columns)
    for name in names:
        query = query.where(table.sql.c[name] == bindparam(name))

    number = table.sql.c.number
    cursor = bindparam("after", type_=number.type)
    if newest_first:
        query = query.order_by(number.desc())
        is_past_cursor = number < cursor
    else:
        query = query.order_by(number)
        is_past_cursor = number > cursor
    if has_cursor:
        query = query.where(is_past_cursor)
    if has_limit:
        query = query.limit(bindparam("most"))
    return query


@cache
def _build_select_owned(table: RecordTable[Any]) -> Executable:
    return select(*table.sql.c["number", "parent", "owner"]).where(table.sql.c.owner.is_not(None))


@cache
def _build_insert(table: RecordTable[Any]) -> Executable:
    return table.sql.insert().returning(*_list_usual_columns(table))


@cache
def _build_append(table: RecordTable[Any]) -> Executable:
    return table.sql.insert().inline()


@cache
def _build_update(table: RecordTable[Any]) -> Executable:
    return table.sql.update().where(table.sql.c.number == bindparam("it"))
