"""A reverse proxy for one origin, which pairs each connection from a client with one of its own.

Only what names the proxy changes: `Host`, and a `Location` that leads back to the server. It adds
no credentials, so it gives nobody an access that they did not have.
"""

import asyncio
import socket
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import h11

from stipula.calls.recorded.http_calls import MAX_BODY_BYTES, UNKNOWN_BODY
from stipula.calls.recorded.masking import credentials_of
from stipula.calls.recorded.traffic import RoundTrip
from stipula.calls.recorder.call_log import CallLog
from stipula.runtime.hosts import AllowedHosts
from stipula.wire.messages import HttpRequest, HttpResponse

_CHUNK_BYTES = 2**16
_MAX_HEAD_BYTES = 2**20
_READABLE_CODINGS = (b"gzip", b"deflate", b"identity")
_GZIP_OR_ZLIB = 47

_Headers = list[tuple[bytes, bytes]]


async def serve_proxy(listener: socket.socket, url: str, log: CallLog) -> None:
    """Until cancelled."""
    hosts = AllowedHosts.for_listener(listener)

    async def on_client(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.CancelledError):  # asyncio would log it as a fault
            await _ProxiedConnection(url, log, reader, writer, hosts).run()

    async with await asyncio.start_server(on_client, sock=listener) as server:
        await server.serve_forever()


@cache
def _trusted() -> Any:
    import httpx2

    return httpx2.create_ssl_context()


class _Refusal(Exception):
    """An answer of the proxy's own: a status and its reason."""


class _ProxiedConnection:
    def __init__(
        self,
        url: str,
        log: CallLog,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        hosts: AllowedHosts,
    ) -> None:
        self._url, self._log, self._hosts = urlsplit(url), log, hosts
        self._authority = self._url.netloc.rpartition("@")[2].encode("idna")
        self._from_client, self._to_client = reader, writer
        self._client = h11.Connection(h11.SERVER, max_incomplete_event_size=_MAX_HEAD_BYTES)
        self._server = h11.Connection(h11.CLIENT, max_incomplete_event_size=_MAX_HEAD_BYTES)
        self._own_name = b""
        self._request: h11.Request | None = None
        self._body = bytearray()
        self._trip: RoundTrip | None = None
        self._decoder: Any = None
        self._is_tunnel = False
        self._changed = asyncio.Event()
        self._writers = [writer]

    async def run(self) -> None:
        try:
            while (first := self._client.next_event()) is h11.NEED_DATA:
                self._client.receive_data(await self._from_client.read(_CHUNK_BYTES))
            if isinstance(first, h11.Request):
                self._check_host(first)
                await self._connect()
                await self._relay(first)
        except _Refusal as refusal:
            self._refuse(*refusal.args)
        except h11.RemoteProtocolError:
            is_ours = self._client.their_state is h11.ERROR
            self._refuse(400 if is_ours else 502, "the other side broke off, or broke HTTP")
        except (OSError, h11.LocalProtocolError):
            self._refuse(502, "the connection to the server broke")
        finally:
            self._noted(self._end_trip)
            for writer in self._writers:
                writer.close()

    async def _connect(self) -> None:
        is_secure = self._url.scheme == "https"
        port = self._url.port or (443 if is_secure else 80)
        try:
            self._from_server, self._to_server = await asyncio.open_connection(
                self._url.hostname, port, ssl=_trusted() if is_secure else None
            )
        except OSError as error:
            raise _Refusal(502, f"the server could not be reached: {error}") from error
        self._writers.append(self._to_server)

    async def _relay(self, first: h11.Request) -> None:
        """Both ways at once, so that either side's leaving is seen in the middle of a stream."""
        tasks = [asyncio.create_task(one) for one in (self._requests(first), self._responses())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            for task in tasks:
                task.cancel()

    async def _requests(self, event: Any) -> None:
        pending = bytearray()
        while not isinstance(event, h11.ConnectionClosed):
            if event is h11.NEED_DATA:
                await self._to_server.drain()
                self._client.receive_data(await self._from_client.read(_CHUNK_BYTES))
            elif event is h11.PAUSED:  # the next request waits for this one's response
                self._changed.clear()
                await self._changed.wait()
                if self._is_tunnel:
                    return await _copy(self._client, self._from_client, self._to_server)
            else:
                pending += self._server.send(self._kept(event)) or b""
            is_whole = isinstance(event, h11.EndOfMessage)
            event = None if is_whole else self._client.next_event()
            if pending and (is_whole or event is h11.NEED_DATA):
                self._to_server.write(pending)
                pending = bytearray()
            if is_whole:  # noted while the server works
                self._noted(self._begin_trip)
                if not self._next_cycle():
                    break
                event = self._client.next_event()
        return None

    def _kept(self, event: Any) -> Any:
        """A part of a request, as the server gets it."""
        if isinstance(event, h11.Request):
            self._check_host(event)
            self._request, self._body = event, bytearray()
            return self._outgoing(event)
        if isinstance(event, h11.Data) and len(self._body) <= MAX_BODY_BYTES:
            self._body += event.data
        return event

    async def _responses(self) -> None:
        pending = bytearray()
        while True:
            event = self._server.next_event()
            if event is h11.NEED_DATA:
                # Only now, so that a call is in the file before its client has the whole answer.
                self._to_client.write(pending)
                pending = bytearray()
                await self._to_client.drain()
                self._server.receive_data(await self._from_server.read(_CHUNK_BYTES))
                continue
            if isinstance(event, h11.ConnectionClosed) or event is h11.PAUSED:
                self._to_client.write(pending)
                return None
            if isinstance(event, h11.Response):
                event = self._incoming(event)
            self._noted(self._follow, event)
            pending += self._client.send(event) or b""  # type: ignore[arg-type]
            if self._client.our_state is h11.SWITCHED_PROTOCOL:  # a WebSocket, which is not read
                self._to_client.write(pending)
                self._is_tunnel = True
                self._changed.set()
                return await _copy(self._server, self._from_server, self._to_client)
            if isinstance(event, h11.EndOfMessage) and not self._next_cycle():
                self._to_client.write(pending)
                return await self._to_client.drain()

    def _next_cycle(self) -> bool:
        """Whether the connection goes on."""
        sides = (self._client, self._server)
        states = {state for side in sides for state in side.states.values()}
        if states == {h11.DONE}:
            for side in sides:
                side.start_next_cycle()
            self._changed.set()
        is_over = states <= {h11.DONE, h11.MUST_CLOSE, h11.CLOSED}
        return states == {h11.DONE} or not is_over

    def _check_host(self, request: h11.Request) -> None:
        """The server sees its own name, so it cannot turn a rebound domain away itself."""
        self._own_name = next((value for name, value in request.headers if name == b"host"), b"")
        if self._own_name and not self._hosts.allows(self._own_name.decode("latin-1")):
            raise _Refusal(421, "this recorder answers only to a loopback address")

    def _outgoing(self, request: h11.Request) -> h11.Request:
        headers: _Headers = [] if self._own_name else [(b"Host", self._authority)]
        for name, value in request.headers.raw_items():
            if (lowered := name.lower()) == b"host":
                value = self._authority
            elif lowered == b"accept-encoding":
                value = _readable_codings(value)
            headers.append((name, value))
        return h11.Request(method=request.method, target=request.target, headers=headers)

    def _incoming(self, response: h11.Response) -> h11.Response:
        origin = self._url.scheme.encode() + b"://" + self._authority + b"/"
        if not any(n == b"location" and v.startswith(origin) for n, v in response.headers):
            return response if response.http_version == b"1.1" else _with(response, None)
        own = b"http://" + self._own_name + b"/"
        return _with(
            response,
            [
                (name, value.replace(origin, own, 1) if name.lower() == b"location" else value)
                for name, value in response.headers.raw_items()
            ],
        )

    def _refuse(self, status: int, reason: str) -> None:
        if self._client.our_state is h11.SEND_RESPONSE or self._client.their_state is h11.ERROR:
            body = f"stipula record: {reason}\n".encode()
            headers = [("Content-Type", "text/plain"), ("Content-Length", str(len(body)))]
            response = h11.Response(status_code=status, headers=[*headers, ("Connection", "close")])
            with suppress(h11.LocalProtocolError):
                self._to_client.write((self._client.send(response) or b"") + body)

    def _noted(self, note: Callable[..., None], *arguments: Any) -> None:
        try:
            with self._log.lock:
                note(*arguments)
        except Exception as error:
            self._log.report(error)

    def _begin_trip(self) -> None:
        if head := self._request:
            self._request, headers = None, _texts(head)
            is_whole = self._client.their_state is not h11.SEND_BODY
            body = bytes(self._body) if is_whole and len(self._body) <= MAX_BODY_BYTES else None
            if body and (decoder := _decoder(head)) is not None:
                body = _decoded(decoder, body)
            target = head.target.decode(errors="replace")
            request = HttpRequest(
                head.method.decode(), target, headers, UNKNOWN_BODY if body is None else body
            )
            self._trip = RoundTrip(request, self._log.mcp, self._log.add)
            if self._trip.is_mcp:
                self._log.masker.remember(credentials_of(request))

    def _follow(self, event: Any) -> None:
        if isinstance(event, h11.Response):
            self._begin_trip()  # a server may answer before it has the whole request
        if self._trip is None:
            return
        if isinstance(event, h11.Response):
            self._trip.begin(HttpResponse(event.status_code, _texts(event), b""))
            self._decoder = _decoder(event)
        elif isinstance(event, h11.Data):
            data = bytes(event.data)
            decoded = data if self._decoder is None else _decoded(self._decoder, data)
            self._trip.lose_body() if decoded is None else self._trip.add(decoded)
        elif isinstance(event, h11.EndOfMessage):
            self._end_trip(is_whole=True)

    def _end_trip(self, is_whole: bool = False) -> None:
        if trip := self._trip:
            self._trip = None
            trip.end(is_whole)


async def _copy(
    connection: h11.Connection, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    writer.write(connection.trailing_data[0])
    while data := await reader.read(_CHUNK_BYTES):
        writer.write(data)
        await writer.drain()


def _with(response: h11.Response, headers: _Headers | None) -> h11.Response:
    """h11 sends only HTTP/1.1, whatever it has received."""
    kept = headers or response.headers.raw_items()
    closing = [] if response.http_version == b"1.1" else [(b"Connection", b"close")]
    return h11.Response(
        status_code=response.status_code, reason=response.reason, headers=[*kept, *closing]
    )


def _readable_codings(offer: bytes) -> bytes:
    """A reply that we could not decode could not be recorded, nor its tools' secrets be learnt."""
    codings = offer.split(b",")
    kept = [one for one in codings if one.partition(b";")[0].strip().lower() in _READABLE_CODINGS]
    return b",".join(kept).strip() or b"identity"


def _texts(message: h11.Request | h11.Response) -> tuple[tuple[str, str], ...]:
    return tuple((name.decode(), value.decode("latin-1")) for name, value in message.headers)


def _decoder(message: h11.Request | h11.Response) -> Any:
    """None if the body is not encoded."""
    is_encoded = any(n == b"content-encoding" and v != b"identity" for n, v in message.headers)
    return zlib.decompressobj(_GZIP_OR_ZLIB) if is_encoded else None


def _decoded(decoder: Any, data: bytes) -> bytes | None:
    with suppress(zlib.error):
        decoded: bytes = decoder.decompress(data, MAX_BODY_BYTES)
        return None if decoder.unconsumed_tail else decoded
    return None
