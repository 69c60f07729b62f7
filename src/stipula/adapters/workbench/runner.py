"""Carries out the test cases of one run."""

import asyncio
from collections.abc import Callable, Container, Mapping

from pydantic import MISSING

from stipula.adapters.workbench.calls import server_error
from stipula.adapters.workbench.comparison import FAILING, finish_run
from stipula.adapters.workbench.judging import (
    judge_call,
    judge_request,
    unjudged,
    without_secrets,
)
from stipula.adapters.workbench.masking import CallMasker
from stipula.adapters.workbench.reach import PROBE_TAG, reach_of_tools
from stipula.adapters.workbench.records import evidence_of, new_error
from stipula.adapters.workbench.servers import SuiteServers
from stipula.adapters.workbench.services import HttpService, unsafe_steps
from stipula.adapters.workbench.stored import start_run
from stipula.adapters.workbench.suite import Suite
from stipula.connections.errors import ServerError
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    SuiteRunRequest,
)

OnResult = Callable[[EvaluationTestResult], None]

_NEEDS_CONSENT = "only with --confirm or if the suite names it under allowEffects"


class SuiteRunner:
    """Runs the test cases once. `started` is the record of the run before any call."""

    def __init__(
        self,
        suite: Suite,
        request: SuiteRunRequest,
        servers: SuiteServers,
        known_failures: Container[str] = (),
        services: Mapping[str, HttpService] | None = None,
    ) -> None:
        self._suite = suite
        self._request = request
        self._servers = servers
        self._known_failures = known_failures
        self._services = services or {}
        self._shown_cases = [self._show(case, CallMasker(None)) for case in suite.test_cases]
        self._waiting = iter(range(len(suite.test_cases)))
        self._results: dict[int, EvaluationTestResult] = {}
        self._is_stopped = False
        labels = {"name": servers.secrets.hide(suite.snapshot.name)}
        if suite.snapshot.description is not MISSING:
            labels["description"] = servers.secrets.hide(suite.snapshot.description)
        consent = evidence_of(request.confirmation, servers.secrets)
        snapshot = suite.snapshot.model_copy(update=labels)
        self.started = start_run(snapshot, self._shown_cases, consent)

    async def run(self, cancel: asyncio.Event, on_result: OnResult | None) -> EvaluationRun:
        """Give the finished run. Setting `cancel` ends it early, with the results so far."""
        concurrency = self._request.concurrency
        workers = [asyncio.create_task(self._work(on_result)) for _ in range(concurrency)]
        finished = asyncio.create_task(asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION))
        cancelled = asyncio.create_task(cancel.wait())
        self._is_stopped = cancel.is_set()
        try:
            await asyncio.wait([finished, cancelled], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._is_stopped = True
            was_cancelled = not finished.done()
            for task in (cancelled, *workers):
                task.cancel()
            await asyncio.wait([finished, cancelled, *workers])
        for worker in workers:
            if not worker.cancelled():
                worker.result()  # This raises what `on_result` may have raised.
        results = self._gather_results(was_cancelled)
        if PROBE_TAG in self._suite.snapshot.tags and not was_cancelled:
            results += reach_of_tools(results)
        return finish_run(self.started, results, was_cancelled=was_cancelled)

    def _gather_results(self, was_cancelled: bool) -> list[EvaluationTestResult]:
        """List them in the suite's order, with the test cases that never started as skipped."""
        if was_cancelled:
            reason = "the run was cancelled before this test case"
            unstarted = new_error("cancelled", "run_cancelled", reason)
        else:
            unstarted = new_error("cancelled", "fail_fast", "the run stopped at an earlier failure")
        return [
            self._results.get(index) or unjudged(shown, "skipped", unstarted)
            for index, shown in enumerate(self._shown_cases)
        ]

    async def _work(self, on_result: OnResult | None) -> None:
        # All workers draw from the one iterator.
        for index in self._waiting:
            if self._is_stopped:
                return
            result = await self._test(index)
            self._results[index] = result
            is_new_failure = result.status in FAILING and (
                result.test_case.id not in self._known_failures
            )
            if is_new_failure and self._request.fail_fast:
                self._is_stopped = True
            if on_result:
                on_result(result)

    async def _test(self, index: int) -> EvaluationTestResult:
        case = self._suite.test_cases[index]
        shown = self._shown_cases[index]
        execution_id = f"{self.started.id}.{index}"
        secrets = self._servers.secrets
        try:
            if case.server_id in self._services:
                return await self._test_request(case, shown, execution_id)
            return await self._test_tool(case, shown, execution_id)
        except ServerError as error:
            return unjudged(shown, "error", server_error(error, secrets))
        except Exception as error:  # One case that cannot be judged must not lose the others.
            reason = secrets.hide(f"the test case could not be judged: {error}")
            return unjudged(shown, "error", new_error("internal", "not_judged", reason))

    async def _test_tool(
        self, case: EvaluationTestCaseSnapshot, shown: EvaluationTestCaseSnapshot, execution_id: str
    ) -> EvaluationTestResult:
        tool = await self._servers.find_tool(case)
        if tool is None:
            reason = f"the server lists no tool {case.tool_name}"
            return unjudged(shown, "error", new_error("protocol", "unknown_tool", reason))
        masker = CallMasker(tool)
        shown = self._show(case, masker)
        if not tool.is_read_only and not self._is_allowed(case, case.tool_name):
            reason = (
                f"{case.tool_name} is not annotated read-only, so it is called {_NEEDS_CONSENT}"
            )
            return _skip_for_consent(shown, reason)
        call = await self._servers.call(case, tool, execution_id)
        masker.mask_result(call.outcome.result)  # An assertion may show any part of it.
        secrets = self._servers.secrets
        result = judge_call(case, shown, tool, call, masker.lasting_secrets() | secrets)
        if result.error is MISSING:
            return result
        return result.model_copy(update={"error": masker.mask_error(result.error)})

    def _show(
        self, case: EvaluationTestCaseSnapshot, masker: CallMasker
    ) -> EvaluationTestCaseSnapshot:
        """Return a test case as records show it, and hide its credentials from now on."""
        secrets = self._servers.secrets
        # What a probe makes up is no secret.
        is_written = PROBE_TAG not in case.tags and case.server_id not in self._services
        if is_written and case.arguments is not MISSING:
            arguments = masker.mask_arguments(secrets.hide_in(case.arguments))
            if arguments != case.arguments:
                case = case.model_copy(update={"arguments": arguments})
            secrets.include(masker.lasting_secrets())
        return without_secrets(case, secrets)

    async def _test_request(
        self, case: EvaluationTestCaseSnapshot, shown: EvaluationTestCaseSnapshot, execution_id: str
    ) -> EvaluationTestResult:
        for step in unsafe_steps(case):
            name = f"{step['method']} {step['path'].partition('?')[0]}"
            if not self._is_allowed(case, name) and not self._is_allowed(case, step["method"]):
                reason = f"{step['method']} may change something, so it is sent {_NEEDS_CONSENT}"
                return _skip_for_consent(shown, reason)
        sent = await self._services[case.server_id].send(case, execution_id, self._servers.secrets)
        return judge_request(case, shown, sent)

    def _is_allowed(self, case: EvaluationTestCaseSnapshot, name: str) -> bool:
        """Tell whether the user has agreed to the effects of this tool or request."""
        if self._request.only_effects is not MISSING:
            allowed = self._request.only_effects.get(case.server_id, False)
        elif self._request.confirmation is not MISSING:
            return True
        else:
            allowed = self._suite.allow_effects.get(case.server_id, False)
        if isinstance(allowed, bool):
            return allowed
        return name in allowed


def _skip_for_consent(shown: EvaluationTestCaseSnapshot, reason: str) -> EvaluationTestResult:
    return unjudged(shown, "skipped", new_error("cancelled", "confirmation_required", reason))
