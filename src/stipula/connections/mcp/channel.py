"""JSON-RPC between a connection and its transport. Nothing here looks inside a result."""

import asyncio
import itertools
import re
from collections.abc import AsyncIterator, Callable
from typing import Literal, TypeVar

from stipula.connections.errors import (
    METHOD_NOT_FOUND,
    PARSE_ERROR,
    BadReplyError,
    RpcError,
    ServerError,
    Warn,
)
from stipula.documents.pointers import Json
from stipula.secrets.known import Secrets

Message = dict[str, Json]
Tap = Callable[[Literal["sent", "received"], Message], None]

_STDERR_BYTES = 64 * 1024
_STDERR_LINES = 20
_LINE_LENGTH = 500
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# The protocol forbids cancelling the first, and a server that needs it does not know the second.
_OPENING_METHODS = ("initialize", "server/discover")

_Error = TypeVar("_Error", bound=ServerError)


class Channel:
    """Matches replies to requests, and words every error with the server's name and stderr."""

    def __init__(self, name: str, secrets: Secrets, tap: Tap | None, warn: Warn | None) -> None:
        self.failure: ServerError | None = None
        self.handshake_revision: str | None = None
        """What `initialize` agreed on: HTTP repeats it in a header."""
        self.input_schemas: dict[str, Json] = {}
        """Of the tools listed so far: HTTP mirrors some arguments into headers."""
        self._name = name
        self._secrets = secrets
        self._tap = tap
        self._warn = warn
        self._ids = itertools.count(1)
        self._pending: dict[str, tuple[str, asyncio.Future[Message]]] = {}
        self._outbox: asyncio.Queue[Message | None] = asyncio.Queue()
        self._stderr = bytearray()

    async def request(self, method: str, params: Message) -> Message:
        if self.failure:
            raise self.failure
        number = next(self._ids)
        reply: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._pending[str(number)] = method, reply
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
        if not self.failure:
            message = {"jsonrpc": "2.0", **members}
            if self._tap:
                self._tap("sent", message)
            self._outbox.put_nowait(message)

    async def outgoing(self) -> AsyncIterator[Message]:
        """What the transport has to deliver. It ends when the channel does."""
        while (message := await self._outbox.get()) is not None:
            yield message

    def receive(self, message: Message) -> None:
        if self._tap:
            self._tap("received", message)
        if "method" not in message:
            self._settle(message)
        elif "id" in message:
            unknown = {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}
            answer: Message = {"result": {}} if message["method"] == "ping" else unknown
            self.send({"id": message["id"], **answer})

    def _settle(self, message: Message) -> None:
        method, reply = self._pending.get(str(message.get("id")), ("", None))
        if reply is None or reply.done():
            return
        if message.get("error") is not None:
            reply.set_exception(self.refusal(method, message["error"]))
        elif isinstance(message.get("result"), dict):
            reply.set_result(message["result"])
        else:
            reply.set_exception(self.error(BadReplyError, f"sent no result object for {method}"))

    def refusal(self, method: str, sent: Json) -> ServerError:
        """Word the JSON-RPC error that the server sent."""
        members = sent if isinstance(sent, dict) else {"message": sent}
        code, text = members.get("code"), self.quote(str(members.get("message")))
        if code == PARSE_ERROR:
            return self.error(BadReplyError, f"could not exchange {method} as JSON: {text}")
        error = self.error(RpcError, f"answered {method} with error {code}: {text}")
        error.code, error.message, error.data = code, members.get("message"), members.get("data")
        return error

    def reject(self, request_id: Json, error: ServerError) -> None:
        """Fail one request, if it still waits."""
        _, reply = self._pending.get(str(request_id), ("", None))
        if reply is not None and not reply.done():
            reply.set_exception(error)

    def fail(self, error: ServerError) -> None:
        """End the channel, and every request with it. The first cause is the one that stays."""
        if not self.failure:
            self.failure = error
            self._outbox.put_nowait(None)
            for request_id in self._pending:
                self.reject(request_id, error)

    def record_stderr(self, data: bytes) -> None:
        self._stderr += data
        if len(self._stderr) > _STDERR_BYTES:
            # Whole lines go, so that no secret is cut in two and missed.
            del self._stderr[: self._stderr.find(b"\n", -_STDERR_BYTES) + 1 or None]

    def forget_stderr(self) -> None:
        # An unfinished line stays, so that no secret is cut in two and missed.
        del self._stderr[: self._stderr.rfind(b"\n") + 1]

    def waiting_for(self) -> str:
        return " or ".join(dict.fromkeys(method for method, _ in self._pending.values()))

    def error(self, kind: type[_Error], predicate: str) -> _Error:
        stderr = self._secrets.hide(self._stderr.decode(errors="replace"))
        lines = [_printable(line) for line in stderr.splitlines() if line.strip()]
        return kind(self._sentence(predicate), tuple(lines[-_STDERR_LINES:]))

    def warn(self, predicate: str) -> None:
        if self._warn:
            self._warn(self._sentence(predicate))

    def quote(self, text: str) -> str:
        """A server's own text, made fit for one line of a message."""
        return _printable(" ".join(self._secrets.hide(text).split()))

    def _sentence(self, predicate: str) -> str:
        return self._secrets.hide(f"the server ({self._name}) {predicate}")


def _printable(line: str) -> str:
    plain = _TERMINAL_CODES.sub("", line)
    return plain if len(plain) <= _LINE_LENGTH else plain[:_LINE_LENGTH] + "…"
