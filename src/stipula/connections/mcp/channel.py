"""Carries JSON-RPC between a connection and its transport. Nothing here looks inside a result."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable
from typing import Literal, NamedTuple, TypeVar

from stipula.connections.errors import (
    PARSE_ERROR,
    BadReplyError,
    RpcError,
    ServerError,
    Warn,
    printable,
)
from stipula.connections.mcp.attending import INPUT_METHODS, Attendant
from stipula.connections.mcp.capabilities import answer_to
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.secrets.known import Secrets

Message = JsonObject
Tap = Callable[[Literal["sent", "received"], Message], None]
"""Is shown each message that passes."""

_STDERR_BYTES = 64 * 1024
_STDERR_LINES = 20
# The protocol forbids cancelling the first, and a server that needs it does not know the second.
_OPENING_METHODS = ("initialize", "server/discover")

_Error = TypeVar("_Error", bound=ServerError)


class _PendingRequest(NamedTuple):
    method: str
    reply: asyncio.Future[Message]


class Channel:
    """Matches replies to requests, and words every error with the server's name and stderr."""

    def __init__(
        self, name: str, secrets: Secrets, tap: Tap | None, warn: Warn | None, offers_input: bool
    ) -> None:
        self.secrets = secrets
        self.offers_input = offers_input
        """Whether we declare the capabilities by which a server may ask us for input."""
        self.failure: ServerError | None = None
        """Why the channel has ended, once it has."""
        self.handshake_revision: str | None = None
        """What `initialize` agreed on. HTTP repeats it in a header."""
        self.input_schemas: JsonObject = {}
        """The schemas of the tools listed so far. HTTP mirrors some arguments into headers."""
        self.list_changes = 0
        """How often the server has said that one of its lists has changed."""
        self.attendant: Attendant | None = None
        self._answering: dict[str, asyncio.Task[None]] = {}
        self._name = name
        self._tap = tap
        self._warn = warn
        self._ids = itertools.count(1)
        self._pending: dict[str, _PendingRequest] = {}
        self._outbox: asyncio.Queue[Message | None] = asyncio.Queue()
        self._stderr = bytearray()

    async def request(self, method: str, params: Message) -> Message:
        """Send a request and return its result. If this is cancelled, the server is told."""
        if self.failure:
            raise self.failure
        number = next(self._ids)
        reply: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._pending[str(number)] = _PendingRequest(method, reply)
        try:
            self.send({"id": number, "method": method, "params": params})
            return await reply
        except asyncio.CancelledError:
            if method not in _OPENING_METHODS:
                self.send({"method": "notifications/cancelled", "params": {"requestId": number}})
            raise
        finally:
            del self._pending[str(number)]

    def send(self, members: Message) -> None:
        if self.failure:
            return
        message = {"jsonrpc": "2.0", **members}
        if self._tap:
            self._tap("sent", message)
        self._outbox.put_nowait(message)

    async def outgoing(self) -> AsyncIterator[Message]:
        """Yield what the transport has to deliver, until the channel ends."""
        while True:
            message = await self._outbox.get()
            if message is None:
                return
            yield message

    def receive(self, message: Message) -> None:
        """Take a message that the transport has received."""
        if self._tap:
            self._tap("received", message)
        if "method" not in message:
            self._settle(message)
        elif "id" in message:
            self._answer(message)
        elif message["method"] == "notifications/cancelled":
            self._stop_answering(message.get("params"))
        elif str(message["method"]).endswith("/list_changed"):
            self.list_changes += 1

    def _answer(self, request: Message) -> None:
        method = str(request["method"])
        attendant = self.attendant
        if attendant is None or attendant.on_request is None or method not in INPUT_METHODS:
            self.send({"id": request["id"], **answer_to(method)})
            return

        async def pass_on() -> None:
            answer = await attendant.answer(method, request.get("params") or {})
            self._answering.pop(str(request["id"]), None)
            self.send({"id": request["id"], **answer})

        self._answering[str(request["id"])] = asyncio.create_task(pass_on())

    def _stop_answering(self, params: JsonValue) -> None:
        """Stop asking the attendant about a request that the server has withdrawn."""
        if isinstance(params, dict) and str(params.get("requestId")) in self._answering:
            self._answering.pop(str(params["requestId"])).cancel()

    def _settle(self, message: Message) -> None:
        """Hand a reply to the request that waits for it."""
        pending = self._pending.get(str(message.get("id")))
        if pending is None or pending.reply.done():
            return
        if message.get("error") is not None:
            pending.reply.set_exception(self.refusal(pending.method, message["error"]))
        elif isinstance(message.get("result"), dict):
            pending.reply.set_result(message["result"])
        else:
            fault = self.error(BadReplyError, f"sent no result object for {pending.method}")
            pending.reply.set_exception(fault)

    def refusal(self, method: str, sent: JsonValue) -> ServerError:
        """Word the JSON-RPC error that the server sent."""
        if not isinstance(sent, dict):
            sent = {"message": sent}
        code = sent.get("code")
        text = self.quote(str(sent.get("message")))
        if code == PARSE_ERROR:
            return self.error(BadReplyError, f"could not exchange {method} as JSON: {text}")
        error = self.error(RpcError, f"answered {method} with error {code}: {text}")
        error.code = code
        error.message = sent.get("message")
        error.data = sent.get("data")
        return error

    def reject(self, request_id: JsonValue, error: ServerError) -> None:
        """Fail one request, if it still waits."""
        pending = self._pending.get(str(request_id))
        if pending is not None and not pending.reply.done():
            pending.reply.set_exception(error)

    def fail(self, error: ServerError) -> None:
        """End the channel, and every request with it. The first cause is the one that stays."""
        if self.failure:
            return
        self.failure = error
        self._outbox.put_nowait(None)
        for request_id in self._pending:
            self.reject(request_id, error)
        for answering in self._answering.values():
            answering.cancel()

    def record_stderr(self, data: bytes) -> None:
        if self.attendant:
            self.attendant.on_stderr(data)
        self._stderr += data
        if len(self._stderr) > _STDERR_BYTES:
            # Whole lines go, so that no secret is cut in two and missed.
            line_end = self._stderr.find(b"\n", -_STDERR_BYTES)
            if line_end < 0:
                self._stderr.clear()
            else:
                del self._stderr[: line_end + 1]

    def forget_stderr(self) -> None:
        # An unfinished line stays, so that no secret is cut in two and missed.
        del self._stderr[: self._stderr.rfind(b"\n") + 1]

    def waiting_for(self) -> str:
        """Name the methods whose requests have no reply yet."""
        methods = dict.fromkeys(pending.method for pending in self._pending.values())
        methods.pop("subscriptions/listen", None)  # It is answered only when it ends.
        return " or ".join(methods)

    def error(self, kind: type[_Error], predicate: str) -> _Error:
        """Make an error whose sentence starts with "the server", and goes on with `predicate`."""
        stderr = self.secrets.hide(self._stderr.decode(errors="replace"))
        lines = [printable(line) for line in stderr.splitlines() if line.strip()]
        return kind(self._write_sentence(predicate), tuple(lines[-_STDERR_LINES:]))

    def warn(self, predicate: str) -> None:
        if self._warn:
            self._warn(self._write_sentence(predicate))

    def quote(self, text: str) -> str:
        """Make a server's own text fit for one line of a message."""
        words = self.secrets.hide(text).split()
        return printable(" ".join(words))

    def _write_sentence(self, predicate: str) -> str:
        return self.secrets.hide(f"the server ({self._name}) {predicate}")
