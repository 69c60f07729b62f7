"""Runs of test cases and suites, their comparison and their export."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import MISSING
from starlette.requests import Request

from stipula.adapters.workbench import Suite, compare_runs, render_run
from stipula.adapters.workbench.records import now
from stipula.adapters.workbench.runner import SuiteRunner
from stipula.errors import StipulaError
from stipula.workbench.api.suites import CASE, SUITE
from stipula.workbench.journal import numbered
from stipula.workbench.refusals import conflict, invalid
from stipula.workbench.replica import Replica
from stipula.workbench.routing import WORKSPACE, OperationTable, page, query
from stipula.workbench.runs import SharedServers, carry_out, with_results_so_far
from stipula.workbench.storage import Stored, new_id
from stipula.workbench.suite_files import stored_suite, suite_of
from stipula.workbench.tables import EXECUTIONS, EXPORTS, PROTOCOL_EVENTS, RUNS, SERVERS
from stipula.workbench.telemetry import telemetry_of
from stipula_models import workbench as wire

_RUN = f"{WORKSPACE}/evaluation-runs/{{evaluationRunId}}"
_EXPORT = f"{_RUN}/exports/{{exportId}}"

operation = OperationTable()


@operation("POST", f"{CASE}/run", 202)
async def run_case(
    replica: Replica,
    http: Request,
    workspace: Stored[wire.Workspace],
    case: Stored[wire.TestCase],
    request: wire.TestCaseRunRequest,
) -> wire.EvaluationRunAccepted:
    alone = wire.EvaluationSuiteSnapshot(id=case.row.id, name="", test_case_ids=[], tags=[])
    gather = partial(suite_of, replica.storage, alone, [case], {})
    return await _start(replica, http, workspace, case, request, gather)


@operation("POST", f"{SUITE}/run", 202)
async def run_suite(
    replica: Replica,
    http: Request,
    workspace: Stored[wire.Workspace],
    suite: Stored[wire.TestSuite],
    request: wire.SuiteRunRequest,
) -> wire.EvaluationRunAccepted:
    def gather() -> Suite:
        whole, chosen = stored_suite(replica.storage, suite), request.selected_test_case_ids
        try:
            return whole if chosen is MISSING else whole.select(cases=chosen)
        except StipulaError as error:
            raise invalid("selectedTestCaseIds", str(error)) from None

    return await _start(replica, http, workspace, suite, request, gather)


async def _start(
    replica: Replica,
    http: Request,
    workspace: Stored[wire.Workspace],
    subject: Stored[Any],
    request: wire.SuiteRunRequest | wire.TestCaseRunRequest,
    gather: Callable[[], Suite],
) -> wire.EvaluationRunAccepted:
    storage, key = replica.storage, (workspace.number, subject, request)

    def earlier(its_id: str) -> wire.EvaluationRun:
        return with_results_so_far(storage, storage.get(RUNS, workspace.number, its_id))

    def prepare() -> wire.EvaluationRun | tuple[Suite, list[Stored[wire.Server]]]:
        if its_id := storage.claimed(*key):
            return earlier(its_id)
        suite = gather()
        used = dict.fromkeys(case.server_id for case in suite.test_cases)
        return suite, [storage.get(SERVERS, workspace.number, name) for name in used]

    if not isinstance(prepared := await storage.read(prepare), tuple):
        return wire.EvaluationRunAccepted(run=prepared)
    live = {server.row.id: replica.connections.of(server) for server in prepared[1]}
    servers = SharedServers(live, replica.executions, request.confirmation, http.headers)
    settings = wire.SuiteRunRequest.model_validate(request.model_dump(mode="json"))
    runner = SuiteRunner(prepared[0], settings, servers)
    suite = runner.started.suite if isinstance(request, wire.SuiteRunRequest) else MISSING
    run = runner.started.model_copy(update={"workspace_id": workspace.row.id, "suite": suite})

    def accept() -> wire.EvaluationRun | Stored[wire.EvaluationRun]:
        if its_id := storage.claim(*key, run.id):
            return earlier(its_id)
        return storage.insert(RUNS, run, parent=workspace.number, owner=storage.database.owner)

    if not isinstance(stored := await storage.write(workspace.number, accept), Stored):
        return wire.EvaluationRunAccepted(run=stored)
    replica.background.work_on(
        stored, carry_out(storage, replica.background, stored, runner, servers)
    )
    return wire.EvaluationRunAccepted(run=run)


@operation("GET", f"{WORKSPACE}/evaluation-runs")
def list_runs(
    replica: Replica, http: Request, workspace: Stored[wire.Workspace]
) -> wire.EvaluationRunPage:
    which = {"parent": workspace.number, "status": query(http, "status", "EvaluationRunStatus")}
    stored, cursor = page(replica, http, RUNS, newest_first=True, **which)
    runs = [with_results_so_far(replica.storage, each) for each in stored]
    return wire.EvaluationRunPage(runs=runs, next_cursor=cursor)


@operation("GET", _RUN)
def read_run(replica: Replica, run: Stored[wire.EvaluationRun]) -> wire.EvaluationRun:
    return with_results_so_far(replica.storage, run)


@operation("POST", f"{WORKSPACE}/evaluation-runs/compare")
def compare(
    replica: Replica, workspace: Stored[wire.Workspace], request: wire.EvaluationComparisonRequest
) -> wire.EvaluationRunComparison:
    ids = (request.baseline_run_id, request.candidate_run_id)
    return compare_runs(*(_ended(replica.storage.get(RUNS, workspace.number, x)) for x in ids))


@operation("POST", f"{_RUN}/export", 202)
def create_export(
    replica: Replica, run: Stored[wire.EvaluationRun], request: wire.EvaluationExportRequest
) -> wire.EvaluationExportAccepted:
    storage, its_id, requested_at = replica.storage, new_id(), now()
    if earlier := storage.claim(run.row.parent, run, request, its_id):
        return wire.EvaluationExportAccepted(export=storage.get(EXPORTS, run.number, earlier).value)
    payload: wire.EvaluationExportPayload
    if request.format == "report":
        text, suffix, media_type = render_run(_ended(run), "markdown"), "md", "text/markdown"
        payload = wire.EvaluationReportExportPayload(
            format="report", markdown=text, exported_at=now()
        )
    else:
        payload = _as_data(replica, run, request)
        text, suffix, media_type = payload.model_dump_json(), "json", "application/json"
    export = wire.EvaluationExport(
        id=its_id,
        run_id=run.row.id,
        format=request.format,
        status="ready",
        requested_at=requested_at,
        completed_at=now(),
        media_type=media_type,
        file_name=f"{run.row.id}.{suffix}",
        byte_size=len(text.encode()),
        sha256=hashlib.sha256(text.encode()).hexdigest(),
    )
    storage.insert(EXPORTS, export, parent=run.number, payload=payload.model_dump_json())
    return wire.EvaluationExportAccepted(export=export)


@operation("GET", _EXPORT)
def read_export(export: Stored[wire.EvaluationExport]) -> wire.EvaluationExport:
    return export.value


@operation("GET", f"{_EXPORT}/content")
def read_export_content(
    replica: Replica, export: Stored[wire.EvaluationExport]
) -> wire.EvaluationExportArtifact:
    text = replica.storage.large_column(export, "payload") or ""
    payload = wire.adapter("EvaluationExportPayload").validate_json(text)
    return wire.EvaluationExportArtifact(export=export.value, payload=payload)


def _ended(run: Stored[wire.EvaluationRun]) -> wire.EvaluationRun:
    if run.row.status == "running":
        raise conflict("busy", "The run has not ended.", run.row.id)
    return run.value


def _as_data(
    replica: Replica, run: Stored[wire.EvaluationRun], request: wire.EvaluationExportRequest
) -> wire.EvaluationJsonExportPayload:
    """The messages and spans of a server that has been deleted went with it."""
    storage, events, telemetry = replica.storage, [], []
    servers = {each.row.id: each.number for each in storage.select(SERVERS, parent=run.row.parent)}
    for result in _ended(run).results:
        server, call = servers.get(result.test_case.server_id), result.execution_id
        if server is None or call is MISSING:
            continue
        if request.include_protocol_events:
            events += storage.select(PROTOCOL_EVENTS, parent=server, execution_id=call)
        if request.include_telemetry and (
            found := storage.find(EXECUTIONS, parent=server, id=call)
        ):
            telemetry.append(telemetry_of(found.value, storage.large_column(found, "span")))
    return wire.EvaluationJsonExportPayload(
        format="json",
        run=run.value,
        protocol_events=[numbered(each) for each in sorted(events, key=lambda x: x.number)],
        telemetry=telemetry,
        exported_at=now(),
    )
