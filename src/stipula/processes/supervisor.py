"""Runs a child with bounds on its time and output, and gathers that output."""

from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field

import anyio
from anyio.abc import ByteReceiveStream

from stipula.processes.command import Command, Ending, Finished
from stipula.processes.tree import ProcessTree, open_tree

DRAIN_SECONDS = 2.0
"""Output is awaited only this long after the end: a process beyond our reach may hold the pipe."""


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
            lines = self.kept.split(b"\n")
            self.kept = lines.pop()  # The last line is not whole yet.
            for line in lines:
                self.on_line(line.decode(errors="replace"))


class Child:
    """A running program, as `supervise` gives it."""

    def __init__(self, command: Command, tree: ProcessTree) -> None:
        self.pid = tree.pid
        self._command = command
        self._tree = tree
        self._ending: Ending = "exited"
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
            ending=self._ending,
            returncode=await self._tree.wait(),
            stdout=self._stdout.kept.decode(errors="replace"),
            stderr=self._stderr.kept.decode(errors="replace"),
            stdout_bytes=self._stdout.total_bytes,
            stderr_bytes=self._stderr.total_bytes,
        )

    async def stop(self) -> Finished:
        """Send the stop signal, then SIGKILL, and wait until nothing is left."""
        self._ask_to_stop("stopped")
        return await self.wait()

    def _ask_to_stop(self, why: Ending) -> None:
        if self.running and self._ending == "exited":
            self._ending = why
            self._tree.stop()

    async def _follow(self) -> None:
        """Gather the child's output until it has ended."""
        # This is shielded, so that a child that shuts down never blocks on an unread pipe.
        with anyio.CancelScope(shield=True), ExitStack() as stack:
            # The event is set even if asyncio cancels this task, which no shield prevents.
            stack.callback(self._ended.set)
            async with anyio.create_task_group() as readers:
                readers.start_soon(self._gather, self._tree.stdout, self._stdout)
                readers.start_soon(self._gather, self._tree.stderr, self._stderr)
                await self._tree.wait()
                readers.cancel_scope.deadline = anyio.current_time() + DRAIN_SECONDS

    async def _gather(self, stream: ByteReceiveStream, output: _Output) -> None:
        async for chunk in stream:
            output.add(chunk)
            excess = len(output.kept) - self._command.max_output_bytes
            if excess > 0:
                del output.kept[:excess]
                if self._command.stop_on_overflow:
                    self._ask_to_stop("overflowed")


@asynccontextmanager
async def supervise(command: Command) -> AsyncIterator[Child]:
    """Run a program for the length of a block. However the block ends, nothing of it is left."""
    async with open_tree(command) as tree:
        child = Child(command, tree)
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
