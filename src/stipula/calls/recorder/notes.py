"""Writes down one request and its response, as their parts pass the proxy."""

import h11

from stipula.calls.recorded.http_calls import UNKNOWN_BODY
from stipula.calls.recorded.masking import credentials_of
from stipula.calls.recorded.traffic import RoundTrip
from stipula.calls.recorder.call_log import CallLog
from stipula.calls.recorder.decoding import BodyDecoder, UnreadableBodyError
from stipula.calls.recorder.peers import Head, header_of
from stipula.wire.messages import Headers, HttpRequest, HttpResponse


class TripNotes:
    """Follows one round trip for the log. Nothing that goes wrong here reaches the traffic."""

    def __init__(self, request: h11.Request, log: CallLog) -> None:
        self._request = request
        self._log = log
        self._trip: RoundTrip | None = None
        self._has_begun = False
        self._decoder = BodyDecoder("")

    def begin(self, body: bytearray | None) -> None:
        """Note the request, once. Its `body` is None if we do not have all of it."""
        if self._has_begun:
            return
        self._has_begun = True
        with self._log.noting():
            head = self._request
            target = head.target.decode(errors="replace")
            request = HttpRequest(
                head.method.decode(), target, _decode_headers(head), self._decode(body)
            )
            self._trip = RoundTrip(request, self._log.mcp, self._log.add)
            if self._trip.is_mcp:  # No exchange holds its headers, but the server may echo them.
                self._log.masker.remember(credentials_of(request))

    def add_response(self, response: h11.Response) -> None:
        self.begin(None)  # A server may answer before it has the whole request.
        if self._trip:
            self._trip.begin(HttpResponse(response.status_code, _decode_headers(response)))
            self._decoder = BodyDecoder(header_of(response, b"content-encoding"))

    def add_data(self, data: bytes) -> None:
        if self._trip is None:
            return
        with self._log.noting():
            try:
                self._trip.add(self._decoder.decode(data))
            except UnreadableBodyError:
                self._trip.lose_body()

    def end(self, *, is_whole: bool) -> None:
        """Write the calls to the recording, once."""
        trip = self._trip
        self._trip = None
        if trip:
            with self._log.noting():
                trip.end(is_whole and not self._decoder.is_cut_short)

    def _decode(self, body: bytearray | None) -> bytes:
        if body is None:
            return UNKNOWN_BODY
        decoder = BodyDecoder(header_of(self._request, b"content-encoding"))
        try:
            content = decoder.decode(bytes(body))
        except UnreadableBodyError:
            return UNKNOWN_BODY
        if decoder.is_cut_short:
            return UNKNOWN_BODY
        return content


def _decode_headers(head: Head) -> Headers:
    pairs = head.headers.raw_items()
    return tuple((name.decode(), value.decode("latin-1")) for name, value in pairs)
