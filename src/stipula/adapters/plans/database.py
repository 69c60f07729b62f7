"""One process's connection to the store, which is also its sign of life."""

import secrets
import sqlite3
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import ClauseElement, Connection, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from stipula.adapters.plans import tables
from stipula.adapters.plans.postgres import Postgres
from stipula.adapters.plans.rows import PlanRow, RunRow
from stipula.adapters.plans.sqlite import Sqlite
from stipula.adapters.serve import Recovery, ToolError
from stipula.errors import StipulaError

RETRY_MS = 100
_LOCK_NOT_AVAILABLE = "55P03"
Values = Mapping[str, object]
_Result = TypeVar("_Result")


class Database:
    """Each method is one statement that commits by itself. Any thread may call it."""

    def __init__(self, location: str | Path) -> None:
        self._owner = secrets.randbits(63)
        self._backend = _backend(location, self._owner)
        self._connection: Connection | None = None
        self._lock = threading.Lock()
        self._sql: dict[ClauseElement, str] = {}
        self._faults = (DBAPIError, self._backend.engine.dialect.loaded_dbapi.Error)

    def insert(self, **row: object) -> None:
        self._write(tables.INSERT, row)

    def purge(self, plans_before: float, runs_before: float) -> None:
        self._write(tables.PURGE, {"plans_before": plans_before, "runs_before": runs_before})

    def find_plan(self, kind: str, token_hash: str) -> PlanRow | None:
        rows = self._read(tables.FIND_PLAN, {"kind": kind, "key": token_hash})
        return PlanRow(*rows[0]) if rows else None

    def find_run(self, kind: str, run_id: str) -> RunRow | None:
        rows = self._read(tables.FIND_RUN, {"kind": kind, "key": run_id})
        return RunRow(*rows[0]) if rows else None

    def claim(self, token_hash: str, now: float) -> bool:
        """Whether this very call took the plan."""
        values = {"key": token_hash, "status": "running", "owner": self._owner, "started_at": now}
        return bool(self._write(tables.CLAIM, values))

    def finish(self, run_id: str, **ending: object) -> None:
        self._write(tables.FINISH, {"key": run_id, **ending})

    def is_alive(self, owner: int) -> bool:
        return owner == self._owner or self._use(
            lambda connection: self._backend.is_alive(connection, owner)
        )

    def close(self) -> None:
        with self._lock:
            self._disconnect()
            self._backend.close()

    def _read(self, statement: ClauseElement, values: Values) -> Any:
        return self._use(lambda connection: self._execute(connection, statement, values).fetchall())

    def _write(self, statement: ClauseElement, values: Values) -> Any:
        return self._use(lambda connection: self._execute(connection, statement, values).rowcount)

    def _execute(self, connection: Connection, statement: ClauseElement, values: Values) -> Any:
        # SQLAlchemy writes the SQL, once; its own execution would cost more than a claim's work.
        if statement not in self._sql:
            self._sql[statement] = str(statement.compile(connection))
        cursor = connection.connection.cursor()
        cursor.execute(self._sql[statement], values)
        return cursor

    def _use(self, work: Callable[[Connection], _Result]) -> _Result:
        with self._lock:
            try:
                return self._reconnecting(work)
            except self._faults as error:
                raise _explain(error, self._backend.name) from error

    def _reconnecting(self, work: Callable[[Connection], _Result]) -> _Result:
        if (connection := self._connection) is not None:
            try:
                return work(connection)
            except self._faults:
                if not _is_lost(connection):
                    raise
                self._disconnect()  # The server restarted, or dropped an idle connection.
        self._connection = self._backend.connect()
        return work(self._connection)

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.invalidate()
            self._connection = None


def _backend(location: str | Path, owner: int) -> Sqlite | Postgres:
    if isinstance(location, Path):
        return Sqlite(location.resolve(), owner)
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgresql", "postgres"):
        return Postgres(url, owner)
    if url and url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return Sqlite(Path(str(url.database)).resolve(), owner)
    # The text is not repeated, since it may hold a password.
    raise StipulaError(
        "the plan store's URL (STIPULA_STORE) must be postgresql://USER@HOST/DATABASE "
        "or sqlite:///FILE"
    )


def _is_lost(connection: Connection) -> bool:
    """psycopg says so with `closed`. An SQLite connection cannot be lost."""
    return connection.invalidated or getattr(connection.connection, "closed", False)


def _explain(error: Exception, name: str) -> ToolError:
    cause = error.orig if isinstance(error, DBAPIError) else error
    if (
        getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        or getattr(cause, "sqlstate", None) == _LOCK_NOT_AVAILABLE
    ):
        message = f"Another process has kept the plan store {name} locked."
        return ToolError("WRITE_LOCK_TIMEOUT", message, recovery=Recovery.retry(RETRY_MS))
    reason = str(cause).partition("\n")[0]
    return ToolError("CAPABILITY_UNAVAILABLE", f"The plan store {name} cannot be used: {reason}")
