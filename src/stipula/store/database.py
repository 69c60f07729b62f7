"""Holds one process's connection to a store, which also shows others that the process lives."""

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

_LOCK_NOT_AVAILABLE = "55P03"  # PostgreSQL's code for a lock timeout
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
        self._backend = _choose_backend(location, self.owner)
        self._migrations = migrations
        self._connection: Connection | None = None
        self._lock = threading.RLock()
        self._is_in_transaction = False

    def execute(
        self, statement: Executable, values: _Values | Sequence[_Values] | None = None
    ) -> list[Row[Any]]:
        """Run a statement and return its rows. Outside a transaction, it commits by itself."""

        def fetch_rows(connection: Connection) -> list[Row[Any]]:
            result = connection.execute(statement, values)
            if not result.returns_rows:
                return []
            return list(result)

        return self._use(fetch_rows)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Store what this thread writes in the block whole, or not at all."""
        with self._lock, self._explain_failure():
            connection = self._use(self._begin)
            with self._commit_after(connection):
                yield connection

    def is_alive(self, owner: int) -> bool:
        """Tell whether the process that marked some work with this owner is still running."""
        if owner == self.owner:
            return True
        return self._use(lambda connection: self._backend.is_alive(connection, owner))

    def close(self) -> None:
        with self._lock:
            self._disconnect()
            self._backend.close()

    def _begin(self, connection: Connection) -> Connection:
        connection.exec_driver_sql(self._backend.begin)
        return connection

    @contextmanager
    def _commit_after(self, begun: Connection) -> Iterator[None]:
        """Commit a transaction when the block ends, or roll it back on any exception."""
        self._is_in_transaction = True
        try:
            yield
            begun.exec_driver_sql("COMMIT")
        except BaseException:
            with suppress(SQLAlchemyError):  # A lost connection has rolled back by itself.
                begun.exec_driver_sql("ROLLBACK")
            raise
        finally:
            self._is_in_transaction = False

    def _use(self, work: Callable[[Connection], _Result]) -> _Result:
        """Do some work on the connection, which is opened, or opened again, if need be."""
        with self._lock, self._explain_failure():
            connection = self._connection
            if connection is not None and not connection.invalidated:
                try:
                    return work(connection)
                except DBAPIError:
                    # A server may restart, or drop an idle connection. The work is then tried
                    # again, unless a part of a transaction was lost with it.
                    if self._is_in_transaction or not connection.invalidated:
                        raise
            self._disconnect()
            self._connection = self._backend.connect(self._migrate)
            return work(self._connection)

    def _migrate(self, connection: Connection) -> None:
        with self._commit_after(self._begin(connection)):
            for migrations in self._migrations:
                migrations.apply(connection, self._backend.name)

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.invalidate()
            self._connection = None

    @contextmanager
    def _explain_failure(self) -> Iterator[None]:
        """Turn a driver's error into a StoreError."""
        try:
            yield
        except DBAPIError as error:
            name = self._backend.name
            cause = error.orig
            is_sqlite_busy = getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            is_postgres_busy = getattr(cause, "sqlstate", None) == _LOCK_NOT_AVAILABLE
            if is_sqlite_busy or is_postgres_busy:
                message = f"Another process has kept the store {name} locked."
                raise StoreBusyError(message) from error
            reason = str(cause).partition("\n")[0]
            raise StoreError(f"The store {name} cannot be used: {reason}") from error


def _choose_backend(location: str | Path, owner: int) -> Sqlite | Postgres:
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
