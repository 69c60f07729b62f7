"""Keeps a store in an SQLite file. An owner shows that it lives by holding a file lock."""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, create_engine

from stipula.store.folder import make_folder

BUSY_SECONDS = 10


class Sqlite:
    """What `Database` needs of SQLite: a connection, and a way to tell who is alive."""

    begin = "BEGIN IMMEDIATE"  # A transaction that read first could not wait for the write lock.

    def __init__(self, path: Path, owner: int) -> None:
        self.name = str(path)
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            isolation_level="AUTOCOMMIT",
            connect_args={"timeout": BUSY_SECONDS, "check_same_thread": False},
        )
        self._path = path
        self._locks = path.with_name(f"{path.name}-owners")
        self._presence = FileLock(self._locks / f"{owner}.owner", thread_local=False)

    def connect(self, migrate: Callable[[Connection], None]) -> Connection:
        """Open the file, migrate while no other process does, and take the owner's lock."""
        make_folder(self._locks)
        with FileLock(self._locks / "setup.lock"):
            if not self._path.exists():
                self._path.touch(0o600)
            connection = self.engine.connect()
            try:
                migrate(connection)
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                # A claim must survive a power cut, or its work could be done twice.
                connection.exec_driver_sql("PRAGMA synchronous = FULL")
                connection.exec_driver_sql("PRAGMA foreign_keys = ON")
            except BaseException:
                connection.close()
                raise
            # Owners that have died leave their lock files behind.
            for path in self._locks.glob("*.owner"):
                if not _is_held(path):
                    path.unlink(missing_ok=True)
            self._presence.acquire()
        return connection

    def is_alive(self, connection: Connection, owner: int) -> bool:
        # Looking takes the owner's lock for a moment, so two who look at once would be misled.
        with FileLock(self._locks / "setup.lock"):
            return _is_held(self._locks / f"{owner}.owner")

    def close(self) -> None:
        self._presence.release(force=True)
        self.engine.dispose()


def _is_held(path: Path) -> bool:
    try:
        with FileLock(path, blocking=False):
            return False
    except Timeout:
        return True
