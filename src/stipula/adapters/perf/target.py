"""Holds the process to observe, and tells it from any other that has had or will get its ID."""

import ctypes
import errno
import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stipula.adapters.serve import ToolError

START_TIME_INDEX = 19
"""Field 22 of /proc/PID/stat, counted from the field after the name."""
_SYS_PIDFD_OPEN = 434  # on every architecture but Alpha and MIPS
_LARGEST_PID = 2**31 - 1


class TargetGoneError(ToolError):
    """No running process has the ID."""

    def __init__(self, pid: int, why: str = "there is no such process") -> None:
        super().__init__(
            "INVALID_ARGUMENTS", f"Cannot observe PID {pid}: {why}.", details={"pid": pid}
        )


@dataclass(frozen=True)
class Identity:
    """No two processes share all of these, on any machine at any time."""

    boot_id: str
    pid: int
    start_ticks: int
    pidfd_inode: int
    """This is unique since Linux 6.9. Before that, `Target.outlast_start_tick` makes up for it."""


@dataclass(frozen=True)
class Target:
    """A process that we hold a pidfd of."""

    pid: int
    pidfd: int

    @property
    def has_exited(self) -> bool:
        """Whether the process has ended, even if it is still there as a zombie."""
        poller = select.poll()
        poller.register(self.pidfd, select.POLLIN)
        return bool(poller.poll(0))

    def read(self, name: str) -> str:
        """Read a file of /proc/PID, and make sure that it was this process's, not a successor's."""
        try:
            return os.fsdecode(self.path(name).read_bytes())
        finally:
            self.require_running()

    def path(self, name: str) -> Path:
        return Path("/proc", str(self.pid), name)

    def read_status(self, field: str) -> list[str]:
        """Return the values of one field of /proc/PID/status, or none if there is no such field."""
        for line in self.read("status").split("\n"):
            name, _, values = line.partition(":")
            if name == field:
                return values.split()
        return []

    def read_uid(self) -> int:
        _real, effective, *_ = self.read_status("Uid")
        return int(effective)

    def read_identity(self) -> Identity:
        # The name, in brackets, may hold any bytes, brackets too.
        fields = self.read("stat").rpartition(")")[2].split()
        return Identity(
            boot_id=boot_id(),
            pid=self.pid,
            start_ticks=int(fields[START_TIME_INDEX]),
            pidfd_inode=os.fstat(self.pidfd).st_ino,
        )

    def outlast_start_tick(self) -> None:
        """See the process outlive a clock tick, so that any successor starts in a later one."""
        time.sleep(1 / os.sysconf("SC_CLK_TCK"))
        self.require_running()

    def require_running(self) -> None:
        if self.has_exited:
            raise TargetGoneError(self.pid, "it has exited")


def boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text("ascii").strip()


@contextmanager
def hold(pid: int) -> Iterator[Target]:
    """Hold the process that has this ID now."""
    pidfd = _open_pidfd(pid)
    try:
        yield Target(pid, pidfd)
    finally:
        os.close(pidfd)


def _open_pidfd(pid: int) -> int:
    """Call libc, since Pythons built for older kernels, like conda's, lack `os.pidfd_open`."""
    if sys.platform != "linux":
        raise _explain_unsupported(f"this is {sys.platform}")
    if pid > _LARGEST_PID:  # The kernel would cut it down to another process's ID.
        raise TargetGoneError(pid)
    syscall = ctypes.CDLL(None, use_errno=True).syscall
    pidfd: int = syscall(*map(ctypes.c_long, (_SYS_PIDFD_OPEN, pid, 0)))
    if pidfd >= 0:
        return pidfd
    match ctypes.get_errno():
        case errno.ESRCH:
            raise TargetGoneError(pid)
        case errno.EINVAL | errno.ENOENT:
            raise TargetGoneError(pid, "that is the ID of a thread, not of a process")
        case code:
            raise _explain_unsupported(os.strerror(code))


def _explain_unsupported(why: str) -> ToolError:
    message = f"perf collection needs the pidfds of Linux 5.3 or later: {why}."
    return ToolError("CAPABILITY_UNAVAILABLE", message)
