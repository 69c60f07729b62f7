"""One side of a proxied connection, as a stream of HTTP/1.1 events."""

import asyncio
from typing import Any

import h11

_CHUNK_BYTES = 2**16
_MAX_HEAD_BYTES = 2**20

Head = h11.Request | h11.Response


class Peer:
    """A client or a server that the proxy talks to.

    What is queued for it goes out when there is nothing more to read, and so in few packets.
    """

    def __init__(
        self,
        our_role: type[h11.CLIENT] | type[h11.SERVER],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self.http = h11.Connection(our_role, max_incomplete_event_size=_MAX_HEAD_BYTES)
        self._reader = reader
        self._writer = writer
        self._queued = bytearray()

    async def next_event(self, flushing: "Peer | None" = None) -> Any:
        """Return the next event. Before waiting for one, send what is queued for `flushing`."""
        while True:
            event = self.http.next_event()
            if event is not h11.NEED_DATA:
                return event
            if flushing:
                await flushing.flush()
            self.http.receive_data(await self._reader.read(_CHUNK_BYTES))

    def queue(self, event: h11.Event) -> None:
        self._queued += self.http.send(event) or b""

    async def flush(self) -> None:
        if self._queued:
            self._writer.write(self._queued)
            self._queued = bytearray()
            await self._writer.drain()

    async def wait_until_gone(self) -> None:
        """Return when the peer closes. If it sends its next request early, it means to stay."""
        data = await self._reader.read(_CHUNK_BYTES)
        if data:
            self.http.receive_data(data)
            await asyncio.Event().wait()

    async def copy_to(self, other: "Peer") -> None:
        """Pass bytes on unread, after the two have switched to another protocol."""
        other._queued += self.http.trailing_data[0]
        while True:
            await other.flush()
            data = await self._reader.read(_CHUNK_BYTES)
            if not data:
                return
            other._queued += data

    @property
    def has_closed(self) -> bool:
        return self._reader.at_eof() or self._writer.is_closing()

    @property
    def is_done(self) -> bool:
        """Whether a request and its response are both whole, and another may follow."""
        return self.http.our_state is h11.DONE and self.http.their_state is h11.DONE

    def close(self) -> None:
        if self._queued and not self._writer.is_closing():
            self._writer.write(self._queued)
        self._writer.close()


def header_of(head: Head, name: bytes) -> str:
    """Return the value of a header whose name is given in lower case, or "" if it is absent."""
    values = [value for key, value in head.headers.raw_items() if key.lower() == name]
    return b", ".join(values).decode("latin-1")
