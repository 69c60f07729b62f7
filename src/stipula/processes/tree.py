"""A child and all that it starts, which end together. Every long-lived child starts here."""

import json
import os
import shutil
import signal
import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

import anyio
from anyio.abc import Process, UNIXSocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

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
        self.pid, self.stop = pid, stop
        self.stdin, self.stdout, self.stderr = process.stdin, process.stdout, process.stderr
        self.returncode: int | None = None
        self._await_end = await_end
        self._waiting = anyio.Lock()

    async def wait(self) -> int:
        """The child's exit status, once its descendants have been ended too."""
        async with self._waiting:
            if self.returncode is None:
                self.returncode = await self._await_end()
            return self.returncode


@asynccontextmanager
async def open_tree(command: Command, *, stdin: bool = False) -> AsyncIterator[ProcessTree]:
    """Run a program for the length of a block. With `stdin`, its input is a pipe.

    Nothing of it is left when the block ends, or, except on Windows, when we are killed.
    """
    start = _start_directly if sys.platform == "win32" else _start_under_reaper
    async with AsyncExitStack() as stack:
        yield await start(command, PIPE if stdin else DEVNULL, stack)


async def _start_under_reaper(command: Command, stdin: int, stack: AsyncExitStack) -> ProcessTree:
    ours, theirs = socket.socketpair()
    stack.enter_context(ours)

    def hang_up() -> None:
        with suppress(OSError):  # The reaper may be gone.
            ours.shutdown(socket.SHUT_WR)

    async def read_status() -> dict[str, int]:
        """The reaper's next line, which is empty if it has died."""
        with suppress(anyio.IncompleteRead, anyio.BrokenResourceError):
            return dict(json.loads(await lines.receive_until(b"\n", _MAX_STATUS_BYTES)))
        return {}

    async def await_end() -> int:
        if (returncode := (await read_status()).get("returncode")) is not None:
            return returncode
        with suppress(ProcessLookupError, PermissionError):  # The reaper was killed.
            os.killpg(started["pid"], signal.SIGKILL)
        return -signal.SIGKILL

    with theirs, anyio.CancelScope(shield=True):
        stream = await stack.enter_async_context(await UNIXSocketStream.from_socket(ours))
        reaper = await anyio.open_process(
            [sys.executable, "-I", "-S", str(_REAPER), str(theirs.fileno())],
            stdin=stdin,
            pass_fds=[theirs.fileno(), *command.pass_fds],
            start_new_session=True,  # Out of reach of a signal to our group, such as Ctrl-C.
        )
        stack.push_async_callback(_close, reaper, hang_up)
    lines = BufferedByteReceiveStream(stream)
    launch_request = {
        "argv": list(command.argv),
        "env": dict(command.env),
        "cwd": command.cwd and str(command.cwd),
        "pass_fds": list(command.pass_fds),
        "stop_signal": command.stop_signal,
        "grace_seconds": command.grace_seconds,
    }
    with suppress(anyio.BrokenResourceError):
        await stream.send(json.dumps(launch_request).encode() + b"\n")
    if "pid" not in (started := await read_status()):
        raise StartError(command.argv[0], str(started.get("error", "its reaper process died")))
    return ProcessTree(started["pid"], reaper, hang_up, await_end)


async def _start_directly(command: Command, stdin: int, stack: AsyncExitStack) -> ProcessTree:
    """Windows has no reaper, so descendants can be found only while their parent lives."""
    import psutil

    def kill() -> None:
        with suppress(psutil.Error):
            leader = psutil.Process(process.pid) if process.returncode is None else None
            for member in (*leader.children(recursive=True), leader) if leader else ():
                with suppress(psutil.Error):
                    member.kill()

    name, *arguments = command.argv
    argv = [shutil.which(name, path=command.env.get("PATH")) or name, *arguments]  # npx is npx.cmd
    try:
        process = await anyio.open_process(argv, stdin=stdin, cwd=command.cwd, env=command.env)
    except (OSError, ValueError) as error:
        raise StartError(name, str(error)) from error
    stack.push_async_callback(_close, process, kill)
    return ProcessTree(process.pid, process, kill, process.wait)


async def _close(process: Process, stop: Callable[[], None]) -> None:
    """A cancelled `aclose` would kill the reaper before it has cleaned up, or not wait for it."""

    async def close() -> None:
        with anyio.CancelScope(shield=True):
            await process.aclose()

    stop()
    # In a task of its own, since asyncio's `Task.cancel` goes through a shield.
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(close)
