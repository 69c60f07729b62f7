"""One process's connection to a store, which is also its sign of life."""

import secrets
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, Row, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from stipula.errors import StipulaError
from stipula.store.migrations import Migrations
from stipula.store.postgres import Postgres
from stipula.store.sqlite import Sqlite

_LOCK_NOT_AVAILABLE = "55P03"
_Values = Mapping[str, Any]
_Result = TypeVar("_Result")


class StoreError(StipulaError):
    """The database cannot be reached, read or written. The message holds no password."""


class StoreBusyError(StoreError):
    """Another process kept the database locked for too long. Nothing was written."""


class Database:
    """An SQLite file, or a `sqlite:///` or `postgresql://` URL, opened and migrated on first use.

    Any thread may use it, one at a time, and a commit is on disk when it returns. Work that is
    under way is marked with `owner`. The system frees an owner's lock when its process dies, so
    `is_alive` needs no heartbeat.
    """

    def __init__(self, location: str | Path, *migrations: Migrations) -> None:
        self.owner = secrets.randbits(63)
        self._backend = _backend(location, self.owner)
        self._migrations = migrations
        self._connection: Connection | None = None
        self._lock = threading.RLock()
        self._is_in_transaction = False

    def execute(
        self, statement: Executable, values: _Values | Sequence[_Values] | None = None
    ) -> list[Row[Any]]:
        """The rows that a statement returns. Outside a transaction, it commits by itself."""

        def rows(connection: Connection) -> list[Row[Any]]:
            result = connection.execute(statement, values)
            return list(result) if result.returns_rows else []

        return self._use(rows)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """What this thread writes in the block is stored whole, or not at all."""
        with self._lock, self._explained(), self._committed(self._use(self._begin)) as connection:
            yield connection

    def is_alive(self, owner: int) -> bool:
        return owner == self.owner or self._use(lambda each: self._backend.is_alive(each, owner))

    def close(self) -> None:
        with self._lock:
            self._disconnect()
            self._backend.close()

    def _begin(self, connection: Connection) -> Connection:
        connection.exec_driver_sql(self._backend.begin)
        return connection

    @contextmanager
    def _committed(self, begun: Connection) -> Iterator[Connection]:
        self._is_in_transaction = True
        try:
            yield begun
            begun.exec_driver_sql("COMMIT")
        except BaseException:
            with suppress(SQLAlchemyError):  # A lost connection has rolled back by itself.
                begun.exec_driver_sql("ROLLBACK")
            raise
        finally:
            self._is_in_transaction = False

    def _use(self, work: Callable[[Connection], _Result]) -> _Result:
        with self._lock, self._explained():
            if (connection := self._connection) is not None and not connection.invalidated:
                try:
                    return work(connection)
                except DBAPIError:
                    # The server restarted, or dropped an idle connection.
                    if self._is_in_transaction or not connection.invalidated:
                        raise
            self._disconnect()
            self._connection = self._backend.connect(self._migrate)
            return work(self._connection)

    def _migrate(self, connection: Connection) -> None:
        with self._committed(self._begin(connection)):
            for migrations in self._migrations:
                migrations.apply(connection, self._backend.name)

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.invalidate()
            self._connection = None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            name, cause = self._backend.name, error.orig
            if (
                getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
                or getattr(cause, "sqlstate", None) == _LOCK_NOT_AVAILABLE
            ):
                raise StoreBusyError(
                    f"Another process has kept the store {name} locked."
                ) from error
            reason = str(cause).partition("\n")[0]
            raise StoreError(f"The store {name} cannot be used: {reason}") from error


def _backend(location: str | Path, owner: int) -> Sqlite | Postgres:
    if isinstance(location, Path):
        return Sqlite(location.resolve(), owner)
    with suppress(ArgumentError, ValueError):
        url = make_url(location)
        if url.get_backend_name() in ("postgresql", "postgres"):
            return Postgres(url, owner)
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            return Sqlite(Path(str(url.database)).resolve(), owner)
    # The text is not repeated, since it may hold a password.
    raise StipulaError(
        "the store's URL (STIPULA_STORE) must be postgresql://USER@HOST/DATABASE or sqlite:///FILE"
    )
