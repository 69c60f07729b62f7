"""The service's tables. A row holds one value of the contract as JSON, and belongs to a parent.

The other columns exist to be searched, or hold what the contract has no field for. Deleting a row
deletes all below it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import MISSING, BaseModel
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    text,
)

from stipula.store.digests import sha256_of
from stipula.store.migrations import Migrations
from stipula_models import workbench as wire

Value = TypeVar("Value", bound=BaseModel)

_metadata = MetaData()
_Number = BigInteger().with_variant(Integer, "sqlite")  # SQLite counts only in an INTEGER.


@dataclass(frozen=True, eq=False)
class RecordTable(Generic[Value]):
    noun: str
    model: type[Value]
    sql: Table
    derived: Callable[[Value], Mapping[str, object]] = lambda value: {}
    """The columns that repeat a part of the value."""


def _table(
    name: str, parent: RecordTable[Any] | None, *more: Column[Any] | Index, has_ids: bool = True
) -> Table:
    """`number` rises with each row and is never used again. An `id` is unique under its parent."""
    name = f"stipula_{name}"
    if parent:
        above = ForeignKey(parent.sql.c.number, ondelete="CASCADE")
        more = (Column("parent", _Number, above, nullable=False), *more)
        if has_ids:
            more += (
                Column("id", Text, nullable=False),
                Index(f"{name}_by_id", "parent", "id", unique=True),
                Index(f"{name}_in_order", "parent", "number"),
            )
    number, body = Column("number", _Number, primary_key=True), Column("body", Text, nullable=False)
    return Table(name, _metadata, number, body, *more, sqlite_autoincrement=True)


def _owned(name: str) -> tuple[Column[Any], Index]:
    """The replica that is at work on the row; null when none is."""
    is_set = text("owner IS NOT NULL")
    index = Index(f"stipula_{name}_owned", "owner", sqlite_where=is_set, postgresql_where=is_set)
    return Column("owner", BigInteger), index


def _with_status(name: str) -> tuple[Column[Any], Index]:
    index = Index(f"stipula_{name}_by_status", "parent", "status", "number")
    return Column("status", Text, nullable=False), index


SESSIONS = RecordTable(
    "session",
    wire.WorkbenchSession,
    _table(
        "sessions",
        None,
        Column("secret_hash", Text, nullable=False, unique=True),
        Column("token_hash", Text),
    ),
)
WORKSPACES = RecordTable("workspace", wire.Workspace, _table("workspaces", SESSIONS))
PREFERENCES = RecordTable(
    "preferences", wire.WorkspacePreferences, _table("preferences", WORKSPACES)
)
SERVERS = RecordTable(
    "server",
    wire.Server,
    _table(
        "servers",
        WORKSPACES,
        *_owned("servers"),
        # Raised to make every replica end its connection.
        Column("generation", Integer, nullable=False, server_default="0"),
        Column("is_switched_off", Boolean, nullable=False, default=False),
    ),
)
DISCOVERIES = RecordTable("discovery", wire.DiscoverySnapshot, _table("discoveries", SERVERS))
EXECUTIONS = RecordTable(
    "execution",
    wire.ExecutionRecord,
    _table(
        "executions",
        SERVERS,
        *_owned("executions"),
        *_with_status("executions"),
        Column("cancel_reason", Text),
        Column("span", Text),
    ),
    lambda execution: {"status": execution.status},
)


def _log(name: str) -> Table:
    in_order = Index(f"stipula_{name}_in_order", "parent", "number")
    by_execution = Index(f"stipula_{name}_by_execution", "parent", "execution_id", "number")
    return _table(
        name, SERVERS, Column("execution_id", Text), in_order, by_execution, has_ids=False
    )


EXECUTION_UPDATES = RecordTable(
    "execution update",
    wire.ExecutionRecord,
    _log("execution_updates"),
    lambda execution: {"execution_id": execution.id},
)
PROTOCOL_EVENTS = RecordTable(
    "protocol event",
    wire.ProtocolEvent,
    _log("protocol_events"),
    lambda event: {"execution_id": None if event.execution_id is MISSING else event.execution_id},
)
TEST_CASES = RecordTable(
    "test case",
    wire.TestCase,
    # A tool's name may hold what PostgreSQL's text cannot.
    _table("test_cases", WORKSPACES, Column("server_id", Text), Column("tool_hash", Text)),
    lambda case: {"server_id": case.server_id, "tool_hash": sha256_of(case.tool_name)},
)
SUITES = RecordTable(
    "suite",
    wire.TestSuite,
    _table("suites", WORKSPACES, Column("allow_effects", Text, nullable=False, default="{}")),
)
RUNS = RecordTable(
    "evaluation run",
    wire.EvaluationRun,
    _table("runs", WORKSPACES, *_owned("runs"), *_with_status("runs")),
    lambda run: {"status": run.status},
)
# Only while a run is under way, so that each result costs one small write.
EARLY_RESULTS = RecordTable("result", wire.EvaluationTestResult, _table("early_results", RUNS))
EXPORTS = RecordTable(
    "export", wire.EvaluationExport, _table("exports", RUNS, Column("payload", Text))
)

MIGRATIONS = Migrations("stipula_workbench_schema", [_metadata.create_all])
