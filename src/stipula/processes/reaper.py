"""Stands between us and one child, and outlives us to clean up.

It runs as a script, on the standard library alone. Its argument is the descriptor of a socket to
its owner. It reads a launch request there, starts the child, and answers with two lines: `pid` (or
`error`), and at last `returncode`. When the socket closes, it stops the child. So that also happens
if the owner is killed.
"""

import contextlib
import ctypes
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time

PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
POLL_SECONDS = 0.01


def prctl(option: int, value: int) -> None:
    """Set an option of this process on Linux. Other systems have no such options."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def list_descendants() -> list[int]:
    """Return every process below us, whatever its session, or none where there is no /proc."""
    # This import is a fifth of our start-up, and most children end by themselves.
    from pathlib import Path

    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            # The name, in brackets, may hold any bytes. The state and the parent follow it.
            after_name = stat.read_bytes().rpartition(b")")[2]
            parent = int(after_name.split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    found = children.pop(os.getpid(), [])
    for pid in found:  # The list grows while it is walked.
        found += children.pop(pid, [])
    return found


class Family:
    """The child, which leads a process group, and all that descends from it."""

    def __init__(self, leader: int) -> None:
        self.leader = leader
        self.returncode: int | None = None

    def reap(self) -> bool:
        """Collect those that have ended, and say whether any is left."""
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status = os.waitpid(-1, os.WNOHANG)
                if pid == 0:
                    return True
                if pid == self.leader:
                    self.returncode = os.waitstatus_to_exitcode(status)
        # Linux hands orphans to us, so none is left. Elsewhere only the group can tell.
        return sys.platform != "linux" and self.send(0)

    def send(self, number: int) -> bool:
        """Signal each member once, and say whether any could be reached."""
        reached = False
        for target in list_descendants() or [-self.leader]:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(target, number)
                reached = True
        return reached

    def end(self, stop_signal: int, grace_seconds: float) -> None:
        """Ask all members to stop, and kill those that are left after the grace period."""
        deadline = time.monotonic() + grace_seconds
        if self.reap():
            self.send(stop_signal)
        while self.reap():
            if time.monotonic() >= deadline and not self.send(signal.SIGKILL):
                return
            time.sleep(POLL_SECONDS)


def listen_for_signals() -> int:
    """Return a descriptor from which the number of each signal that we get can be read."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # Only a handled signal reaches the pipe.
    return reader


def watch(family: Family, owner: socket.socket, signals: int) -> None:
    """Return once the child has exited, or we are told to stop."""
    while family.reap() and family.returncode is None:
        readable, _, _ = select.select([owner.fileno(), signals], [], [])
        if owner.fileno() in readable:
            return
        received = set(os.read(signals, 4096))
        if received != {signal.SIGCHLD}:
            return


def tell(owner: socket.socket, **status: int | str | None) -> None:
    with contextlib.suppress(OSError):  # The owner may be dead.
        owner.sendall(json.dumps(status).encode() + b"\n")


def main() -> None:
    owner = socket.socket(fileno=int(sys.argv[1]))
    request = json.loads(owner.makefile("rb").readline())
    signals = listen_for_signals()
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    try:
        child = subprocess.Popen(
            request["argv"],
            env=request["env"],
            cwd=request["cwd"],
            pass_fds=request["pass_fds"],
            start_new_session=True,
            preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
        )
    except (OSError, ValueError) as error:
        tell(owner, error=str(error))
        return
    # The owner must see these streams end when the child closes them, so we keep no copy.
    for descriptor in (0, 1, 2, *request["pass_fds"]):
        os.close(descriptor)
    tell(owner, pid=child.pid)
    family = Family(child.pid)
    try:
        watch(family, owner, signals)
    finally:
        family.end(request["stop_signal"], request["grace_seconds"])
    tell(owner, returncode=family.returncode)


if __name__ == "__main__":
    main()
    os._exit(0)  # The owner waits for this, and nothing is left to flush.
