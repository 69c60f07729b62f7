"""The service's tables. A row holds one value of the contract as JSON, and belongs to a parent.

The other columns exist to be searched, or hold what the contract has no field for. Deleting a row
deletes all below it. `migrations.py` creates the tables.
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
from stipula.workbench.outlines import describe_call, describe_listing, describe_run
from stipula_models import workbench as wire

Value = TypeVar("Value", bound=BaseModel)

OWNER_HASH = ""
"""Marks the row of `SESSIONS` that holds all workspaces. No cookie has this hash."""

METADATA = MetaData()
_Number = BigInteger().with_variant(Integer, "sqlite")  # SQLite counts only in an INTEGER.


@dataclass(frozen=True, eq=False)
class RecordTable(Generic[Value]):
    """A table whose rows each hold one `model`. Messages call such a row by the `noun`."""

    noun: str
    model: type[Value]
    sql: Table
    derived: Callable[[Value], Mapping[str, object]] = lambda value: {}
    """Gives the columns that repeat a part of the value."""


def _define_table(
    name: str, parent: RecordTable[Any] | None, *more: Column[Any] | Index, has_ids: bool = True
) -> Table:
    """`number` rises with each row and is never used again. An `id` is unique under its parent."""
    name = f"stipula_{name}"
    parts: list[Column[Any] | Index] = [
        Column("number", _Number, primary_key=True),
        Column("body", Text, nullable=False),
    ]
    if parent:
        above = ForeignKey(parent.sql.c.number, ondelete="CASCADE")
        parts.append(Column("parent", _Number, above, nullable=False))
    parts += more
    if parent and has_ids:
        parts.append(Column("id", Text, nullable=False))
        parts.append(Index(f"{name}_by_id", "parent", "id", unique=True))
        parts.append(Index(f"{name}_in_order", "parent", "number"))
    return Table(name, METADATA, *parts, sqlite_autoincrement=True)


def _define_owner(name: str) -> list[Column[Any] | Index]:
    """The column `owner` names the replica that is at work on the row. It is null when none is."""
    is_set = text("owner IS NOT NULL")
    index = Index(f"stipula_{name}_owned", "owner", sqlite_where=is_set, postgresql_where=is_set)
    return [Column("owner", BigInteger), index]


def _define_status(name: str) -> list[Column[Any] | Index]:
    index = Index(f"stipula_{name}_by_status", "parent", "status", "number")
    return [Column("status", Text, nullable=False), index]


def _define_later_column(name: str) -> Column[Any]:
    """CREATE TABLE leaves a `system` column out, so that the migration to format 2 can add it."""
    return Column(name, Text, system=True)


def _define_log(name: str) -> Table:
    in_order = Index(f"stipula_{name}_in_order", "parent", "number")
    by_execution = Index(f"stipula_{name}_by_execution", "parent", "execution_id", "number")
    execution_id = Column("execution_id", Text)
    return _define_table(name, SERVERS, execution_id, in_order, by_execution, has_ids=False)


def _describe_event(event: wire.ProtocolEvent) -> dict[str, object]:
    if event.execution_id is MISSING:
        return {"execution_id": None}
    return {"execution_id": event.execution_id}


SESSIONS = RecordTable(
    "session",
    wire.WorkbenchSession,
    _define_table(
        "sessions",
        None,
        Column("secret_hash", Text, nullable=False, unique=True),
        Column("token_hash", Text),
    ),
)
WORKSPACES = RecordTable("workspace", wire.Workspace, _define_table("workspaces", SESSIONS))
PREFERENCES = RecordTable(
    "preferences", wire.WorkspacePreferences, _define_table("preferences", WORKSPACES)
)
SERVERS = RecordTable(
    "server",
    wire.Server,
    _define_table(
        "servers",
        WORKSPACES,
        *_define_owner("servers"),
        # This is raised to make every replica end its connection.
        Column("generation", Integer, nullable=False, server_default="0"),
        Column("is_switched_off", Boolean, nullable=False, default=False),
        _define_later_column("client_file"),  # The file from which its secrets are read.
    ),
)
# A server has one row here while its lists are known to be current.
DISCOVERIES = RecordTable(
    "discovery", wire.DiscoverySnapshot, _define_table("discoveries", SERVERS)
)
# The lists of a server's last connections. A row's id is the time at which its connection opened.
PAST_LISTINGS = RecordTable(
    "listing",
    wire.DiscoverySnapshot,
    _define_table("past_listings", SERVERS, Column("digest", Text, nullable=False)),
    describe_listing,
)
# A row lasts while a server waits for its answer, which any replica may write.
QUESTIONS = RecordTable(
    "question",
    wire.Question,
    _define_table(
        "questions",
        SERVERS,
        *_define_owner("questions"),
        Column("is_seen", Boolean, nullable=False, default=False),
        Column("answer", Text),
    ),
)
EXECUTIONS = RecordTable(
    "execution",
    wire.ExecutionRecord,
    _define_table(
        "executions",
        SERVERS,
        *_define_owner("executions"),
        *_define_status("executions"),
        Column("cancel_reason", Text),
        Column("span", Text),
        _define_later_column("created_at"),
        _define_later_column("outline"),
    ),
    describe_call,
)
EXECUTION_UPDATES = RecordTable(
    "execution update",
    wire.ExecutionRecord,
    _define_log("execution_updates"),
    lambda execution: {"execution_id": execution.id},
)
PROTOCOL_EVENTS = RecordTable(
    "protocol event", wire.ProtocolEvent, _define_log("protocol_events"), _describe_event
)
TEST_CASES = RecordTable(
    "test case",
    wire.TestCase,
    # A tool's name may hold what PostgreSQL's text cannot, so its hash is searched.
    _define_table("test_cases", WORKSPACES, Column("server_id", Text), Column("tool_hash", Text)),
    lambda case: {"server_id": case.server_id, "tool_hash": sha256_of(case.tool_name)},
)
SUITES = RecordTable(
    "suite",
    wire.TestSuite,
    _define_table(
        "suites", WORKSPACES, Column("allow_effects", Text, nullable=False, default="{}")
    ),
)
RUNS = RecordTable(
    "evaluation run",
    wire.EvaluationRun,
    _define_table(
        "runs",
        WORKSPACES,
        *_define_owner("runs"),
        *_define_status("runs"),
        _define_later_column("created_at"),
        _define_later_column("outline"),
        _define_later_column("subject"),
        _define_later_column("cancel_requested_at"),
    ),
    describe_run,
)
# A run has rows here only while it is under way, so that each result costs one small write.
EARLY_RESULTS = RecordTable(
    "result", wire.EvaluationTestResult, _define_table("early_results", RUNS)
)
EXPORTS = RecordTable(
    "export", wire.EvaluationExport, _define_table("exports", RUNS, Column("payload", Text))
)
