"""Claims a plan and has it collected, provided that it is still what was reviewed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import anyio

from stipula.adapters.perf.collection import Collector
from stipula.adapters.perf.modes import MODES
from stipula.adapters.perf.planning import UnissuedPlan, draft
from stipula.adapters.perf.program import INSTALL_ADVICE, Perf
from stipula.adapters.perf.target import Target, TargetGoneError, boot_id, hold
from stipula.adapters.perf.workspace import PLAN_TOOL, PerfProject
from stipula.adapters.plans import Run
from stipula.adapters.serve import Call, Recovery, ToolError
from stipula.documents.pointers import Json
from stipula.store.folder import STATE_FOLDER, make_folder
from stipula_models.perf import PlanAutomaticCollectionInput as Request
from stipula_models.perf.definitions import Collection

Body = dict[str, Json]

LOSSES = {
    "exited": "The planned process, PID {pid}, has exited.",
    "pid_reused": "The planned process has exited, and another now has its PID, {pid}.",
    "other_machine": "PID {pid} was planned for on another machine, or before a restart.",
}


@dataclass(frozen=True)
class Execution:
    workspace: PerfProject
    plan_id: str

    async def run(self, call: Call) -> Collection:
        async with await anyio.to_thread.run_sync(self._claim) as run:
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
            return plans.claim(self.plan_id, current=self._current_body)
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

    def _current_body(self, body: Body) -> Body:
        with _planned_target(body) as target:
            drafted = self._redraft(body, target)
        self._perf()  # Without it, the plan had better stay unspent.
        return drafted.body

    def _redraft(self, body: Body, target: Target) -> UnissuedPlan:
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
        with _planned_target(run.body) as target, _kept_on_success(folder):
            plan = (await anyio.to_thread.run_sync(self._redraft, run.body, target)).plan
            file = folder / MODES[plan.mode].file_name
            collector = Collector(plan, self._perf(), target, file, confirm=run.revalidate)
            return await collector.collect(run.run_id, call)

    def _perf(self) -> Perf:
        if self.workspace.perf is None:
            message = f"{self.workspace.policy.executable} was not found."
            raise ToolError("CAPABILITY_UNAVAILABLE", message, remediation=[INSTALL_ADVICE])
        return self.workspace.perf


@contextmanager
def _planned_target(body: Body) -> Iterator[Target]:
    planned = body["process"]
    if planned["boot_id"] != boot_id():
        raise _target_lost("other_machine", planned["pid"])
    try:
        with hold(planned["pid"]) as target:
            if asdict(target.identity()) != planned:
                raise _target_lost("pid_reused", planned["pid"])
            yield target
    except TargetGoneError:
        raise _target_lost("exited", planned["pid"]) from None


def _target_lost(reason: str, pid: int) -> ToolError:
    # No ready-made call: planning for the same PID again would bind whoever has it now.
    return ToolError(
        "REVISION_CONFLICT",
        LOSSES[reason].format(pid=pid),
        details={"reason": reason, "pid": pid},
        recovery=Recovery.manual(f"Find the process again, and call {PLAN_TOOL} with its PID."),
    )


@contextmanager
def _kept_on_success(folder: Path) -> Iterator[None]:
    make_folder(folder)
    folder.chmod(0o700)  # Sampled stacks are copies of the target's memory.
    try:
        yield
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
