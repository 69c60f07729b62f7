"""Starts a child so that it ends together with all that it starts."""

import json
import os
import shutil
import signal
import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE

import anyio
from anyio.abc import Process, UNIXSocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

from stipula.documents.json_types import JsonObject
from stipula.processes.command import Command, StartError

_REAPER = Path(__file__).with_name("reaper.py")
_MAX_STATUS_BYTES = 2**16


class ProcessTree:
    """The streams of a running child. `stop` asks its whole tree to end, and does not wait."""

    def __init__(
        self,
        pid: int,
        process: Process,
        stop: Callable[[], None],
        await_end: Callable[[], Awaitable[int]],
    ) -> None:
        assert process.stdout and process.stderr
        self.pid = pid
        self.stop = stop
        self.stdin = process.stdin
        self.stdout = process.stdout
        self.stderr = process.stderr
        self.returncode: int | None = None
        self._await_end = await_end
        self._waiting = anyio.Lock()

    async def wait(self) -> int:
        """Return the child's exit status, once its descendants have been ended too."""
        async with self._waiting:
            if self.returncode is None:
                self.returncode = await self._await_end()
            return self.returncode


@asynccontextmanager
async def open_tree(command: Command, *, stdin: bool = False) -> AsyncIterator[ProcessTree]:
    """Run a program for the length of a block. With `stdin`, its input is a pipe.

    Nothing of it is left when the block ends, or, except on Windows, when we are killed.
    """
    source = PIPE if stdin else DEVNULL
    async with AsyncExitStack() as stack:
        if sys.platform == "win32":
            yield await _start_directly(command, source, stack)
        else:
            yield await _start_under_reaper(command, source, stack)


class _ReaperChannel:
    """Our end of the socket to a reaper process, whose module describes the messages."""

    def __init__(self, stream: UNIXSocketStream) -> None:
        self._stream = stream
        self._lines = BufferedByteReceiveStream(stream)

    async def launch(self, command: Command) -> int:
        """Have the reaper start the program, and return the program's process id."""
        request = {
            "argv": list(command.argv),
            "env": dict(command.env),
            "cwd": command.cwd and str(command.cwd),
            "pass_fds": list(command.pass_fds),
            "stop_signal": command.stop_signal,
            "grace_seconds": command.grace_seconds,
        }
        with suppress(anyio.BrokenResourceError):  # A dead reaper shows in the status below.
            await self._stream.send(json.dumps(request).encode() + b"\n")
        status = await self._read_status()
        if "pid" not in status:
            raise StartError(command.argv[0], status.get("error", "its reaper process died"))
        return int(status["pid"])

    async def await_end(self, pid: int) -> int:
        """Return the exit status of the program, once nothing of it is left."""
        status = await self._read_status()
        returncode: int | None = status.get("returncode")
        if returncode is not None:
            return returncode
        # The reaper was killed before it could clean up, so the program's group is ended from here.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        return -signal.SIGKILL

    async def _read_status(self) -> JsonObject:
        """Return the reaper's next message, which is empty if the reaper has died."""
        try:
            line = await self._lines.receive_until(b"\n", _MAX_STATUS_BYTES)
        except (anyio.IncompleteRead, anyio.BrokenResourceError):
            return {}
        return dict(json.loads(line))


async def _start_under_reaper(command: Command, stdin: int, stack: AsyncExitStack) -> ProcessTree:
    ours, theirs = socket.socketpair()
    stack.enter_context(ours)

    def hang_up() -> None:
        """Tell the reaper to stop the program."""
        with suppress(OSError):  # The reaper may be gone.
            ours.shutdown(socket.SHUT_WR)

    with theirs, anyio.CancelScope(shield=True):
        stream = await stack.enter_async_context(await UNIXSocketStream.from_socket(ours))
        reaper = await anyio.open_process(
            [sys.executable, "-I", "-S", str(_REAPER), str(theirs.fileno())],
            stdin=stdin,
            pass_fds=[theirs.fileno(), *command.pass_fds],
            start_new_session=True,  # Out of reach of a signal to our group, such as Ctrl-C.
        )
        stack.push_async_callback(_close, reaper, hang_up)
    channel = _ReaperChannel(stream)
    pid = await channel.launch(command)
    return ProcessTree(pid, reaper, hang_up, partial(channel.await_end, pid))


async def _start_directly(command: Command, stdin: int, stack: AsyncExitStack) -> ProcessTree:
    """Start a program on Windows, where descendants are found only while their parent lives."""
    import psutil

    def kill() -> None:
        if process.returncode is not None:
            return  # Its id may be another process's by now.
        with suppress(psutil.Error):
            leader = psutil.Process(process.pid)
            for member in [*leader.children(recursive=True), leader]:
                with suppress(psutil.Error):
                    member.kill()

    name, *arguments = command.argv
    # Windows does not find a script such as npx.cmd by the name npx.
    program = shutil.which(name, path=command.env.get("PATH")) or name
    argv = [program, *arguments]
    try:
        process = await anyio.open_process(argv, stdin=stdin, cwd=command.cwd, env=command.env)
    except (OSError, ValueError) as error:
        raise StartError(name, str(error)) from error
    stack.push_async_callback(_close, process, kill)
    return ProcessTree(process.pid, process, kill, process.wait)


async def _close(process: Process, stop: Callable[[], None]) -> None:
    """Stop a process and wait for it, even while the caller is being cancelled.

    A cancelled `aclose` would kill the reaper before it has cleaned up, or would not wait for it.
    """

    async def close() -> None:
        with anyio.CancelScope(shield=True):
            await process.aclose()

    stop()
    # This takes a task of its own, since asyncio's `Task.cancel` goes through a shield.
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(close)
