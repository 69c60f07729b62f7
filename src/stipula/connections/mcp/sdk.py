"""Carries a channel over the SDK's transports. Importing this loads the SDK, which is slow."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
from mcp.client import Transport
from mcp.client._memory import InMemoryTransport  # no public name runs an MCPServer on streams
from mcp.server import Server as LowLevelServer
from mcp.server.mcpserver import MCPServer
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import JSONRPCError, jsonrpc_message_adapter

from stipula.connections.errors import BadReplyError, ServerError, TransportError
from stipula.connections.mcp.channel import Channel, Message

InProcessServer = LowLevelServer[Any] | MCPServer

_SECONDS_TO_RAISE = 0.05

# Without a handler, Python prints the SDK's logged tracebacks, with whatever a server echoed.
logging.getLogger("mcp.client").addHandler(logging.NullHandler())


async def run_in_process(server: InProcessServer, channel: Channel) -> None:
    await carry(InMemoryTransport(server), channel)


async def carry(
    transport: Transport,
    channel: Channel,
    headers_for: Callable[[Message], dict[str, str]] | None = None,
    find_local_fault: Callable[[SessionMessage], ServerError | None] | None = None,
) -> None:
    """Carry the channel's messages until it ends.

    The SDK reports its own failures as error replies, which `find_local_fault` tells apart.
    """

    def deliver(item: SessionMessage | Exception) -> None:
        if isinstance(item, Exception):
            kind = BadReplyError if isinstance(item, ValueError) else TransportError
            channel.fail(channel.error(kind, f"sent a broken stream: {type(item).__name__}"))
            return
        if isinstance(item.message, JSONRPCError) and find_local_fault:
            fault = find_local_fault(item)
            if fault:
                channel.reject(item.message.id, fault)
                return
        channel.receive(item.message.model_dump(by_alias=True, exclude_unset=True))

    async with transport as (incoming, outgoing):

        async def read() -> None:
            with suppress(anyio.ClosedResourceError):
                async for item in incoming:
                    deliver(item)
            await asyncio.sleep(_SECONDS_TO_RAISE)  # The transport may be about to say why.
            channel.fail(channel.error(TransportError, "closed the connection"))

        async with asyncio.TaskGroup() as tasks:
            reader = tasks.create_task(read())
            async for message in channel.outgoing():
                metadata = None
                if headers_for:
                    metadata = ClientMessageMetadata(headers=headers_for(message))
                parsed = jsonrpc_message_adapter.validate_python(message)
                await outgoing.send(SessionMessage(parsed, metadata))
            reader.cancel()
