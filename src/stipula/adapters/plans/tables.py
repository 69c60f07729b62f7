"""The store's schema, and every statement that is run on it."""

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    Integer,
    MetaData,
    Table,
    Text,
    bindparam,
    inspect,
    select,
)

from stipula.adapters.plans.rows import PlanRow, RunRow
from stipula.errors import StipulaError

SCHEMA_VERSION = 1

_metadata = MetaData()
_schema = Table("stipula_schema", _metadata, Column("version", Integer, nullable=False))
# One row is a plan and, once claimed, its run, so a claim is a single statement.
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

INSERT = _plans.insert().values(
    {
        name: bindparam(name)
        for name in ("token_hash", "kind", "plan_id", "run_id", "body", "arguments", "expires_at")
    }
)
FIND_PLAN = select(*_column[PlanRow._fields]).where(_has_token, _of_kind)
FIND_RUN = select(*_column[RunRow._fields]).where(_has_run_id, _of_kind, ~_unclaimed)
CLAIM = (
    _plans.update()
    .where(_has_token, _unclaimed, _column.expires_at > bindparam("started_at"))
    .values({name: bindparam(name) for name in ("status", "owner", "started_at")})
)
FINISH = (
    _plans.update()
    .where(_has_run_id)
    .values({name: bindparam(name) for name in ("status", "finished_at", "outcome", "error")})
)
PURGE = _plans.delete().where(
    _column.expires_at < bindparam("plans_before"),
    _unclaimed | (_column.expires_at < bindparam("runs_before")),
)


def prepare(connection: Connection, name: str) -> None:
    """Create the tables if they are absent. The caller keeps other processes out."""
    version = None
    if inspect(connection).has_table(_schema.name):
        version = connection.scalar(select(_schema.c.version))
    if version is None:
        _metadata.create_all(connection)
        # Written last, so that whoever comes next completes a creation that was cut short.
        connection.execute(_schema.insert().values(version=SCHEMA_VERSION))
    elif version != SCHEMA_VERSION:
        raise StipulaError(
            f"the plan store {name} has schema version {version}, but this Stipula reads version "
            f"{SCHEMA_VERSION}; upgrade Stipula, or name another store in STIPULA_STORE"
        )
