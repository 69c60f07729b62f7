"""Brings the tables of an older store up to date."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import Column, Connection, Integer, MetaData, Table, select

from stipula.documents.format_numbers import check_format
from stipula.errors import Location


@dataclass(frozen=True)
class Migrations:
    """The steps that build the tables of one feature.

    Step n takes them from version n - 1 to n, and a released step is never edited. Each feature has
    a version table of its own, so one can move on while an older Stipula still uses another in the
    same database.
    """

    version_table: str
    steps: Sequence[Callable[[Connection], None]]

    def apply(self, connection: Connection, store_name: str) -> None:
        """Run the missing steps. The caller holds a transaction, and keeps other processes out."""
        versions = Table(self.version_table, MetaData(), Column("version", Integer, nullable=False))
        versions.create(connection, checkfirst=True)
        version = connection.scalar(select(versions.c.version)) or 0
        if version > 0:
            check_format(version, len(self.steps), Location(store_name))
        for number, step in enumerate(self.steps[version:], version + 1):
            step(connection)
            connection.execute(versions.delete())
            connection.execute(versions.insert().values(version=number))
