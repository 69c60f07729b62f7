"""Names the privilege that a collection needs. Only a trial of it says whether one is lacking.

The rules are those of the kernel's admin guide, "Perf events and tool security".
"""

import os
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Literal, Self

Privilege = Literal["none", "cap_perfmon", "cap_sys_admin_or_policy_change"]

CAP_SYS_ADMIN = 1 << 21
CAP_PERFMON = 1 << 38
DEFAULT_PARANOID = 2
EVERY_UID = ["0", "0", "4294967295"]
TRACEFS_EVENTS = ("/sys/kernel/tracing/events", "/sys/kernel/debug/tracing/events")


class Reach(Enum):
    """How deep a collection looks."""

    USER_SPACE = auto()
    SYSTEM_CALLS = auto()
    """Unlike other tracepoints, these are open to a process's owner (TRACE_EVENT_FL_CAP_ANY)."""
    KERNEL = auto()

    @property
    def highest_paranoid(self) -> int:
        """The highest perf_event_paranoid that allows it."""
        return 1 if self is Reach.KERNEL else DEFAULT_PARANOID


@dataclass(frozen=True)
class Privileges:
    paranoid: int
    capabilities: int
    tracefs_readable: bool

    @classmethod
    def ours(cls) -> Self:
        paranoid = Path("/proc/sys/kernel/perf_event_paranoid")
        return cls(
            paranoid=int(paranoid.read_bytes()) if paranoid.exists() else DEFAULT_PARANOID,
            capabilities=_capabilities(),
            tracefs_readable=any(os.access(path, os.R_OK) for path in TRACEFS_EVENTS),
        )

    def missing(self, reach: Reach, uid: int) -> Privilege:
        """What we lack to observe a process of that user."""
        if self.capabilities & CAP_SYS_ADMIN:
            return "none"
        if reach is Reach.SYSTEM_CALLS and not self.tracefs_readable:
            return "cap_sys_admin_or_policy_change"
        # Levels above 2 are Debian's and Ubuntu's own, and shut out all but administrators.
        if self.paranoid > DEFAULT_PARANOID:
            return "cap_sys_admin_or_policy_change"
        as_owner = uid == os.geteuid() and self.paranoid <= reach.highest_paranoid
        return "none" if as_owner or self.capabilities & CAP_PERFMON else "cap_perfmon"

    def after_refusal(self, reach: Reach, uid: int) -> Privilege:
        """The same, once the kernel has refused. It may follow further rules, or a sandbox's."""
        if (known := self.missing(reach, uid)) != "none":
            return known
        is_capable = self.capabilities & (CAP_PERFMON | CAP_SYS_ADMIN)
        return "cap_sys_admin_or_policy_change" if is_capable else "cap_perfmon"


def advice(reach: Reach) -> str:
    """How to be granted that reach."""
    tracefs = " tracefs must be mounted and readable." if reach is Reach.SYSTEM_CALLS else ""
    return (
        "Run the server as root or with CAP_PERFMON, or as the target's user with "
        f"kernel.perf_event_paranoid at {reach.highest_paranoid} or lower.{tracefs}"
    )


def _capabilities() -> int:
    """Those that perf events honour: root in a user namespace of its own has none."""
    uid_map = Path("/proc/self/uid_map")
    if uid_map.exists() and uid_map.read_text("ascii").split() != EVERY_UID:
        return 0
    _, _, rest = Path("/proc/self/status").read_bytes().partition(b"\nCapEff:")
    return int(rest.split()[0], 16)
