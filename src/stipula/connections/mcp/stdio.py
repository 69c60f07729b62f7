"""Runs a server as a child process, and carries a channel over its pipes.

The SDK's own transport has no limit on a line, logs stray lines as failures and leaves a server's
children running once the server itself has exited.
"""

import asyncio
import codecs
import json
import re
from contextlib import suppress

import anyio
from pydantic_core import from_json

from stipula.connections.errors import MAX_REPLY_BYTES, TOO_LARGE, BadReplyError, TransportError
from stipula.connections.mcp.channel import Channel
from stipula.connections.server import Server
from stipula.processes.command import Command, StartError
from stipula.processes.tree import ProcessTree, open_tree

_SECONDS_FOR_LAST_WORDS = 1.0
_SECONDS_TO_TERMINATE = 0.5
_STRAY_LINES_SHOWN = 3
_REPLY_ID = re.compile(rb'"id"\s*:\s*"?(\d+)')


def command_of(server: Server) -> Command:
    folder = server.cwd or server.context.folder
    return Command(server.argv(), server.environment(), folder, grace_seconds=_SECONDS_TO_TERMINATE)


async def run(server: Server, channel: Channel) -> None:
    """Carry the channel's messages until it ends. However this ends, no process stays."""
    try:
        async with open_tree(command_of(server), stdin=True) as tree, asyncio.TaskGroup() as tasks:
            assert tree.stdin
            tasks.create_task(_OutputReader(tree, channel).follow())
            with suppress(anyio.BrokenResourceError, OSError):  # The reader says why.
                async for message in channel.outgoing():
                    await tree.stdin.send(json.dumps(message).encode() + b"\n")
                await tree.stdin.aclose()
            await tree.wait()
    except StartError as error:
        raise channel.error(TransportError, f"could not be started: {error.reason}") from error


class _OutputReader:
    """Turns what the process writes, and its end, into the channel's events."""

    def __init__(self, tree: ProcessTree, channel: Channel) -> None:
        self._tree = tree
        self._channel = channel
        self._stray_lines = 0

    async def follow(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            stderr = tasks.create_task(self._read_stderr())
            await self._read_stdout()
            # A live process may close its stdout, so its status may never come.
            with anyio.move_on_after(_SECONDS_FOR_LAST_WORDS):
                await self._tree.wait()
                await asyncio.wait([stderr])
            self._report_end()

    async def _read_stderr(self) -> None:
        async for data in self._tree.stderr:
            self._channel.record_stderr(data)

    async def _read_stdout(self) -> None:
        partial = bytearray()
        async for data in self._tree.stdout:
            if self._channel.failure:
                continue
            partial += data
            if len(partial) > MAX_REPLY_BYTES:
                self._channel.fail(self._channel.error(BadReplyError, TOO_LARGE))
            elif b"\n" in data:
                *lines, partial = partial.split(b"\n")
                for line in lines:
                    self._read_line(bytes(line))
        if not self._channel.failure:
            self._read_line(bytes(partial))

    def _read_line(self, line: bytes) -> None:
        line = line.removeprefix(codecs.BOM_UTF8).strip()
        if not (line.startswith(b"{") and b'"jsonrpc"' in line):
            self._report_stray(line)
            return
        try:
            message = from_json(line.decode(errors="replace"), allow_inf_nan=False)
        except ValueError as error:
            self._report_garbled(line, error)
            return
        if "jsonrpc" in message:
            self._channel.receive(message)
        else:
            self._report_stray(line)

    def _report_garbled(self, line: bytes, error: ValueError) -> None:
        """Fail the request that the line was meant for, which would otherwise wait in vain."""
        reply_id = _REPLY_ID.search(line)
        if reply_id is None:
            self._report_stray(line)
            return
        fault = self._channel.error(BadReplyError, f"sent a reply that is not JSON: {error}")
        self._channel.reject(reply_id[1].decode(), fault)

    def _report_stray(self, line: bytes) -> None:
        if line and self._stray_lines < _STRAY_LINES_SHOWN:
            self._stray_lines += 1
            text = self._channel.quote(line.decode(errors="replace"))
            self._channel.warn(f"wrote a line to stdout that is no protocol message: {text}")

    def _report_end(self) -> None:
        status = self._tree.returncode
        if status is None:
            end = "closed its stdout"
        elif status < 0:
            end = f"was ended by signal {-status}"
        else:
            end = f"exited with status {status}"
        methods = self._channel.waiting_for()
        if methods:
            end += f" before it answered {methods}"
        self._channel.fail(self._channel.error(TransportError, end))
