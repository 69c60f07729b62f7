"""Creates the service's tables, and brings those of an earlier release up to date."""

import secrets
from typing import Any

from sqlalchemy import Connection, Table, select

from stipula.adapters.workbench.records import now
from stipula.store.migrations import Migrations
from stipula.workbench import tables
from stipula_models.workbench import PrincipalIdentity, WorkbenchSession, Workspace

_LONGEST_STEM = 110  # A name has at most 120 characters.
_TABLES_OF_FORMAT_2 = (tables.PAST_LISTINGS.sql, tables.QUESTIONS.sql)


def _create_format_1(connection: Connection) -> None:
    first = [table for table in tables.METADATA.sorted_tables if table not in _TABLES_OF_FORMAT_2]
    tables.METADATA.create_all(connection, first)


def _migrate_to_format_2(connection: Connection) -> None:
    tables.METADATA.create_all(connection, _TABLES_OF_FORMAT_2)
    for table in (tables.SERVERS, tables.EXECUTIONS, tables.RUNS):
        _add_later_columns(connection, table.sql)
    _derive_columns(connection, tables.EXECUTIONS)
    _derive_columns(connection, tables.RUNS)
    _give_workspaces_one_owner(connection)
    _keep_last_listings(connection)


def _add_later_columns(connection: Connection, sql: Table) -> None:
    for column in sql.c:
        if column.system:
            connection.exec_driver_sql(f"ALTER TABLE {sql.name} ADD COLUMN {column.name} TEXT")


def _derive_columns(connection: Connection, table: tables.RecordTable[Any]) -> None:
    sql = table.sql
    # Rows are read one at a time, since each may hold a large result.
    for number in connection.scalars(select(sql.c.number)).all():
        is_this_row = sql.c.number == number
        body = connection.execute(select(sql.c.body).where(is_this_row)).scalar_one()
        columns = table.derived(table.model.model_validate_json(body))
        connection.execute(sql.update().where(is_this_row).values(**columns))


def _give_workspaces_one_owner(connection: Connection) -> None:
    """In format 1 a workspace lay under the session of one cookie, and was lost with that."""
    principal = PrincipalIdentity(id=secrets.token_hex(16), local=True)
    owner = WorkbenchSession(
        id=principal.id, principal=principal, workspace_ids=[], created_at=now()
    )
    sessions = tables.SESSIONS.sql
    insert = sessions.insert().values(body=owner.model_dump_json(), secret_hash=tables.OWNER_HASH)
    owner_number = connection.execute(insert.returning(sessions.c.number)).scalar_one()

    workspaces = tables.WORKSPACES.sql
    names: set[str] = set()
    for row in connection.execute(select(workspaces).order_by(workspaces.c.number)).all():
        workspace = Workspace.model_validate_json(row.body)
        name = _find_free_name(workspace.name, names)
        names.add(name)
        moved = workspace.model_copy(update={"name": name, "owner_id": principal.id})
        update = workspaces.update().where(workspaces.c.number == row.number)
        connection.execute(update.values(parent=owner_number, body=moved.model_dump_json()))


def _find_free_name(wanted: str, taken: set[str]) -> str:
    """Every cookie had a workspace named Default, and now they stand in one list."""
    if not wanted.strip():
        wanted = "Unnamed"
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted[:_LONGEST_STEM]} ({number})"
    return name


def _keep_last_listings(connection: Connection) -> None:
    """The first connection after the upgrade is then compared with the last one before it."""
    for row in connection.execute(select(tables.DISCOVERIES.sql)).all():
        listing = tables.DISCOVERIES.model.model_validate_json(row.body)
        columns = tables.PAST_LISTINGS.derived(listing)
        insert = tables.PAST_LISTINGS.sql.insert()
        connection.execute(insert.values(parent=row.parent, id="", body=row.body, **columns))


MIGRATIONS = Migrations("stipula_workbench_schema", [_create_format_1, _migrate_to_format_2])
