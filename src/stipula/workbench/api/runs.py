"""Plans, starts, cancels, lists and compares the runs of test cases, suites and probes."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import MISSING

from stipula.adapters.workbench import Suite, compare_runs, probe_suite
from stipula.adapters.workbench.records import now
from stipula.errors import StipulaError
from stipula.workbench.api.base import ApiMethods, reads, writes
from stipula.workbench.editing import require_unchanged
from stipula.workbench.refusals import conflict, invalid
from stipula.workbench.run_plans import digest_of, plan_run
from stipula.workbench.runs import PlannedRun, RunRequest, with_results_so_far
from stipula.workbench.servers import find_target
from stipula.workbench.storage import Stored
from stipula.workbench.suite_files import gather_suite, gather_test_case
from stipula.workbench.tables import RUNS, SUITES, TEST_CASES
from stipula_models import workbench as wire
from stipula_models.workbench.service import current_request


class RunMethods(ApiMethods):
    @reads
    def runs_plan_suite(self, *, workspace_id: str, suite_id: str) -> wire.RunPlan:
        suite = self.find(SUITES, workspace_id, suite_id)
        return plan_run(self.storage, suite.row.parent, gather_suite(self.storage, suite))

    @reads
    def runs_plan_test_case(self, *, workspace_id: str, test_case_id: str) -> wire.RunPlan:
        case = self.find(TEST_CASES, workspace_id, test_case_id)
        return plan_run(self.storage, case.row.parent, gather_test_case(self.storage, case))

    async def test_cases_run(
        self, *, workspace_id: str, test_case_id: str, body: wire.TestCaseRunRequest
    ) -> wire.EvaluationRunAccepted:
        case = await self.read(self.find, TEST_CASES, workspace_id, test_case_id)

        def gather() -> Suite:
            return _require_as_planned(gather_test_case(self.storage, case), body)

        return await self._start(workspace_id, case, body, partial(self.read, gather))

    async def suites_run(
        self, *, workspace_id: str, suite_id: str, body: wire.SuiteRunRequest
    ) -> wire.EvaluationRunAccepted:
        suite = await self.read(self.find, SUITES, workspace_id, suite_id)

        def gather() -> Suite:
            whole = _require_as_planned(gather_suite(self.storage, suite), body)
            if body.selected_test_case_ids is MISSING:
                return whole
            try:
                return whole.select(cases=body.selected_test_case_ids)
            except StipulaError as error:
                raise invalid("selectedTestCaseIds", str(error)) from None

        return await self._start(workspace_id, suite, body, partial(self.read, gather))

    async def runs_probe(
        self,
        *,
        workspace_id: str,
        server_id: str,
        if_updated_at: str | MISSING,
        body: wire.ProbeRequest,
    ) -> wire.EvaluationRunAccepted:
        server = await self.read_server(workspace_id, server_id)
        require_unchanged(server.value, if_updated_at, "nothing ran")
        return await self._start(workspace_id, server, body, partial(self._derive_probe, server))

    async def _derive_probe(self, server: Stored[wire.Server]) -> Suite:
        target = find_target(server.value, self.replica.policy)
        try:
            # Deriving the calls takes a while, and would hold up all other requests.
            suite = await asyncio.to_thread(lambda: asyncio.run(probe_suite(target)))
        except StipulaError as error:
            detail = f"The server cannot be probed: {error}"
            raise conflict("not-connected", detail, server.row.id) from None
        current = await self.read(self.storage.reread, server)
        require_unchanged(current.value, server.value.updated_at, "nothing ran")
        cases = [case.model_copy(update={"server_id": server.row.id}) for case in suite.test_cases]
        snapshot = suite.snapshot.model_copy(update={"name": f"Probe of {server.value.name}"})
        return replace(suite, snapshot=snapshot, test_cases=tuple(cases))

    async def _start(
        self,
        workspace_id: str,
        subject: Stored[Any],
        request: RunRequest,
        gather: Callable[[], Awaitable[Suite]],
    ) -> wire.EvaluationRunAccepted:
        """Start a run, or give the one that the same key has started."""
        workspace = await self.read(self.find_workspace, workspace_id)
        earlier = await self.read(self.storage.find_claimed, workspace.number, subject, request)
        if earlier:
            run = await self.evaluation_runs_read(
                workspace_id=workspace_id, evaluation_run_id=earlier
            )
        else:
            plan = PlannedRun(
                workspace, subject, await gather(), request, current_request().headers
            )
            run = await self.replica.runs.start(plan)
        return wire.EvaluationRunAccepted(run=run)

    async def runs_cancel(
        self, *, workspace_id: str, evaluation_run_id: str
    ) -> wire.EvaluationRunAccepted:
        run = await self._mark_cancelled(workspace_id=workspace_id, run_id=evaluation_run_id)
        self.replica.runs.stop(run.number)
        return wire.EvaluationRunAccepted(
            run=await self.read(with_results_so_far, self.storage, run)
        )

    @writes
    def _mark_cancelled(self, *, workspace_id: str, run_id: str) -> Stored[wire.EvaluationRun]:
        run = self.find(RUNS, workspace_id, run_id)
        if run.row.status == "running":
            self.storage.set_columns(run, cancel_requested_at=now())
        return run

    @reads
    def evaluation_runs_list(
        self,
        *,
        workspace_id: str,
        status: wire.EvaluationRunStatus | MISSING,
        cursor: str | MISSING,
        limit: int,
    ) -> wire.EvaluationRunPage:
        workspace = self.find_workspace(workspace_id)
        page = self.select_page(
            RUNS, cursor, limit, newest_first=True, parent=workspace.number, status=status
        )
        runs = [with_results_so_far(self.storage, each) for each in page.rows]
        return wire.EvaluationRunPage(runs=runs, next_cursor=page.next_cursor)

    @reads
    def evaluation_runs_read(
        self, *, workspace_id: str, evaluation_run_id: str
    ) -> wire.EvaluationRun:
        return with_results_so_far(self.storage, self.find(RUNS, workspace_id, evaluation_run_id))

    @reads
    def evaluation_runs_compare(
        self, *, workspace_id: str, body: wire.EvaluationComparisonRequest
    ) -> wire.EvaluationRunComparison:
        baseline = require_ended(self.find(RUNS, workspace_id, body.baseline_run_id))
        candidate = require_ended(self.find(RUNS, workspace_id, body.candidate_run_id))
        return compare_runs(baseline, candidate)


def _require_as_planned(
    suite: Suite, request: wire.SuiteRunRequest | wire.TestCaseRunRequest
) -> Suite:
    if request.plan_digest is not MISSING and request.plan_digest != digest_of(suite):
        detail = "A test case or a server was changed after this run was planned, so nothing ran."
        raise conflict("stale", detail, suite.snapshot.id)
    return suite


def require_ended(run: Stored[wire.EvaluationRun]) -> wire.EvaluationRun:
    if run.row.status == "running":
        raise conflict("busy", "The run has not ended.", run.row.id)
    return run.value
