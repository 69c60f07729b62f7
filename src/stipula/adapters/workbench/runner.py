"""Carrying out the test cases of one run."""

import asyncio
from collections.abc import Callable, Container

from pydantic import MISSING

from stipula.adapters.workbench.calls import server_error
from stipula.adapters.workbench.comparison import FAILING, summarize
from stipula.adapters.workbench.judging import judge, unjudged, without_secrets
from stipula.adapters.workbench.reach import PROBE_TAG, reach_of_tools
from stipula.adapters.workbench.records import WORKSPACE, evidence_of, new_error, now
from stipula.adapters.workbench.servers import SuiteServers
from stipula.adapters.workbench.stored import new_run_id
from stipula.adapters.workbench.suite import Suite
from stipula.connections.errors import ServerError
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    SuiteRunRequest,
)

OnResult = Callable[[EvaluationTestResult], None]


class SuiteRunner:
    """Runs the test cases once. `started` is the record of the run before any call."""

    def __init__(
        self,
        suite: Suite,
        request: SuiteRunRequest,
        servers: SuiteServers,
        known_failures: Container[str] = (),
    ) -> None:
        self._suite = suite
        self._request = request
        self._known_failures = known_failures
        self._servers = servers
        self._shown_cases = [
            without_secrets(case, self._servers.secrets) for case in suite.test_cases
        ]
        self._waiting = iter(range(len(suite.test_cases)))
        self._results: dict[int, EvaluationTestResult] = {}
        self._stopped = False
        self._was_cancelled = False
        self.started = self._started()

    def _started(self) -> EvaluationRun:
        moment, snapshot, hide = now(), self._suite.snapshot, self._servers.secrets.hide_in
        labels = {key: hide(getattr(snapshot, key)) for key in ("name", "description")}
        return EvaluationRun(
            id=new_run_id(),
            workspace_id=WORKSPACE,
            suite=snapshot.model_copy(update=labels),
            test_cases=self._shown_cases,
            status="running",
            created_at=moment,
            started_at=moment,
            results=[],
            confirmation=evidence_of(self._request.confirmation, self._servers.secrets),
        )

    async def run(self, cancel: asyncio.Event, on_result: OnResult | None) -> EvaluationRun:
        """Setting `cancel` ends the run early, with the results so far."""
        workers = [
            asyncio.create_task(self._work(on_result)) for _ in range(self._request.concurrency)
        ]
        finished = asyncio.create_task(asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION))
        cancelled = asyncio.create_task(cancel.wait())
        self._stopped = cancel.is_set()
        try:
            await asyncio.wait([finished, cancelled], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._stopped = True
            self._was_cancelled = not finished.done()
            for task in (cancelled, *workers):
                task.cancel()
            await asyncio.wait([finished, cancelled, *workers])
        for worker in workers:
            if not worker.cancelled():
                worker.result()
        results = self._all_results()
        if PROBE_TAG in self._suite.snapshot.tags and not self._was_cancelled:
            results += reach_of_tools(results)
        ending = {"completed_at": now(), "results": results, "summary": summarize(results)}
        ending["test_cases"] = [result.test_case for result in results]
        if self._was_cancelled:
            error = new_error("cancelled", "run_cancelled", "the run was cancelled")
            return self.started.model_copy(update={**ending, "status": "cancelled", "error": error})
        return self.started.model_copy(update={**ending, "status": "completed"})

    def _all_results(self) -> list[EvaluationTestResult]:
        """In the suite's order, with the test cases that never started as skipped."""
        unstarted = (
            new_error("cancelled", "run_cancelled", "the run was cancelled before this test case")
            if self._was_cancelled
            else new_error("cancelled", "fail_fast", "the run stopped at an earlier failure")
        )
        return [
            self._results.get(index) or unjudged(shown, "skipped", unstarted)
            for index, shown in enumerate(self._shown_cases)
        ]

    async def _work(self, on_result: OnResult | None) -> None:
        while not self._stopped and (index := next(self._waiting, None)) is not None:
            shown = self._shown_cases[index]
            try:
                result = await self._test(index)
            except ServerError as error:
                result = unjudged(shown, "error", server_error(error, self._servers.secrets))
            except Exception as error:  # one case that cannot be judged must not lose the others
                reason = self._servers.secrets.hide(f"the test case could not be judged: {error}")
                result = unjudged(shown, "error", new_error("internal", "not_judged", reason))
            self._results[index] = result
            if result.status in FAILING and shown.id not in self._known_failures:
                self._stopped |= self._request.fail_fast
            if on_result:
                on_result(result)

    async def _test(self, index: int) -> EvaluationTestResult:
        case, shown = self._suite.test_cases[index], self._shown_cases[index]
        tool = await self._servers.find_tool(case)
        if tool is None:
            reason = f"the server lists no tool {case.tool_name}"
            return unjudged(shown, "error", new_error("protocol", "unknown_tool", reason))
        if not tool.is_read_only and not self._may_have_effects(case):
            reason = (
                f"{case.tool_name} is not annotated read-only, so it is called only with --confirm "
                "or if the suite names it under allowEffects"
            )
            refusal = new_error("cancelled", "confirmation_required", reason)
            return unjudged(shown, "skipped", refusal)
        call = await self._servers.call(case, tool, f"{self.started.id}.{index}")
        return judge(case, shown, tool, call, self._servers.secrets)

    def _may_have_effects(self, case: EvaluationTestCaseSnapshot) -> bool:
        allowed = self._suite.allow_effects.get(case.server_id, False)
        is_allowed = allowed if isinstance(allowed, bool) else case.tool_name in allowed
        return is_allowed or self._request.confirmation is not MISSING
