"""This replica's connections to servers, whose state it keeps in the store for all to see."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from pydantic import MISSING

from stipula.adapters.workbench.calls import server_error
from stipula.adapters.workbench.events import ProtocolRecorder
from stipula.adapters.workbench.reconnecting import ReconnectingClient
from stipula.adapters.workbench.records import keepable, now
from stipula.connections.errors import ServerError
from stipula.documents.pointers import Json
from stipula.workbench.background import Background
from stipula.workbench.journal import Journal
from stipula.workbench.policy import ServerPolicy
from stipula.workbench.refusals import RequestRefused, conflict
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import DISCOVERIES, SERVERS
from stipula.workbench.telemetry import Tracing
from stipula_models.workbench import (
    ConnectionSnapshot,
    ConnectionStatus,
    InitializationSnapshot,
    ProtocolEvent,
    Server,
    ServerConfiguration,
)


class LiveServer:
    """The connection for one generation of a server. It opens when it is first used."""

    def __init__(self, stored: Stored[Server], connections: "Connections") -> None:
        self.stored = stored
        self.status: ConnectionStatus = "disconnected"
        self.secrets = connections.policy.secrets([stored.value.configuration])
        recorder = ProtocolRecorder(stored.row.id, self.secrets, partial(connections.note, self))
        target = connections.policy.target(stored.value.configuration)
        self.client = ReconnectingClient(
            target, recorder, partial(connections.report, self), secrets=self.secrets
        )

    def unreachable(self, error: ServerError) -> RequestRefused:
        detail = self.secrets.hide(f"There is no connection: {error}")
        return conflict("not-connected", detail, self.stored.row.id)


class Connections:
    """Each replica connects by itself, so a stdio server runs once on each that uses it."""

    def __init__(
        self,
        storage: Storage,
        journal: Journal,
        background: Background,
        tracing: Tracing,
        policy: ServerPolicy,
    ) -> None:
        self.policy = policy
        self._storage = storage
        self._journal = journal
        self._background = background
        self._tracing = tracing
        self._live: dict[int, LiveServer] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def of(self, server: Stored[Server]) -> LiveServer:
        """A server that could not be reached last time gets another try."""
        if server.row.is_switched_off:
            detail = "The server was disconnected. Connect it first."
            raise conflict("not-connected", detail, server.row.id)
        live = self._live.get(server.number)
        if not live or live.client.failure or live.stored.row.generation < server.row.generation:
            self.end(server.number)
            live = self._live[server.number] = LiveServer(server, self)
        return live

    def is_open(self, server: Stored[Server]) -> bool:
        live = self._live.get(server.number)
        return live is not None and live.status == "connected"

    def open(self, server: Stored[Server]) -> asyncio.Task[None]:
        """Connect. A failure shows in the server's state."""

        async def attempt(live: LiveServer) -> None:
            with suppress(ServerError):
                await live.client.open()

        return self._background.start(attempt(self.of(server)))

    def end(self, number: int) -> list[asyncio.Task[None]]:
        """Gives the task that closes the connection, if there is one."""
        if (live := self._live.pop(number, None)) is None:
            return []
        closing = asyncio.create_task(live.client.close())
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)
        return [closing]

    async def close(self) -> None:
        for number in list(self._live):
            self.end(number)
        await asyncio.gather(*self._closing)

    async def review(self) -> None:
        """End what another replica has disconnected or deleted, and notice servers that died."""
        reviewed = list(self._live.items())
        rows = await self._storage.read(
            lambda: [self._storage.find(SERVERS, number=number) for number, _ in reviewed]
        )
        for (number, live), stored in zip(reviewed, rows, strict=True):
            if self._live.get(number) is not live:
                continue
            if stored is None or stored.row.generation > live.stored.row.generation:
                self.end(number)
            elif live.status == "connected" and _failure(live):
                self.report(live, "failed")
            elif live.status == "connected" and stored.row.owner is None:
                self.report(live, "connected")  # The replica that reported last has gone.

    def note(self, live: LiveServer, event: ProtocolEvent) -> None:
        self._tracing.observe(event)
        self._journal.note(live.stored, event)
        if event.kind == "notification" and str(event.method).endswith("/list_changed"):
            forget = partial(self._storage.delete, DISCOVERIES, parent=live.stored.number)
            self._background.watch(self._storage.write(live.stored.row.parent, forget))

    def report(self, live: LiveServer, status: ConnectionStatus) -> None:
        """The write is queued at once, so that whoever reads next sees it."""
        live.status, changes = status, {}
        if status == "connected":
            changes = {"connected_at": now(), "initialization": _initialization(live)}
        elif status == "failed" and (failure := _failure(live)):
            changes = {"recent_error": server_error(failure, live.secrets)}

        def write() -> None:
            stored = self._storage.reread(live.stored)
            if stored.row.generation == live.stored.row.generation:
                owner = None if status == "failed" else self._storage.database.owner
                self._storage.update(stored, in_state(stored.value, status, changes), owner=owner)
                if status == "connected":
                    self._storage.delete(DISCOVERIES, parent=stored.number)

        self._background.watch(self._storage.write(live.stored.row.parent, write))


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


def in_state(server: Server, status: ConnectionStatus, changes: Mapping[str, Json] = {}) -> Server:
    update = {"status": status, "changed_at": now(), **changes}
    if server.connection.status == "connected" and status != "connected":
        update["disconnected_at"] = update["changed_at"]
    return server.model_copy(update={"connection": server.connection.model_copy(update=update)})


def _failure(live: LiveServer) -> ServerError | None:
    connection = live.client.connection
    return live.client.failure or (connection.channel.failure if connection else None)


def _initialization(live: LiveServer) -> InitializationSnapshot:
    assert live.client.connection is not None
    greeting = live.client.connection.greeting
    shown = {key: keepable(live.secrets.distinctive().hide_in(x)) for key, x in greeting.items()}
    instructions = shown.get("instructions")
    return InitializationSnapshot(
        initialized_at=now(),
        protocol_version=shown["protocolVersion"],
        server_identity=shown.get("serverInfo"),
        capabilities=shown["capabilities"],
        instructions=instructions if isinstance(instructions, str) else MISSING,
        result=shown,
    )
