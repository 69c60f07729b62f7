"""One running service. Several can share a store."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Self

from stipula.store.database import StoreError
from stipula.store.folder import STATE_FOLDER
from stipula.workbench.background import Background
from stipula.workbench.connections import Connections
from stipula.workbench.executions import Executions
from stipula.workbench.imported_secrets import restore_secrets
from stipula.workbench.journal import Journal
from stipula.workbench.policy import ServerPolicy
from stipula.workbench.recovery import Recovery
from stipula.workbench.runs import Runs
from stipula.workbench.sessions import Sessions
from stipula.workbench.storage import Storage
from stipula.workbench.telemetry import Tracing

_SECONDS_BETWEEN_REVIEWS = 0.5
_logger = logging.getLogger(__name__)


class Replica:
    """Making one opens the store, and closes what an earlier replica left open there."""

    def __init__(self, store: str | Path, token: str | None, policy: ServerPolicy) -> None:
        self.policy = policy
        self.storage = Storage(store)
        self.sessions = Sessions(self.storage, token)
        self.background = Background(self.storage)
        self.journal = Journal(self.storage, self.background)
        tracing = Tracing()
        self.connections = Connections(self.storage, self.journal, self.background, tracing, policy)
        self.executions = Executions(self.storage, self.journal, self.background, tracing)
        self.runs = Runs(self.storage, self.background, self.connections, self.executions)
        self._recovery = Recovery(self.storage, self.journal)
        self._recovery.run()
        restore_secrets(self.storage, policy)

    @classmethod
    def in_current_folder(cls, secrets: Sequence[str], servers: Sequence[str]) -> Self:
        """Make one with the store and the token that the environment names, or else its own."""
        store = os.environ.get("STIPULA_STORE") or STATE_FOLDER / "workbench.sqlite3"
        token = os.environ.get("STIPULA_TOKEN", "").strip()
        return cls(store, token, ServerPolicy(Path.cwd(), secrets, servers))

    @asynccontextmanager
    async def running(self, _app: object) -> AsyncIterator[None]:
        """Serve as the application's lifespan."""
        self.background.start(self._review())
        try:
            yield
        finally:
            await self.background.stop()
            await self.connections.close()
            await self.background.stop()  # Closing has noted some last messages.
            with suppress(StoreError):  # Then the next replica does it.
                await self.storage.read(partial(self._recovery.run, is_leaving=True))
            self.storage.close()

    async def _review(self) -> None:
        """Replicas do not talk to each other, so each looks for what the others have written."""
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_REVIEWS)
            try:
                await self.executions.review()
                await self.runs.review()
                await self.connections.review()
                await self.storage.read(self._recovery.run)
            except StoreError:
                pass  # Requests report it.
            except Exception:
                _logger.exception("Reviewing the store failed")
