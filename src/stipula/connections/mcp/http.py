"""A server at a URL, over Streamable HTTP or SSE."""

import os
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cache, partial

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared.message import SessionMessage
from mcp_types import CONNECTION_CLOSED, PROTOCOL_VERSION_META_KEY, JSONRPCError

from stipula.connections.errors import (
    MAX_REPLY_BYTES,
    METHOD_NOT_FOUND,
    TOO_LARGE,
    AuthenticationError,
    BadReplyError,
    ServerError,
    TransportError,
    WrongEndpointError,
)
from stipula.connections.mcp.channel import Channel, Message
from stipula.connections.mcp.sdk import carry
from stipula.connections.server import Server

_EVENT_STREAM = "text/event-stream"
_UNAUTHORIZED = (401, 403)
_NOT_THIS_TRANSPORT = (400, 404, 405, 406)


class _Refused(httpx2.RequestError):
    """Carries our own error through the SDK, which drops the status of a response."""

    def __init__(self, error: ServerError) -> None:
        super().__init__(error.reason)
        self.error = error


async def run_streamable(server: Server, channel: Channel) -> None:
    """Carry the channel's messages until it ends."""
    with _explained(channel):
        async with _client(server, channel, is_sse=False) as client:
            transport = streamable_http_client(
                server.context.expand(server.url or ""),
                http_client=client,
                max_sse_event_size=MAX_REPLY_BYTES,
                keep_open_on_network_error=True,
            )
            headers_for, local_fault = partial(_headers, channel), partial(_local_fault, channel)
            await carry(transport, channel, headers_for, local_fault)


async def run_sse(server: Server, channel: Channel) -> None:
    with _explained(channel):
        transport = sse_client(
            server.context.expand(server.url or ""),
            httpx_client_factory=lambda *_, **__: _client(server, channel, is_sse=True),
            max_sse_event_size=MAX_REPLY_BYTES,
        )
        await carry(transport, channel)


@contextmanager
def _explained(channel: Channel) -> Iterator[None]:
    try:
        yield
    except* (httpx2.HTTPError, httpx2.InvalidURL) as errors:
        channel.fail(_explain(channel, errors))


def _client(server: Server, channel: Channel, *, is_sse: bool) -> httpx2.AsyncClient:
    headers = {name: server.context.expand(text).strip() for name, text in server.headers.items()}
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise channel.error(TransportError, f"cannot be sent {name}: it is not printable ASCII")

    async def inspect(response: httpx2.Response) -> None:
        # Streamable HTTP works without the stream that it opens by GET.
        if (is_sse or response.request.method == "POST") and (
            error := await _refusal(channel, response, is_sse)
        ):
            if is_sse:  # its transport only logs a failed POST
                channel.fail(error)
            raise _Refused(error)

    return httpx2.AsyncClient(
        # The limit on a reply counts bytes as they arrive, so they must not be compressed.
        headers={"Accept-Encoding": "identity", **headers},
        timeout=None,
        verify=_trusted(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
        event_hooks={"response": [inspect]},
    )


@cache
def _trusted(*settings: str | None) -> ssl.SSLContext:
    """Loading the certificates costs more than a whole snapshot, so connections share them."""
    return httpx2.create_ssl_context()


async def _refusal(channel: Channel, response: httpx2.Response, is_sse: bool) -> ServerError | None:
    """What is wrong with a response, apart from the message in it."""
    status, media = response.status_code, response.headers.get("content-type", "").lower()
    answer = f"answered HTTP {status} {httpx2.codes.get_reason_phrase(status)}"
    if status in _UNAUTHORIZED:
        return channel.error(AuthenticationError, f"{answer}: check the headers that it needs")
    if response.headers.get("content-encoding", "identity").lower() != "identity":
        return channel.error(BadReplyError, "sent a compressed reply, although asked not to")
    if not media.startswith(_EVENT_STREAM):
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Limited(response.stream, channel)
    if status == httpx2.codes.OK and "html" in media:
        return channel.error(WrongEndpointError, "answered with a web page, not with MCP")
    if not response.is_error:
        return None
    body = (await response.aread()).decode(errors="replace")
    # A 404 is also how a server says that it lacks a method, and a stateless one has no session.
    in_session = channel.handshake_revision and "mcp-session-id" in response.request.headers
    if status == httpx2.codes.NOT_FOUND and in_session and str(METHOD_NOT_FOUND) not in body:
        channel.fail(channel.error(TransportError, f"{answer}: it has ended the session"))
    if not is_sse and media.startswith("application/json") and '"jsonrpc"' in body:
        return None
    kind = WrongEndpointError if status in _NOT_THIS_TRANSPORT else TransportError
    detail = "" if "html" in media else channel.quote(body)
    return channel.error(kind, f"{answer}: {detail}" if detail not in answer else answer)


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, channel: Channel) -> None:
        self._stream = stream
        self._channel = channel

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise _Refused(self._channel.error(BadReplyError, TOO_LARGE))
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def _headers(channel: Channel, message: Message) -> dict[str, str]:
    """The parts of a message that the protocol repeats in HTTP headers."""
    method, params = message.get("method", ""), message.get("params", {})
    revision = params.get("_meta", {}).get(PROTOCOL_VERSION_META_KEY)
    if revision is None:
        agreed = channel.handshake_revision
        return {inbound.MCP_PROTOCOL_VERSION_HEADER: agreed} if agreed else {}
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


def _local_fault(channel: Channel, item: SessionMessage) -> ServerError | None:
    assert isinstance(item.message, JSONRPCError)
    error = item.message.error
    if (cause := getattr(item.metadata, "cause", None)) is not None:
        fault = _explain(channel, cause)
    elif error.code == CONNECTION_CLOSED and error.message.startswith("SSE stream failed"):
        return channel.error(BadReplyError, f"sent a broken stream: {error.message}")
    elif error.code == CONNECTION_CLOSED and error.message.startswith("SSE stream ended"):
        fault = channel.error(TransportError, "closed the stream before it answered")
    else:
        return None
    if not isinstance(cause, _Refused):
        channel.fail(fault)  # the server is gone, and its session with it
    return fault


def _explain(channel: Channel, error: BaseException) -> ServerError:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, _Refused):
        return error.error
    if isinstance(error, httpx2.HTTPStatusError):  # its own text holds the whole URL
        return channel.error(TransportError, f"answered HTTP {error.response.status_code}")
    if isinstance(error, httpx2.SSEError):
        return channel.error(BadReplyError, f"sent a broken stream: {error}")
    return channel.error(TransportError, f"could not be reached: {str(error) or repr(error)}")
