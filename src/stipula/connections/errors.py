"""Defines what can go wrong between Stipula and a live server."""

import re
from collections.abc import Callable
from typing import ClassVar, Literal

from stipula.documents.json_types import JsonValue
from stipula.errors import StipulaError

Category = Literal["authentication", "transport", "protocol", "serialization", "timeout"]

Warn = Callable[[str], None]
"""Takes a sentence about something that is wrong, but that need not stop the work."""

MAX_REPLY_BYTES = 32 * 2**20
TOO_LARGE = f"sent a reply over the limit of {MAX_REPLY_BYTES // 2**20} MiB"

PARSE_ERROR = -32700
METHOD_NOT_FOUND = -32601
# What hand-written servers say when they raise it as any other error, under the wrong code.
_UNKNOWN_METHOD = re.compile(r"(?i)(method not (found|supported)|(unknown|unsupported) method)\b")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LONGEST_LINE = 500


class ServerError(StipulaError):
    """A server did not give what was asked. The text holds no secret."""

    category: ClassVar[Category]

    def __init__(self, reason: str, stderr: tuple[str, ...] = ()) -> None:
        super().__init__(reason, stderr)
        self.reason = reason
        self.stderr = stderr

    def __str__(self) -> str:
        if not self.stderr:
            return self.reason
        return "\n  | ".join([f"{self.reason}\nIts last lines on stderr:", *self.stderr])


class AuthenticationError(ServerError):
    """The server refused the credentials, or wants some."""

    category = "authentication"


class SignInRequiredError(AuthenticationError):
    """The server wants a sign-in, and there is none that it takes. The text names the command."""


class TransportError(ServerError):
    """The server could not be started or reached, or went away."""

    category = "transport"


class RateLimitError(TransportError):
    """The server asks for a longer pause than there is time for."""


class WrongEndpointError(TransportError):
    """Something answers at the URL, but not to this transport."""


class ProtocolError(ServerError):
    """The server does not follow the protocol."""

    category = "protocol"


class RpcError(ProtocolError):
    """The server answered with a JSON-RPC error. The fields are as it sent them."""

    code: JsonValue = None
    message: JsonValue = None
    data: JsonValue = None

    @property
    def is_unknown_method(self) -> bool:
        return self.code == METHOD_NOT_FOUND or bool(_UNKNOWN_METHOD.match(str(self.message)))


class BadReplyError(ServerError):
    """A reply cannot be parsed, or is too large."""

    category = "serialization"


class ServerTimeoutError(ServerError):
    """No reply came in time."""

    category = "timeout"


def printable(line: str) -> str:
    """Make a line that a server wrote safe for a terminal, and short enough for a message."""
    plain = _TERMINAL_CODES.sub("", line)
    if len(plain) > _LONGEST_LINE:
        return plain[:_LONGEST_LINE] + "…"
    return plain


def first_cause(error: BaseException) -> BaseException:
    """Return the first error inside the groups in which task groups wrap it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
