"""Passes a stdio server's bytes through, in both directions at once.

The server is not put under a supervisor. It keeps our process group, our stderr and our signals, so
that its client ends it just as it would without us.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from stipula.calls.recorded.http_calls import MAX_BODY_BYTES
from stipula.calls.recorded.mcp_calls import parse_or_none
from stipula.calls.recorder.call_log import CallLog
from stipula.documents.json_types import JsonValue
from stipula.processes.command import Command, StartError
from stipula.processes.reaper import PR_SET_PDEATHSIG, prctl

_STDIN = 0
_STDOUT = 1
_CHUNK_BYTES = 2**16
_SECONDS_FOR_LAST_WORDS = 0.5
_PASSED_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


def record_stdio(command: Command, log: CallLog) -> int:
    """Run the server until it exits. Return its status, which for a signal is negative."""
    child = _start(command)
    assert child.stdin and child.stdout
    for name in _PASSED_SIGNALS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: child.send_signal(number))
    requests = _Relay(_STDIN, child.stdin.fileno(), log, log.mcp.note_sent)
    replies = _Relay(child.stdout.fileno(), _STDOUT, log, log.mcp.note_received)
    requests.start(child.stdin.close)
    replies.start(child.stdout.close, _close_stdout)
    status = child.wait()
    replies.drain()
    log.close()
    return status


def _start(command: Command) -> "subprocess.Popen[bytes]":
    program, *arguments = command.argv
    die_with_us = None
    if sys.platform == "win32":  # There, npx is npx.cmd.
        program = shutil.which(program, path=command.env.get("PATH")) or program
    elif sys.platform == "linux":
        die_with_us = partial(prctl, PR_SET_PDEATHSIG, signal.SIGKILL)
    try:
        return subprocess.Popen(
            [program, *arguments],
            env=command.env,
            cwd=command.cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            preexec_fn=die_with_us,
        )
    except (OSError, ValueError) as error:
        raise StartError(program, str(error)) from error


def _close_stdout() -> None:
    """Let the client see the end, but keep the descriptor from being given to another file."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), _STDOUT)


class _Relay:
    """Carries one direction, on a thread.

    A line is noted before it is passed on, so a reply never outruns its call.
    """

    def __init__(self, source: int, sink: int, log: CallLog, note: Callable[[JsonValue], None]):
        self._source = source
        self._sink = sink
        self._log = log
        self._note = note
        self._unfinished_line = bytearray()
        self._is_busy = False
        self._chunks_read = 0

    def start(self, *at_end: Callable[[], None]) -> None:
        self._thread = threading.Thread(target=self._run, args=at_end, daemon=True)
        self._thread.start()

    def drain(self) -> None:
        """Wait for the end or a silence. A process that the server left may hold the pipe open."""
        chunks_before = None
        while self._thread.is_alive() and (self._is_busy or chunks_before != self._chunks_read):
            chunks_before = self._chunks_read
            self._thread.join(_SECONDS_FOR_LAST_WORDS)

    def _run(self, *at_end: Callable[[], None]) -> None:
        with suppress(OSError):
            for data in iter(partial(os.read, self._source, _CHUNK_BYTES), b""):
                self._is_busy = True
                self._chunks_read += 1
                self._note_lines(data)
                self._pass_on(data)
                self._is_busy = False
        self._note_lines(b"\n")
        for close in at_end:
            close()

    def _pass_on(self, data: bytes) -> None:
        while data:
            written = os.write(self._sink, data)
            data = data[written:]

    def _note_lines(self, data: bytes) -> None:
        self._unfinished_line += data
        if b"\n" not in data:
            if len(self._unfinished_line) > MAX_BODY_BYTES:
                self._unfinished_line.clear()
            return
        *lines, self._unfinished_line = self._unfinished_line.split(b"\n")
        for line in lines:
            with self._log.noting():
                self._note(parse_or_none(bytes(line)))
