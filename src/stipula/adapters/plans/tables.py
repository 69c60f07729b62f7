"""Defines the table of plans, and every statement that is run on it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import BigInteger, Column, Double, MetaData, Row, Table, Text, bindparam

from stipula.adapters.serve import Recovery, ToolError
from stipula.store.database import Database, StoreBusyError, StoreError
from stipula.store.migrations import Migrations

_RETRY_MS = 100
_Result = TypeVar("_Result")

_metadata = MetaData()
# One row is a plan and, once claimed, its run, so a claim is a single statement.
# Values are JSON text, and times are seconds since the epoch.
_plans = Table(
    "stipula_plans",
    _metadata,
    Column("token_hash", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("plan_id", Text, nullable=False),
    Column("run_id", Text, nullable=False, unique=True),
    Column("body", Text, nullable=False),
    Column("arguments", Text, nullable=False),
    Column("expires_at", Double, nullable=False, index=True),
    Column("status", Text, nullable=False, server_default="planned"),
    Column("owner", BigInteger),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("outcome", Text),
    Column("error", Text),
)

_column = _plans.c
_has_token = _column.token_hash == bindparam("key")
_has_run_id = _column.run_id == bindparam("key")
_of_kind = _column.kind == bindparam("kind")
_unclaimed = _column.owner.is_(None)

_INSERT = _plans.insert()
_FIND_PLAN = _plans.select().where(_has_token, _of_kind)
_FIND_RUN = _plans.select().where(_has_run_id, _of_kind, ~_unclaimed)
_CLAIM = (
    _plans.update()
    .where(_has_token, _unclaimed, _column.expires_at > bindparam("now"))
    .values(status="running", started_at=bindparam("now"))
    .returning(_column.run_id)
)
_FINISH = _plans.update().where(_has_run_id)
_PURGE = _plans.delete().where(
    _column.expires_at < bindparam("plans_before"),
    _unclaimed | (_column.expires_at < bindparam("runs_before")),
)


class PlanTable:
    """Each method is one statement that commits by itself. A store's failure is a `ToolError`."""

    def __init__(self, location: str | Path) -> None:
        self._database = Database(location, Migrations("stipula_schema", [_metadata.create_all]))
        self.close = self._database.close
        self.is_alive = _raise_tool_errors(self._database.is_alive)
        self._execute = _raise_tool_errors(self._database.execute)

    def insert(self, **row: object) -> None:
        self._execute(_INSERT, row)

    def purge(self, plans_before: float, runs_before: float) -> None:
        self._execute(_PURGE, {"plans_before": plans_before, "runs_before": runs_before})

    def find_plan(self, kind: str, token_hash: str) -> Row[Any] | None:
        rows = self._execute(_FIND_PLAN, {"kind": kind, "key": token_hash})
        return next(iter(rows), None)

    def find_run(self, kind: str, run_id: str) -> Row[Any] | None:
        rows = self._execute(_FIND_RUN, {"kind": kind, "key": run_id})
        return next(iter(rows), None)

    def claim(self, token_hash: str, now: float) -> bool:
        """Try to take a plan, and tell whether this very call got it."""
        values = {"key": token_hash, "owner": self._database.owner, "now": now}
        return bool(self._execute(_CLAIM, values))

    def finish(self, run_id: str, **ending: object) -> None:
        self._execute(_FINISH, {"key": run_id, **ending})


def _raise_tool_errors(method: Callable[..., _Result]) -> Callable[..., _Result]:
    """Wrap a method of the database, so that its failures can be the reply of a tool."""

    def call(*arguments: object) -> _Result:
        try:
            return method(*arguments)
        except StoreBusyError as error:
            retry = Recovery.retry(_RETRY_MS)
            raise ToolError("WRITE_LOCK_TIMEOUT", str(error), recovery=retry) from error
        except StoreError as error:
            raise ToolError("CAPABILITY_UNAVAILABLE", str(error)) from error

    return call
