"""The store in PostgreSQL. An owner shows that it lives by holding an advisory lock."""

from collections.abc import Callable

from sqlalchemy import URL, BigInteger, ColumnElement, Connection, create_engine, func, literal

from stipula.errors import MissingExtraError

CONNECT_SECONDS = 10
SETUP_LOCK = -int.from_bytes(b"stipula")  # Owners are never negative.
SETTINGS = {
    "lock_timeout": "10s",
    # So that the server notices within a minute when an owner's whole machine has gone.
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "3",
}


class Postgres:
    begin = "BEGIN"

    def __init__(self, url: URL, owner: int) -> None:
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
        connection = self.engine.connect()
        try:
            for name, value in SETTINGS.items():
                connection.scalar(func.set_config(name, value, False))
            connection.scalar(func.pg_advisory_lock(_key(SETUP_LOCK)))
            migrate(connection)
            connection.scalar(func.pg_advisory_unlock(_key(SETUP_LOCK)))
            # Shared, since the server may not yet have noticed that our last connection is gone.
            connection.scalar(func.pg_advisory_lock_shared(_key(self._owner)))
        except BaseException:
            connection.invalidate()  # Ending the session frees its locks.
            raise
        return connection

    def is_alive(self, connection: Connection, owner: int) -> bool:
        return not connection.scalar(func.pg_try_advisory_xact_lock(_key(owner)))

    def close(self) -> None:
        self.engine.dispose()


def _key(number: int) -> ColumnElement[int]:
    return literal(number, BigInteger)
