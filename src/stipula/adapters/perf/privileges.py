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
        if self is Reach.KERNEL:
            return 1
        return DEFAULT_PARANOID


@dataclass(frozen=True)
class Privileges:
    """The settings and capabilities that decide what a process may observe."""

    paranoid: int
    capabilities: int
    tracefs_readable: bool

    @classmethod
    def read_own(cls) -> Self:
        setting = Path("/proc/sys/kernel/perf_event_paranoid")
        paranoid = DEFAULT_PARANOID
        if setting.exists():
            paranoid = int(setting.read_bytes())
        return cls(
            paranoid=paranoid,
            capabilities=_read_capabilities(),
            tracefs_readable=any(os.access(path, os.R_OK) for path in TRACEFS_EVENTS),
        )

    def find_missing(self, reach: Reach, uid: int) -> Privilege:
        """Name the privilege that we lack to observe a process of that user."""
        if self.capabilities & CAP_SYS_ADMIN:
            return "none"
        if reach is Reach.SYSTEM_CALLS and not self.tracefs_readable:
            return "cap_sys_admin_or_policy_change"
        # Levels above 2 are Debian's and Ubuntu's own, and shut out all but administrators.
        if self.paranoid > DEFAULT_PARANOID:
            return "cap_sys_admin_or_policy_change"
        as_owner = uid == os.geteuid() and self.paranoid <= reach.highest_paranoid
        if as_owner or self.capabilities & CAP_PERFMON:
            return "none"
        return "cap_perfmon"

    def find_missing_after_refusal(self, reach: Reach, uid: int) -> Privilege:
        """Name the privilege to ask for once the kernel has refused.

        The kernel may follow further rules than ours, or those of a sandbox.
        """
        missing = self.find_missing(reach, uid)
        if missing != "none":
            return missing
        if self.capabilities & (CAP_PERFMON | CAP_SYS_ADMIN):
            return "cap_sys_admin_or_policy_change"
        return "cap_perfmon"


def advise(reach: Reach) -> str:
    """Say how the server can be granted that reach."""
    text = (
        "Run the server as root or with CAP_PERFMON, or as the target's user with "
        f"kernel.perf_event_paranoid at {reach.highest_paranoid} or lower."
    )
    if reach is Reach.SYSTEM_CALLS:
        text += " tracefs must be mounted and readable."
    return text


def _read_capabilities() -> int:
    """Return the capabilities that perf events honour. Root in a user namespace has none."""
    uid_map = Path("/proc/self/uid_map")
    if uid_map.exists() and uid_map.read_text("ascii").split() != EVERY_UID:
        return 0
    _, _, rest = Path("/proc/self/status").read_bytes().partition(b"\nCapEff:")
    return int(rest.split()[0], 16)
