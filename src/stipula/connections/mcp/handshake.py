"""Agreeing on a protocol revision. Each way gives the server's account of itself."""

import asyncio
from contextlib import suppress
from functools import cache
from importlib.metadata import version

from stipula.connections.errors import ProtocolError, RpcError, ServerError, WrongEndpointError
from stipula.connections.mcp.channel import Channel, Message
from stipula.connections.server import HANDSHAKE_REVISIONS, STATELESS_REVISION

_META = "io.modelcontextprotocol/"
# Seconds to wait for an answer to discovery before turning to the handshake.
_STREAM_PATIENCE, _HTTP_PATIENCE = 1.0, 10.0
_GREETING_KEYS = ("capabilities", "instructions", "protocolVersion", "serverInfo")


@cache
def _client_info() -> Message:
    return {"name": "stipula", "version": version("stipula")}


def envelope() -> Message:
    """What every request of the stateless revision carries in `_meta`."""
    return {
        f"{_META}protocolVersion": STATELESS_REVISION,
        f"{_META}clientInfo": _client_info(),
        f"{_META}clientCapabilities": {"extensions": {f"{_META}tasks": {}}},
    }


async def greet_under(revision: str, channel: Channel) -> Message:
    if revision == STATELESS_REVISION:
        return await _discover(channel)
    return _confirm(channel, await _offer(channel, revision))


async def greet_over_http(channel: Channel) -> Message:
    """The handshake goes first, since `server/discover` brings some older servers down for good."""
    try:
        result = await _offer(channel, HANDSHAKE_REVISIONS[-1])
    except (RpcError, WrongEndpointError):
        with suppress(ServerError):
            return await _discover(channel)
        raise
    if result.get("protocolVersion") == HANDSHAKE_REVISIONS[-1]:
        with suppress(ServerError, TimeoutError):
            return await asyncio.wait_for(_discover(channel), _HTTP_PATIENCE)
    if channel.failure:
        raise channel.failure
    return _confirm(channel, result)


async def greet_on_stream(channel: Channel) -> Message:
    """Discovery goes first, since the first request fixes the revision of a stream.

    An older server may never answer it, so the handshake follows after a while.
    """
    discovery = asyncio.create_task(_discover(channel))
    try:
        await asyncio.wait([discovery], timeout=_STREAM_PATIENCE)
        if not _succeeded(discovery):
            return await _fall_back(channel, discovery)
        return discovery.result()
    finally:
        discovery.cancel()
        _succeeded(discovery)  # or asyncio logs an error that nobody asked for


async def _fall_back(channel: Channel, discovery: asyncio.Task[Message]) -> Message:
    try:
        result = await _offer(channel, HANDSHAKE_REVISIONS[-1])
    except RpcError:
        # A stateless server that was slow to start refuses the handshake, but answers discovery.
        with suppress(ServerError):
            return await discovery
        raise
    return discovery.result() if _succeeded(discovery) else _confirm(channel, result)


def _succeeded(task: asyncio.Task[Message]) -> bool:
    return task.done() and not task.cancelled() and task.exception() is None


async def _discover(channel: Channel) -> Message:
    result = await channel.request("server/discover", {"_meta": envelope()})
    supported, meta = result.get("supportedVersions"), result.get("_meta")
    if not isinstance(supported, list) or STATELESS_REVISION not in supported:
        raise channel.error(ProtocolError, f"does not offer protocol revision {STATELESS_REVISION}")
    if isinstance(meta, dict) and f"{_META}serverInfo" in meta:
        result = {**result, "serverInfo": meta[f"{_META}serverInfo"]}
    return _greeting({**result, "protocolVersion": STATELESS_REVISION})


async def _offer(channel: Channel, revision: str) -> Message:
    params = {"protocolVersion": revision, "capabilities": {}, "clientInfo": _client_info()}
    return await channel.request("initialize", params)


def _confirm(channel: Channel, result: Message) -> Message:
    revision = result.get("protocolVersion")
    if not (isinstance(revision, str) and revision.isascii() and revision.isprintable()):
        raise channel.error(ProtocolError, "named no protocol revision in its answer to initialize")
    channel.handshake_revision = revision
    channel.send({"method": "notifications/initialized"})
    return _greeting(result)


def _greeting(result: Message) -> Message:
    known = {key: result[key] for key in _GREETING_KEYS if result.get(key) is not None}
    return {"capabilities": {}, **known}
