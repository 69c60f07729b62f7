"""Writes and reads bodies of many items: JSON Lines, JSON sequences and server-sent events."""

import codecs
import json
import re
from collections.abc import Iterable
from typing import Any, Protocol

from .styles import json_text, plain_text

EVENT_STREAM = "text/event-stream"

# `str.splitlines` would also end a line at U+2028, which JSON text may hold.
_LINE_END = re.compile(r"\r\n|\r|\n")
_RECORD_SEPARATOR = "\x1e"
_JSON_SEQUENCES = ("jsonl", "ndjson", "json-seq", "jsonlines", "json-lines", "stream+json")


def is_sequence(media_type: str) -> bool:
    """Tell whether a body of this media type is a stream of items."""
    name = media_type.partition(";")[0]
    return name == EVENT_STREAM or name.endswith(_JSON_SEQUENCES)


def write_sequence(media_type: str, items: Iterable[object]) -> str:
    if media_type.startswith(EVENT_STREAM):
        return "".join([_write_event(item) for item in items])
    if "json-seq" in media_type:
        return "".join([f"{_RECORD_SEPARATOR}{json_text(item)}\n" for item in items])
    return "".join([f"{json_text(item)}\n" for item in items])


def _write_event(event: object) -> str:
    """Write one event. An object holds its fields, and any other value is its data."""
    if not isinstance(event, dict):
        event = {"data": event}
    lines = []
    for name, value in event.items():
        name = _LINE_END.sub(" ", name)
        lines += [f"{name}: {line}\n" for line in _LINE_END.split(plain_text(value))]
    return "".join(lines) + "\n"


class SequenceReader(Protocol):
    """Takes a body in the pieces in which it arrives, and gives each item once it is whole.

    Both methods raise `ValueError` for an item that should be JSON and is not.
    """

    def feed(self, data: bytes) -> list[Any]:
        """Give the items that `data` completes."""
        ...

    def close(self) -> list[Any]:
        """Give the last item, where only the end of the body completes it."""
        ...


def open_sequence(media_type: str) -> SequenceReader:
    if media_type.startswith(EVENT_STREAM):
        return EventReader()
    if "json-seq" in media_type:
        return _JsonReader(_RECORD_SEPARATOR.encode())
    return _JsonReader(b"\n")


def read_sequence(media_type: str, data: bytes) -> list[Any]:
    """Read all the items of a body that has arrived whole."""
    reader = open_sequence(media_type)
    return reader.feed(data) + reader.close()


class EventReader:
    """Reads server-sent events by the rules of the HTML standard.

    An event is an object of the fields that it came with, as OpenAPI 3.2 describes it: `data`,
    `event` and `id` are text, and `retry` is a number. A block without `data` is no event.
    """

    def __init__(self) -> None:
        # A stream is always UTF-8, and may start with a byte-order mark.
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
        self._line: list[str] = []
        self._is_after_return = False
        self._fields: dict[str, Any] = {}
        self._data: list[str] = []

    def feed(self, data: bytes) -> list[dict[str, Any]]:
        events = []
        for line in self._complete_lines(self._decoder.decode(data)):
            if line:
                self._read_field(line)
                continue
            if self._data:
                events.append(self._fields | {"data": "\n".join(self._data)})
            self._fields = {}
            self._data = []
        return events

    def close(self) -> list[dict[str, Any]]:
        """Give nothing: the standard drops an event that no blank line ends, as cut short."""
        return []

    def _complete_lines(self, text: str) -> list[str]:
        if not text:
            return []
        if self._is_after_return:
            # The two halves of a CRLF came in two pieces.
            text = text.removeprefix("\n")
        self._is_after_return = text.endswith("\r")

        *lines, rest = _LINE_END.split(text)
        if lines:
            lines[0] = "".join(self._line) + lines[0]
            self._line = []
        self._line.append(rest)
        return lines

    def _read_field(self, line: str) -> None:
        """Note one line of an event. Comments and unknown fields are ignored."""
        name, _, text = line.partition(":")
        text = text.removeprefix(" ")
        if name == "data":
            self._data.append(text)
        elif name in ("event", "id"):
            self._fields[name] = text
        elif name == "retry" and re.fullmatch("[0-9]{1,18}", text):
            self._fields[name] = int(text)


class _JsonReader:
    """Reads JSON texts that have a separator between them."""

    def __init__(self, separator: bytes) -> None:
        self._separator = separator
        self._record = bytearray()

    def feed(self, data: bytes) -> list[Any]:
        items = []
        *endings, rest = data.split(self._separator)
        for ending in endings:
            self._record += ending
            items += self.close()
        self._record += rest
        return items

    def close(self) -> list[Any]:
        record = self._record.removeprefix(codecs.BOM_UTF8).strip()
        self._record = bytearray()
        if not record:
            return []
        return [json.loads(record)]
