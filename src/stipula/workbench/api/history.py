"""Lists, searches and purges the calls, messages and runs of the past."""

import json
from functools import partial

from pydantic import MISSING
from sqlalchemy import ColumnElement

from stipula.workbench import purging
from stipula.workbench.api.base import ApiMethods, reads
from stipula.workbench.journal import with_number_as_id
from stipula.workbench.storage import Stored
from stipula.workbench.tables import EXECUTIONS, PROTOCOL_EVENTS, RUNS, SERVERS
from stipula_models.workbench import (
    CallOutline,
    CallOutlinePage,
    ExecutionRecord,
    ProtocolEventPage,
    PurgeOutcome,
    PurgeRequest,
    RunOutline,
    RunOutlinePage,
    Workspace,
)


class HistoryMethods(ApiMethods):
    @reads
    def history_list_calls(
        self, *, workspace_id: str, server_id: str, cursor: str | MISSING, limit: int
    ) -> CallOutlinePage:
        server = self.find(SERVERS, workspace_id, server_id)
        page = self.select_page(
            EXECUTIONS, cursor, limit, newest_first=True, without_bodies=True, parent=server.number
        )
        calls = [CallOutline.model_validate_json(each.row.outline) for each in page.rows]
        return CallOutlinePage(calls=calls, next_cursor=page.next_cursor)

    @reads
    def history_read_unmasked(
        self, *, workspace_id: str, server_id: str, execution_id: str
    ) -> ExecutionRecord:
        server = self.find(SERVERS, workspace_id, server_id)
        stored = self.storage.get(EXECUTIONS, server.number, execution_id)
        return self.replica.executions.unmasked.get(execution_id) or stored.value

    @reads
    def history_search_messages(
        self,
        *,
        workspace_id: str,
        server_id: str,
        text: str | MISSING,
        only_logs: bool,
        execution_id: str | MISSING,
        cursor: str | MISSING,
        limit: int,
    ) -> ProtocolEventPage:
        server = self.find(SERVERS, workspace_id, server_id)
        conditions: list[ColumnElement[bool]] = []
        if text is not MISSING:
            as_stored = json.dumps(text, ensure_ascii=False)[1:-1]
            conditions.append(_holds(as_stored))
        if only_logs:
            is_stderr = _holds('"method":"stderr"')
            conditions.append(is_stderr | _holds('"method":"notifications/message"'))
        page = self.select_page(
            PROTOCOL_EVENTS,
            cursor,
            limit,
            *conditions,
            newest_first=True,
            parent=server.number,
            execution_id=execution_id,
        )
        events = [with_number_as_id(each) for each in page.rows]
        return ProtocolEventPage(events=events, next_cursor=page.next_cursor)

    @reads
    def history_list_runs(
        self, *, workspace_id: str, before: str | MISSING, cursor: str | MISSING, limit: int
    ) -> RunOutlinePage:
        workspace = self.find_workspace(workspace_id)
        runs = RUNS.sql.c
        conditions: list[ColumnElement[bool]] = []
        if before is not MISSING:
            later = self.storage.get(RUNS, workspace.number, before)
            conditions.append(runs.number < later.number)
            conditions.append(runs.subject == later.row.subject)
            conditions.append(runs.status == "completed")
        page = self.select_page(
            RUNS,
            cursor,
            limit,
            *conditions,
            newest_first=True,
            without_bodies=True,
            parent=workspace.number,
        )
        outlines = [RunOutline.model_validate_json(each.row.outline) for each in page.rows]
        return RunOutlinePage(runs=outlines, next_cursor=page.next_cursor)

    async def history_purge(self, *, workspace_id: str, body: PurgeRequest) -> PurgeOutcome:
        workspace = await self.read(self.find_workspace, workspace_id)
        outcome = await self.storage.write(workspace.number, partial(self._purge, workspace, body))
        await self.read(purging.reclaim_space, self.storage)
        return outcome

    def _purge(self, workspace: Stored[Workspace], request: PurgeRequest) -> PurgeOutcome:
        cutoff = purging.find_cutoff(request.older_than_days)
        if request.server_id is MISSING:
            servers = self.storage.select(SERVERS, parent=workspace.number)
        else:
            servers = [self.storage.get(SERVERS, workspace.number, request.server_id)]
        calls = sum(purging.purge_calls(self.storage, each.number, cutoff) for each in servers)
        runs = 0
        if request.include_runs:
            runs = purging.purge_runs(self.storage, workspace.number, cutoff)
        return PurgeOutcome(calls=calls, runs=runs)


def _holds(text: str) -> ColumnElement[bool]:
    return PROTOCOL_EVENTS.sql.c.body.icontains(text, autoescape=True)
