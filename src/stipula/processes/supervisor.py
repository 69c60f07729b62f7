"""Starts a child under a warden, gathers its output and stops it."""

import json
import os
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import anyio
from anyio.abc import ByteReceiveStream, Process, SocketStream, UNIXSocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

from stipula.processes.command import Command, Ending, Finished, StartError

WARDEN = Path(__file__).with_name("warden.py")
MAX_NEWS_BYTES = 2**16
DRAIN_SECONDS = 2.0
"""How long output is awaited after the end, in case a process beyond our reach holds the pipe."""


@dataclass
class _Output:
    """The end of what a child has written to one stream."""

    on_line: Callable[[str], None] | None = None
    kept: bytearray = field(default_factory=bytearray)
    total_bytes: int = 0

    def add(self, chunk: bytes) -> None:
        self.total_bytes += len(chunk)
        self.kept += chunk
        if self.on_line:
            *lines, self.kept = self.kept.split(b"\n")
            for line in lines:
                self.on_line(line.decode(errors="replace"))


class Child:
    """A running program, as `supervise` gives it."""

    def __init__(self, command: Command, warden: "_Warden", pid: int) -> None:
        self.pid = pid
        self._command = command
        self._warden = warden
        self._ending: Ending = "exited"
        self._returncode: int = -signal.SIGKILL  # Unless the warden tells us otherwise.
        self._stdout = _Output(command.on_line)
        self._stderr = _Output()
        self._ended = anyio.Event()

    @property
    def running(self) -> bool:
        return not self._ended.is_set()

    async def wait(self, timeout_seconds: float | None = None) -> Finished:
        """Wait for the end. Past the timeout, stop the child."""
        with anyio.move_on_after(timeout_seconds):
            await self._ended.wait()
        self._ask_to_stop("timed_out")
        await self._ended.wait()
        return Finished(
            self._ending,
            self._returncode,
            self._stdout.kept.decode(errors="replace"),
            self._stderr.kept.decode(errors="replace"),
            self._stdout.total_bytes,
            self._stderr.total_bytes,
        )

    async def stop(self) -> Finished:
        """Send the stop signal, then SIGKILL, and wait until nothing is left."""
        self._ask_to_stop("stopped")
        return await self.wait()

    def _ask_to_stop(self, why: Ending) -> None:
        if self.running and self._ending == "exited":
            self._ending = why
            self._warden.hang_up()

    async def _follow(self) -> None:
        # Shielded: a child that shuts down must not block on a pipe that nobody reads.
        with anyio.CancelScope(shield=True), ExitStack() as stack:
            stack.callback(self._ended.set)  # Also if asyncio cancels us, which no shield stops.
            async with anyio.create_task_group() as readers:
                readers.start_soon(self._gather, self._warden.process.stdout, self._stdout)
                readers.start_soon(self._gather, self._warden.process.stderr, self._stderr)
                await self._await_end()
                readers.cancel_scope.deadline = anyio.current_time() + DRAIN_SECONDS

    async def _await_end(self) -> None:
        returncode = (await self._warden.news()).get("returncode")
        if isinstance(returncode, int):
            self._returncode = returncode
            return
        # Someone killed the warden, so the group is ours to end.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)

    async def _gather(self, stream: ByteReceiveStream | None, output: _Output) -> None:
        assert stream is not None
        async for chunk in stream:
            output.add(chunk)
            excess = len(output.kept) - self._command.max_output_bytes
            if excess > 0:
                del output.kept[:excess]
                if self._command.stop_on_overflow:
                    self._ask_to_stop("overflowed")


class _Warden:
    """Our end of the socket to a warden process."""

    def __init__(self, process: Process, line: socket.socket, stream: SocketStream) -> None:
        self.process = process
        self._line = line
        self._stream = stream
        self._news = BufferedByteReceiveStream(stream)

    async def start(self, command: Command) -> int:
        order = {
            "argv": list(command.argv),
            "env": dict(command.env),
            "cwd": command.cwd and str(command.cwd),
            "pass_fds": list(command.pass_fds),
            "stop_signal": command.stop_signal,
            "grace_seconds": command.grace_seconds,
        }
        with suppress(anyio.BrokenResourceError):
            await self._stream.send(json.dumps(order).encode() + b"\n")
        news = await self.news()
        if "pid" not in news:
            raise StartError(command.argv[0], str(news.get("error", "its warden process died")))
        return int(news["pid"])

    async def news(self) -> dict[str, int | str]:
        """The warden's next line, which is empty if it has died."""
        with suppress(anyio.IncompleteRead, anyio.BrokenResourceError):
            return dict(json.loads(await self._news.receive_until(b"\n", MAX_NEWS_BYTES)))
        return {}

    def hang_up(self) -> None:
        with suppress(OSError):  # The warden may be gone.
            self._line.shutdown(socket.SHUT_WR)


@asynccontextmanager
async def _open_warden(command: Command) -> AsyncIterator[_Warden]:
    ours, theirs = socket.socketpair()
    async with AsyncExitStack() as stack:
        stack.enter_context(ours)
        with theirs, anyio.CancelScope(shield=True):
            process = await anyio.open_process(
                [sys.executable, "-I", "-S", str(WARDEN)],
                stdin=theirs.fileno(),
                pass_fds=command.pass_fds,
                # Out of reach of a signal to our group, such as Ctrl-C.
                start_new_session=True,
            )
            stream = await stack.enter_async_context(await UNIXSocketStream.from_socket(ours))
        warden = _Warden(process, ours, stream)
        try:
            yield warden
        finally:
            warden.hang_up()
            # Shielded: a cancelled `aclose` would kill the warden before it has cleaned up.
            with anyio.CancelScope(shield=True):
                await process.aclose()


@asynccontextmanager
async def supervise(command: Command) -> AsyncIterator[Child]:
    """Run a program for the length of a block. However the block ends, nothing of it is left."""
    async with _open_warden(command) as warden:
        child = Child(command, warden, await warden.start(command))
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(child._follow)
                try:
                    yield child
                finally:
                    child._ask_to_stop("stopped")
        except BaseExceptionGroup as group:
            # Callers should meet their own exception, not our task groups' wrapping.
            error = group.exceptions[0]
            while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
                error = error.exceptions[0]
            raise error from error.__cause__


async def run(command: Command, timeout_seconds: float | None = None) -> Finished:
    """Run a program to its end. Only a failure to start it raises."""
    async with supervise(command) as child:
        return await child.wait(timeout_seconds)
