"""Makes files of the runs that have ended."""

import hashlib

from pydantic import MISSING

from stipula.adapters.workbench import render_run
from stipula.adapters.workbench.records import now
from stipula.workbench.api.base import ApiMethods, reads, writes
from stipula.workbench.api.runs import require_ended
from stipula.workbench.editing import new_id
from stipula.workbench.journal import with_number_as_id
from stipula.workbench.storage import Stored
from stipula.workbench.tables import EXECUTIONS, EXPORTS, PROTOCOL_EVENTS, RUNS, SERVERS
from stipula.workbench.telemetry import describe_telemetry
from stipula_models import workbench as wire


class ExportMethods(ApiMethods):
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
            text = render_run(_name_cases(require_ended(run)), "markdown")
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
        text = self.storage.read_large_column(export, "payload") or ""
        payload = wire.adapter("EvaluationExportPayload").validate_json(text)
        return wire.EvaluationExportArtifact(export=export.value, payload=payload)

    def _gather_data(
        self, run: Stored[wire.EvaluationRun], request: wire.EvaluationExportRequest
    ) -> wire.EvaluationJsonExportPayload:
        storage = self.storage
        events = []
        telemetry = []
        stored_servers = storage.select(SERVERS, parent=run.row.parent)
        servers = {server.row.id: server.number for server in stored_servers}
        for result in require_ended(run).results:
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
                    span = storage.read_large_column(found, "span")
                    telemetry.append(describe_telemetry(found.value, span))
        events.sort(key=lambda event: event.number)
        return wire.EvaluationJsonExportPayload(
            format="json",
            run=run.value,
            protocol_events=[with_number_as_id(each) for each in events],
            telemetry=telemetry,
            exported_at=now(),
        )


def _name_cases(run: wire.EvaluationRun) -> wire.EvaluationRun:
    """A report calls a test case by its id, but here that keeps the name that it had at first."""
    results = []
    for result in run.results:
        case = result.test_case.model_copy(update={"id": result.test_case.name})
        results.append(result.model_copy(update={"test_case": case}))
    return run.model_copy(update={"results": results})
