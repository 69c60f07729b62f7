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
from stipula.documents.pointers import Json
from stipula.processes.command import Command, StartError
from stipula.processes.reaper import PR_SET_PDEATHSIG, prctl

_CHUNK_BYTES = 2**16
_SECONDS_FOR_LAST_WORDS = 0.5
_PASSED_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


def record_stdio(command: Command, log: CallLog) -> int:
    """Run the server until it exits. Returns its status: for a signal, the negated number."""
    program, *arguments = command.argv
    if sys.platform == "win32":  # where npx is npx.cmd
        program = shutil.which(program, path=command.env.get("PATH")) or program
    die_with_us = partial(prctl, PR_SET_PDEATHSIG, 9) if sys.platform == "linux" else None
    try:
        child = subprocess.Popen(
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
    assert child.stdin and child.stdout
    for number in filter(None, (getattr(signal, name, None) for name in _PASSED_SIGNALS)):
        signal.signal(number, lambda number, _: child.send_signal(number))
    requests = _Relay(0, child.stdin.fileno(), log, log.mcp.note_sent)
    replies = _Relay(child.stdout.fileno(), 1, log, log.mcp.note_received)
    requests.start(child.stdin.close)
    replies.start(child.stdout.close, _close_stdout)
    status = child.wait()
    replies.drain()
    log.close()
    return status


def _close_stdout() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


class _Relay:
    """One direction. A line is noted before it is passed on, so a reply never outruns its call."""

    def __init__(self, source: int, sink: int, log: CallLog, note: Callable[[Json], None]):
        self._source, self._sink, self._log, self._note = source, sink, log, note
        self._partial = bytearray()
        self._is_busy = False
        self._chunks = 0

    def start(self, *at_end: Callable[[], None]) -> None:
        self._thread = threading.Thread(target=self._run, args=at_end, daemon=True)
        self._thread.start()

    def drain(self) -> None:
        """Until its end, or a silence: a process that the server left may hold the pipe open."""
        chunks = None
        while self._thread.is_alive() and (self._is_busy or chunks != self._chunks):
            chunks = self._chunks
            self._thread.join(_SECONDS_FOR_LAST_WORDS)

    def _run(self, *at_end: Callable[[], None]) -> None:
        with suppress(OSError):
            while data := os.read(self._source, _CHUNK_BYTES):
                self._is_busy, self._chunks = True, self._chunks + 1
                self._read(data)
                while data:
                    data = data[os.write(self._sink, data) :]
                self._is_busy = False
        self._read(b"\n")
        for close in at_end:
            close()

    def _read(self, data: bytes) -> None:
        self._partial += data
        if b"\n" not in data:
            if len(self._partial) > MAX_BODY_BYTES:
                self._partial.clear()
            return
        *lines, self._partial = self._partial.split(b"\n")
        try:
            with self._log.lock:
                for line in lines:
                    self._note(parse_or_none(bytes(line)))
        except Exception as error:
            self._log.report(error)
