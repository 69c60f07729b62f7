"""Appends calls to a recording, each masked, whole and at once."""

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from stipula.calls.recorded.exchanges import Exchange, is_http_call
from stipula.calls.recorded.masking import ExchangeMasker
from stipula.calls.recorded.mcp_calls import McpCalls
from stipula.documents.files import DISK
from stipula.documents.pointers import Json
from stipula.errors import InputError, Location
from stipula.sources.loading import load

# The official clients list the tools right after a first call, to validate its result.
_SECONDS_TO_AWAIT_SCHEMAS = 1.0
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class CallLog:
    """Several recorders may share a file, since each line is one appending write.

    Hold `lock` to use `mcp` or `add`. Nothing that goes wrong in them reaches the traffic.
    """

    def __init__(self, path: Path, masker: ExchangeMasker, warn: Callable[[str], None]) -> None:
        self.lock = threading.RLock()
        self.mcp = McpCalls(self.add, self._learn)
        self.masker = masker
        self._name, self._warn = DISK.name(path), warn
        self._awaited: set[str] = set()
        self._listed: dict[str, Json] = {}
        self._held: list[Exchange] = []
        self._warnings: set[str] = set()
        if path.suffix.lower() == ".har":
            raise InputError(Location(self._name), "a recording is JSON Lines; name it *.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
        self._file = os.open(path, flags, 0o600)  # calls hold people's data
        with suppress(OSError):  # it is empty, or a pipe
            os.lseek(self._file, -1, os.SEEK_END)
            if os.read(self._file, 1) != b"\n":
                os.write(self._file, b"\n")

    def add(self, exchange: Exchange) -> None:
        """The call of a tool whose schema has not passed yet waits a moment for it."""
        name = exchange["subject"]
        is_tool = not (is_http_call(exchange) or name.startswith(("prompt:", "resource:")))
        if is_tool and not self.masker.subjects(name) and name not in self._awaited:
            if not self._held:
                timer = threading.Timer(_SECONDS_TO_AWAIT_SCHEMAS, self._release)
                timer.daemon = True
                timer.start()
            self._held.append(exchange)
        elif self._held:  # the order stays
            self._held.append(exchange)
        else:
            self._write(exchange)

    def close(self) -> None:
        with self.lock:
            self.mcp.close()
            self._release()

    def report(self, error: Exception) -> None:
        """Only the kind of error is named, since its text may hold what was to be masked."""
        reason = error.strerror if isinstance(error, OSError) else type(error).__name__
        self._warn_once(f"a call could not be added to {self._name}: {reason}")

    def _learn(self, tools: list[Json]) -> None:
        names = [tool.get("name") if isinstance(tool, dict) else None for tool in tools]
        # A name that is listed twice would keep the whole list from loading.
        named = {
            name: tool for name, tool in zip(names, tools, strict=True) if isinstance(name, str)
        }
        news = [tool for name, tool in named.items() if self._listed.get(name) != tool]
        self._listed |= named
        if news:
            self.masker.listed |= load({"tools": news}).subjects
        if all(self.masker.subjects(call["subject"]) for call in self._held):
            self._release()

    def _release(self) -> None:
        with self.lock:
            held, self._held = self._held, []
            for exchange in held:
                if not self.masker.subjects(name := exchange["subject"]):
                    self._awaited.add(name)
                self._write(exchange)

    def _write(self, exchange: Exchange) -> None:
        try:
            line = (_encode(self.masker.mask(exchange)) + "\n").encode(errors="replace")
            while line:
                line = line[os.write(self._file, line) :]
        except Exception as error:
            self.report(error)

    def _warn_once(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            self._warn(text)
