"""What all of the API's methods share: the replica, the caller's records, and the store's thread.

A record is sought only under the one before it in its path, starting from the session. So no
method can reach another session's.
"""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, TypeVar

from pydantic import MISSING

from stipula.documents.json_types import JsonObject
from stipula.workbench.refusals import conflict, invalid
from stipula.workbench.replica import Replica
from stipula.workbench.storage import Paging, Stored
from stipula.workbench.tables import EXECUTIONS, SERVERS, WORKSPACES, RecordTable, Value
from stipula_models.workbench import Server, WorkbenchSession, Workspace
from stipula_models.workbench.service import Service, current_request

_Methods = TypeVar("_Methods", bound="ApiMethods")
_Keywords = ParamSpec("_Keywords")
_Result = TypeVar("_Result")


class Page(NamedTuple, Generic[Value]):
    rows: list[Stored[Value]]
    next_cursor: str | MISSING


class ApiMethods(Service):
    """The base of each part of the API. Its plain methods are for use on the store's thread."""

    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.storage = replica.storage

    async def read(self, work: Callable[..., _Result], *arguments: Any) -> _Result:
        """Run `work` on the store's thread, where it can still reach the request."""
        return await self.storage.read(partial(copy_context().run, work, *arguments))

    def find_session(self) -> Stored[WorkbenchSession]:
        session: Stored[WorkbenchSession] = current_request().auth["SessionCookie"]
        return session

    def find_workspace(self, workspace_id: str) -> Stored[Workspace]:
        return self.storage.get(WORKSPACES, self.find_session().number, workspace_id)

    def find(self, table: RecordTable[Value], workspace_id: str, its_id: str) -> Stored[Value]:
        """Find a record that lies directly in a workspace."""
        return self.storage.get(table, self.find_workspace(workspace_id).number, its_id)

    async def read_server(self, workspace_id: str, server_id: str) -> Stored[Server]:
        return await self.read(self.find, SERVERS, workspace_id, server_id)

    def select_page(
        self,
        table: RecordTable[Value],
        cursor: str | MISSING,
        limit: int,
        *,
        newest_first: bool = False,
        **columns: object,
    ) -> Page[Value]:
        """Select the rows after `cursor`. A column that is `MISSING` matches every row."""
        after = None
        if cursor is not MISSING and cursor:
            if not re.fullmatch("[0-9]{1,18}", cursor):
                raise invalid("cursor", "must be the nextCursor of an earlier page")
            after = int(cursor)
        wanted = {name: value for name, value in columns.items() if value is not MISSING}
        # One row more shows whether there is another page.
        rows = self.storage.select(table, Paging(limit + 1, after, newest_first), **wanted)
        if len(rows) <= limit:
            return Page(rows, MISSING)
        return Page(rows[:limit], str(rows[limit - 1].number))

    def follow(
        self,
        log: RecordTable[Any],
        server: Stored[Server],
        execution_id: str | MISSING,
        in_header: str | MISSING,
        in_query: str | MISSING,
    ) -> AsyncIterator[JsonObject]:
        """Stream a server's log, after the last event that the header or else the query names."""
        only = None
        if execution_id is not MISSING:
            only = self.storage.get(EXECUTIONS, server.number, execution_id).row.id
        # A browser's EventSource can name a start only in the URL.
        named = [each for each in (in_header, in_query) if each is not MISSING and each]
        return self.replica.journal.follow(log, server, next(iter(named), ""), only)

    def require_idle(self, server: Stored[Server]) -> None:
        for status in ("running", "cancelling"):
            execution = self.storage.find(EXECUTIONS, parent=server.number, status=status)
            if execution:
                raise conflict("busy", "A call is under way. Cancel it first.", execution.row.id)


def reads(
    method: Callable[Concatenate[_Methods, _Keywords], _Result],
) -> Callable[Concatenate[_Methods, _Keywords], Awaitable[_Result]]:
    """Make a plain method run on the store's thread."""

    @wraps(method)
    async def run(
        self: _Methods, /, *arguments: _Keywords.args, **keywords: _Keywords.kwargs
    ) -> _Result:
        return await self.read(lambda: method(self, *arguments, **keywords))

    return run


def writes(
    method: Callable[Concatenate[_Methods, _Keywords], _Result],
) -> Callable[Concatenate[_Methods, _Keywords], Awaitable[_Result]]:
    """Make a plain method run on the store's thread as one write, which holds its workspace."""

    @wraps(method)
    def locked(
        self: _Methods, /, *arguments: _Keywords.args, **keywords: _Keywords.kwargs
    ) -> _Result:
        # The workspace is held first, so that all that the method reads stays as it was read.
        workspace = None
        if "workspace_id" in keywords:
            workspace = self.find_workspace(str(keywords["workspace_id"])).number
        return self.storage.locked(workspace, lambda: method(self, *arguments, **keywords))

    return reads(locked)
