"""Judges one GPU once a second, over a sliding window of its readings."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from stipula.adapters.gpu.evidence.load import PROCESSES
from stipula.adapters.gpu.evidence.verdict import Clue, Verdict
from stipula.adapters.gpu.fitted.measures import WINDOW_READINGS
from stipula.adapters.gpu.fitted.parameters import Parameters
from stipula.adapters.gpu.observation import Observation
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading
from stipula.adapters.gpu.watch.departures import DepartureDetector
from stipula.adapters.gpu.watch.events import WatchEvent, WatchRules
from stipula.adapters.gpu.watch.expectation import Expectation

_STEP_SECONDS = 0.9  # A faster stream is still judged only once a second.
_SETTLE_SECONDS = 5.0  # A class that was only inferred must last this long to be reported.
_DIRECT_SECONDS = 8.5  # This holds nine readings at the usual pace, whatever their jitter.
_LONGEST_PAUSE_SECONDS = 120.0
_HELD_MEMORY_SHARE = 0.5


class _LastWork(NamedTuple):
    seconds: float
    memory_mib: float


class Tracker:
    """Turns the readings of one GPU into events."""

    def __init__(self, gpu: Gpu, rules: WatchRules, fitted: Parameters | None) -> None:
        self.gpu = gpu
        self.readings: deque[Reading] = deque()
        self.latest: Observation | None = None
        self.has_named_work = False
        self.has_seen_work = False
        self._rules = rules
        self._fitted = fitted
        self._expectation = Expectation(rules)
        self._detector = DepartureDetector(rules.window)
        self._start = 0.0
        self._judged_at = 0.0
        self._held_since = 0.0
        self._reported: str | None = None
        self._last_work: _LastWork | None = None
        self._paused_seconds = 0.0

    def add(self, reading: Reading) -> Iterator[WatchEvent]:
        if not self.readings:
            self._start = reading.seconds
        self.readings.append(reading)
        oldest = reading.seconds - self._rules.window
        while len(self.readings) > WINDOW_READINGS and self.readings[0].seconds < oldest:
            self.readings.popleft()

        elapsed = reading.seconds - self._start
        if len(self.readings) < WINDOW_READINGS or elapsed < self._judged_at + _STEP_SECONDS:
            return
        if elapsed >= self._rules.window:
            yield from self._judge(elapsed)
            yield from self._check_behaviour(elapsed)
        elif elapsed >= _DIRECT_SECONDS and self._observe_recent().verdict.is_direct:
            # What the processes show needs no full window.
            yield from self._judge(elapsed)

    def finish(self) -> Iterator[WatchEvent]:
        """Report what remains when the readings end."""
        if self.latest is None:
            yield from self._judge(self.readings[-1].seconds - self._start)
        mismatch = self._expectation.finish(self._judged_at)
        if mismatch is not None:
            yield mismatch

    def _judge(self, elapsed: float) -> Iterator[WatchEvent]:
        """Classify the current window, and yield each change of class and each mismatch."""
        seconds = 0.0
        if self.latest is not None:
            # A gap in a log proves nothing about the time that it spans.
            seconds = min(elapsed - self._judged_at, self._rules.window)
        self._judged_at = elapsed

        whole = Observation.make(self.gpu, list(self.readings), self._fitted)
        self._note_work(whole.verdict)
        if self._is_pausing(whole.verdict):
            cause = "work has paused with its memory held, as it does to save a checkpoint"
            whole = replace(whole, verdict=Verdict.unknown(cause, [PROCESSES]))
            self._paused_seconds += seconds
        else:
            if whole.verdict.workload == "IDLE":
                seconds += self._paused_seconds  # That pause has turned out to be idleness.
            self._paused_seconds = 0.0

        yield from self._report_class(elapsed, self._choose_shown(whole))
        # The whole window is checked, so that training cannot hide between spells of serving.
        mismatch = self._expectation.check(elapsed, seconds, whole)
        if mismatch is not None:
            yield mismatch

    def _note_work(self, verdict: Verdict) -> None:
        self.has_seen_work = self.has_seen_work or verdict.is_at_work
        if verdict.workload in ("TRAINING", "INFERENCE"):
            self.has_named_work = True
        reading = self.readings[-1]
        if verdict.is_at_work and reading.is_at_work and reading.memory_mib:
            self._last_work = _LastWork(reading.seconds, reading.memory_mib)

    def _is_pausing(self, verdict: Verdict) -> bool:
        """Tell a job's pause from its end by the memory that it holds, where no process shows."""
        reading = self.readings[-1]
        work = self._last_work
        if verdict.workload != "IDLE" or work is None:
            return False
        if reading.processes and all(sample.access == "full" for sample in reading.processes):
            return False
        holds_memory = (reading.memory_mib or 0.0) >= _HELD_MEMORY_SHARE * work.memory_mib
        return holds_memory and reading.seconds - work.seconds < _LONGEST_PAUSE_SECONDS

    def _observe_recent(self) -> Observation:
        oldest = self.readings[-1].seconds - _DIRECT_SECONDS
        count = sum(reading.seconds >= oldest for reading in self.readings)
        recent = list(self.readings)[-max(count, WINDOW_READINGS) :]
        return Observation.make(self.gpu, recent, None)

    def _choose_shown(self, whole: Observation) -> Observation:
        """Prefer what the processes did in the last seconds, so that a switch shows promptly."""
        if not self.readings[-1].processes:
            return whole
        recent = self._observe_recent()
        if recent.verdict.is_direct:
            return recent
        # Work that has just stopped is still in the window, perhaps beside older work of another
        # class. The class that was last seen stands until the whole window is at rest.
        has_just_stopped = whole.verdict.is_at_work and not recent.verdict.is_at_work
        if has_just_stopped and self.latest is not None and self.latest.verdict.is_direct:
            return self.latest
        return whole

    def _report_class(self, elapsed: float, seen: Observation) -> Iterator[WatchEvent]:
        verdict = seen.verdict
        before = self.latest
        self.latest = seen
        if before is None or verdict.workload != before.verdict.workload:
            self._held_since = elapsed
        has_lasted = elapsed - self._held_since >= _SETTLE_SECONDS
        is_settled = before is None or verdict.is_direct or has_lasted
        if not is_settled or verdict.workload == self._reported:
            return

        if verdict.workload == "UNKNOWN":
            text = f"UNKNOWN ({verdict.reasons[0]})"
        else:
            text = f"{verdict.workload} (confidence {verdict.confidence:.2f})"
        if self._reported is not None:
            text = f"{self._reported} -> {text}"
        self._reported = verdict.workload
        yield WatchEvent("change", elapsed, seen, text)

    def _check_behaviour(self, elapsed: float) -> Iterator[WatchEvent]:
        changes = self._detector.check(elapsed, self.readings)
        if changes is None or self.latest is None:
            return
        text = f"behaviour changed ({changes})"
        # The clue puts the departure into the audit entry too.
        seen = self.latest.add_evidence([Clue("departure", "UNKNOWN", text)])
        yield WatchEvent("departure", elapsed, seen, text)
