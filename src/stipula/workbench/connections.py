"""Holds this replica's connections to servers, and stores their state for all to see."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from pydantic import MISSING

from stipula.adapters.workbench.calls import server_error
from stipula.adapters.workbench.records import keepable, now
from stipula.connections.errors import ServerError
from stipula.workbench.background import Background
from stipula.workbench.journal import Journal
from stipula.workbench.live import Listeners, LiveServer
from stipula.workbench.policy import ServerPolicy
from stipula.workbench.questions import ask_user
from stipula.workbench.refusals import conflict
from stipula.workbench.servers import with_status
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import DISCOVERIES, SERVERS
from stipula.workbench.telemetry import Tracing
from stipula_models.workbench import ConnectionStatus, InitializationSnapshot, ProtocolEvent, Server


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
        self._policy = policy
        self._storage = storage
        self._journal = journal
        self._background = background
        self._tracing = tracing
        self._live: dict[int, LiveServer] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def use(self, server: Stored[Server]) -> LiveServer:
        """Give the server's shared connection. One that could not be opened gets another try."""
        if server.row.is_switched_off:
            detail = "The server was disconnected. Connect it first."
            raise conflict("not-connected", detail, server.row.id)
        live = self._live.get(server.number)
        if live and not live.client.failure and live.stored.row.generation >= server.row.generation:
            return live
        self.end(server.number)
        listeners = Listeners(
            on_event=partial(self._note_shared, server),
            on_status=lambda live: self._report(live, live.status),
            on_question=partial(ask_user, self._storage, self._background, server),
        )
        live = LiveServer(server, self._policy, self._background, listeners)
        self._live[server.number] = live
        return live

    def make_private(self, server: Stored[Server], needed_tools: Collection[str]) -> LiveServer:
        """Make a connection for one run to use and close. Nobody answers its questions."""
        listeners = Listeners(on_event=partial(self._note, server))
        return LiveServer(server, self._policy, self._background, listeners, needed_tools)

    def is_open(self, server: Stored[Server]) -> bool:
        live = self._live.get(server.number)
        return live is not None and live.status == "connected"

    def open(self, server: Stored[Server]) -> asyncio.Task[None]:
        """Connect. A failure shows in the server's state."""
        live = self.use(server)

        async def attempt() -> None:
            with suppress(ServerError):
                await live.client.open()

        return self._background.start(attempt())

    def end(self, number: int) -> asyncio.Task[None] | None:
        """Give the task that closes the server's connection, if it has one."""
        live = self._live.pop(number, None)
        if live is None:
            return None
        return self.close_soon(live)

    def close_soon(self, live: LiveServer) -> asyncio.Task[None]:
        """Close it in a task that no shutdown cancels, so that no child process is left."""
        closing = asyncio.create_task(live.client.close())
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)
        return closing

    async def close(self) -> None:
        for number in list(self._live):
            self.end(number)
        await asyncio.gather(*self._closing)

    async def review(self) -> None:
        """End what another replica has disconnected or deleted, and notice servers that died."""
        for number, live in list(self._live.items()):
            stored = await self._storage.read(partial(self._storage.find, SERVERS, number=number))
            if self._live.get(number) is not live:
                continue
            if stored is None or stored.row.generation > live.stored.row.generation:
                self.end(number)
            elif live.status == "connected" and live.failure:
                self._report(live, "failed")
            elif live.status == "connected" and stored.row.owner is None:
                self._report(live, "connected")  # The replica that reported last has gone.

    def _note(self, server: Stored[Server], event: ProtocolEvent) -> None:
        self._tracing.observe(event)
        self._journal.note(server, event)

    def _note_shared(self, server: Stored[Server], event: ProtocolEvent) -> None:
        self._note(server, event)
        if event.kind == "notification" and str(event.method).endswith("/list_changed"):
            forget = partial(self._storage.delete, DISCOVERIES, parent=server.number)
            self._background.watch(self._storage.write(server.row.parent, forget))

    def _report(self, live: LiveServer, status: ConnectionStatus) -> None:
        """Store the connection's state. The write is queued at once, so the next read sees it."""
        live.status = status
        changes: dict[str, object] = {}
        owner: int | None = self._storage.database.owner
        if status == "connected":
            changes["connected_at"] = now()
            changes["initialization"] = _describe_greeting(live)
        elif status == "failed":
            owner = None
            if live.failure:
                changes["recent_error"] = server_error(live.failure, live.secrets)

        def write() -> None:
            stored = self._storage.reread(live.stored)
            if stored.row.generation != live.stored.row.generation:
                return
            self._storage.update(stored, with_status(stored.value, status, changes), owner=owner)
            if status == "connected":
                self._storage.delete(DISCOVERIES, parent=stored.number)

        self._background.watch(self._storage.write(live.stored.row.parent, write))


def _describe_greeting(live: LiveServer) -> InitializationSnapshot:
    assert live.client.connection is not None
    hide = live.secrets.distinctive().hide_in
    shown = {key: keepable(hide(part)) for key, part in live.client.connection.greeting.items()}
    instructions = shown.get("instructions")
    if not isinstance(instructions, str):
        instructions = MISSING
    return InitializationSnapshot(
        initialized_at=now(),
        protocol_version=shown["protocolVersion"],
        server_identity=shown.get("serverInfo"),
        capabilities=shown["capabilities"],
        instructions=instructions,
        result=shown,
    )
