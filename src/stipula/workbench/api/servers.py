"""Servers: their configuration, connection, lists and protocol events."""

import asyncio
import math
from collections.abc import AsyncIterator
from functools import partial

from pydantic import MISSING

from stipula.adapters.workbench.records import keepable, now
from stipula.connections.errors import ServerError, TransportError
from stipula.contract.kinds import LISTINGS
from stipula.documents.json_types import JsonObject
from stipula.workbench.api.base import ApiMethods, reads, writes
from stipula.workbench.connections import in_state, new_server
from stipula.workbench.journal import numbered
from stipula.workbench.refusals import RequestRefused, conflict
from stipula.workbench.storage import Stored, edited, new_id
from stipula.workbench.tables import DISCOVERIES, PREFERENCES, PROTOCOL_EVENTS, SERVERS, TEST_CASES
from stipula_models.workbench import (
    DiscoverySnapshot,
    ProtocolEventPage,
    Server,
    ServerActionAccepted,
    ServerCreateRequest,
    ServerListResponse,
    ServerUpdateRequest,
)

_SECONDS_OF_PATIENCE = 5
"""A connection that takes longer to open or close goes on after the reply."""


class ServerMethods(ApiMethods):
    @reads
    def servers_list(self, *, workspace_id: str) -> ServerListResponse:
        servers = self.storage.select(SERVERS, parent=self.find_workspace(workspace_id).number)
        return ServerListResponse(servers=[each.value for each in servers])

    async def servers_create(self, *, workspace_id: str, body: ServerCreateRequest) -> Server:
        workspace = await self.read(self.find_workspace, workspace_id)
        self.replica.policy.target(body.configuration)
        value = new_server(workspace.row.id, new_id(body.name), body.name, body.configuration)
        value = value.model_copy(update={"description": body.description})
        insert = partial(self.storage.insert, SERVERS, value, parent=workspace.number)
        server = await self.storage.write(workspace.number, insert)
        if not body.auto_connect:
            return value
        return (await self._open(server)).server

    @reads
    def servers_read(self, *, workspace_id: str, server_id: str) -> Server:
        return self.find(SERVERS, workspace_id, server_id).value

    @writes
    def servers_update(
        self, *, workspace_id: str, server_id: str, body: ServerUpdateRequest
    ) -> Server:
        server = self.find(SERVERS, workspace_id, server_id)
        value = edited(server.value, body)
        if value.configuration.model_dump() == server.value.configuration.model_dump():
            return self.storage.update(server, value)
        self.replica.policy.target(value.configuration)
        self.require_idle(server)
        self.storage.delete(DISCOVERIES, parent=server.number)
        forgotten = {"initialization": MISSING, "recent_error": MISSING}
        value = in_state(value, "disconnected", forgotten)
        return self.storage.update(server, value, owner=None, generation=server.row.generation + 1)

    async def servers_delete(self, *, workspace_id: str, server_id: str) -> None:
        server = await self.read_server(workspace_id, server_id)
        await self.storage.write(server.row.parent, partial(self._delete, server))
        await _wait_briefly(self.replica.connections.end(server.number))

    def _delete(self, server: Stored[Server]) -> None:
        workspace = server.row.parent
        self.require_idle(server)
        case = self.storage.find(TEST_CASES, parent=workspace, server_id=server.row.id)
        if case:
            raise conflict("in-use", f"The test case {case.value.name} calls it.", case.row.id)
        self.storage.delete(SERVERS, number=server.number)
        preferences = self.storage.find(PREFERENCES, parent=workspace)
        if preferences and preferences.value.selected_server_id == server.row.id:
            nothing = {"selected_server_id": MISSING, "selected_tool_name": MISSING}
            self.storage.update(preferences, preferences.value.model_copy(update=nothing))

    async def servers_connect(self, *, workspace_id: str, server_id: str) -> ServerActionAccepted:
        server = await self.read_server(workspace_id, server_id)
        if server.row.is_switched_off:
            server = await self._switch(server, off=False)
        return await self._open(server)

    async def servers_disconnect(
        self, *, workspace_id: str, server_id: str
    ) -> ServerActionAccepted:
        server = await self._switch(await self.read_server(workspace_id, server_id), off=True)
        return ServerActionAccepted(server=server.value)

    async def servers_reconnect(self, *, workspace_id: str, server_id: str) -> ServerActionAccepted:
        server = await self._switch(await self.read_server(workspace_id, server_id), off=False)
        return await self._open(server)

    async def _switch(self, server: Stored[Server], *, off: bool) -> Stored[Server]:
        """End the server's connections: here at once, and at other replicas at their review."""

        def write() -> Stored[Server]:
            current = self.storage.reread(server)
            value = in_state(current.value, "disconnected")
            generation = current.row.generation + 1
            self.storage.update(
                current, value, owner=None, generation=generation, is_switched_off=off
            )
            return self.storage.reread(server)

        switched = await self.storage.write(server.row.parent, write)
        await _wait_briefly(self.replica.connections.end(server.number))
        return switched

    async def _open(self, server: Stored[Server]) -> ServerActionAccepted:
        await _wait_briefly([self.replica.connections.open(server)])
        current = await self.read(self.storage.reread, server)
        return ServerActionAccepted(server=current.value)

    async def servers_read_discovery(
        self, *, workspace_id: str, server_id: str
    ) -> DiscoverySnapshot:
        server = await self.read_server(workspace_id, server_id)
        stored = await self.read(partial(self.storage.find, DISCOVERIES, parent=server.number))
        if stored:
            return stored.value
        return await self._discover(server)

    async def servers_refresh_discovery(
        self, *, workspace_id: str, server_id: str
    ) -> DiscoverySnapshot:
        return await self._discover(await self.read_server(workspace_id, server_id))

    async def _discover(self, server: Stored[Server]) -> DiscoverySnapshot:
        live = self.replica.connections.of(server)
        started_at = now()
        try:
            described = await live.client.describe()
        except ServerError as error:
            if live.client.failure or isinstance(error, TransportError):
                raise live.unreachable(error) from None
            raise RequestRefused(502, str(error), dependency=server.row.id) from None

        moment = now()
        hide = live.secrets.distinctive().hide_in
        fields = {"serverId": server.row.id, "startedAt": started_at, "completedAt": moment}
        for section in LISTINGS:
            fields[section] = {
                "items": [keepable(hide(entry), math.inf) for entry in described[section]],
                "count": len(described[section]),
                "complete": True,
                "discoveredAt": moment,
            }
        snapshot = DiscoverySnapshot.model_validate(fields)

        def keep() -> None:
            # The server may have been given another configuration while it was being asked.
            if self.storage.reread(server).row.generation == live.stored.row.generation:
                self.storage.put(DISCOVERIES, server.number, snapshot)

        await self.replica.journal.write(server, keep)
        return snapshot

    @reads
    def servers_list_protocol_events(
        self, *, workspace_id: str, server_id: str, cursor: str | MISSING, limit: int
    ) -> ProtocolEventPage:
        server = self.find(SERVERS, workspace_id, server_id)
        page = self.select_page(PROTOCOL_EVENTS, cursor, limit, parent=server.number)
        events = [numbered(each) for each in page.rows]
        return ProtocolEventPage(events=events, next_cursor=page.next_cursor)

    @reads
    def servers_stream_protocol_events(
        self,
        *,
        workspace_id: str,
        server_id: str,
        execution_id: str | MISSING,
        last_event_id: str | MISSING,
        last_event_id_query: str | MISSING,
    ) -> AsyncIterator[JsonObject]:
        server = self.find(SERVERS, workspace_id, server_id)
        return self.follow(
            PROTOCOL_EVENTS, server, execution_id, last_event_id, last_event_id_query
        )


async def _wait_briefly(tasks: list[asyncio.Task[None]]) -> None:
    if tasks:
        await asyncio.wait(tasks, timeout=_SECONDS_OF_PATIENCE)
