"""Proxies one origin, and pairs each connection from a client with one to the server.

It speaks HTTP itself and is no ASGI application, so that headers keep their spelling, WebSockets
pass, and a call costs a fraction of a millisecond.
"""

import asyncio
import socket
from collections.abc import Coroutine
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import h11

from stipula.calls.recorded.http_calls import MAX_BODY_BYTES
from stipula.calls.recorder.call_log import CallLog
from stipula.calls.recorder.notes import TripNotes
from stipula.calls.recorder.peers import Peer, header_of
from stipula.calls.recorder.rewriting import EndpointRewriter, Rewriter
from stipula.calls.recorder.signing import RequestSigner
from stipula.connections.errors import AuthenticationError
from stipula.connections.http_client import trusted_certificates
from stipula.connections.oauth.access import Rejection
from stipula.errors import StipulaError
from stipula.runtime.addresses import is_loopback
from stipula.runtime.hosts import AllowedHosts


async def serve_proxy(listener: socket.socket, url: str, log: CallLog) -> None:
    """Pass requests on to the origin of `url`, and record them, until cancelled."""
    proxy = _Proxy(listener, url, log)

    async def on_client(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.CancelledError):  # asyncio would log it as a fault.
            await _Connection(proxy, Peer(h11.SERVER, reader, writer)).run()

    async with await asyncio.start_server(on_client, sock=listener) as server:
        await server.serve_forever()


class _Refusal(Exception):
    """An answer of the proxy's own."""

    def __init__(self, status: int, reason: str) -> None:
        self.status = status
        self.reason = reason


class _Proxy:
    """What all connections share."""

    def __init__(self, listener: socket.socket, url: str, log: CallLog) -> None:
        self.url = urlsplit(url)
        self.log = log
        self.allows_host = lru_cache(maxsize=16)(AllowedHosts.for_listener(listener).allows)
        self.signer = RequestSigner(url, log, is_local=is_loopback(listener.getsockname()[0]))

    async def connect_to_server(self) -> Peer:
        port = self.url.port or 80
        certificates = None
        if self.url.scheme == "https":
            port = self.url.port or 443
            certificates = trusted_certificates()
        try:
            streams = await asyncio.open_connection(self.url.hostname, port, ssl=certificates)
        except OSError as error:
            raise _Refusal(502, f"the server could not be reached: {error}") from error
        return Peer(h11.CLIENT, *streams)


class _Connection:
    """A client's connection, and the one to the server that carries its requests."""

    def __init__(self, proxy: _Proxy, client: Peer) -> None:
        self.proxy = proxy
        self.client = client
        self._server: Peer | None = None

    async def run(self) -> None:
        try:
            while await self._relay_next_request():
                self.client.http.start_next_cycle()
                self.server.http.start_next_cycle()
        except _Refusal as refusal:
            self._refuse(refusal.status, refusal.reason)
        except StipulaError as error:  # The sign-in could not be renewed.
            self.proxy.log.warn_once(str(error))
            self._refuse(401 if isinstance(error, AuthenticationError) else 502, str(error))
        except h11.RemoteProtocolError:
            status = 400 if self.client.http.their_state is h11.ERROR else 502
            self._refuse(status, "the other side broke off, or broke HTTP")
        except (OSError, h11.LocalProtocolError):
            self._refuse(502, "the connection to the server broke")
        finally:
            self.client.close()
            if self._server:
                self._server.close()

    @property
    def server(self) -> Peer:
        assert self._server is not None
        return self._server

    async def reconnect(self) -> None:
        if self._server:
            self._server.close()
        self._server = await self.proxy.connect_to_server()

    async def _relay_next_request(self) -> bool:
        """Relay one request, and return whether both sides are ready for another."""
        request = await self.client.next_event()
        if not isinstance(request, h11.Request):
            return False
        # The server sees its own name, so it cannot turn a rebound domain away itself.
        host = header_of(request, b"host")
        if host and not self.proxy.allows_host(host):
            raise _Refusal(421, "this recorder answers only to a loopback address")
        token = await self.proxy.signer.token_for(request)
        if self._server is None or self._server.has_closed:
            await self.reconnect()
        await _Relay(self, request, token).run()
        if self.client.http.our_state is h11.SWITCHED_PROTOCOL:  # A WebSocket is not recorded.
            await _race(self.client.copy_to(self.server), self.server.copy_to(self.client))
        return self.client.is_done and self.server.is_done

    def _refuse(self, status: int, reason: str) -> None:
        """Answer in the server's place, unless its response has already begun."""
        states = self.client.http
        if states.our_state is not h11.SEND_RESPONSE and states.their_state is not h11.ERROR:
            return
        body = f"stipula record: {reason}\n".encode()
        headers = {"Content-Type": "text/plain", "Content-Length": str(len(body))}
        headers["Connection"] = "close"
        with suppress(h11.LocalProtocolError):
            self.client.queue(h11.Response(status_code=status, headers=list(headers.items())))
            self.client.queue(h11.Data(body))


class _Relay:
    """Carries one request to the server, and its response back."""

    def __init__(self, connection: _Connection, request: h11.Request, token: str | None) -> None:
        self._connection = connection
        self._client = connection.client
        self._signer = connection.proxy.signer
        self._request = request
        self._token = token
        self._rewriter = Rewriter(connection.proxy.url, request)
        self._notes = TripNotes(request, connection.proxy.log)
        self._body: bytearray | None = bytearray()
        """The request's body so far, or None once it is too large to keep."""
        self._request_sent = asyncio.Event()

    async def run(self) -> None:
        self._connection.server.queue(self._rewriter.request_for_server(self._token))
        try:
            # Both at once, so that either side's leaving is seen in the middle of a stream.
            await _race(self._pass_request(), self._pass_response())
        finally:
            self._notes.end(is_whole=False)

    async def _pass_request(self) -> None:
        server = self._connection.server
        while True:
            event = await self._client.next_event(flushing=server)
            server.queue(event)
            if not isinstance(event, h11.Data):
                break
            self._keep(event.data)
        await server.flush()
        self._request_sent.set()
        self._notes.begin(self._body)  # This costs no time, since the server is at work.
        await self._client.wait_until_gone()

    def _keep(self, data: bytes) -> None:
        if self._body is not None and len(self._body) + len(data) <= MAX_BODY_BYTES:
            self._body += data
        else:
            self._body = None

    async def _pass_response(self) -> None:
        response = await self._read_head()
        if response is not None and self._token is not None:
            response = await self._retry_if_rejected(response, self._token)
        if response is None:
            return
        if response.status_code == 401 and self._token is None:
            self._signer.note_refusal(self._request)
        self._notes.add_response(response)
        self._client.queue(self._rewriter.response_for_client(response))
        await self._pass_body(response)
        # A call is in the file before its client has the whole answer.
        self._notes.end(is_whole=True)
        await self._client.flush()
        if self._connection.server.http.their_state is h11.DONE:
            await self._request_sent.wait()  # The server has answered early, and still listens.

    async def _read_head(self) -> h11.Response | None:
        """Return the final response, or None if the two have switched to another protocol."""
        while True:
            event = await self._connection.server.next_event(flushing=self._client)
            if isinstance(event, h11.Response):
                return event
            self._client.queue(event)
            if self._client.http.our_state is h11.SWITCHED_PROTOCOL:
                return None

    async def _retry_if_rejected(self, response: h11.Response, token: str) -> h11.Response | None:
        """Send the request once more with a new token. The client could not get one itself."""
        rejection = Rejection(token, response.status_code, header_of(response, b"www-authenticate"))
        if not rejection.is_about_token:
            return response
        await self._request_sent.wait()
        token = await self._signer.replace(rejection)
        if self._body is None:
            return response
        await self._connection.reconnect()
        server = self._connection.server
        server.queue(self._rewriter.request_for_server(token))
        server.queue(h11.Data(bytes(self._body)))
        server.queue(h11.EndOfMessage())
        await server.flush()
        return await self._read_head()

    async def _pass_body(self, response: h11.Response) -> None:
        endpoints = None
        if self._rewriter.may_name_endpoint(response):
            endpoints = EndpointRewriter(self._rewriter)
        while True:
            event = await self._connection.server.next_event(flushing=self._client)
            if not isinstance(event, h11.Data):
                break
            data = bytes(event.data)
            self._notes.add_data(data)
            if endpoints:
                data = endpoints.rewrite(data)
                if endpoints.endpoint and self._token:
                    self._signer.add_endpoint(endpoints.endpoint)
            self._queue_data(data)
        if endpoints:
            self._queue_data(endpoints.release())
        self._client.queue(event)

    def _queue_data(self, data: bytes) -> None:
        if data:  # An empty chunk would end the body.
            self._client.queue(h11.Data(data))


async def _race(first: Coroutine[Any, Any, None], second: Coroutine[Any, Any, None]) -> None:
    """Run both until either ends, and raise its error if it has one.

    `first` runs in this task and so starts at once, which a request's latency depends on.
    """
    this_task = asyncio.current_task()
    assert this_task is not None
    is_stopping = False

    def stop_first(_: object) -> None:
        nonlocal is_stopping
        is_stopping = this_task.cancel()

    other = asyncio.create_task(second)
    other.add_done_callback(stop_first)
    try:
        await first
    except asyncio.CancelledError:
        if not is_stopping or this_task.uncancel() > 0:  # The whole proxy is being stopped.
            raise
    finally:
        other.remove_done_callback(stop_first)
        has_lost = other.cancel()
    if not has_lost:
        other.result()
