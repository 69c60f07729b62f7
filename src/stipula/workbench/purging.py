"""Deletes old calls, messages and runs. What is still under way stays."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import func, select, text

from stipula.workbench.storage import Paging, Storage
from stipula.workbench.tables import EXECUTION_UPDATES, EXECUTIONS, PROTOCOL_EVENTS, RUNS

_BATCH = 500


def find_cutoff(days: int) -> str:
    """Give the time that many days ago, written so that it sorts with the stored ones."""
    moment = datetime.now(UTC) - timedelta(days=days)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def purge_calls(storage: Storage, server: int, cutoff: str) -> int:
    """Delete a server's old calls and messages, and count the calls. For use inside a write.

    Their idempotency keys stay, so a request that is repeated is still not sent again.
    """
    calls = EXECUTIONS.sql.c
    is_old = (calls.parent == server) & (calls.created_at <= cutoff) & calls.owner.is_(None)
    [(count,)] = storage.database.execute(select(func.count()).where(is_old))
    for log in (EXECUTION_UPDATES.sql, PROTOCOL_EVENTS.sql):
        is_of_old_call = log.c.execution_id.in_(select(calls.id).where(is_old))
        storage.database.execute(log.delete().where(log.c.parent == server, is_of_old_call))
    storage.database.execute(EXECUTIONS.sql.delete().where(is_old))
    _purge_other_messages(storage, server, cutoff)
    return int(count)


def _purge_other_messages(storage: Storage, server: int, cutoff: str) -> None:
    """A message's time is only in its body, so they are read from the oldest on."""
    events = PROTOCOL_EVENTS.sql
    is_of_no_call = events.c.execution_id.is_(None)
    while True:
        batch = storage.select(PROTOCOL_EVENTS, Paging(_BATCH), is_of_no_call, parent=server)
        old = [event.number for event in batch if str(event.value.timestamp) <= cutoff]
        if not old:
            return
        storage.database.execute(events.delete().where(events.c.number.in_(old)))


def purge_runs(storage: Storage, workspace: int, cutoff: str) -> int:
    """Delete a workspace's old runs with their exports, and count them. For use inside a write."""
    runs = RUNS.sql.c
    is_old = (runs.parent == workspace) & (runs.created_at <= cutoff) & runs.owner.is_(None)
    return len(storage.database.execute(RUNS.sql.delete().where(is_old).returning(runs.number)))


def reclaim_space(storage: Storage) -> None:
    """SQLite keeps deleted rows in its file until it is rebuilt. PostgreSQL cleans up by itself."""
    with storage.database.transaction() as connection:
        is_sqlite = connection.dialect.name == "sqlite"
    if is_sqlite:
        storage.database.execute(text("VACUUM"))
        storage.database.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))
