"""Follows a claimed plan while it runs, and stores how it ended."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from types import TracebackType
from typing import Any, Literal, Self

import anyio
import anyio.to_thread
from pydantic_core import to_json

from stipula.adapters.plans.store import Store
from stipula.adapters.serve import Recovery, ToolError
from stipula.adapters.serve.failures import as_tool_error
from stipula.documents.json_types import JsonObject

RunStatus = Literal["running", "succeeded", "failed", "cancelled", "interrupted"]


@dataclass(frozen=True)
class RunRecord:
    """What the store knows of a run. It is `interrupted` if its process died before its end."""

    run_id: str
    plan_id: str
    status: RunStatus
    body: JsonObject
    outcome: Any
    """Whatever the run set as its `outcome`."""
    error: Any
    """The `error` object of the reply, if the run failed."""
    started_at: datetime
    finished_at: datetime | None


@dataclass
class Run:
    """The right to run a plan. Use it with `with` or `async with`, which stores how it ended.

    An exception leaves the block as a `ToolError` that names the run.
    """

    run_id: str
    plan_id: str
    body: JsonObject
    replan: Recovery
    """The call that plans the same again."""
    revalidate: Callable[[], None] = field(repr=False)
    """Call this to repeat the claim's check for drift, if the work starts some time later."""
    _store: Store = field(repr=False)
    outcome: Any = None
    """Set it to any JSON value. It is stored however the block ends."""

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None:
            self._finish("succeeded")
            return
        if not isinstance(error, Exception):  # It is Ctrl-C, or the cancellation of a task.
            self._finish("cancelled")
            return
        failure = self._attribute(error)
        status: RunStatus = "failed"
        if failure.code == "PROCESS_CANCELLED":
            status = "cancelled"
        self._finish(status, failure.payload()["error"])
        if failure is not error:
            raise failure from error

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        # A cancelled run must still be stored as cancelled.
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self.__exit__, kind, error, traceback)

    def _attribute(self, error: Exception) -> ToolError:
        """Return the error as a `ToolError` that names this run."""
        failure = as_tool_error(error)
        failure.run_id = self.run_id
        # The token is spent, so repeating the call can never be the advice.
        if failure.recovery is None or failure.retryable:
            failure.recovery = self.replan
        return failure

    def _finish(self, status: RunStatus, error: JsonObject | None = None) -> None:
        try:
            self._store._table().finish(
                self.run_id,
                status=status,
                finished_at=time.time(),
                outcome=to_json(self.outcome, fallback=str).decode(),
                error=to_json(error, fallback=str).decode(),
            )
        except ToolError as fault:
            message = f"The run {status}, but that could not be stored. {fault.message}"
            advice = Recovery.manual("The plan has run. Mend the plan store before planning again.")
            raise ToolError(fault.code, message, recovery=advice, run_id=self.run_id) from fault
