"""Splits a multipart body into its parts."""

from dataclasses import dataclass, field

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from .values import WireError


@dataclass
class Part:
    """One field or file of a form."""

    headers: dict[bytes, bytes] = field(default_factory=dict[bytes, bytes])
    data: bytearray = field(default_factory=bytearray)

    @property
    def name(self) -> str | None:
        return self._read_disposition(b"name")

    @property
    def file_name(self) -> str | None:
        return self._read_disposition(b"filename")

    @property
    def content_type(self) -> str:
        return self.headers.get(b"content-type", b"").decode("latin-1").strip()

    def _read_disposition(self, option: bytes) -> str | None:
        _, options = parse_options_header(self.headers.get(b"content-disposition"))
        if option not in options:
            return None
        # Browsers write a quotation mark in this way.
        return options[option].decode(errors="replace").replace("%22", '"')


def split_parts(content_type: str, data: bytes) -> list[Part]:
    """Split a whole body. Raises `WireError` if it is malformed or cut short."""
    if not data:
        return []
    _, options = parse_options_header(content_type)
    if not options.get(b"boundary"):
        raise WireError("its Content-Type names no boundary")
    collector = _PartCollector()
    try:
        collector.parse(options[b"boundary"], data)
    except FormParserError as error:
        raise WireError(f"its parts are malformed: {error}") from error
    if not collector.is_complete:
        raise WireError("it does not end with the boundary that its Content-Type names")
    return collector.parts


class _PartCollector:
    """Gathers the pieces that the parser reports, each as a range of a buffer."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.is_complete = False
        self._header_name = b""
        self._header_value = b""

    def parse(self, boundary: bytes, data: bytes) -> None:
        parser = MultipartParser(
            boundary,
            {
                "on_part_begin": lambda: self.parts.append(Part()),
                "on_header_field": self._add_to_header_name,
                "on_header_value": self._add_to_header_value,
                "on_header_end": self._end_header,
                "on_part_data": self._add_data,
                "on_end": self._end,
            },
        )
        parser.write(data)

    def _add_to_header_name(self, buffer: bytes, start: int, end: int) -> None:
        self._header_name += buffer[start:end]

    def _add_to_header_value(self, buffer: bytes, start: int, end: int) -> None:
        self._header_value += buffer[start:end]

    def _end_header(self) -> None:
        self.parts[-1].headers[self._header_name.lower()] = self._header_value
        self._header_name = b""
        self._header_value = b""

    def _add_data(self, buffer: bytes, start: int, end: int) -> None:
        self.parts[-1].data += buffer[start:end]

    def _end(self) -> None:
        self.is_complete = True
