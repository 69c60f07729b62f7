"""Connections to live MCP servers.

Reading a configuration needs only `Server`, so what needs asyncio loads on first use.
"""

from typing import TYPE_CHECKING

from stipula import lazy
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
    from stipula.client.matching import comparable, drift, keeping_ignored
    from stipula.client.snapshots import save_snapshot, snapshot
else:
    __getattr__ = lazy.exports(
        __name__,
        {
            "channel": ["MAX_REPLY_BYTES"],
            "connecting": ["connect", "run_blocking"],
            "connection": ["Connection"],
            "matching": ["comparable", "drift", "keeping_ignored"],
            "snapshots": ["save_snapshot", "snapshot"],
        },
    )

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
    "keeping_ignored",
    "run_blocking",
    "save_snapshot",
    "snapshot",
]
