"""The two views of a stored row. Values are JSON text, and times are seconds since the epoch."""

from typing import Literal, NamedTuple

Status = Literal["running", "succeeded", "failed", "cancelled", "interrupted"]


class PlanRow(NamedTuple):
    plan_id: str
    run_id: str
    body: str
    arguments: str
    expires_at: float
    owner: int | None


class RunRow(NamedTuple):
    plan_id: str
    body: str
    status: Status
    owner: int
    started_at: float
    finished_at: float | None
    outcome: str | None
    error: str | None
