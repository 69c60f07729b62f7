"""Runs of test cases and suites, their comparison and their export."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import MISSING

from stipula.adapters.workbench import Suite, compare_runs, render_run
from stipula.adapters.workbench.records import now
from stipula.adapters.workbench.runner import SuiteRunner
from stipula.errors import StipulaError
from stipula.workbench.api.base import ApiMethods, reads, writes
from stipula.workbench.journal import numbered
from stipula.workbench.refusals import conflict, invalid
from stipula.workbench.runs import SharedServers, carry_out, with_results_so_far
from stipula.workbench.storage import Stored, new_id
from stipula.workbench.suite_files import stored_suite, suite_of
from stipula.workbench.tables import (
    EXECUTIONS,
    EXPORTS,
    PROTOCOL_EVENTS,
    RUNS,
    SERVERS,
    SUITES,
    TEST_CASES,
)
from stipula.workbench.telemetry import telemetry_of
from stipula_models import workbench as wire
from stipula_models.workbench.service import current_request


class EvaluationMethods(ApiMethods):
    async def test_cases_run(
        self, *, workspace_id: str, test_case_id: str, body: wire.TestCaseRunRequest
    ) -> wire.EvaluationRunAccepted:
        case = await self.read(self.find, TEST_CASES, workspace_id, test_case_id)
        alone = wire.EvaluationSuiteSnapshot(id=case.row.id, name="", test_case_ids=[], tags=[])
        gather = partial(suite_of, self.storage, alone, [case], {})
        return wire.EvaluationRunAccepted(run=await self._start(workspace_id, case, body, gather))

    async def suites_run(
        self, *, workspace_id: str, suite_id: str, body: wire.SuiteRunRequest
    ) -> wire.EvaluationRunAccepted:
        suite = await self.read(self.find, SUITES, workspace_id, suite_id)

        def gather() -> Suite:
            whole = stored_suite(self.storage, suite)
            if body.selected_test_case_ids is MISSING:
                return whole
            try:
                return whole.select(cases=body.selected_test_case_ids)
            except StipulaError as error:
                raise invalid("selectedTestCaseIds", str(error)) from None

        return wire.EvaluationRunAccepted(run=await self._start(workspace_id, suite, body, gather))

    async def _start(
        self,
        workspace_id: str,
        subject: Stored[Any],
        request: wire.SuiteRunRequest | wire.TestCaseRunRequest,
        gather: Callable[[], Suite],
    ) -> wire.EvaluationRun:
        """Start a run of a suite or a test case, or return the one that the same key started."""
        storage = self.storage
        workspace = subject.row.parent
        earlier = await self.read(storage.claimed, workspace, subject, request)
        if earlier:
            return await self.read(self._find_run, workspace, earlier)

        suite = await self.read(gather)
        live = {}
        for server_id in dict.fromkeys(case.server_id for case in suite.test_cases):
            server = await self.read(storage.get, SERVERS, workspace, server_id)
            live[server_id] = self.replica.connections.of(server)
        headers = current_request().headers
        servers = SharedServers(live, self.replica.executions, request.confirmation, headers)
        settings = wire.SuiteRunRequest.model_validate(request.model_dump(mode="json"))
        runner = SuiteRunner(suite, settings, servers)
        update: dict[str, object] = {"workspace_id": workspace_id}
        if isinstance(request, wire.TestCaseRunRequest):
            update["suite"] = MISSING
        run = runner.started.model_copy(update=update)

        def accept() -> wire.EvaluationRun | Stored[wire.EvaluationRun]:
            # Another request with this key may have come in the meantime.
            rival = storage.claim(workspace, subject, request, run.id)
            if rival:
                return self._find_run(workspace, rival)
            return storage.insert(RUNS, run, parent=workspace, owner=storage.database.owner)

        stored = await storage.write(workspace, accept)
        if not isinstance(stored, Stored):
            return stored
        background = self.replica.background
        background.work_on(stored, carry_out(storage, background, stored, runner, servers))
        return run

    def _find_run(self, workspace: int, its_id: str) -> wire.EvaluationRun:
        return with_results_so_far(self.storage, self.storage.get(RUNS, workspace, its_id))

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
        return self._find_run(self.find_workspace(workspace_id).number, evaluation_run_id)

    @reads
    def evaluation_runs_compare(
        self, *, workspace_id: str, body: wire.EvaluationComparisonRequest
    ) -> wire.EvaluationRunComparison:
        baseline = _require_ended(self.find(RUNS, workspace_id, body.baseline_run_id))
        candidate = _require_ended(self.find(RUNS, workspace_id, body.candidate_run_id))
        return compare_runs(baseline, candidate)

    @writes
    def evaluation_runs_export(
        self, *, workspace_id: str, evaluation_run_id: str, body: wire.EvaluationExportRequest
    ) -> wire.EvaluationExportAccepted:
        run = self.find(RUNS, workspace_id, evaluation_run_id)
        its_id = new_id()
        requested_at = now()
        earlier = self.storage.claim(run.row.parent, run, body, its_id)
        if earlier:
            export = self.storage.get(EXPORTS, run.number, earlier).value
            return wire.EvaluationExportAccepted(export=export)

        payload: wire.EvaluationExportPayload
        if body.format == "report":
            text = render_run(_require_ended(run), "markdown")
            payload = wire.EvaluationReportExportPayload(
                format="report", markdown=text, exported_at=now()
            )
            file_name = f"{run.row.id}.md"
            media_type = "text/markdown"
        else:
            payload = self._gather_data(run, body)
            text = payload.model_dump_json()
            file_name = f"{run.row.id}.json"
            media_type = "application/json"
        export = wire.EvaluationExport(
            id=its_id,
            run_id=run.row.id,
            format=body.format,
            status="ready",
            requested_at=requested_at,
            completed_at=now(),
            media_type=media_type,
            file_name=file_name,
            byte_size=len(text.encode()),
            sha256=hashlib.sha256(text.encode()).hexdigest(),
        )
        self.storage.insert(EXPORTS, export, parent=run.number, payload=payload.model_dump_json())
        return wire.EvaluationExportAccepted(export=export)

    @reads
    def evaluation_runs_read_export(
        self, *, workspace_id: str, evaluation_run_id: str, export_id: str
    ) -> wire.EvaluationExport:
        run = self.find(RUNS, workspace_id, evaluation_run_id)
        return self.storage.get(EXPORTS, run.number, export_id).value

    @reads
    def evaluation_runs_read_export_content(
        self, *, workspace_id: str, evaluation_run_id: str, export_id: str
    ) -> wire.EvaluationExportArtifact:
        run = self.find(RUNS, workspace_id, evaluation_run_id)
        export = self.storage.get(EXPORTS, run.number, export_id)
        text = self.storage.large_column(export, "payload") or ""
        payload = wire.adapter("EvaluationExportPayload").validate_json(text)
        return wire.EvaluationExportArtifact(export=export.value, payload=payload)

    def _gather_data(
        self, run: Stored[wire.EvaluationRun], request: wire.EvaluationExportRequest
    ) -> wire.EvaluationJsonExportPayload:
        storage = self.storage
        events = []
        telemetry = []
        servers = {x.row.id: x.number for x in storage.select(SERVERS, parent=run.row.parent)}
        for result in _require_ended(run).results:
            # The messages and spans of a server that has been deleted went with it.
            server = servers.get(result.test_case.server_id)
            if server is None or result.execution_id is MISSING:
                continue
            if request.include_protocol_events:
                call = result.execution_id
                events += storage.select(PROTOCOL_EVENTS, parent=server, execution_id=call)
            if request.include_telemetry:
                found = storage.find(EXECUTIONS, parent=server, id=result.execution_id)
                if found:
                    telemetry.append(telemetry_of(found.value, storage.large_column(found, "span")))
        events.sort(key=lambda event: event.number)
        return wire.EvaluationJsonExportPayload(
            format="json",
            run=run.value,
            protocol_events=[numbered(each) for each in events],
            telemetry=telemetry,
            exported_at=now(),
        )


def _require_ended(run: Stored[wire.EvaluationRun]) -> wire.EvaluationRun:
    if run.row.status == "running":
        raise conflict("busy", "The run has not ended.", run.row.id)
    return run.value
