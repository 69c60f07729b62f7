"""Agrees with a server on a protocol revision.

Each way to do so returns the server's greeting: its `protocolVersion` and `capabilities`, with
`serverInfo` and `instructions` if it has any.
"""

import asyncio
from contextlib import suppress
from functools import cache
from importlib.metadata import version

from stipula.connections.errors import ProtocolError, RpcError, ServerError, WrongEndpointError
from stipula.connections.mcp.capabilities import list_input_capabilities
from stipula.connections.mcp.channel import Channel, Message
from stipula.connections.server import HANDSHAKE_REVISIONS, STATELESS_REVISION

NEWEST_HANDSHAKE = HANDSHAKE_REVISIONS[-1]

_META = "io.modelcontextprotocol/"
# How long to wait for an answer to discovery before turning to the handshake.
_SECONDS_TO_DISCOVER_ON_STREAM = 1.0
_SECONDS_TO_DISCOVER_OVER_HTTP = 10.0
_GREETING_KEYS = ("capabilities", "instructions", "protocolVersion", "serverInfo")


def envelope(channel: Channel) -> Message:
    """Return what every request of the stateless revision carries in `_meta`."""
    capabilities = _list_capabilities(channel, STATELESS_REVISION)
    meta: Message = {
        f"{_META}protocolVersion": STATELESS_REVISION,
        f"{_META}clientInfo": _describe_client(),
        f"{_META}clientCapabilities": {**capabilities, "extensions": {f"{_META}tasks": {}}},
    }
    if channel.attendant:
        meta[f"{_META}logLevel"] = "debug"
    return meta


async def greet_under(revision: str, channel: Channel) -> Message:
    """Greet a server under one given revision."""
    if revision == STATELESS_REVISION:
        return await _discover(channel)
    result = await _offer(channel, revision)
    return _confirm(channel, result)


async def greet_over_http(channel: Channel) -> Message:
    """Agree on the newest revision over HTTP.

    The handshake goes first, since `server/discover` brings some older servers down for good.
    """
    try:
        result = await _offer(channel, NEWEST_HANDSHAKE)
    except (RpcError, WrongEndpointError):
        with suppress(ServerError):
            return await _discover(channel)
        raise
    if result.get("protocolVersion") == NEWEST_HANDSHAKE:  # It may have a newer revision still.
        with suppress(ServerError, TimeoutError):
            return await asyncio.wait_for(_discover(channel), _SECONDS_TO_DISCOVER_OVER_HTTP)
    if channel.failure:
        raise channel.failure
    return _confirm(channel, result)


async def greet_on_stream(channel: Channel) -> Message:
    """Agree on the newest revision over a stream, such as stdio.

    Discovery goes first, since the first request fixes the revision of a stream. An older server
    may never answer it, so the handshake follows after a while.
    """
    discovery = asyncio.create_task(_discover(channel))
    try:
        await asyncio.wait([discovery], timeout=_SECONDS_TO_DISCOVER_ON_STREAM)
        if _has_succeeded(discovery):
            return discovery.result()
        return await _fall_back(channel, discovery)
    finally:
        discovery.cancel()
        _has_succeeded(discovery)  # asyncio logs an error that nobody has looked at.


async def _fall_back(channel: Channel, discovery: asyncio.Task[Message]) -> Message:
    try:
        result = await _offer(channel, NEWEST_HANDSHAKE)
    except RpcError:
        # A stateless server that was slow to start refuses the handshake, but answers discovery.
        with suppress(ServerError):
            return await discovery
        raise
    if _has_succeeded(discovery):
        return discovery.result()
    return _confirm(channel, result)


def _has_succeeded(task: asyncio.Task[Message]) -> bool:
    return task.done() and not task.cancelled() and task.exception() is None


async def _discover(channel: Channel) -> Message:
    result = await channel.request("server/discover", {"_meta": envelope(channel)})
    supported = result.get("supportedVersions")
    if not isinstance(supported, list) or STATELESS_REVISION not in supported:
        raise channel.error(ProtocolError, f"does not offer protocol revision {STATELESS_REVISION}")
    greeting = {**result, "protocolVersion": STATELESS_REVISION}
    meta = result.get("_meta")
    if isinstance(meta, dict) and f"{_META}serverInfo" in meta:
        greeting["serverInfo"] = meta[f"{_META}serverInfo"]
    return _pick_greeting(greeting)


async def _offer(channel: Channel, revision: str) -> Message:
    params = {
        "protocolVersion": revision,
        "capabilities": _list_capabilities(channel, revision),
        "clientInfo": _describe_client(),
    }
    return await channel.request("initialize", params)


def _confirm(channel: Channel, result: Message) -> Message:
    revision = result.get("protocolVersion")
    if not (isinstance(revision, str) and revision.isascii() and revision.isprintable()):
        raise channel.error(ProtocolError, "named no protocol revision in its answer to initialize")
    channel.handshake_revision = revision
    channel.send({"method": "notifications/initialized"})
    return _pick_greeting(result)


def _pick_greeting(result: Message) -> Message:
    known = {key: result[key] for key in _GREETING_KEYS if result.get(key) is not None}
    return {"capabilities": {}, **known}


def _list_capabilities(channel: Channel, revision: str) -> Message:
    if channel.offers_input:
        return list_input_capabilities(revision)
    return {}


@cache
def _describe_client() -> Message:
    return {"name": "stipula", "version": version("stipula")}
