"""Decompresses a body as it passes, to record it. The client still gets it as it was sent."""

import zlib

from stipula.calls.recorded.http_calls import MAX_BODY_BYTES

READABLE_CODINGS = ("gzip", "x-gzip", "deflate", "identity")

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_RAW_DEFLATE = -zlib.MAX_WBITS
_GZIP_MAGIC = b"\x1f\x8b"


class UnreadableBodyError(Exception):
    """A body is damaged or too large, or has a coding that we cannot undo."""


class BodyDecoder:
    """Undoes the codings that a `Content-Encoding` header lists."""

    def __init__(self, content_encoding: str) -> None:
        codings = [coding.strip().lower() for coding in content_encoding.split(",")]
        self._codings = [coding for coding in codings if coding not in ("", "identity")]
        self._inflaters = [_Inflater() for _ in self._codings]

    def decode(self, data: bytes) -> bytes:
        """Return what the next piece of the body adds to its content."""
        if any(coding not in READABLE_CODINGS for coding in self._codings):
            raise UnreadableBodyError
        for inflater in self._inflaters:
            data = inflater.inflate(data)
        return data

    @property
    def is_cut_short(self) -> bool:
        return any(inflater.is_within_member for inflater in self._inflaters)


class _Inflater:
    """Reads gzip of any number of members, and deflate with or without its zlib wrapper."""

    def __init__(self) -> None:
        self._member: zlib._Decompress | None = None
        self._unread = b""

    @property
    def is_within_member(self) -> bool:
        return self._member is not None

    def inflate(self, data: bytes) -> bytes:
        data = self._unread + data
        content = bytearray()
        while data:
            if self._member is None:
                if len(data) < 2 or not data.strip(b"\0"):  # Zeros may pad the last member.
                    break
                self._member = zlib.decompressobj(_choose_window_bits(data))
            try:
                content += self._member.decompress(data, MAX_BODY_BYTES)
            except zlib.error as error:
                raise UnreadableBodyError from error
            if self._member.unconsumed_tail or len(content) > MAX_BODY_BYTES:
                raise UnreadableBodyError
            data = self._member.unused_data
            if self._member.eof:
                self._member = None
        self._unread = data[:1]
        return bytes(content)


def _choose_window_bits(start: bytes) -> int:
    """Tell the format by its first two bytes, since servers mean either format by `deflate`."""
    is_zlib = start[0] & 0x0F == zlib.DEFLATED and int.from_bytes(start[:2]) % 31 == 0
    if is_zlib or start.startswith(_GZIP_MAGIC):
        return _GZIP_OR_ZLIB
    return _RAW_DEFLATE
