"""Servers: their configuration, connection, lists and protocol events."""

import asyncio
import math
from functools import partial

from pydantic import MISSING
from starlette.requests import Request
from starlette.responses import Response

from stipula.adapters.workbench.records import keepable, now
from stipula.connections.errors import ServerError, TransportError
from stipula.contract.kinds import LISTINGS
from stipula.workbench.api.workspaces import require_idle
from stipula.workbench.connections import in_state, new_server
from stipula.workbench.journal import numbered
from stipula.workbench.refusals import RequestRefused, conflict
from stipula.workbench.replica import Replica
from stipula.workbench.routing import (
    WORKSPACE,
    OperationTable,
    event_stream,
    page,
)
from stipula.workbench.storage import Stored, edited, new_id
from stipula.workbench.tables import (
    DISCOVERIES,
    PREFERENCES,
    PROTOCOL_EVENTS,
    SERVERS,
    TEST_CASES,
)
from stipula_models.workbench import (
    DiscoverySnapshot,
    ProtocolEventPage,
    Server,
    ServerActionAccepted,
    ServerCreateRequest,
    ServerListResponse,
    ServerUpdateRequest,
    Workspace,
)

SERVER = f"{WORKSPACE}/servers/{{serverId}}"
_SECONDS_OF_PATIENCE = 5
"""A connection that takes longer to open or close goes on after the reply."""

operation = OperationTable()


@operation("GET", f"{WORKSPACE}/servers")
def list_servers(replica: Replica, workspace: Stored[Workspace]) -> ServerListResponse:
    servers = replica.storage.select(SERVERS, parent=workspace.number)
    return ServerListResponse(servers=[each.value for each in servers])


@operation("POST", f"{WORKSPACE}/servers")
async def create_server(
    replica: Replica, workspace: Stored[Workspace], request: ServerCreateRequest
) -> Server:
    replica.policy.target(request.configuration)
    value = new_server(workspace.row.id, new_id(request.name), request.name, request.configuration)
    value = value.model_copy(update={"description": request.description})
    insert = partial(replica.storage.insert, SERVERS, value, parent=workspace.number)
    server = await replica.storage.write(workspace.number, insert)
    return (await _opened(replica, server)).server if request.auto_connect else value


@operation("GET", SERVER)
def read_server(server: Stored[Server]) -> Server:
    return server.value


@operation("PATCH", SERVER)
def update_server(replica: Replica, server: Stored[Server], request: ServerUpdateRequest) -> Server:
    value = edited(server.value, request)
    if value.configuration.model_dump() == server.value.configuration.model_dump():
        return replica.storage.update(server, value)
    replica.policy.target(value.configuration)
    require_idle(replica, server.number)
    replica.storage.delete(DISCOVERIES, parent=server.number)
    value = in_state(value, "disconnected", {"initialization": MISSING, "recent_error": MISSING})
    return replica.storage.update(server, value, owner=None, generation=server.row.generation + 1)


@operation("DELETE", SERVER, 204)
async def delete_server(replica: Replica, server: Stored[Server]) -> None:
    storage, workspace = replica.storage, server.row.parent

    def delete() -> None:
        require_idle(replica, server.number)
        if case := storage.find(TEST_CASES, parent=workspace, server_id=server.row.id):
            raise conflict("in-use", f"The test case {case.value.name} calls it.", case.row.id)
        storage.delete(SERVERS, number=server.number)
        preferences = storage.find(PREFERENCES, parent=workspace)
        if preferences and preferences.value.selected_server_id == server.row.id:
            nothing = {"selected_server_id": MISSING, "selected_tool_name": MISSING}
            storage.update(preferences, preferences.value.model_copy(update=nothing))

    await storage.write(workspace, delete)
    await _patiently(replica.connections.end(server.number))


@operation("POST", f"{SERVER}/connect", 202)
async def connect(replica: Replica, server: Stored[Server]) -> ServerActionAccepted:
    if server.row.is_switched_off:
        server = await _switched(replica, server, off=False)
    return await _opened(replica, server)


@operation("POST", f"{SERVER}/disconnect", 202)
async def disconnect(replica: Replica, server: Stored[Server]) -> ServerActionAccepted:
    return ServerActionAccepted(server=(await _switched(replica, server, off=True)).value)


@operation("POST", f"{SERVER}/reconnect", 202)
async def reconnect(replica: Replica, server: Stored[Server]) -> ServerActionAccepted:
    return await _opened(replica, await _switched(replica, server, off=False))


async def _switched(replica: Replica, server: Stored[Server], *, off: bool) -> Stored[Server]:
    """End the server's connections, here at once and at other replicas at their next review."""

    def write() -> Stored[Server]:
        current = replica.storage.reread(server)
        value, generation = in_state(current.value, "disconnected"), current.row.generation + 1
        replica.storage.update(
            current, value, owner=None, generation=generation, is_switched_off=off
        )
        return replica.storage.reread(server)

    switched = await replica.storage.write(server.row.parent, write)
    await _patiently(replica.connections.end(server.number))
    return switched


async def _opened(replica: Replica, server: Stored[Server]) -> ServerActionAccepted:
    await _patiently([replica.connections.open(server)])
    current = await replica.storage.read(partial(replica.storage.reread, server))
    return ServerActionAccepted(server=current.value)


async def _patiently(tasks: list[asyncio.Task[None]]) -> None:
    if tasks:
        await asyncio.wait(tasks, timeout=_SECONDS_OF_PATIENCE)


@operation("GET", f"{SERVER}/discovery")
async def read_discovery(replica: Replica, server: Stored[Server]) -> DiscoverySnapshot:
    find = partial(replica.storage.find, DISCOVERIES, parent=server.number)
    stored = await replica.storage.read(find)
    return stored.value if stored else await refresh_discovery(replica, server)


@operation("POST", f"{SERVER}/discovery/refresh")
async def refresh_discovery(replica: Replica, server: Stored[Server]) -> DiscoverySnapshot:
    live, started_at = replica.connections.of(server), now()
    try:
        described = await live.client.describe()
    except ServerError as error:
        if live.client.failure or isinstance(error, TransportError):
            raise live.unreachable(error) from None
        raise RequestRefused(502, str(error), dependency=server.row.id) from None
    moment, hide = now(), live.secrets.distinctive().hide_in
    lists = {
        section: {
            "items": [keepable(hide(entry), math.inf) for entry in described[section]],
            "count": len(described[section]),
            "complete": True,
            "discoveredAt": moment,
        }
        for section in LISTINGS
    }
    times = {"startedAt": started_at, "completedAt": moment}
    snapshot = DiscoverySnapshot.model_validate({"serverId": server.row.id, **times, **lists})

    def keep() -> None:
        if replica.storage.reread(server).row.generation == live.stored.row.generation:
            replica.storage.put(DISCOVERIES, server.number, snapshot)

    await replica.journal.write(server, keep)
    return snapshot


@operation("GET", f"{SERVER}/protocol")
def list_protocol_events(
    replica: Replica, http: Request, server: Stored[Server]
) -> ProtocolEventPage:
    events, cursor = page(replica, http, PROTOCOL_EVENTS, usual=200, parent=server.number)
    return ProtocolEventPage(events=list(map(numbered, events)), next_cursor=cursor)


@operation("GET", f"{SERVER}/protocol/stream")
def stream_protocol_events(replica: Replica, http: Request, server: Stored[Server]) -> Response:
    return event_stream(replica, http, server, PROTOCOL_EVENTS)
