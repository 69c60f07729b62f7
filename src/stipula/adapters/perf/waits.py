"""Pairs the start of each wait with its end, in a trace of context switches or futex calls."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from stipula.adapters.perf.program import Perf
from stipula_models.perf.definitions import WaitGroup, WaitSummary

Cause = Literal["preempted", "blocked", "lock"]

TOP_WAITS = 20
STACK_DEPTH = 6
STARTS: dict[str, Cause] = {
    "PERF_RECORD_SWITCH OUT preempt": "preempted",
    "PERF_RECORD_SWITCH OUT": "blocked",
    "syscalls:sys_enter_futex": "lock",
}
ENDS = ("PERF_RECORD_SWITCH IN", "syscalls:sys_exit_futex")
EVENT = re.compile(
    r"(?P<name>.*?) +(?P<tid>\d+) +(?P<time>\d+\.\d{9}): +"
    r"(?P<event>PERF_RECORD_[\w ]*\w|[\w:/=,-]+(?=:))"
)
FUTEX_OPERATION = re.compile(r"sys_enter_futex\S* .*\bop: (?P<op>0x[0-9a-f]+)")
# From linux/futex.h: WAIT, LOCK_PI, WAIT_BITSET, WAIT_REQUEUE_PI and LOCK_PI2. Flags lie above.
FUTEX_WAITS = {0, 6, 9, 11, 13}
FUTEX_COMMAND_BITS = 0x7F
FRAME = re.compile(r"\t *[0-9a-f]+ (?P<symbol>.*)")


class Wait(NamedTuple):
    """A wait that has begun."""

    cause: Cause
    since_ms: float


class WaitSite(NamedTuple):
    """What waits are grouped by: their cause, and either their thread or their stack."""

    cause: Cause
    thread: str | None
    stack: tuple[str, ...]


@dataclass
class Thread:
    label: str = ""
    stack: list[str] = field(default_factory=list)
    """The stack of its latest sample."""
    wait: Wait | None = None


class Trace:
    """Tallies the lines of `perf script`, by thread or by stack."""

    def __init__(self, *, by_thread: bool) -> None:
        self._by_thread = by_thread
        self._threads: defaultdict[str, Thread] = defaultdict(Thread)
        self._current = Thread()
        self._now_ms = 0.0
        self._waits_ms: defaultdict[WaitSite, list[float]] = defaultdict(list)

    def read(self, line: str) -> None:
        """Take one line. The frames of a stack follow the event that they belong to."""
        frame = FRAME.match(line)
        if frame:
            self._current.stack.append(frame["symbol"])
            return
        event = EVENT.match(line)
        if event is None:
            return

        kind = event["event"]
        thread = self._threads[event["tid"]]
        thread.label = f"{event['name'].strip()} ({event['tid']})"
        self._current = thread
        self._now_ms = float(event["time"]) * 1000
        if kind in ENDS:
            self._end_wait(thread)
        elif kind in STARTS and not _only_wakes(line):
            thread.wait = Wait(STARTS[kind], self._now_ms)
        # A switch has no stack of its own, and keeps that of the sample just before it.
        if not kind.startswith("PERF_RECORD_SWITCH OUT"):
            thread.stack = []

    def _end_wait(self, thread: Thread) -> None:
        wait = thread.wait
        if wait is None:
            return
        if self._by_thread:
            site = WaitSite(wait.cause, thread=thread.label, stack=())
        else:
            site = WaitSite(wait.cause, thread=None, stack=tuple(thread.stack))
        self._waits_ms[site].append(max(0, self._now_ms - wait.since_ms))
        thread.wait = None

    def summarise(self) -> WaitSummary:
        """Sum up the waits. One that has not ended counts up to the last event."""
        for thread in self._threads.values():
            self._end_wait(thread)
        ranked = sorted(self._waits_ms.items(), key=lambda group: -sum(group[1]))
        return WaitSummary(
            kind="waits",
            count=sum(len(waits) for waits in self._waits_ms.values()),
            total_ms=round(sum(sum(waits) for waits in self._waits_ms.values()), 3),
            top_waits=[_make_group(place, waits) for place, waits in ranked[:TOP_WAITS]],
        )


def _only_wakes(line: str) -> bool:
    """Tell whether a line is a futex call that wakes other threads, and does not wait."""
    call = FUTEX_OPERATION.search(line)
    if call is None:
        return False
    command = int(call["op"], 16) & FUTEX_COMMAND_BITS
    return command not in FUTEX_WAITS


def _make_group(place: WaitSite, waits_ms: list[float]) -> WaitGroup:
    return WaitGroup(
        cause=place.cause,
        thread=place.thread,
        stack=list(place.stack),
        count=len(waits_ms),
        total_ms=round(sum(waits_ms), 3),
        longest_ms=round(max(waits_ms), 3),
    )


async def summarise_waits(perf: Perf, file: Path, *, by_thread: bool = False) -> WaitSummary:
    trace = Trace(by_thread=by_thread)
    options = ["--ns", "--show-switch-events", f"--max-stack={STACK_DEPTH}"]
    if by_thread:
        options += ["--fields", "comm,tid,time,event"]
    else:
        fields = "comm,tid,time,event,ip,sym"
        # Tracepoints also show their arguments, which tell a futex wait from a wake.
        options += ["--fields", fields, f"--fields=trace:{fields},trace"]
    await perf.query("script", "--input", file, *options, on_line=trace.read)
    return trace.summarise()
