"""Counts the recorded calls that one finding hits."""

from dataclasses import dataclass
from typing import NamedTuple

from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.recordings import RecordingFile
from stipula.compare.report import Finding


class RecordedCall(NamedTuple):
    recording: RecordingFile
    number: int
    exchange: Exchange


@dataclass(eq=False)
class Tally:
    """A finding, with how many calls it hits and the first of them."""

    finding: Finding
    count: int = 0
    first: RecordedCall | None = None
    is_proof: bool = False
    """Whether the old version accepts `first`, and the new one rejects it for this reason."""

    def add(self, call: RecordedCall | None, count: int = 1, *, is_proof: bool = False) -> None:
        self.count += count
        if self.first is None:
            self.first = call
            self.is_proof = is_proof

    @property
    def may_fail(self) -> bool:
        """Whether the finding can fail the gate. Only such findings are given a count."""
        return self.finding.verdict in ("breaking", "undecided")
