"""Follows GPUs over a sliding window: events go to stdout, and a live table to a terminal."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rich.console import Console
from rich.live import Live
from rich.table import Table

from stipula.adapters.gpu.classifier.measures import WINDOW_READINGS
from stipula.adapters.gpu.classifier.parameters import Parameters
from stipula.adapters.gpu.observation import Observation
from stipula.adapters.gpu.telemetry.backends import open_stream
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling, Stream

_SETTLE_SECONDS = 5.0  # a class must last this long to be reported as a change
_STEP_SECONDS = 0.9  # a faster stream is still judged only once a second


@dataclass(frozen=True)
class WatchRules:
    window: float = 30.0
    expected: frozenset[str] = frozenset()
    """With none, nothing is a mismatch."""
    sustain: float = 60.0


@dataclass(frozen=True)
class WatchEvent:
    kind: Literal["change", "mismatch"]
    elapsed: float
    observation: Observation
    text: str

    def __str__(self) -> str:
        minutes, seconds = divmod(round(self.elapsed), 60)
        clock = f"+{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        return f"{clock} GPU {self.observation.gpu.number}: {self.text}"


class Tracker:
    def __init__(self, gpu: Gpu, first: Reading, rules: WatchRules, parameters: Parameters) -> None:
        self.gpu = gpu
        self.readings = deque([first])
        self.latest: Observation | None = None
        self._start, self._rules, self._parameters = first.seconds, rules, parameters
        self._judged_at = self._held_since = 0.0
        self._reported: str | None = None
        self._mismatch: Observation | None = None
        self._mismatch_seconds = 0.0
        self._ever_matched = False

    def add(self, reading: Reading) -> Iterator[WatchEvent]:
        self.readings.append(reading)
        if len(self.readings) < WINDOW_READINGS:
            return
        oldest = reading.seconds - self._rules.window
        while len(self.readings) > WINDOW_READINGS and self.readings[0].seconds < oldest:
            self.readings.popleft()
        elapsed = reading.seconds - self._start
        if elapsed >= max(self._rules.window, self._judged_at + _STEP_SECONDS):
            yield from self._judge(elapsed)

    def finish(self) -> Iterator[WatchEvent]:
        """At the end of a short watch, a mismatch that nothing contradicted counts as sustained."""
        if self.latest is None:
            yield from self._judge(self.readings[-1].seconds - self._start)
        if self._mismatch and not self._ever_matched:
            yield self._mismatch_event(self._mismatch, "for the whole watch")

    def _judge(self, elapsed: float) -> Iterator[WatchEvent]:
        before, step = self.latest, elapsed - self._judged_at
        self.latest = now = Observation.of(self.gpu, list(self.readings), self._parameters)
        self._judged_at = elapsed
        workload = now.verdict.workload
        if before is None or workload != before.verdict.workload:
            self._held_since = elapsed
        is_settled = before is None or elapsed - self._held_since >= _SETTLE_SECONDS
        if is_settled and workload != self._reported:
            origin = f"{self._reported} -> " if self._reported else ""
            self._reported = workload
            is_known = workload != "UNKNOWN"
            remark = (
                f"confidence {now.verdict.confidence:.2f}" if is_known else now.verdict.reasons[0]
            )
            text = f"{origin}{workload} ({remark})"
            yield WatchEvent("change", elapsed, now, text)
        if self._rules.expected and self._suspected(now) != "UNKNOWN":  # neither counts nor clears
            yield from self._check(now, step if before else 0.0)

    def _suspected(self, seen: Observation) -> str:
        """Neither a renamed process nor work of an unknown kind may silence a watch."""
        verdict = seen.verdict
        if (
            verdict.workload == "UNKNOWN"
            and verdict.is_at_work
            and self._rules.expected == {"IDLE"}
        ):
            return "at work"
        return verdict.disputed or verdict.workload

    def _check(self, now: Observation, step: float) -> Iterator[WatchEvent]:
        if self._suspected(now) in self._rules.expected:
            self._mismatch, self._mismatch_seconds, self._ever_matched = None, 0.0, True
            return
        self._mismatch = now
        self._mismatch_seconds += min(step, self._rules.window)  # a gap in a log proves nothing
        if self._mismatch_seconds >= self._rules.sustain:
            yield self._mismatch_event(now, f"for {self._mismatch_seconds:.0f} s")

    def _mismatch_event(self, seen: Observation, how_long: str) -> WatchEvent:
        expected = " or ".join(sorted(self._rules.expected))
        text = f"expected {expected}, but {self._suspected(seen)} {how_long}"
        return WatchEvent(
            "mismatch", self._judged_at, seen, "\n  ".join([text, *seen.verdict.reasons])
        )


def watch(sampling: Sampling, rules: WatchRules, parameters: Parameters, log: Path | None) -> bool:
    """Watches to the last sample, Ctrl-C or a sustained mismatch. False means the mismatch."""
    trackers: dict[Gpu, Tracker] = {}
    live = Live(
        console=Console(stderr=True),
        get_renderable=lambda: _table(list(trackers.values())),
        refresh_per_second=2,
        transient=True,
        redirect_stdout=Console().is_terminal,
    )
    with open_stream(sampling) as stream, suppress(KeyboardInterrupt), ExitStack() as stack:
        if live.console.is_terminal:
            stack.enter_context(live)
        for event in _events(stream, trackers, rules, parameters):
            head = f"\n  audit head {event.observation.logged(log).head_hash}" if log else ""
            print(f"{event}{head}", flush=True)
            if event.kind == "mismatch":
                return False
    return True


def _events(
    stream: Stream, trackers: dict[Gpu, Tracker], rules: WatchRules, parameters: Parameters
) -> Iterator[WatchEvent]:
    for gpu, reading in stream:
        if gpu not in trackers:
            trackers[gpu] = Tracker(gpu, reading, rules, parameters)
        else:
            yield from trackers[gpu].add(reading)
    for tracker in trackers.values():
        yield from tracker.finish()


def _table(trackers: Iterable[Tracker]) -> Table:
    table = Table("GPU", "Workload", "Confidence", "Utilisation", "Power", "Main reason", box=None)
    for tracker in trackers:
        verdict = tracker.latest.verdict if tracker.latest else None
        table.add_row(
            str(tracker.gpu.number),
            verdict.workload if verdict else "sampling",
            f"{verdict.confidence:.2f}" if verdict else "",
            _amount(tracker.readings[-1].utilization, "%"),
            _amount(tracker.readings[-1].watts, " W"),
            verdict.reasons[0] if verdict else "",
        )
    return table


def _amount(value: float | None, unit: str) -> str:
    return "-" if value is None else f"{value:.0f}{unit}"
