"""Checks a GPU against the classes that `--expect` allows."""

from stipula.adapters.gpu.evidence.verdict import Verdict
from stipula.adapters.gpu.observation import Observation
from stipula.adapters.gpu.watch.events import WatchEvent, WatchRules


class Expectation:
    """Counts the seconds for which one GPU has been in a class that is not allowed."""

    def __init__(self, rules: WatchRules) -> None:
        self._rules = rules
        self._mismatch: Observation | None = None
        self._mismatch_seconds = 0.0
        self._has_matched = False

    def check(self, elapsed: float, seconds: float, seen: Observation) -> WatchEvent | None:
        """Count `seconds` in the class that was seen, and report a mismatch once it has lasted."""
        workload = self._get_suspected(seen.verdict)
        if not self._rules.expected or workload == "UNKNOWN":
            return None  # UNKNOWN neither counts toward a mismatch nor clears one.
        if workload in self._rules.expected:
            self._mismatch = None
            self._mismatch_seconds = 0.0
            self._has_matched = True
            return None
        self._mismatch = seen
        self._mismatch_seconds += seconds
        if self._mismatch_seconds < self._rules.sustain:
            return None
        return self._report(elapsed, seen, f"for {self._mismatch_seconds:.0f} s")

    def finish(self, elapsed: float) -> WatchEvent | None:
        """Report a mismatch that has lasted for the whole watch, however short that was."""
        if self._mismatch is None or self._has_matched:
            return None
        return self._report(elapsed, self._mismatch, "for the whole watch")

    def _get_suspected(self, verdict: Verdict) -> str:
        if verdict.suspected is not None:
            return verdict.suspected
        # Work of an unknown kind is still not idle.
        expects_rest = self._rules.expected == {"IDLE"}
        if verdict.workload == "UNKNOWN" and verdict.is_at_work and expects_rest:
            return "at work"
        return verdict.workload

    def _report(self, elapsed: float, seen: Observation, how_long: str) -> WatchEvent:
        expected = " or ".join(sorted(self._rules.expected))
        headline = f"expected {expected}, but {self._get_suspected(seen.verdict)} {how_long}"
        return WatchEvent("mismatch", elapsed, seen, "\n  ".join([headline, *seen.verdict.reasons]))
