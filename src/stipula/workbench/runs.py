"""Carries out runs with the engine of `stipula test`, so that each call is an execution too."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import MISSING

from stipula.adapters.workbench.calls import SentCall
from stipula.adapters.workbench.runner import SuiteRunner
from stipula.adapters.workbench.suite import Suite
from stipula.contract.model import Subject
from stipula.secrets.known import Secrets
from stipula.workbench.background import Background, outlast_outage
from stipula.workbench.connections import Connections
from stipula.workbench.executions import EndedCall, Executions, PlannedCall
from stipula.workbench.live import LiveServer
from stipula.workbench.spending import sum_spending
from stipula.workbench.storage import Paging, Storage, Stored
from stipula.workbench.tables import EARLY_RESULTS, RUNS, SERVERS
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    ExecutionConfirmationRequest,
    ExecutionRecord,
    ExecutionRequest,
    ProbeRequest,
    SuiteRunRequest,
    TelemetryCorrelation,
    TestCaseRunRequest,
    Workspace,
)

RunRequest = SuiteRunRequest | TestCaseRunRequest | ProbeRequest


@dataclass(frozen=True)
class PlannedRun:
    """A run that has been asked for, but is not on record yet."""

    workspace: Stored[Workspace]
    subject: Stored[Any]
    """The suite, test case or server for which the request's idempotency key counts."""
    suite: Suite
    request: RunRequest
    caller: Mapping[str, str]
    """The headers that may hold a trace context."""


class Runs:
    """Starts the runs of this replica, and stops them when they are cancelled at any."""

    def __init__(
        self,
        storage: Storage,
        background: Background,
        connections: Connections,
        executions: Executions,
    ) -> None:
        self._storage = storage
        self._background = background
        self._connections = connections
        self._executions = executions
        self._cancellations: dict[int, asyncio.Event] = {}

    async def start(self, plan: PlannedRun) -> EvaluationRun:
        """Put the run on record and begin it, or give the run that its key has started."""
        storage = self._storage
        workspace = plan.workspace.number
        settings = SuiteRunRequest.model_validate(plan.request.model_dump(mode="json"))
        live = await self._prepare_connections(plan)
        servers = _RunServers(live, self._executions, self._background, settings, plan.caller)
        runner = SuiteRunner(plan.suite, settings, servers)
        run = runner.started.model_copy(update={"workspace_id": plan.workspace.row.id})
        if isinstance(plan.request, TestCaseRunRequest):
            run = run.model_copy(update={"suite": MISSING})

        def write() -> Stored[EvaluationRun]:
            # Another request with this key may have come in the meantime.
            rival = storage.claim(workspace, plan.subject, plan.request, run.id)
            if rival:
                return storage.get(RUNS, workspace, rival)
            return storage.insert(RUNS, run, parent=workspace, owner=storage.database.owner)

        stored = await storage.write(workspace, write)
        if stored.row.id != run.id:
            return await storage.read(partial(with_results_so_far, storage, stored))
        self._cancellations[stored.number] = servers.cancellation
        self._background.work_on(stored, self._carry_out(stored, runner, servers))
        return run

    def stop(self, number: int) -> None:
        """Cancel a run, if it is under way on this replica."""
        if number in self._cancellations:
            self._cancellations[number].set()

    async def review(self) -> None:
        """Stop the runs that were cancelled at another replica."""
        if not self._cancellations:
            return
        paging = Paging(without_bodies=True)
        select = partial(self._storage.select, RUNS, paging, owner=self._storage.database.owner)
        for run in await self._storage.read(select):
            if run.row.cancel_requested_at is not None:
                self.stop(run.number)

    async def _prepare_connections(self, plan: PlannedRun) -> dict[str, LiveServer]:
        """A run has connections of its own, so that a command starts with the code as it is now."""
        tools: dict[str, set[str]] = {}
        for case in plan.suite.test_cases:
            tools.setdefault(case.server_id, set()).add(case.tool_name)
        live = {}
        for server_id, names in tools.items():
            get = partial(self._storage.get, SERVERS, plan.workspace.number, server_id)
            live[server_id] = self._connections.make_private(await self._storage.read(get), names)
        return live

    async def _carry_out(
        self, stored: Stored[EvaluationRun], runner: SuiteRunner, servers: "_RunServers"
    ) -> None:
        storage = self._storage
        workspace = stored.row.parent

        def keep(result: EvaluationTestResult) -> None:
            columns = {"parent": stored.number, "id": result.test_case.id}
            insert = partial(storage.insert, EARLY_RESULTS, _reword(result), **columns)
            self._background.watch(storage.write(workspace, insert))

        try:
            ended = await runner.run(servers.cancellation, keep)
        finally:
            del self._cancellations[stored.number]
            closing = [self._connections.close_soon(live) for live in servers.live.values()]
        await asyncio.wait(closing)  # The next run may need what a server holds, such as a port.
        run = _complete_record(stored.value, ended, servers.calls)
        write = partial(storage.write, workspace, partial(end_run, storage, stored, run))
        await outlast_outage(write)


class _RunServers:
    """The `SuiteServers` of one run. Each of its calls goes on record as an execution."""

    def __init__(
        self,
        live: Mapping[str, LiveServer],
        executions: Executions,
        background: Background,
        settings: SuiteRunRequest,
        caller: Mapping[str, str],
    ) -> None:
        self.live = live
        self.secrets = Secrets({})
        for server in live.values():
            self.secrets.include(server.secrets)
        self.calls: list[ExecutionRecord] = []
        self.cancellation = asyncio.Event()
        self._executions = executions
        self._background = background
        self._consent = _find_consent(settings)
        self._caller = caller

    async def find_tool(self, case: EvaluationTestCaseSnapshot) -> Subject | None:
        return await self.live[case.server_id].client.find_tool(case.tool_name)

    async def call(
        self, case: EvaluationTestCaseSnapshot, tool: Subject, execution_id: str
    ) -> SentCall:
        # A cancellation in the midst of a write would leave the call running on record for ever.
        making = self._background.start(self._make_call(case, tool, execution_id))
        try:
            sent, record = await asyncio.shield(making)
        except asyncio.CancelledError:
            if not self.cancellation.is_set():
                raise  # The replica is stopping.
            self._executions.stop(execution_id)
            sent, record = await making
        self.secrets.include(self.live[case.server_id].secrets)  # There may be a new token.
        self.calls.append(record.model_copy(update={"result": MISSING}))
        if record.status == "cancelled" and not self.cancellation.is_set():
            # Only this call was cancelled, and the engine's error would speak of the whole run.
            assert record.error is not MISSING
            return replace(sent, outcome=replace(sent.outcome, error=record.error))
        return sent

    async def _make_call(
        self, case: EvaluationTestCaseSnapshot, tool: Subject, execution_id: str
    ) -> EndedCall:
        request = ExecutionRequest(
            tool_name=case.tool_name,
            arguments=case.arguments,
            timeout_ms=case.timeout_ms,
            idempotency_key=execution_id,
        )
        if not tool.is_read_only:
            request = request.model_copy(update={"confirmation": self._consent})
        links = {"evaluation_run_id": execution_id.partition(".")[0], "test_case_id": case.id}
        live = self.live[case.server_id]
        call = PlannedCall(
            execution_id, live, tool, request, self._caller, links, self.cancellation.is_set
        )
        started = await self._executions.start(call)
        assert started.ending is not None
        return await started.ending


def _find_consent(settings: SuiteRunRequest) -> ExecutionConfirmationRequest:
    """Say, for the record of each call with effects, what has allowed it."""
    if settings.confirmation is not MISSING:
        return settings.confirmation
    if settings.only_effects is not MISSING:
        return ExecutionConfirmationRequest(acknowledged=True, acknowledgement="onlyEffects")
    return ExecutionConfirmationRequest(acknowledged=True, acknowledgement="allowEffects")


def _reword(result: EvaluationTestResult) -> EvaluationTestResult:
    """The engine's reason for a skip names an option of `stipula test`, which is no help here."""
    if result.error is MISSING or result.error.code != "confirmation_required":
        return result
    tool = result.test_case.tool_name
    message = f"{tool} is not marked read-only, and this run was not allowed to call it"
    return result.model_copy(update={"error": result.error.model_copy(update={"message": message})})


def _complete_record(
    started: EvaluationRun, ended: EvaluationRun, calls: list[ExecutionRecord]
) -> EvaluationRun:
    """Add what the engine does not know to its record of a run."""
    trace_ids: list[str] = []
    span_ids: list[str] = []
    for call in calls:
        if call.telemetry is not MISSING:
            trace_ids += call.telemetry.trace_ids
            span_ids += call.telemetry.span_ids
    telemetry = TelemetryCorrelation(
        evaluation_run_id=ended.id, trace_ids=list(dict.fromkeys(trace_ids)), span_ids=span_ids
    )
    assert ended.summary is not MISSING
    additions = {
        "workspace_id": started.workspace_id,
        "suite": started.suite,
        "results": [_reword(result) for result in ended.results],
        "summary": ended.summary.model_copy(update=sum_spending(calls)),
        "telemetry": telemetry,
    }
    return ended.model_copy(update=additions)


def end_run(storage: Storage, stored: Stored[EvaluationRun], ended: EvaluationRun) -> None:
    storage.update(stored, ended, owner=None)
    storage.delete(EARLY_RESULTS, parent=stored.number)


def with_results_so_far(storage: Storage, stored: Stored[EvaluationRun]) -> EvaluationRun:
    if stored.row.status != "running":
        return stored.value
    early = {each.row.id: each for each in storage.select(EARLY_RESULTS, parent=stored.number)}
    if not early:
        current = storage.reread(stored)
        if current.row.status != "running":
            return current.value  # Another replica has just ended it.
    results = [early[case.id].value for case in stored.value.test_cases if case.id in early]
    return stored.value.model_copy(update={"results": results})
