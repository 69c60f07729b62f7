"""Closes the records that a replica left open when it ended. Nothing is ever sent again."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from stipula.adapters.workbench.comparison import summarize
from stipula.adapters.workbench.judging import unjudged
from stipula.adapters.workbench.records import interruption, new_error, now
from stipula.workbench.journal import Journal
from stipula.workbench.refusals import RequestRefused
from stipula.workbench.runs import end_run, with_results_so_far
from stipula.workbench.servers import with_status
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import EXECUTIONS, QUESTIONS, RUNS, SERVERS, RecordTable
from stipula_models.workbench import (
    EvaluationRun,
    EvaluationTestCaseSnapshot,
    EvaluationTestResult,
    ExecutionRecord,
    Question,
    Server,
)


class Recovery:
    """Finds the rows whose owner has ended, and closes each. It is for the store's thread."""

    def __init__(self, storage: Storage, journal: Journal) -> None:
        self._storage = storage
        self._journal = journal
        self._closers: dict[RecordTable[Any], Callable[[Any], None]] = {
            EXECUTIONS: self._close_execution,
            RUNS: self._close_run,
            SERVERS: self._close_connection,
            QUESTIONS: self._close_question,
        }

    def run(self, *, is_leaving: bool = False) -> None:
        """A replica that `is_leaving` counts itself among those that have ended."""
        database = self._storage.database
        has_ended = {database.owner: is_leaving}
        for table in self._closers:
            for row in self._storage.list_owned(table):
                owner = row.owner
                if owner not in has_ended:
                    has_ended[owner] = not database.is_alive(owner)
                if has_ended[owner]:
                    with suppress(RequestRefused):  # It has been deleted meanwhile.
                        close = partial(self._close, table, row.number, owner)
                        self._storage.locked(self._find_workspace(table, row.parent), close)

    def _find_workspace(self, table: RecordTable[Any], parent: int) -> int | None:
        if table in (RUNS, SERVERS):
            return parent
        server = self._storage.find(SERVERS, number=parent)
        if server is None:
            return None
        return int(server.row.parent)

    def _close(self, table: RecordTable[Any], number: int, owner: int) -> None:
        stored = self._storage.find(table, number=number, owner=owner)
        if stored:  # Otherwise another replica was quicker.
            self._closers[table](stored)

    def _close_execution(self, stored: Stored[ExecutionRecord]) -> None:
        ending = {"status": "failed", "completed_at": now(), "error": interruption()}
        record = self._storage.update(stored, stored.value.model_copy(update=ending), owner=None)
        self._journal.add_update(stored.row.parent, record)

    def _close_run(self, stored: Stored[EvaluationRun]) -> None:
        run = with_results_so_far(self._storage, stored)
        known = {result.test_case.id: result for result in run.results}
        results = []
        for index, case in enumerate(run.test_cases):
            if case.id in known:
                results.append(known[case.id])
            else:
                results.append(self._give_up(stored.row.parent, case, f"{run.id}.{index}"))
        ending = {
            "status": "failed",
            "completed_at": now(),
            "error": interruption(),
            "results": results,
            "summary": summarize(results),
        }
        end_run(self._storage, stored, run.model_copy(update=ending))

    def _give_up(
        self, workspace: int, case: EvaluationTestCaseSnapshot, execution_id: str
    ) -> EvaluationTestResult:
        """Make the result of a test case that had none. Its call may have been sent, or not."""
        server = self._storage.find(SERVERS, parent=workspace, id=case.server_id)
        call = None
        if server:
            call = self._storage.find(EXECUTIONS, parent=server.number, id=execution_id)
        if call:
            result = unjudged(case, "error", interruption())
            return result.model_copy(update={"execution_id": execution_id})
        reason = "the run's process ended before this test case was sent"
        return unjudged(case, "skipped", new_error("internal", "interrupted", reason))

    def _close_connection(self, stored: Stored[Server]) -> None:
        self._storage.update(stored, with_status(stored.value, "disconnected"), owner=None)

    def _close_question(self, stored: Stored[Question]) -> None:
        self._storage.delete(QUESTIONS, number=stored.number)
