"""Makes and edits the records of servers."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import MISSING

from stipula.adapters.workbench.records import now
from stipula.connections.server import Server as Target
from stipula.workbench.policy import ServerPolicy
from stipula.workbench.refusals import conflict
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import DISCOVERIES, EXECUTIONS
from stipula_models.workbench import (
    ConnectionSnapshot,
    ConnectionStatus,
    Server,
    ServerConfiguration,
)

_FIELDS_OF_CONNECTION = {"configuration", "roots", "protocol_revision"}


def new_server(
    workspace_id: str, its_id: str, name: str, configuration: ServerConfiguration
) -> Server:
    moment = now()
    return Server(
        id=its_id,
        workspace_id=workspace_id,
        name=name,
        configuration=configuration,
        connection=ConnectionSnapshot(status="disconnected", changed_at=moment),
        created_at=moment,
        updated_at=moment,
    )


def find_target(server: Server, policy: ServerPolicy) -> Target:
    """Give what to connect to, with the revision that the user has chosen."""
    target = policy.find_target(server.configuration)
    revision = server.protocol_revision
    if revision is MISSING or revision == "newest":
        return target
    return replace(target, protocol=revision)


def with_status(
    server: Server, status: ConnectionStatus, changes: Mapping[str, object] = {}
) -> Server:
    """Give the server with its connection in this state, and with those `changes` to it."""
    update = {"status": status, "changed_at": now(), **changes}
    if server.connection.status == "connected" and status != "connected":
        update["disconnected_at"] = update["changed_at"]
    return server.model_copy(update={"connection": server.connection.model_copy(update=update)})


def needs_new_connection(before: Server, after: Server) -> bool:
    old = before.model_dump(include=_FIELDS_OF_CONNECTION)
    return old != after.model_dump(include=_FIELDS_OF_CONNECTION)


def save_server(storage: Storage, stored: Stored[Server], edited: Server) -> Server:
    """Store an edit. If the connection no longer fits, every replica ends its own."""
    if not needs_new_connection(stored.value, edited):
        return storage.update(stored, edited)
    require_idle(storage, stored)
    storage.delete(DISCOVERIES, parent=stored.number)
    forgotten = {"initialization": MISSING, "recent_error": MISSING}
    edited = with_status(edited, "disconnected", forgotten)
    return storage.update(stored, edited, owner=None, generation=stored.row.generation + 1)


def require_idle(storage: Storage, server: Stored[Server]) -> None:
    for status in ("running", "cancelling"):
        execution = storage.find(EXECUTIONS, parent=server.number, status=status)
        if execution:
            raise conflict("busy", "A call is under way. Cancel it first.", execution.row.id)
