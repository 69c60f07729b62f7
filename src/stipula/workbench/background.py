"""Keeps the work that goes on after its request has been answered."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import Context
from functools import partial
from typing import Any, TypeVar

from stipula.store.database import StoreError
from stipula.workbench.refusals import RequestRefused
from stipula.workbench.storage import Storage, Stored

_SECONDS_BEFORE_RETRY = 0.5
_Result = TypeVar("_Result")
_Future = TypeVar("_Future", bound=asyncio.Future[Any])
_logger = logging.getLogger(__name__)


class Background:
    """Holds tasks until they end, logs their failures, and cancels them when the replica stops."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._tasks: set[asyncio.Future[Any]] = set()
        self.is_stopping = False

    def start(self, work: Coroutine[Any, Any, _Result]) -> asyncio.Task[_Result]:
        # An empty context keeps the task from holding on to the request that started it.
        return self.watch(asyncio.create_task(work, context=Context()))

    def work_on(
        self, stored: Stored[Any], work: Coroutine[Any, Any, _Result]
    ) -> asyncio.Task[_Result]:
        """After a fault of ours, the row counts as interrupted rather than as running for ever."""

        def abandon_after_fault(task: asyncio.Task[_Result]) -> None:
            if not task.cancelled() and task.exception():
                self.watch(self._storage.write(None, partial(self._storage.abandon, stored)))

        task = self.start(work)
        task.add_done_callback(abandon_after_fault)
        return task

    def watch(self, task: _Future) -> _Future:
        """Keep a task or future alive, and log its failure."""
        self._tasks.add(task)
        task.add_done_callback(self._release)
        return task

    async def stop(self) -> None:
        self.is_stopping = True
        while self._tasks:  # A task may start another as it ends.
            tasks = list(self._tasks)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _release(self, task: asyncio.Future[Any]) -> None:
        self._tasks.discard(task)
        if task.cancelled():
            return
        error = task.exception()
        # A refusal here means that what was to be written has been deleted meanwhile.
        if error and not isinstance(error, RequestRefused):
            _logger.error("Background work failed", exc_info=error)


async def outlast_outage(use_store: Callable[[], Awaitable[_Result]]) -> _Result:
    """Try until the store is back. This is for work whose outcome cannot be had again."""
    while True:
        try:
            return await use_store()
        except StoreError as error:
            _logger.warning("%s Trying again.", error)
            await asyncio.sleep(_SECONDS_BEFORE_RETRY)
