"""A server as a child process.

The SDK's own transport has no limit on a line, logs stray lines as failures and leaves a
server's children running once the server itself has exited.
"""

import asyncio
import json
import os
import re
import shutil
import signal
import sys
from contextlib import suppress

import psutil
from pydantic_core import from_json

from stipula.endpoints.errors import BadReplyError, TransportError
from stipula.endpoints.mcp.channel import MAX_REPLY_BYTES, TOO_LARGE, Channel
from stipula.endpoints.mcp.server import Server

_STDOUT, _STDERR = 1, 2
_SECONDS_FOR_LAST_WORDS = 0.25
_SECONDS_TO_TERMINATE = 0.5
_SECONDS_TO_REAP = 2.0
_STRAY_LINES_SHOWN = 3
_REPLY_ID = re.compile(rb'"id"\s*:\s*"?(\d+)')


async def run(server: Server, channel: Channel) -> None:
    """Carry the channel's messages until it ends. However this ends, no process stays."""
    context = server.context
    environment = {**context.inherited, **{k: context.expand(v) for k, v in server.env.items()}}
    program, *arguments = server.argv()
    if sys.platform == "win32":  # where npx is npx.cmd
        program = shutil.which(program, path=environment.get("PATH")) or program
    try:
        process, child = await asyncio.get_running_loop().subprocess_exec(
            lambda: _Child(channel),
            program,
            *arguments,
            cwd=server.cwd or context.folder,
            env=environment,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise channel.error(TransportError, f"could not be started: {error}") from error
    stdin = process.get_pipe_transport(0)
    assert isinstance(stdin, asyncio.WriteTransport)
    family = _Family(process.get_pid())
    try:
        async for message in channel.outgoing():
            if not stdin.is_closing():
                stdin.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
        family.remember()
        stdin.close()
        await child.exited.wait()
    finally:
        try:
            family.remember()
            family.stop(force=False)
            await _within(_SECONDS_TO_TERMINATE, child.exited)
        finally:
            family.stop(force=True)
            await _within(_SECONDS_TO_REAP, child.exited)
            process.close()


async def _within(seconds: float, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


class _Family:
    """A child's process group, and those of its descendants that have left the group."""

    def __init__(self, pid: int) -> None:
        self._group = pid
        self._members: set[psutil.Process] = set()
        with suppress(psutil.Error):
            self._members.add(psutil.Process(pid))
        self._leaders = tuple(self._members)

    def remember(self) -> None:
        """Descendants can be traced only while their parent lives."""
        for leader in self._leaders:
            with suppress(psutil.Error):
                self._members.update(leader.children(recursive=True))

    def stop(self, *, force: bool) -> None:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._group, signal.SIGKILL if force else signal.SIGTERM)
        for member in self._members:
            with suppress(psutil.Error):
                (member.kill if force else member.terminate)()


class _Child(asyncio.SubprocessProtocol):
    """Turns what the process writes, and its end, into the channel's events."""

    def __init__(self, channel: Channel) -> None:
        self.exited = asyncio.Event()
        self._channel = channel
        self._partial_line = bytearray()
        self._stray_lines = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._process = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == _STDERR:
            self._channel.record_stderr(data)
        elif not self._channel.failure:
            self._partial_line += data
            if len(self._partial_line) > MAX_REPLY_BYTES:
                self._channel.fail(self._channel.error(BadReplyError, TOO_LARGE))
            elif b"\n" in data:
                *lines, self._partial_line = self._partial_line.split(b"\n")
                for line in filter(None, lines):
                    self._read(bytes(line).removeprefix(b"\xef\xbb\xbf").strip())

    def _read(self, line: bytes) -> None:
        if not (line.startswith(b"{") and b'"jsonrpc"' in line):
            return self._stray(line)
        try:
            message = from_json(line.decode(errors="replace"), allow_inf_nan=False)
        except ValueError as error:
            if not (reply_id := _REPLY_ID.search(line)):
                return self._stray(line)
            fault = self._channel.error(BadReplyError, f"sent a reply that is not JSON: {error}")
            return self._channel.reject(reply_id[1].decode(), fault)
        return self._channel.receive(message) if "jsonrpc" in message else self._stray(line)

    def _stray(self, line: bytes) -> None:
        if line and self._stray_lines < _STRAY_LINES_SHOWN:
            self._stray_lines += 1
            text = self._channel.quote(line.decode(errors="replace"))
            self._channel.warn(f"wrote a line to stdout that is no protocol message: {text}")

    # A grandchild may hold the pipes open, and a live process may close them, so either sign
    # ends the channel, after a moment in which the other and the last of stderr can arrive.
    def process_exited(self) -> None:
        self.exited.set()
        asyncio.get_running_loop().call_later(_SECONDS_FOR_LAST_WORDS, self._report_end)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == _STDOUT:
            self.pipe_data_received(fd, b"\n")
            asyncio.get_running_loop().call_later(_SECONDS_FOR_LAST_WORDS, self._report_end)

    def connection_lost(self, exc: Exception | None) -> None:
        self._report_end()

    def _report_end(self) -> None:
        status = self._process.get_returncode()
        if status is None:
            end = "closed its stdout"
        else:
            end = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        if method := self._channel.waiting_for():
            end += f" before it answered {method}"
        self._channel.fail(self._channel.error(TransportError, end))
