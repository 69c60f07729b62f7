"""Bodies that hold one item after another: JSON Lines, JSON text sequences, server-sent events."""

import json
import re
from collections.abc import Iterable
from typing import Any

from .styles import json_text, plain_text

LINE_END = re.compile(r"\r\n|\r|\n")

_EVENTS = "text/event-stream"
_SEPARATOR = "\x1e"


def write_sequence(media_type: str, items: Iterable[Any]) -> str:
    if media_type.startswith(_EVENTS):
        return "".join(map(_event, items))
    start = _SEPARATOR if "json-seq" in media_type else ""
    return "".join(f"{start}{json_text(item)}\n" for item in items)


def _event(event: Any) -> str:
    fields = event.items() if isinstance(event, dict) else [("data", event)]
    lines = ((name, line) for name, value in fields for line in LINE_END.split(plain_text(value)))
    return "".join(f"{LINE_END.sub(' ', name)}: {line}\n" for name, line in lines) + "\n"


class SequenceReader:
    """Takes a body line by line, as it arrives. Raises `ValueError` for an item that is not JSON.

    An event is an object of its fields, as OpenAPI 3.2 describes it: `data` stays text.
    """

    def __init__(self, media_type: str) -> None:
        self._media_type = media_type
        self._event: dict[str, Any] = {}
        self._record = ""

    def feed(self, line: str) -> list[Any]:
        """The items that `line`, which comes without its ending, completes."""
        if self._media_type.startswith(_EVENTS):
            return self._feed_event(line)
        if "json-seq" not in self._media_type:
            return [json.loads(line)] if line.strip() else []
        *complete, self._record = f"{self._record}{line}\n".split(_SEPARATOR)
        return [json.loads(record) for record in complete if record.strip()]

    def close(self) -> list[Any]:
        """The last item, where only the end of the body completes it."""
        return [json.loads(self._record)] if self._record.strip() else []

    def _feed_event(self, line: str) -> list[Any]:
        name, _, text = line.partition(":")
        text = text.removeprefix(" ")
        if not line:
            event, self._event = self._event, {}
            return [event] if event else []
        if name == "data" and name in self._event:
            self._event[name] += f"\n{text}"
        elif name in ("data", "event", "id"):
            self._event[name] = text
        elif name == "retry" and text.isascii() and text.isdigit():
            self._event[name] = int(text)
        return []
