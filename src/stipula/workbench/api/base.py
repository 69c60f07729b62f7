"""Holds what all of the API's methods share: the replica, its records, and the store's thread."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, TypeVar

from pydantic import MISSING
from sqlalchemy import ColumnElement

from stipula.documents.json_types import JsonObject
from stipula.workbench.refusals import invalid
from stipula.workbench.replica import Replica
from stipula.workbench.servers import with_status
from stipula.workbench.storage import Paging, Stored
from stipula.workbench.tables import EXECUTIONS, SERVERS, WORKSPACES, RecordTable, Value
from stipula_models.workbench import Server, Workspace
from stipula_models.workbench.service import Service

_SECONDS_OF_PATIENCE = 5
"""A connection that takes longer to open or close goes on after the reply."""

_Methods = TypeVar("_Methods", bound="ApiMethods")
_Keywords = ParamSpec("_Keywords")
_Result = TypeVar("_Result")


class Page(NamedTuple, Generic[Value]):
    rows: list[Stored[Value]]
    next_cursor: str | MISSING


class ApiMethods(Service):
    """The base of each part of the API. Its plain methods are for use on the store's thread.

    A record is sought only under the one before it in its path.
    """

    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.storage = replica.storage

    async def read(self, work: Callable[..., _Result], *arguments: Any) -> _Result:
        """Run `work` on the store's thread, where it can still reach the request."""
        return await self.storage.read(partial(copy_context().run, work, *arguments))

    def find_workspace(self, workspace_id: str) -> Stored[Workspace]:
        return self.storage.get(WORKSPACES, self.replica.sessions.owner.number, workspace_id)

    def find(self, table: RecordTable[Value], workspace_id: str, its_id: str) -> Stored[Value]:
        """Find a record that lies directly in a workspace."""
        return self.storage.get(table, self.find_workspace(workspace_id).number, its_id)

    async def read_server(self, workspace_id: str, server_id: str) -> Stored[Server]:
        return await self.read(self.find, SERVERS, workspace_id, server_id)

    def find_repeated(
        self, table: RecordTable[Value], parent: Stored[Any], request: Any, new_id: str
    ) -> Stored[Value] | None:
        """Take a request's idempotency key for `new_id`, or find what it has made before."""
        if request.idempotency_key is MISSING:
            return None
        scope = 0  # A workspace's own key lies in no workspace.
        if parent.table is WORKSPACES:
            scope = parent.number
        earlier = self.storage.claim(scope, parent, request, new_id)
        if earlier is None:
            return None
        return self.storage.get(table, parent.number, earlier)

    def select_page(
        self,
        table: RecordTable[Value],
        cursor: str | MISSING,
        limit: int,
        *conditions: ColumnElement[bool],
        newest_first: bool = False,
        without_bodies: bool = False,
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
        paging = Paging(limit + 1, after, newest_first, without_bodies)
        rows = self.storage.select(table, paging, *conditions, **wanted)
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
        last_event_id = ""
        if in_header is not MISSING and in_header:
            last_event_id = in_header
        elif in_query is not MISSING:  # A browser's EventSource can name a start only in the URL.
            last_event_id = in_query
        return self.replica.journal.follow(log, server, last_event_id, only)

    async def end_connections(self, server: Stored[Server], *, stay_off: bool) -> Stored[Server]:
        """End the server's connections: here at once, and at other replicas at their review."""

        def write() -> Stored[Server]:
            current = self.storage.reread(server)
            value = with_status(current.value, "disconnected")
            generation = current.row.generation + 1
            self.storage.update(
                current, value, owner=None, generation=generation, is_switched_off=stay_off
            )
            return self.storage.reread(server)

        switched = await self.storage.write(server.row.parent, write)
        await wait_briefly(self.replica.connections.end(server.number))
        return switched


async def wait_briefly(task: asyncio.Task[None] | None) -> None:
    if task:
        await asyncio.wait([task], timeout=_SECONDS_OF_PATIENCE)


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
