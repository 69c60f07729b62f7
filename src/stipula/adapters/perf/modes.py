"""Lists the kinds of collection, with one row for each."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from stipula.adapters.perf.counters import CSV_OPTIONS, summarise_counters
from stipula.adapters.perf.privileges import Reach
from stipula.adapters.perf.program import Perf
from stipula.adapters.perf.symbols import summarise_symbols
from stipula.adapters.perf.waits import summarise_waits
from stipula_models.perf.definitions import CounterSummary, ProfileSummary, WaitSummary

Summary = ProfileSummary | CounterSummary | WaitSummary

HARDWARE_EVENTS = (
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
)
SOFTWARE_EVENTS = ("task-clock", "context-switches", "cpu-migrations", "page-faults")
MAX_TRACE_SECONDS = 10
MAX_TRACE_BYTES = 64 * 2**20

SWITCH_OPTIONS = ("--count=1", "--switch-events")
USER_STACKS = ("--call-graph=fp", "--user-callchains")


@dataclass(frozen=True)
class Mode:
    """How one kind of collection is run and summed up."""

    subcommand: Literal["record", "stat"]
    summarise: Callable[[Perf, Path], Awaitable[Summary]]
    traces: tuple[str, ...] = ()
    """The events that it records one by one, under tighter limits. If none, the plan names them."""
    options: tuple[str, ...] = ()
    reach: Reach = Reach.USER_SPACE

    @property
    def file_name(self) -> str:
        if self.subcommand == "record":
            return "perf.data"
        return "counters.csv"


MODES: Mapping[str, Mode] = {
    "record": Mode("record", summarise_symbols),
    "stat": Mode("stat", summarise_counters, options=CSV_OPTIONS),
    "sched": Mode(
        "record",
        partial(summarise_waits, by_thread=True),
        traces=("context-switches",),
        options=SWITCH_OPTIONS,
    ),
    "lock": Mode(
        "record",
        summarise_waits,
        # ":u" loses nothing here. If perf 6.1 has to add it, it writes a file that it cannot read.
        # Newer kernels refuse --filter to an ordinary user, so the summary picks out the waits.
        traces=("syscalls:sys_exit_futex:u", "syscalls:sys_enter_futex:u"),
        options=USER_STACKS,
        reach=Reach.SYSTEM_CALLS,
    ),
    "off_cpu": Mode(
        "record",
        summarise_waits,
        # Without ":k", perf would leave the kernel out if it must, and then see no stack at all.
        traces=("context-switches:k",),
        options=SWITCH_OPTIONS + USER_STACKS,
        reach=Reach.KERNEL,
    ),
}
