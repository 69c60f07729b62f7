"""Connections to live MCP servers.

Reading a configuration needs only `Server`, so what needs asyncio loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from stipula.client.errors import (
    AuthenticationError,
    BadReplyError,
    ProtocolError,
    RpcError,
    ServerError,
    ServerTimeoutError,
    TransportError,
)
from stipula.client.secrets import Secrets
from stipula.client.server import REVISIONS, Server

if TYPE_CHECKING:
    from stipula.client.channel import MAX_REPLY_BYTES
    from stipula.client.connecting import connect, run_blocking
    from stipula.client.connection import Connection
    from stipula.client.matching import comparable, drift
    from stipula.client.snapshots import save_snapshot, snapshot

_MODULE_OF = {
    "MAX_REPLY_BYTES": "channel",
    "Connection": "connection",
    "comparable": "matching",
    "connect": "connecting",
    "drift": "matching",
    "run_blocking": "connecting",
    "save_snapshot": "snapshots",
    "snapshot": "snapshots",
}

__all__ = [
    "MAX_REPLY_BYTES",
    "REVISIONS",
    "AuthenticationError",
    "BadReplyError",
    "Connection",
    "ProtocolError",
    "RpcError",
    "Secrets",
    "Server",
    "ServerError",
    "ServerTimeoutError",
    "TransportError",
    "comparable",
    "connect",
    "drift",
    "run_blocking",
    "save_snapshot",
    "snapshot",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
