"""One connection to a server, with all that a person who watches it needs."""

import asyncio
import math
import re
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from pydantic import MISSING

from stipula.adapters.workbench.events import ProtocolRecorder
from stipula.adapters.workbench.reconnecting import ReconnectingClient
from stipula.connections.errors import ServerError
from stipula.connections.mcp.attending import Attendant
from stipula.connections.mcp.calling import complete_call
from stipula.connections.mcp.capabilities import answer_to
from stipula.connections.mcp.connection import Connection
from stipula.documents.json_types import JsonObject
from stipula.workbench.background import Background
from stipula.workbench.policy import ServerPolicy
from stipula.workbench.refusals import RequestRefused, conflict
from stipula.workbench.servers import find_target
from stipula.workbench.storage import Stored
from stipula_models.workbench import ConnectionStatus, ProtocolEvent, Server

_SECONDS_TO_GATHER_LINES = 0.05
# A traceback comes through another pipe than its call's result, and may come just after it.
_SECONDS_OF_AFTERMATH = 0.25
_LONGEST_LINE = 64 * 1024
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Listeners:
    """Those who hear of a connection. Without `on_question`, its questions are declined."""

    on_event: Callable[[ProtocolEvent], None]
    on_status: Callable[["LiveServer"], None] = lambda live: None
    on_question: Callable[[str, JsonObject], Awaitable[JsonObject | None]] | None = None


class LiveServer:
    """The connection to a server, as that was configured at one moment. It opens on first use."""

    def __init__(
        self,
        stored: Stored[Server],
        policy: ServerPolicy,
        background: Background,
        listeners: Listeners,
        needed_tools: Collection[str] | None = None,
    ) -> None:
        self.stored = stored
        self.status: ConnectionStatus = "disconnected"
        self.secrets = policy.find_secrets(stored.value.configuration)
        self.configured_secrets = policy.find_secrets(stored.value.configuration)
        """Unlike `secrets`, these never gain the credentials that calls bring."""
        self._background = background
        self._listeners = listeners
        self._recorder = ProtocolRecorder(stored.row.id, self.secrets, self._pass_on_event)
        self._stderr = bytearray()
        self._recent_calls: dict[str, float] = {}
        """Each call that the server may be logging about, with the time until which it may."""
        self._subscriptions: dict[str, asyncio.Task[None]] = {}
        attendant = Attendant(self._gather_stderr)
        if listeners.on_question or self._list_roots():
            attendant.on_request = self._answer
            needed_tools = None  # A server asks only a client that says that it can answer.
        self.client = ReconnectingClient(
            find_target(stored.value, policy),
            self._recorder,
            self._change_status,
            secrets=self.secrets,
            needed_tools=needed_tools,
            attendant=attendant,
        )

    @property
    def failure(self) -> ServerError | None:
        """Why the server could not be reached, or why its connection has ended."""
        if self.client.failure or self.client.connection is None:
            return self.client.failure
        return self.client.connection.channel.failure

    def refuse_as_unreachable(self, error: ServerError) -> RequestRefused:
        detail = self.secrets.hide(f"There is no connection: {error}")
        return conflict("not-connected", detail, self.stored.row.id)

    def begin_call(self, execution_id: str) -> None:
        """From now on, what the server logs counts as this call's, unless others run too."""
        running = {its_id: end for its_id, end in self._recent_calls.items() if end == math.inf}
        self._recent_calls = {**running, execution_id: math.inf}

    def end_call(self, execution_id: str) -> None:
        self._recent_calls[execution_id] = time.monotonic() + _SECONDS_OF_AFTERMATH

    async def request(self, method: str, params: JsonObject) -> JsonObject:
        """Send a request that calls no tool, in the form that the revision has for it."""
        connection = await self.client.open()
        if _is_stateless(connection):
            if method in ("resources/subscribe", "resources/unsubscribe"):
                self._subscribe(connection, str(params.get("uri")), method == "resources/subscribe")
                return {}
            if method == "ping":
                method = "server/discover"
        return await complete_call(connection, params, connection.timeout, method=method)

    def _subscribe(self, connection: Connection, uri: str, is_wanted: bool) -> None:
        if uri in self._subscriptions:
            self._subscriptions.pop(uri).cancel()
        if is_wanted:
            listening = _listen(connection, {"resourceSubscriptions": [uri]})
            self._subscriptions[uri] = self._background.start(listening)

    def _change_status(self, status: ConnectionStatus) -> None:
        self.status = status
        if status == "connected":
            assert self.client.connection is not None
            self._background.start(_ask_for_notifications(self.client.connection))
        self._listeners.on_status(self)

    async def _answer(self, method: str, params: JsonObject) -> JsonObject:
        if method == "roots/list":
            return {"result": {"roots": self._list_roots()}}
        if self._listeners.on_question is None:
            return answer_to(method)
        result = await self._listeners.on_question(method, self.secrets.hide_in(params))
        if result is None:
            return answer_to(method)
        return {"result": result}

    def _list_roots(self) -> list[JsonObject]:
        uris = self.stored.value.roots
        if uris is MISSING:
            return []
        return [{"uri": uri, "name": PurePosixPath(uri).name} for uri in uris]

    def _pass_on_event(self, event: ProtocolEvent) -> None:
        if event.method == "notifications/message":
            event = event.model_copy(update={"execution_id": self._find_only_call() or MISSING})
        self._listeners.on_event(event)

    def _find_only_call(self) -> str | None:
        """MCP ties no log message to a call, so one is named only if there is no other."""
        moment = time.monotonic()
        calls = [its_id for its_id, end in self._recent_calls.items() if end > moment]
        if len(calls) != 1:
            return None
        return calls[0]

    def _gather_stderr(self, data: bytes) -> None:
        had_whole_line = _has_whole_line(self._stderr)
        self._stderr += data
        if not had_whole_line and _has_whole_line(self._stderr):
            self._background.start(self._record_stderr_soon(self._find_only_call()))

    async def _record_stderr_soon(self, execution_id: str | None) -> None:
        await asyncio.sleep(_SECONDS_TO_GATHER_LINES)
        # An unfinished line waits, so that no secret is cut in two and missed.
        end = self._stderr.rfind(b"\n") + 1
        if len(self._stderr) - end > _LONGEST_LINE:
            end = len(self._stderr)
        text = self._stderr[:end].decode(errors="replace")
        del self._stderr[:end]
        if text.strip():
            self._recorder.record_stderr(_COLOUR_CODES.sub("", text).rstrip(), execution_id)


def _has_whole_line(written: bytearray) -> bool:
    return b"\n" in written or len(written) > _LONGEST_LINE


def _is_stateless(connection: Connection) -> bool:
    return connection.channel.handshake_revision is None


async def _ask_for_notifications(connection: Connection) -> None:
    """A server sends its log, or news of its lists, only to a client that has asked for them."""
    capabilities = connection.greeting["capabilities"]
    if not isinstance(capabilities, dict):
        return
    if _is_stateless(connection):
        wanted: JsonObject = {}
        for section in ("tools", "prompts", "resources"):
            offer = capabilities.get(section)
            if isinstance(offer, dict) and offer.get("listChanged"):
                wanted[f"{section}ListChanged"] = True
        if wanted:
            await _listen(connection, wanted)
    elif "logging" in capabilities:
        with suppress(ServerError):  # The messages show the refusal.
            await connection.request("logging/setLevel", {"level": "debug"})


async def _listen(connection: Connection, notifications: JsonObject) -> None:
    """The request lasts as long as the connection, and its notifications pass as any others do."""
    with suppress(ServerError):
        await connection.request("subscriptions/listen", {"notifications": notifications}, math.inf)
