"""Names the database in which plans and runs are kept."""

import os
import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from stipula.store.folder import STATE_FOLDER

if TYPE_CHECKING:
    from stipula.adapters.plans.tables import PlanTable

DEFAULT_FILE = STATE_FOLDER / "plans.sqlite3"


class Store:
    """An SQLite file, or a `sqlite:///` or `postgresql://` URL. It is opened when first used."""

    def __init__(self, location: str | Path) -> None:
        self._location = location
        self._lock = threading.Lock()
        # The key is a process id. A forked child must neither use nor close its parent's table.
        self._tables: dict[int, PlanTable] = {}

    @staticmethod
    def for_project(root: str | Path) -> "Store":
        """Return the store that `STIPULA_STORE` names, or else the project's own SQLite file."""
        location = os.environ.get("STIPULA_STORE") or Path(root).absolute() / DEFAULT_FILE
        return _get_shared_store(location)

    def close(self) -> None:
        """Let go of the database. Runs that are still open then count as interrupted."""
        with self._lock:
            table = self._tables.pop(os.getpid(), None)
            if table is not None:
                table.close()

    def _table(self) -> "PlanTable":
        from stipula.adapters.plans.tables import PlanTable  # SQLAlchemy is slow to import

        pid = os.getpid()
        with self._lock:
            if pid not in self._tables:
                self._tables[pid] = PlanTable(self._location)
            return self._tables[pid]


@cache
def _get_shared_store(location: str | Path) -> Store:
    """Keep one connection for each database, however many calls ask for it."""
    return Store(location)
