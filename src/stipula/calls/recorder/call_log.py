"""Appends calls to a recording, each masked, whole and at once."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stipula.calls.recorded.exchanges import Exchange, is_http_call
from stipula.calls.recorded.masking import ExchangeMasker
from stipula.calls.recorded.mcp_calls import McpCalls
from stipula.connections.errors import Warn
from stipula.documents.files import DISK
from stipula.documents.json_types import JsonArray, JsonObject
from stipula.errors import InputError, Location
from stipula.sources.loading import load

# The official clients list the tools right after a first call, to validate its result.
_SECONDS_TO_AWAIT_SCHEMAS = 1.0
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class CallLog:
    """A recording that is open for writing.

    Several recorders may share a file, since each line is one appending write. Use `mcp`, `masker`
    and `add` only inside `noting`.
    """

    def __init__(self, path: Path, masker: ExchangeMasker, warn: Warn) -> None:
        self.mcp = McpCalls(self.add, self._learn_tools)
        self.masker = masker
        self._name = DISK.name(path)
        self._warn = warn
        self._warnings: set[str] = set()
        self._lock = threading.RLock()
        self._listed: JsonObject = {}
        """The tools that the server has listed, by their names."""
        self._held: list[Exchange] = []
        """The calls that wait for a tool's schema, and those that came after them."""
        self._never_listed: set[str] = set()
        if path.suffix.lower() == ".har":
            raise InputError(Location(self._name), "a recording is JSON Lines; name it *.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
        self._file = os.open(path, flags, 0o600)  # Calls hold people's data.
        self._may_be_torn = True

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Lock the log. An error inside becomes a warning, and never disturbs the traffic."""
        try:
            with self._lock:
                yield
        except Exception as error:
            # Only the kind of error is named, since its text may hold what was to be masked.
            reason = error.strerror if isinstance(error, OSError) else type(error).__name__
            self.warn_once(f"a call could not be added to {self._name}: {reason}")

    def add(self, exchange: Exchange) -> None:
        """Write a call. That of a tool whose schema has not passed yet waits a moment for it."""
        if self._held:
            self._held.append(exchange)
        elif self._awaits_schema(exchange):
            self._held.append(exchange)
            timer = threading.Timer(_SECONDS_TO_AWAIT_SCHEMAS, self._release)
            timer.daemon = True
            timer.start()
        else:
            self._write(exchange)

    def hide(self, secret: str) -> None:
        """Mask this value wherever the server repeats it."""
        with self.noting():
            self.masker.remember([secret])

    def warn_once(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            self._warn(text)

    def close(self) -> None:
        with self.noting():
            self.mcp.close()
            self._release()

    def _awaits_schema(self, exchange: Exchange) -> bool:
        name = exchange["subject"]
        if is_http_call(exchange) or name.startswith(("prompt:", "resource:")):
            return False
        return not self.masker.subjects(name) and name not in self._never_listed

    def _learn_tools(self, tools: JsonArray) -> None:
        # By name, since a name that is listed twice would keep the whole list from loading.
        by_name = {
            tool["name"]: tool
            for tool in tools
            if isinstance(tool, dict) and isinstance(tool.get("name"), str)
        }
        changed = [tool for name, tool in by_name.items() if self._listed.get(name) != tool]
        self._listed |= by_name
        if changed:
            self.masker.listed |= load({"tools": changed}).subjects
        if not any(self._awaits_schema(exchange) for exchange in self._held):
            self._release()

    def _release(self) -> None:
        with self._lock:
            for exchange in self._held:
                if self._awaits_schema(exchange):
                    self._never_listed.add(exchange["subject"])
                self._write(exchange)
            self._held = []

    def _write(self, exchange: Exchange) -> None:
        with self.noting():
            line = _ENCODER.encode(self.masker.mask(exchange)) + "\n"
            if self._may_be_torn and self._ends_within_line():
                line = "\n" + line
            data = line.encode(errors="replace")
            self._may_be_torn = True  # If the disk is full, only a part is written.
            while data:
                written = os.write(self._file, data)
                data = data[written:]
            self._may_be_torn = False

    def _ends_within_line(self) -> bool:
        with suppress(OSError):  # The file is empty, or it is a pipe.
            os.lseek(self._file, -1, os.SEEK_END)
            return os.read(self._file, 1) != b"\n"
        return False
