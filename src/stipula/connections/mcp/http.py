"""Carries a channel to a server at a URL, over Streamable HTTP or SSE."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared.message import SessionMessage
from mcp_types import CONNECTION_CLOSED, PROTOCOL_VERSION_META_KEY, JSONRPCError

from stipula.connections.errors import (
    MAX_REPLY_BYTES,
    BadReplyError,
    ServerError,
    TransportError,
    first_cause,
)
from stipula.connections.mcp.channel import Channel, Message
from stipula.connections.mcp.http_client import McpClient, RequestFailed
from stipula.connections.mcp.sdk import carry
from stipula.connections.server import Server


async def run_streamable(server: Server, channel: Channel) -> None:
    """Carry the channel's messages over Streamable HTTP, until it ends."""
    with _failing_channel(channel):
        async with McpClient(server, channel, is_sse=False) as client:
            transport = streamable_http_client(
                server.expanded_url(),
                http_client=client,
                max_sse_event_size=MAX_REPLY_BYTES,
                keep_open_on_network_error=True,
            )
            headers_for = partial(_mirror_in_headers, channel)
            await carry(transport, channel, headers_for, partial(_find_local_fault, channel))


async def run_sse(server: Server, channel: Channel) -> None:
    """Carry the channel's messages over the older transport, until it ends."""
    with _failing_channel(channel):
        transport = sse_client(
            server.expanded_url(),
            httpx_client_factory=lambda *_, **__: McpClient(server, channel, is_sse=True),
            max_sse_event_size=MAX_REPLY_BYTES,
        )
        await carry(transport, channel)


@contextmanager
def _failing_channel(channel: Channel) -> Iterator[None]:
    try:
        yield
    except* (httpx2.HTTPError, httpx2.InvalidURL) as errors:
        channel.fail(_explain(channel, errors))


def _mirror_in_headers(channel: Channel, message: Message) -> dict[str, str]:
    """Return the parts of a message that the protocol repeats in HTTP headers."""
    method = message.get("method", "")
    params = message.get("params", {})
    revision = params.get("_meta", {}).get(PROTOCOL_VERSION_META_KEY)
    if revision is None:
        if channel.handshake_revision is None:
            return {}
        return {inbound.MCP_PROTOCOL_VERSION_HEADER: channel.handshake_revision}
    headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: revision, inbound.MCP_METHOD_HEADER: method}
    name = params.get(inbound.NAME_BEARING_METHODS.get(method))
    if method.startswith("tasks/"):
        name = params.get("taskId")
    if isinstance(name, str):
        headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
    if method == "tools/call":
        schema = channel.input_schemas.get(name, {})
        if inbound.find_invalid_x_mcp_header(schema) is None:
            mirrored = inbound.x_mcp_header_map(schema)
            headers |= inbound.mcp_param_headers(mirrored, params.get("arguments") or {})
    return headers


def _find_local_fault(channel: Channel, item: SessionMessage) -> ServerError | None:
    """Return our own error, if the SDK made up this error reply for a failure on our side."""
    assert isinstance(item.message, JSONRPCError)
    error = item.message.error
    cause = getattr(item.metadata, "cause", None)
    if isinstance(cause, RequestFailed):
        return cause.error
    if cause is not None:
        fault = _explain(channel, cause)
    elif error.code == CONNECTION_CLOSED and error.message.startswith("SSE stream failed"):
        return channel.error(BadReplyError, f"sent a broken stream: {error.message}")
    elif error.code == CONNECTION_CLOSED and error.message.startswith("SSE stream ended"):
        fault = channel.error(TransportError, "closed the stream before it answered")
    else:
        return None
    channel.fail(fault)  # The server is gone, and its session with it.
    return fault


def _explain(channel: Channel, error: BaseException) -> ServerError:
    error = first_cause(error)
    if isinstance(error, RequestFailed):
        return error.error
    if isinstance(error, httpx2.HTTPStatusError):  # Its own text holds the whole URL.
        return channel.error(TransportError, f"answered HTTP {error.response.status_code}")
    if isinstance(error, httpx2.SSEError):
        return channel.error(BadReplyError, f"sent a broken stream: {error}")
    return channel.error(TransportError, f"could not be reached: {str(error) or repr(error)}")
