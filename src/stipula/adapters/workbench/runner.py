"""Carrying out the test cases of one run."""

import asyncio
from collections.abc import Callable

from pydantic import MISSING

from stipula.adapters.workbench.calls import make_call, server_error
from stipula.adapters.workbench.comparison import FAILING
from stipula.adapters.workbench.events import ProtocolRecorder
from stipula.adapters.workbench.judging import judge, unjudged, without_secrets
from stipula.adapters.workbench.reconnecting import ReconnectingClient
from stipula.adapters.workbench.records import new_error
from stipula.adapters.workbench.suite import Suite
from stipula.adapters.workbench.targets import ServerTarget, secrets_of, target_of
from stipula.endpoints.errors import ServerError
from stipula.endpoints.mcp.server import Server
from stipula.errors import StipulaError
from stipula_models.workbench import (
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    ProtocolEvent,
    SuiteRunRequest,
)


class SuiteRunner:
    """Making one raises `StipulaError` if a server's configuration cannot be used."""

    def __init__(
        self,
        suite: Suite,
        request: SuiteRunRequest,
        known_failures: set[str],
        on_result: Callable[[EvaluationTestResult], None] | None,
        on_event: Callable[[ProtocolEvent], None] | None,
    ) -> None:
        self._suite = suite
        self._request = request
        self._known_failures = known_failures
        self._on_result = on_result
        self.secrets = secrets_of(suite.servers.values())
        used = dict.fromkeys(case.server_id for case in suite.test_cases)
        targets = {name: self._target(name) for name in used}
        self._clients = {
            name: ReconnectingClient(
                target, ProtocolRecorder(name, self.secrets, on_event) if on_event else None
            )
            for name, target in targets.items()
        }
        self.shown_cases = [without_secrets(case, self.secrets) for case in suite.test_cases]
        self._waiting = iter(range(len(suite.test_cases)))
        self._results: dict[int, EvaluationTestResult] = {}
        self._stopped = False
        self.was_cancelled = False

    def _target(self, name: str) -> ServerTarget:
        try:
            target = target_of(self._suite.servers[name], self._suite.folder)
            if isinstance(target, Server):
                self.secrets |= target.secrets()
        except StipulaError as error:
            raise StipulaError(self.secrets.hide(f"server {name}: {error}")) from None
        return target

    async def run(self, run_id: str, cancel: asyncio.Event) -> None:
        """However this ends, no server stays behind."""
        workers = [
            asyncio.create_task(self._work(run_id)) for _ in range(self._request.concurrency)
        ]
        finished = asyncio.create_task(asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION))
        cancelled = asyncio.create_task(cancel.wait())
        self._stopped = cancel.is_set()
        try:
            await asyncio.wait([finished, cancelled], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._stopped = True
            self.was_cancelled = not finished.done()
            for task in (cancelled, *workers):
                task.cancel()
            await asyncio.wait([finished, cancelled, *workers])
            await asyncio.gather(*(client.close() for client in self._clients.values()))
        for worker in workers:
            if not worker.cancelled():
                worker.result()

    def results(self) -> list[EvaluationTestResult]:
        """In the suite's order, with the test cases that never started as skipped."""
        unstarted = (
            new_error("cancelled", "run_cancelled", "the run was cancelled before this test case")
            if self.was_cancelled
            else new_error("cancelled", "fail_fast", "the run stopped at an earlier failure")
        )
        return [
            self._results.get(index) or unjudged(shown, "skipped", unstarted)
            for index, shown in enumerate(self.shown_cases)
        ]

    async def _work(self, run_id: str) -> None:
        while not self._stopped and (index := next(self._waiting, None)) is not None:
            shown = self.shown_cases[index]
            try:
                result = await self._test(self._suite.test_cases[index], shown, f"{run_id}.{index}")
            except ServerError as error:
                result = unjudged(shown, "error", server_error(error, self.secrets))
            except Exception as error:  # one case that cannot be judged must not lose the others
                reason = self.secrets.hide(f"the test case could not be judged: {error}")
                result = unjudged(shown, "error", new_error("internal", "not_judged", reason))
            self._results[index] = result
            if result.status in FAILING and shown.id not in self._known_failures:
                self._stopped |= self._request.fail_fast
            if self._on_result:
                self._on_result(result)

    async def _test(
        self, case: EvaluationTestCaseSnapshot, shown: EvaluationTestCaseSnapshot, execution_id: str
    ) -> EvaluationTestResult:
        client = self._clients[case.server_id]
        tool = await client.find_tool(case.tool_name)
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
        call = await make_call(client, case, execution_id, self.secrets)
        return judge(case, shown, tool, call, self.secrets)

    def _may_have_effects(self, case: EvaluationTestCaseSnapshot) -> bool:
        allowed = self._suite.allow_effects.get(case.server_id, False)
        is_allowed = allowed if isinstance(allowed, bool) else case.tool_name in allowed
        return is_allowed or self._request.confirmation is not MISSING
