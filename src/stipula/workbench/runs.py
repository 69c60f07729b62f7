"""Evaluation runs: the engine of `stipula test`, with each call an execution of the service."""

import asyncio
from collections.abc import Mapping
from functools import partial

from pydantic import MISSING

from stipula.adapters.workbench.calls import SentCall
from stipula.adapters.workbench.runner import SuiteRunner
from stipula.contract.model import Subject
from stipula.secrets.known import Secrets
from stipula.workbench.background import Background, persistently
from stipula.workbench.connections import LiveServer
from stipula.workbench.executions import Executions, PlannedCall
from stipula.workbench.spending import total_spending
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import EARLY_RESULTS
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    ExecutionConfirmationRequest,
    ExecutionRecord,
    ExecutionRequest,
    TelemetryCorrelation,
)

_BY_THE_SUITE = ExecutionConfirmationRequest(acknowledged=True, acknowledgement="allowEffects")


class SharedServers:
    """The `SuiteServers` of a run that uses the service's own connections."""

    def __init__(
        self,
        live: Mapping[str, LiveServer],
        executions: Executions,
        consent: ExecutionConfirmationRequest | MISSING,
        caller: Mapping[str, str],
    ) -> None:
        self.secrets = Secrets({})
        for each in live.values():
            self.secrets |= each.secrets
        self.calls: list[ExecutionRecord] = []
        self._live = live
        self._executions = executions
        self._consent = _BY_THE_SUITE if consent is MISSING else consent
        self._caller = caller

    async def find_tool(self, case: EvaluationTestCaseSnapshot) -> Subject | None:
        return await self._live[case.server_id].client.find_tool(case.tool_name)

    async def call(
        self, case: EvaluationTestCaseSnapshot, tool: Subject, execution_id: str
    ) -> SentCall:
        request = ExecutionRequest(
            tool_name=case.tool_name,
            arguments=case.arguments,
            timeout_ms=case.timeout_ms,
            confirmation=MISSING if tool.is_read_only else self._consent,
            idempotency_key=execution_id,
        )
        links = {"evaluation_run_id": execution_id.partition(".")[0], "test_case_id": case.id}
        live = self._live[case.server_id]
        call = PlannedCall(execution_id, live, tool, request, self._caller, links)
        _, sending = await self._executions.start(call)
        assert sending is not None
        sent, record = await sending
        self.secrets.include(live.secrets)  # The call may have brought a new token.
        self.calls.append(record.model_copy(update={"result": MISSING}))
        return sent


async def carry_out(
    storage: Storage,
    background: Background,
    stored: Stored[EvaluationRun],
    runner: SuiteRunner,
    servers: SharedServers,
) -> None:
    workspace = stored.row.parent

    def keep(result: EvaluationTestResult) -> None:
        its_id = result.test_case.id
        insert = partial(storage.insert, EARLY_RESULTS, result, parent=stored.number, id=its_id)
        background.watch(storage.write(workspace, insert))

    ended = await runner.run(asyncio.Event(), keep)
    assert ended.summary is not MISSING
    links = [call.telemetry for call in servers.calls if call.telemetry is not MISSING]
    telemetry = TelemetryCorrelation(
        evaluation_run_id=ended.id,
        trace_ids=list(dict.fromkeys(each for link in links for each in link.trace_ids)),
        span_ids=[each for link in links for each in link.span_ids],
    )
    run = ended.model_copy(
        update={
            "workspace_id": stored.value.workspace_id,
            "suite": stored.value.suite,
            "summary": ended.summary.model_copy(update=total_spending(servers.calls)),
            "telemetry": telemetry,
        }
    )
    await persistently(partial(storage.write, workspace, partial(end_run, storage, stored, run)))


def end_run(storage: Storage, stored: Stored[EvaluationRun], ended: EvaluationRun) -> None:
    storage.update(stored, ended, owner=None)
    storage.delete(EARLY_RESULTS, parent=stored.number)


def with_results_so_far(storage: Storage, stored: Stored[EvaluationRun]) -> EvaluationRun:
    if stored.row.status != "running":
        return stored.value
    early = {each.row.id: each for each in storage.select(EARLY_RESULTS, parent=stored.number)}
    if not early and (current := storage.reread(stored)).row.status != "running":
        return current.value  # Another replica has just ended it.
    results = [early[case.id].value for case in stored.value.test_cases if case.id in early]
    return stored.value.model_copy(update={"results": results})
