"""Where plans and runs are kept."""

import os
import threading
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from stipula.errors import MissingExtraError
from stipula.store.folder import STATE_FOLDER

if TYPE_CHECKING:
    from stipula.adapters.plans.database import Database

DEFAULT_FILE = STATE_FOLDER / "plans.sqlite3"


class Store:
    """An SQLite file, or a `sqlite:///` or `postgresql://` URL. It is opened when first used."""

    def __init__(self, location: str | Path) -> None:
        try:
            from stipula.adapters.plans.database import Database
        except ModuleNotFoundError as error:
            raise MissingExtraError("The plan store", "plans") from error
        self._open = partial(Database, location)
        self._lock = threading.Lock()
        # By process id: after a fork, a child must neither use nor close its parent's connection.
        self._databases: dict[int, Database] = {}

    @staticmethod
    def for_project(root: str | Path) -> "Store":
        """The store that `STIPULA_STORE` names, or else the project's own SQLite file."""
        return _shared(os.environ.get("STIPULA_STORE") or Path(root).absolute() / DEFAULT_FILE)

    def close(self) -> None:
        """Let go of the database. Runs that are still open then count as interrupted."""
        with self._lock:
            if database := self._databases.pop(os.getpid(), None):
                database.close()

    def _database(self) -> "Database":
        with self._lock:
            if (pid := os.getpid()) not in self._databases:
                self._databases[pid] = self._open()
            return self._databases[pid]


@cache
def _shared(location: str | Path) -> Store:
    return Store(location)
