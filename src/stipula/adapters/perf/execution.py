"""Claims a plan and has it collected, provided that it is still what was reviewed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import anyio
import anyio.to_thread

from stipula.adapters.perf.collection import Collector
from stipula.adapters.perf.modes import MODES
from stipula.adapters.perf.planning import UnissuedPlan, draft
from stipula.adapters.perf.program import INSTALL_ADVICE, Perf
from stipula.adapters.perf.target import Target, TargetGoneError, boot_id, hold
from stipula.adapters.perf.workspace import PLAN_TOOL, PerfProject
from stipula.adapters.plans import Run
from stipula.adapters.serve import Call, Recovery, ToolError
from stipula.documents.json_types import JsonObject
from stipula.store.folder import STATE_FOLDER, make_folder
from stipula_models.perf import PlanAutomaticCollectionInput as Request
from stipula_models.perf.definitions import Collection

LOSSES = {
    "exited": "The planned process, PID {pid}, has exited.",
    "pid_reused": "The planned process has exited, and another now has its PID, {pid}.",
    "other_machine": "PID {pid} was planned for on another machine, or before a restart.",
}


@dataclass(frozen=True)
class Execution:
    """One call that executes a plan."""

    workspace: PerfProject
    plan_id: str

    async def run(self, call: Call) -> Collection:
        run = await anyio.to_thread.run_sync(self._claim)
        async with run:
            try:
                collection = await self._collect(run, call)
            except ToolError as error:
                # Where something must change first, the same plan again would fail again.
                if error.remediation and not error.recovery:
                    error.recovery = Recovery.manual(" ".join(error.remediation))
                raise
            run.outcome = collection.model_dump(mode="json")
        return collection

    def _claim(self) -> Run:
        plans = self.workspace.plans
        try:
            return plans.claim(self.plan_id, current=self._make_current_body)
        except ToolError as error:
            if error.code == "PLAN_TOKEN_CONSUMED" and error.run_id:
                # A caller who lost the first reply finds it here.
                earlier = plans.get_run(error.run_id)
                error.details |= {
                    "status": earlier.status,
                    "result": earlier.outcome,
                    "error": earlier.error,
                }
            raise

    def _make_current_body(self, body: JsonObject) -> JsonObject:
        with _hold_planned_target(body) as target:
            drafted = self._redraft(body, target)
        self._require_perf()  # Failing here, before the claim, leaves the plan unspent.
        return drafted.body

    def _redraft(self, body: JsonObject, target: Target) -> UnissuedPlan:
        request = Request.model_validate(body["request"])
        drafted = draft(self.workspace, self.plan_id, request, target)
        if drafted.denials:
            raise ToolError(
                "EXECUTION_REFUSED",
                "The project's policy denies this plan.",
                details={"reason": "policy_denied"},
                remediation=[*drafted.denials, "Then plan again."],
            )
        return drafted

    async def _collect(self, run: Run, call: Call) -> Collection:
        folder = self.workspace.root / STATE_FOLDER / "perf" / run.run_id
        with _hold_planned_target(run.body) as target, _keep_on_success(folder):
            drafted = await anyio.to_thread.run_sync(self._redraft, run.body, target)
            plan = drafted.plan
            file = folder / MODES[plan.mode].file_name
            collector = Collector(plan, self._require_perf(), target, file, confirm=run.revalidate)
            return await collector.collect(run.run_id, call)

    def _require_perf(self) -> Perf:
        if self.workspace.perf is None:
            message = f"{self.workspace.policy.executable} was not found."
            raise ToolError("CAPABILITY_UNAVAILABLE", message, remediation=[INSTALL_ADVICE])
        return self.workspace.perf


@contextmanager
def _hold_planned_target(body: JsonObject) -> Iterator[Target]:
    """Hold the process that a plan is for, or raise a `ToolError` that says how it was lost."""
    planned = body["process"]
    if planned["boot_id"] != boot_id():
        raise _explain_loss("other_machine", planned["pid"])
    try:
        with hold(planned["pid"]) as target:
            if asdict(target.read_identity()) != planned:
                raise _explain_loss("pid_reused", planned["pid"])
            yield target
    except TargetGoneError:
        raise _explain_loss("exited", planned["pid"]) from None


def _explain_loss(reason: str, pid: int) -> ToolError:
    # No call is offered, since planning for the same PID would bind whoever has it now.
    return ToolError(
        "REVISION_CONFLICT",
        LOSSES[reason].format(pid=pid),
        details={"reason": reason, "pid": pid},
        recovery=Recovery.manual(f"Find the process again, and call {PLAN_TOOL} with its PID."),
    )


@contextmanager
def _keep_on_success(folder: Path) -> Iterator[None]:
    """Create a private folder, and remove it again if the block fails."""
    make_folder(folder)
    folder.chmod(0o700)  # Sampled stacks are copies of the target's memory.
    try:
        yield
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
