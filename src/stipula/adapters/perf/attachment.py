"""Attaches perf to a process, and switches its events on only once that is known to be ours."""

import signal
import socket
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio
import anyio.to_thread
from anyio.abc import SocketStream, UNIXSocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

from stipula.adapters.perf.program import Perf
from stipula.adapters.perf.target import Target
from stipula.adapters.serve import Call, ToolError
from stipula.processes.command import Finished
from stipula.processes.supervisor import Child, supervise

ANSWER_TIMEOUT_SECONDS = 60
POLL_SECONDS = 0.05
PROGRESS_SECONDS = 0.5


@dataclass(frozen=True)
class Attachment:
    """The outcome of attaching perf to a process."""

    finished: Finished
    seconds: float = 0
    """The time for which the events were on."""
    target_exited: bool = False

    @property
    def filled_file(self) -> bool:
        return "size limit reached" in self.finished.stderr

    @property
    def succeeded(self) -> bool:
        # Once its file is whole, perf raises the signal that stopped it again.
        clean_end = self.finished.returncode in (0, -signal.SIGINT, -signal.SIGTERM)
        return clean_end and (self.seconds > 0 or self.filled_file)


async def attach(
    perf: Perf,
    arguments: Sequence[str],
    target: Target,
    confirm: Callable[[], object],
    seconds: float,
    call: Call,
) -> Attachment:
    """Collect for `seconds`, unless `confirm` raises once perf is ready to."""
    async with _start_perf(perf, arguments, target) as (control, child):
        # perf answers only once it has opened its events. If our process still runs then,
        # its ID has never been free, so it is the one that perf found.
        ready = await _order(control, "disable")
        await anyio.to_thread.run_sync(confirm)
        if not (ready and await _order(control, "enable")):
            return Attachment(await child.wait(ANSWER_TIMEOUT_SECONDS))
        elapsed = await _collect(child, target, seconds, call)
        exited = target.has_exited
        await _order(control, "disable")
        return Attachment(await child.stop(), elapsed, exited)


async def try_to_attach(perf: Perf, arguments: Sequence[str], target: Target) -> Finished | None:
    """Try to attach with the events off. Return how perf ended if it could not open them."""
    async with _start_perf(perf, arguments, target) as (control, child):
        if not await _order(control, "disable"):
            return await child.wait(ANSWER_TIMEOUT_SECONDS)
        await child.stop()
        return None


@asynccontextmanager
async def _start_perf(
    perf: Perf, arguments: Sequence[str], target: Target
) -> AsyncIterator[tuple[SocketStream, Child]]:
    """Start perf with its events off, and yield the socket that controls it and its process."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        channel = f"fd:{theirs.fileno()},{theirs.fileno()}"
        attaching = [*arguments, f"--pid={target.pid}", "--delay=-1", f"--control={channel}"]
        async with (
            await UNIXSocketStream.from_socket(ours) as control,
            supervise(perf.make_command(attaching, pass_fds=[theirs.fileno()])) as child,
        ):
            theirs.close()
            yield control, child


async def _order(control: SocketStream, order: str) -> bool:
    """Send an order, and tell whether perf carried it out. If it did not, it has ended."""
    with anyio.move_on_after(ANSWER_TIMEOUT_SECONDS):
        try:
            await control.send(f"{order}\n".encode())
            await BufferedByteReceiveStream(control).receive_until(b"ack\n", max_bytes=64)
        except (anyio.BrokenResourceError, anyio.IncompleteRead):
            return False
        return True
    raise ToolError("PROCESS_TIMEOUT", f"perf did not answer in {ANSWER_TIMEOUT_SECONDS} seconds.")


async def _collect(child: Child, target: Target, seconds: float, call: Call) -> float:
    """Wait until the time is up or either process has ended, and return the seconds that took."""
    started = time.monotonic()
    while True:
        elapsed = time.monotonic() - started
        if elapsed >= seconds or target.has_exited or not child.running:
            return elapsed
        call.progress(elapsed - elapsed % PROGRESS_SECONDS, seconds, "Collecting")
        await anyio.sleep(min(POLL_SECONDS, seconds - elapsed))
