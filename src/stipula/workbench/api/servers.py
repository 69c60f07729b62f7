"""Configures and connects servers, and reads their lists and messages."""

import math
from collections.abc import AsyncIterator
from functools import partial

from pydantic import MISSING

from stipula.adapters.workbench.records import keepable, now
from stipula.connections.errors import ServerError, TransportError
from stipula.contract.kinds import LISTINGS
from stipula.documents.json_types import JsonObject
from stipula.workbench.api.base import ApiMethods, reads, wait_briefly, writes
from stipula.workbench.editing import apply_edit, list_given_fields, new_id, require_name
from stipula.workbench.journal import with_number_as_id
from stipula.workbench.refusals import RequestRefused, conflict
from stipula.workbench.reviewing import remember_listing
from stipula.workbench.servers import needs_new_connection, new_server, require_idle, save_server
from stipula.workbench.storage import Stored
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


class ServerMethods(ApiMethods):
    @reads
    def servers_list(self, *, workspace_id: str) -> ServerListResponse:
        servers = self.storage.select(SERVERS, parent=self.find_workspace(workspace_id).number)
        return ServerListResponse(servers=[each.value for each in servers])

    async def servers_create(self, *, workspace_id: str, body: ServerCreateRequest) -> Server:
        server = await self._add(workspace_id=workspace_id, request=body)
        if not body.auto_connect:
            return server.value
        return (await self._open(server)).server

    @writes
    def _add(self, *, workspace_id: str, request: ServerCreateRequest) -> Stored[Server]:
        workspace = self.find_workspace(workspace_id)
        require_name(request.name)
        self.replica.policy.find_target(request.configuration)
        server = new_server(workspace_id, new_id(request.name), request.name, request.configuration)
        optional = {
            "description": request.description,
            "roots": request.roots,
            "protocol_revision": request.protocol_revision,
        }
        repeated = self.find_repeated(SERVERS, workspace, request, server.id)
        if repeated:
            return repeated
        server = server.model_copy(update=optional)
        return self.storage.insert(SERVERS, server, parent=workspace.number)

    @reads
    def servers_read(self, *, workspace_id: str, server_id: str) -> Server:
        return self.find(SERVERS, workspace_id, server_id).value

    @writes
    def servers_update(
        self,
        *,
        workspace_id: str,
        server_id: str,
        if_updated_at: str | MISSING,
        body: ServerUpdateRequest,
    ) -> Server:
        server = self.find(SERVERS, workspace_id, server_id)
        edited = apply_edit(server.value, list_given_fields(body), if_updated_at)
        if needs_new_connection(server.value, edited):
            self.replica.policy.find_target(edited.configuration)
        return save_server(self.storage, server, edited)

    async def servers_delete(self, *, workspace_id: str, server_id: str) -> None:
        server = await self.read_server(workspace_id, server_id)
        await self.storage.write(server.row.parent, partial(self._delete, server))
        await wait_briefly(self.replica.connections.end(server.number))

    def _delete(self, server: Stored[Server]) -> None:
        workspace = server.row.parent
        require_idle(self.storage, server)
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
            server = await self.end_connections(server, stay_off=False)
        return await self._open(server)

    async def servers_disconnect(
        self, *, workspace_id: str, server_id: str
    ) -> ServerActionAccepted:
        server = await self.read_server(workspace_id, server_id)
        server = await self.end_connections(server, stay_off=True)
        return ServerActionAccepted(server=server.value)

    async def servers_reconnect(self, *, workspace_id: str, server_id: str) -> ServerActionAccepted:
        server = await self.read_server(workspace_id, server_id)
        server = await self.end_connections(server, stay_off=False)
        return await self._open(server)

    async def _open(self, server: Stored[Server]) -> ServerActionAccepted:
        await wait_briefly(self.replica.connections.open(server))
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
        live = self.replica.connections.use(server)
        started_at = now()
        try:
            described = await live.client.describe()
        except ServerError as error:
            if live.client.failure or isinstance(error, TransportError):
                raise live.refuse_as_unreachable(error) from None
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
            current = self.storage.reread(server)
            if current.row.generation == live.stored.row.generation:
                remember_listing(self.storage, current, snapshot)
                self.storage.put(DISCOVERIES, server.number, snapshot)

        await self.replica.journal.write(server, keep)
        return snapshot

    @reads
    def servers_list_protocol_events(
        self, *, workspace_id: str, server_id: str, cursor: str | MISSING, limit: int
    ) -> ProtocolEventPage:
        server = self.find(SERVERS, workspace_id, server_id)
        page = self.select_page(PROTOCOL_EVENTS, cursor, limit, parent=server.number)
        events = [with_number_as_id(each) for each in page.rows]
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
