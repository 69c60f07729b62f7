"""Keeps a store in PostgreSQL. An owner shows that it lives by holding an advisory lock."""

from collections.abc import Callable

from sqlalchemy import URL, BigInteger, ColumnElement, Connection, create_engine, func, literal

from stipula.errors import MissingExtraError

CONNECT_SECONDS = 10
SETUP_LOCK = -int.from_bytes(b"stipula")  # Owners are never negative.
SETTINGS = {
    "lock_timeout": "10s",
    # With these, the server notices within a minute when an owner's whole machine has gone.
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "3",
}


class Postgres:
    """What `Database` needs of PostgreSQL: a session, and a way to tell who is alive."""

    begin = "BEGIN"

    def __init__(self, url: URL, owner: int) -> None:
        # The name appears in errors, and a password may also stand in the query.
        self.name = url.set(query={}).render_as_string(hide_password=True)
        self._owner = owner
        options = {"connect_timeout": str(CONNECT_SECONDS), **url.query}
        try:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg", query=options),
                isolation_level="AUTOCOMMIT",
            )
        except ImportError as error:
            raise MissingExtraError("A PostgreSQL store", "postgres") from error

    def connect(self, migrate: Callable[[Connection], None]) -> Connection:
        """Open a session, migrate while no other process does, and take the owner's lock."""
        connection = self.engine.connect()
        try:
            for name, value in SETTINGS.items():
                connection.scalar(func.set_config(name, value, False))
            connection.scalar(func.pg_advisory_lock(_as_bigint(SETUP_LOCK)))
            migrate(connection)
            connection.scalar(func.pg_advisory_unlock(_as_bigint(SETUP_LOCK)))
            # The lock is shared, since the server may still take our last connection for alive.
            connection.scalar(func.pg_advisory_lock_shared(_as_bigint(self._owner)))
        except BaseException:
            connection.invalidate()  # Ending the session frees its locks.
            raise
        return connection

    def is_alive(self, connection: Connection, owner: int) -> bool:
        is_free = connection.scalar(func.pg_try_advisory_xact_lock(_as_bigint(owner)))
        return not is_free

    def close(self) -> None:
        self.engine.dispose()


def _as_bigint(number: int) -> ColumnElement[int]:
    return literal(number, BigInteger)
