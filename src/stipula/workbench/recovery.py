"""Closing the records that a replica left open when it ended. Nothing is ever sent again."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from stipula.adapters.workbench.comparison import summarize
from stipula.adapters.workbench.judging import unjudged
from stipula.adapters.workbench.records import interruption, now
from stipula.workbench.connections import in_state
from stipula.workbench.journal import Journal
from stipula.workbench.refusals import RequestRefused
from stipula.workbench.runs import end_run, with_results_so_far
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import EXECUTIONS, RUNS, SERVERS, RecordTable
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    ExecutionRecord,
    Server,
)


def recover(storage: Storage, journal: Journal, *, is_leaving: bool = False) -> None:
    """A replica that `is_leaving` counts itself among those that have ended."""

    @cache
    def has_ended(owner: int) -> bool:
        is_ours = owner == storage.database.owner
        return is_leaving if is_ours else not storage.database.is_alive(owner)

    def close(table: RecordTable[Any], number: int, owner: int) -> None:
        if stored := storage.find(table, number=number, owner=owner):  # It may have been quicker.
            closers[table](stored)

    closers: dict[RecordTable[Any], Callable[[Any], None]] = {
        EXECUTIONS: partial(_close_execution, storage, journal),
        RUNS: partial(_close_run, storage),
        SERVERS: partial(_close_connection, storage),
    }
    for table in closers:
        for number, workspace, owner in storage.owned(table):
            if has_ended(owner):
                if table is EXECUTIONS and (server := storage.find(SERVERS, number=workspace)):
                    workspace = server.row.parent
                with suppress(RequestRefused):
                    storage.locked(workspace, partial(close, table, number, owner))


def _close_execution(storage: Storage, journal: Journal, stored: Stored[ExecutionRecord]) -> None:
    ending = {"status": "failed", "completed_at": now(), "error": interruption()}
    record = storage.update(stored, stored.value.model_copy(update=ending), owner=None)
    journal.add_update(stored.row.parent, record)


def _close_run(storage: Storage, stored: Stored[EvaluationRun]) -> None:
    run, error = with_results_so_far(storage, stored), interruption()
    known = {result.test_case.id: result for result in run.results}

    def unfinished(index: int, case: EvaluationTestCaseSnapshot) -> EvaluationTestResult:
        server = storage.find(SERVERS, parent=stored.row.parent, id=case.server_id)
        its_id = f"{run.id}.{index}"
        if server is None or not storage.select(EXECUTIONS, parent=server.number, id=its_id):
            return unjudged(case, "skipped", error)
        return unjudged(case, "error", error).model_copy(update={"execution_id": its_id})

    results = [known.get(x.id) or unfinished(index, x) for index, x in enumerate(run.test_cases)]
    ending = {"status": "failed", "completed_at": now(), "error": error, "results": results}
    end_run(storage, stored, run.model_copy(update={**ending, "summary": summarize(results)}))


def _close_connection(storage: Storage, stored: Stored[Server]) -> None:
    storage.update(stored, in_state(stored.value, "disconnected"), owner=None)
