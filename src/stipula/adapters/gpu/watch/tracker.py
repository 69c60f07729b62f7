"""One GPU's class over a sliding window, and the events in its course."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from stipula.adapters.gpu.classifier.evidence import WINDOW_READINGS
from stipula.adapters.gpu.classifier.parameters import Parameters
from stipula.adapters.gpu.observation import Observation
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading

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
        self.latest = now = Observation.of(self.gpu, self.readings, self._parameters)
        self._judged_at = elapsed
        workload = now.verdict.workload
        if before is None or workload != before.verdict.workload:
            self._held_since = elapsed
        is_settled = before is None or elapsed - self._held_since >= _SETTLE_SECONDS
        if is_settled and workload != self._reported:
            origin = f"{self._reported} -> " if self._reported else ""
            self._reported = workload
            text = f"{origin}{workload} (confidence {now.verdict.confidence:.2f})"
            yield WatchEvent("change", elapsed, now, text)
        if self._rules.expected and workload != "UNKNOWN":  # which neither counts nor clears
            yield from self._check(now, step if before else 0.0)

    def _check(self, now: Observation, step: float) -> Iterator[WatchEvent]:
        if now.verdict.workload in self._rules.expected:
            self._mismatch, self._mismatch_seconds, self._ever_matched = None, 0.0, True
            return
        self._mismatch = now
        self._mismatch_seconds += min(step, self._rules.window)  # a gap in a log proves nothing
        if self._mismatch_seconds >= self._rules.sustain:
            yield self._mismatch_event(now, f"for {self._mismatch_seconds:.0f} s")

    def _mismatch_event(self, seen: Observation, how_long: str) -> WatchEvent:
        expected = " or ".join(sorted(self._rules.expected))
        text = f"expected {expected}, but {seen.verdict.workload} {how_long}"
        return WatchEvent(
            "mismatch", self._judged_at, seen, "\n  ".join([text, *seen.verdict.reasons])
        )
