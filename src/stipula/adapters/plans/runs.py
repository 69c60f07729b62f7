"""A claimed plan while it runs, and what is remembered of it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from types import TracebackType
from typing import Literal, Self

import anyio
from pydantic_core import to_json

from stipula.adapters.plans.store import Store
from stipula.adapters.serve import Recovery, ToolError
from stipula.adapters.serve.failures import as_tool_error
from stipula.documents.pointers import Json

RunStatus = Literal["running", "succeeded", "failed", "cancelled", "interrupted"]


@dataclass(frozen=True)
class RunRecord:
    """What the store knows of a run. It is `interrupted` if its process died before its end."""

    run_id: str
    plan_id: str
    status: RunStatus
    body: dict[str, Json]
    outcome: Json
    error: Json
    """The `error` of the failure's reply."""
    started_at: datetime
    finished_at: datetime | None


@dataclass
class Run:
    """The right to run a plan. Use it with `with` or `async with`, which stores how it ended.

    An exception leaves the block as a `ToolError` that names the run.
    """

    run_id: str
    plan_id: str
    body: dict[str, Json]
    replan: Recovery
    """The call that plans the same again."""
    revalidate: Callable[[], None] = field(repr=False)
    """Repeats the claim's check for drift, for a launch that comes some time after the claim."""
    _store: Store = field(repr=False)
    outcome: Json = None
    """Set it to any JSON value. It is stored however the block ends."""

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if not isinstance(error, Exception):
            self._finish("succeeded" if error is None else "cancelled")
            return
        failure = self._attribute(error)
        status: RunStatus = "cancelled" if failure.code == "PROCESS_CANCELLED" else "failed"
        self._finish(status, failure.payload()["error"])
        if failure is not error:
            raise failure from error

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self.__exit__, kind, error, traceback)

    def _attribute(self, error: Exception) -> ToolError:
        failure = as_tool_error(error)
        failure.run_id = self.run_id
        # The token is spent, so repeating the call can never be the advice.
        if failure.recovery is None or failure.retryable:
            failure.recovery = self.replan
        return failure

    def _finish(self, status: RunStatus, error: Json = None) -> None:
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
