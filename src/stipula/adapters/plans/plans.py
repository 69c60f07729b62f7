"""Issues plans, and lets each be claimed once."""

import json
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from stipula.adapters.plans.runs import Run, RunRecord
from stipula.adapters.plans.store import Store
from stipula.adapters.serve import Recovery, ToolError
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.store.digests import sha256_of

if TYPE_CHECKING:
    from sqlalchemy import Row

DAY = 86400
KEEP_PLANS_SECONDS = 1 * DAY
"""An unused plan is kept this long after it expires, so that a late caller learns how to go on."""
KEEP_RUNS_SECONDS = 30 * DAY

PlanRow: TypeAlias = "Row[Any]"
Body: TypeAlias = Mapping[str, Any]
"""A JSON object that holds all that a plan depends on."""
Current: TypeAlias = Callable[[JsonObject], Body]
"""A function that takes a stored body, and returns the body that planning would give now."""


@dataclass(frozen=True)
class Plan:
    """A stored plan. Whoever holds its token may run it once, until it expires."""

    plan_id: str
    """The digest of the body. Equal plans share it."""
    token: str = field(repr=False)
    run_id: str
    """The id that the run will have, so that a plan can show where its output will go."""
    expires_at: datetime


@dataclass(frozen=True)
class Plans:
    """The plans of one kind in a store.

    A refusal sends the caller on to one of the three tools that are named here.
    """

    store: Store
    kind: str
    _: KW_ONLY
    plan_tool: str
    list_tool: str | None = None
    run_tool: str | None = None

    def issue(
        self, body: Body, *, arguments: Body, ttl_seconds: float = 600, token: str | None = None
    ) -> Plan:
        """Store a plan.

        `body` is all that the plan depends on and nothing else; `arguments` are those with which
        `plan_tool` makes it again. A `token` of your own must be new and impossible to guess.
        """
        token = token or secrets.token_hex(32)
        run_id = secrets.token_hex(16)
        now = time.time()
        text = _dump_canonical(body)
        plan_id = f"sha256:{sha256_of(text)}"
        table = self.store._table()
        table.purge(now - KEEP_PLANS_SECONDS, now - KEEP_RUNS_SECONDS)
        table.insert(
            token_hash=sha256_of(token),
            kind=self.kind,
            plan_id=plan_id,
            run_id=run_id,
            body=text,
            arguments=_dump_canonical(arguments),
            expires_at=now + ttl_seconds,
        )
        return Plan(plan_id, token, run_id, _to_datetime(now + ttl_seconds))

    def claim(
        self,
        token: str,
        expected_plan_id: str | None = None,
        current: Current | None = None,
    ) -> Run:
        """Take a plan for its one run. A refusal is a `ToolError`, and does not spend the token.

        `current` is given the stored body, and returns the body that planning would give now.
        """
        table = self.store._table()
        key = sha256_of(token)
        row = self._require_usable(table.find_plan(self.kind, key))
        if expected_plan_id not in (None, row.plan_id):
            raise _explain_mismatch(row.plan_id, expected_plan_id)
        revalidate = partial(self._refuse_drift, row, current)
        revalidate()
        while not table.claim(key, time.time()):
            # Another caller was quicker, or the plan has just expired. This raises to say which.
            self._require_usable(table.find_plan(self.kind, key))
        body = json.loads(row.body)
        return Run(row.run_id, row.plan_id, body, self._make_replan(row), revalidate, self.store)

    def get_run(self, run_id: str) -> RunRecord:
        """Return what the store knows of a run, or raise a `ToolError` if it knows none."""
        row = self._find_run(run_id)
        status = row.status
        if status == "running" and not self.store._table().is_alive(row.owner):
            row = self._find_run(run_id)  # The owner may have finished and left since we read.
            status = row.status
            if status == "running":
                status = "interrupted"
        finished_at = None
        if row.finished_at is not None:
            finished_at = _to_datetime(row.finished_at)
        return RunRecord(
            run_id=run_id,
            plan_id=row.plan_id,
            status=status,
            body=json.loads(row.body),
            outcome=json.loads(row.outcome or "null"),
            error=json.loads(row.error or "null"),
            started_at=_to_datetime(row.started_at),
            finished_at=finished_at,
        )

    def _find_run(self, run_id: str) -> PlanRow:
        # PostgreSQL refuses text with a NUL in it, and no id has one.
        if run_id.isalnum():
            row = self.store._table().find_run(self.kind, run_id)
            if row is not None:
                return row
        advice = f"Check the id. Runs are forgotten after {KEEP_RUNS_SECONDS // DAY} days."
        raise ToolError("RUN_NOT_FOUND", f"There is no run {run_id!r}.", remediation=[advice])

    def _require_usable(self, row: "PlanRow | None") -> PlanRow:
        if row is None:
            raise self._explain_unknown()
        if row.owner is not None:
            raise self._explain_consumed(row.run_id)
        if row.expires_at <= time.time():
            expired_at = _to_datetime(row.expires_at).isoformat()
            raise ToolError(
                "PLAN_TOKEN_EXPIRED",
                f"This plan expired at {expired_at}.",
                details={"expires_at": expired_at},
                recovery=self._make_replan(row),
            )
        return row

    def _refuse_drift(self, row: PlanRow, current: Current | None) -> None:
        """Raise a `ToolError` if planning would now give another body than the stored one."""
        if current is None:
            return
        try:
            text = _dump_canonical(current(json.loads(row.body)))
            if text != row.body:
                raise _explain_conflict(json.loads(row.body), json.loads(text))
        except ToolError as error:
            if error.code == "REVISION_CONFLICT":
                error.recovery = error.recovery or self._make_replan(row)
            raise

    def _make_replan(self, row: PlanRow) -> Recovery:
        return Recovery.call(self.plan_tool, json.loads(row.arguments))

    def _explain_unknown(self) -> ToolError:
        advice = f"Make a new plan with {self.plan_tool}."
        recovery = None
        if self.list_tool:
            recovery = Recovery.call(self.list_tool)
        message = "No plan has this token."
        return ToolError("PLAN_TOKEN_UNKNOWN", message, remediation=[advice], recovery=recovery)

    def _explain_consumed(self, run_id: str) -> ToolError:
        advice = f"To run it again, make a new plan with {self.plan_tool}."
        if self.run_tool:
            advice = f"Call {self.run_tool} with run_id {run_id} for the outcome. {advice}"
        message = f"This plan was already used, by run {run_id}."
        return ToolError("PLAN_TOKEN_CONSUMED", message, remediation=[advice], run_id=run_id)


def _explain_mismatch(actual: str, expected: str | None) -> ToolError:
    return ToolError(
        "PLAN_ID_MISMATCH",
        "The token belongs to another plan than the expected one, and is still usable.",
        details={"expected_plan_id": expected, "actual_plan_id": actual},
        remediation=["Send the token and the id of the plan that was reviewed."],
    )


def _explain_conflict(old: JsonObject, new: JsonObject) -> ToolError:
    changed = []
    for key in sorted(old | new):
        is_in_both = key in old and key in new
        # Texts are compared, because Python takes 1, 1.0 and True for equal.
        if not is_in_both or _dump_canonical(old[key]) != _dump_canonical(new[key]):
            changed.append(key)
    message = f"Since this plan was made, these have changed: {', '.join(changed)}."
    return ToolError("REVISION_CONFLICT", message, details={"changed": changed})


def _dump_canonical(value: JsonValue | Body) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def _to_datetime(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
